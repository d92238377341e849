/* The loader's reader of price lists, and its options. */
#include <math.h>
#include <strings.h>

#include "sheet/lists.h"

bool sheet_is_named_as_table(const io_input *input) {
    const char *ending = strrchr(input->name, '.');
    return ending && (strcasecmp(ending, ".csv") == 0 || strcasecmp(ending, ".tsv") == 0);
}

static bool claims_text(const io_input *input) {
    if (sheet_is_named_as_table(input))
        return true;
    sheet_table table;
    bool claimed = sheet_open(&table, input->text, input->size, io_option(input->loader, "column"),
                              sheet_is_price_header) ||
                   table.fault.status != SCALEPLAN_OK;
    sheet_close(&table);
    return claimed;
}

static bool begin(sheet_lists *lists, scaleplan_loader *loader) {
    txt_fault fault = {0};
    if (!sheet_check_choices(io_option(loader, "column"), &fault))
        return io_fail_fault(loader, 0, &fault);
    return lists->rows || (lists->rows = scaleplan_problem_new(NULL));
}

static bool read_text(void *state, scaleplan_loader *loader, const io_input *input) {
    return begin(state, loader) && sheet_read_rows(state, loader, input, NULL);
}

static bool read_document(void *state, scaleplan_loader *loader, const io_input *input,
                          const cJSON *document) {
    sheet_lists *lists = state;
    lists->has_spot_history |= txt_get(document, "SpotPriceHistory") != NULL;
    if (!txt_first(txt_get(document, "SpotPriceHistory")) &&
        !txt_first(txt_get(document, "InstanceTypes")))
        return io_fail(loader, io_tag(input, 0),
                       "lists nothing. Check the region and the filters of the aws command.");
    txt_buffer csv = {0};
    bool ok = begin(lists, loader) && sheet_convert_aws(document, &csv) &&
              sheet_read_rows(lists, loader, input, &csv);
    txt_buffer_free(&csv);
    return ok;
}

typedef struct builder {
    sheet_lists *lists;
    scaleplan_loader *loader;
} builder;

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is sheet_for_each_pair's */
static bool check_filter(void *context, const char *heading, char *patterns) {
    (void)patterns;
    const builder *in = context;
    return txt_names_find(&in->lists->filtered, heading) != TXT_NONE ||
           io_fail(in->loader, 0, "--where: the price list has no column '%s'.%s", heading,
                   txt_string(&in->lists->headings));
}

/* One that could be a trace's is only warned of, since both readers get the same option. */
static bool check_choices(const builder *in) {
    const char *choices = io_option(in->loader, "column");
    for (sheet_choice choice; sheet_next_choice(&choices, &choice);)
        if (sheet_is_price_column(choice.name) &&
            txt_names_find(&in->lists->chosen, choice.heading) == TXT_NONE)
            return io_fail(in->loader, 0, "--column: the price list has no column '%s'.%s",
                           choice.heading, txt_string(&in->lists->headings));
    return true;
}

static bool take_reserve(void *context, const char *heading, char *value) {
    const builder *in = context;
    sheet_scale scale;
    double reserve = 0;
    const char *resource = sheet_heading_resource(heading, &scale);
    resource = resource ? resource : heading;
    size_t length = strlen(value);
    bool percent = length && value[length - 1] == '%';
    value[length - percent] = '\0';
    if (scaleplan_quantity_parse(value, &reserve, NULL) != SCALEPLAN_OK ||
        (percent && reserve >= 100))
        return io_fail(in->loader, 0,
                       "--reserve: %s has no amount. Write it as CPU=100m,memory=10%%.", heading);
    if (txt_names_find(&in->lists->resources, resource) == TXT_NONE)
        return io_fail(in->loader, 0,
                       "--reserve: there is no column of %s. Name one of the list's resources.",
                       heading);
    const scaleplan_record *root = scaleplan_problem_root(in->lists->types);
    scaleplan_record *type;
    for (size_t i = 0; (type = scaleplan_record_at(root, SCALEPLAN_FIELD_NODE_TYPES, i)); i++) {
        size_t index = scaleplan_record_find(type, SCALEPLAN_FIELD_RESOURCES, resource);
        double amount = scaleplan_record_amount_at(type, SCALEPLAN_FIELD_RESOURCES, index);
        double left = percent ? amount * (100 - reserve) / 100
                              : amount - reserve * (scale.unit > 0 ? scale.unit : 1);
        if (index == SIZE_MAX)
            continue;
        /* Limits, and the labels that tell a machine's size, go by the whole amount. */
        if (scaleplan_record_find(type, SCALEPLAN_FIELD_CAPACITY, resource) == SIZE_MAX)
            scaleplan_record_set_amount(type, SCALEPLAN_FIELD_CAPACITY, resource, amount);
        /* Rounded here, since the core would take 1.8999999 for 1.8999. */
        scaleplan_record_set_amount(type, SCALEPLAN_FIELD_RESOURCES, resource,
                                    left > 1e6 ? floor(left) : fmax(0, round(left * 1e4) / 1e4));
    }
    return scaleplan_record_status(root, NULL) == SCALEPLAN_OK;
}

static bool build(void *state, scaleplan_loader *loader, const scaleplan_record *given,
                  scaleplan_record *built) {
    builder in = {state, loader};
    if (!sheet_for_each_pair(loader, "where", &in, check_filter) || !check_choices(&in) ||
        !sheet_join_rows(in.lists, loader, given) ||
        !sheet_for_each_pair(loader, "reserve", &in, take_reserve) ||
        !sheet_warn_of_rows(in.lists, loader))
        return false;
    const scaleplan_record *root = scaleplan_problem_root(in.lists->types);
    for (size_t i = 0; i < scaleplan_record_count(root, SCALEPLAN_FIELD_NODE_TYPES); i++)
        if (scaleplan_record_merge(scaleplan_record_add(built, SCALEPLAN_FIELD_NODE_TYPES),
                                   scaleplan_record_at(root, SCALEPLAN_FIELD_NODE_TYPES, i)))
            return false;
    return true;
}

static void release(void *state) {
    sheet_lists *lists = state;
    scaleplan_problem_free(lists->rows);
    scaleplan_problem_free(lists->types);
    txt_names *all[] = {&lists->names, &lists->chosen, &lists->filtered, &lists->resources,
                        &lists->guessed};
    for (size_t i = 0; i < sizeof all / sizeof(txt_names *); i++)
        txt_names_free(all[i]);
    for (size_t i = 0; i < SHEET_LACK_COUNT; i++)
        txt_names_free(&lists->left_out[i].names);
    txt_buffer_free(&lists->headings);
}

const io_reader sheet_price_reader = {
    .state_size = sizeof(sheet_lists),
    .release = release,
    .options = (const char *const[]){"reserve", "where", NULL},
    .options_need = "a price list",
    .shared_options = (const char *const[]){"column", NULL},
    .claims_text = claims_text,
    .read_text = read_text,
    .claims_document = sheet_is_aws,
    .read_document = read_document,
    .build = build,
    .annotate = sheet_warn_of_columns,
};

const scaleplan_record *sheet_price_types(const scaleplan_loader *loader) {
    const sheet_lists *lists = io_state(loader, &sheet_price_reader);
    return lists ? scaleplan_problem_root(lists->types) : NULL;
}

bool sheet_is_listed(const scaleplan_loader *loader, const scaleplan_record *type) {
    const sheet_lists *lists = io_state(loader, &sheet_price_reader);
    return lists && txt_names_find(&lists->names,
                                   scaleplan_record_text(type, SCALEPLAN_FIELD_NAME)) != TXT_NONE;
}
