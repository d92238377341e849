/* The rows of a price list, each as a node type. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sheet/lists.h"

typedef struct reader {
    sheet_lists *lists;
    scaleplan_loader *loader;
    sheet_table table;
    sheet_columns columns;
    uint64_t tag;
    bool has_lines;
    bool wanted; /* by --where, of the current row */
} reader;

bool sheet_for_each_pair(scaleplan_loader *loader, const char *option, void *context,
                         bool (*take)(void *context, const char *key, char *value)) {
    const char *given = io_option(loader, option);
    if (!given)
        return true;
    char *pairs = strdup(given), *rest = NULL;
    bool ok = pairs || io_fail_memory(loader);
    for (char *key = ok ? strtok_r(pairs, ",", &rest) : NULL; ok && key;
         key = strtok_r(NULL, ",", &rest)) {
        key += strspn(key, " ");
        char *equals = strchr(key, '=');
        if (equals)
            *equals = '\0';
        ok = equals ? take(context, key, equals + 1)
                    : io_fail(loader, 0, "--%s: '%s' has no value. Write NAME=VALUE.", option, key);
    }
    free(pairs);
    return ok;
}

/* A well-known label's value, as Kubernetes and Karpenter spell it. */
static const char *usual_value(const char *key, const char *text) {
    static const struct {
        const char *key, *spellings, *value;
    } usual[] = {
        {SHEET_ARCH, "amd64|x86_64|x64|i386,x86_64|x86_64,i386", "amd64"},
        {SHEET_ARCH, "arm64|aarch64", "arm64"},
        {SHEET_CAPACITY_TYPE, "spot|preemptible|true|yes|1", "spot"},
        {SHEET_CAPACITY_TYPE, "on_demand|regular|standard|false|no|0", "on-demand"},
        {SHEET_CAPACITY_TYPE, "reserved", "reserved"},
    };
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++)
        if (strcmp(key, usual[i].key) == 0 && sheet_heading_is(text, usual[i].spellings))
            return usual[i].value;
    return text;
}

/* The column with that heading in the file; or else the one that stands for the same, so that
 * "zone" finds "AvailabilityZone". */
static size_t column_to_filter(const reader *in, const char *heading) {
    size_t column = sheet_column_headed(&in->table.written, heading);
    return column != SIZE_MAX ? column : sheet_column_meaning(&in->table, &in->columns, heading);
}

static bool take_filter(void *context, const char *heading, char *patterns) {
    reader *in = context;
    size_t column = column_to_filter(in, heading);
    if (column == SIZE_MAX)
        return true;
    const char *text = sheet_cell(&in->table.row, column);
    const char *usual = usual_value(in->columns.at[column].key, text);
    bool matches = false;
    char *rest = NULL;
    for (char *one = strtok_r(patterns, "|", &rest); one; one = strtok_r(NULL, "|", &rest))
        matches |= fnmatch(one, text, 0) == 0 || fnmatch(one, usual, 0) == 0;
    in->wanted &= matches;
    return txt_names_add(&in->lists->filtered, heading) != TXT_NONE;
}

/* Ray calls an "NVIDIA T4 Tensor Core" a T4. */
static void set_exported_accelerator(scaleplan_record *type, const char *text) {
    static const char *const makers[] = {"NVIDIA ", "Tesla ", "AWS "};
    for (size_t i = 0; i < sizeof makers / sizeof *makers; i++)
        if (strncasecmp(text, makers[i], strlen(makers[i])) == 0)
            text += strlen(makers[i]);
    const char *remark = strstr(text, " Tensor Core");
    remark = remark ? remark : strstr(text, " (");
    char model[128] = "";
    size_t size = remark ? (size_t)(remark - text) : 0;
    memcpy(model, text, size < sizeof model ? size : 0);
    scaleplan_record_set_text(type, SCALEPLAN_FIELD_ACCELERATOR_TYPE, *model ? model : text);
}

static const char *cell_of(const reader *in, sheet_role role) {
    for (size_t column = 0; column < in->table.row.count; column++)
        if (in->columns.at[column].role == role)
            return sheet_cell(&in->table.row, column);
    return "";
}

/* Exports count every kind of accelerator under GPUs. */
static const char *device_of(const reader *in) {
    static const struct {
        const char *word, *resource;
    } others[] = {
        {"inferentia", "aws.amazon.com/neuron"},
        {"trainium", "aws.amazon.com/neuron"},
        {"gaudi", "HPU"},
        {"tpu", "TPU"},
    };
    for (size_t i = 0; in->columns.exported && i < sizeof others / sizeof *others; i++)
        if (sheet_mentions(cell_of(in, SHEET_IS_ACCELERATOR), others[i].word))
            return others[i].resource;
    return "GPU";
}

static bool read_resource(reader *in, size_t column, scaleplan_record *type) {
    sheet_meaning own = in->columns.at[column];
    const char *text = sheet_cell(&in->table.row, column);
    bool gpus = strcmp(own.key, "GPU") == 0;
    /* Azure's GPUs are "8X V100". */
    const char *after = text + strspn(text, "0123456789/"), *model = strchr(after, ' ');
    if (gpus && after > text && model && model > after && !*cell_of(in, SHEET_IS_ACCELERATOR))
        set_exported_accelerator(type, model + 1);
    return (strcmp(own.key, "memory") != 0 || sheet_check_memory(&in->table, column, own.scale)) &&
           sheet_amount(&in->table, column, type, gpus ? device_of(in) : own.key, own.scale);
}

static bool read_field(reader *in, size_t column, scaleplan_record *type) {
    const scaleplan_field fields[] = {SCALEPLAN_FIELD_MIN, SCALEPLAN_FIELD_MAX,
                                      SCALEPLAN_FIELD_AVAILABLE, SCALEPLAN_FIELD_PRIORITY,
                                      SCALEPLAN_FIELD_IDLE_TIMEOUT_S};
    double number = 0;
    if (!sheet_number(&in->table, column, in->columns.at[column].scale, &number))
        return false;
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        if (strcmp(scaleplan_field_name(SCALEPLAN_KIND_NODE_TYPE, fields[i]),
                   in->columns.at[column].key) == 0)
            scaleplan_record_set_number(type, fields[i], number);
    return true;
}

static bool read_price(reader *in, size_t column, scaleplan_record *type) {
    double price = 0;
    if (!sheet_says_none(sheet_cell(&in->table.row, column)) &&
        !sheet_number(&in->table, column, in->columns.at[column].scale, &price))
        return false;
    /* No vendor gives machines away: its 0 is a price that it lacks. */
    if (price != 0 ||
        (!in->columns.exported && !sheet_says_none(sheet_cell(&in->table.row, column))))
        scaleplan_record_set_number(type, SCALEPLAN_FIELD_PRICE, price);
    const char *heading = sheet_cell(&in->table.written, column);
    if (in->columns.at[column].role == SHEET_IS_SPOT_PRICE || sheet_mentions(heading, "spot"))
        scaleplan_record_set_label(type, SCALEPLAN_FIELD_LABELS, SHEET_CAPACITY_TYPE, "spot");
    return true;
}

static void read_known_label(reader *in, size_t column, scaleplan_record *type) {
    const char *text = sheet_cell(&in->table.row, column), *key = in->columns.at[column].key;
    const char *heading = sheet_cell(&in->table.header, column);
    if (sheet_is_blank(text))
        return;
    /* Selectors may name the column too, as they may any other. */
    if (in->has_lines && !in->table.header.chosen[column] && !sheet_heading_is(heading, "arch"))
        scaleplan_record_set_label(type, SCALEPLAN_FIELD_LABELS, heading, text);
    /* A list of zones is no zone. */
    if (strcmp(key, SHEET_ZONE) != 0 || !strpbrk(text, ",;|"))
        scaleplan_record_set_label(type, SCALEPLAN_FIELD_LABELS, key, usual_value(key, text));
}

static bool read_cell(reader *in, size_t column, scaleplan_record *type) {
    const char *text = sheet_cell(&in->table.row, column);
    sheet_meaning own = in->columns.at[column];
    switch (*text ? own.role : SHEET_UNUSED) {
    case SHEET_IS_NAME:
        scaleplan_record_set_text(type, SCALEPLAN_FIELD_NAME, text);
        return true;
    case SHEET_IS_ACCELERATOR:
        if (!sheet_says_none(text) && in->columns.exported)
            set_exported_accelerator(type, text);
        else if (!sheet_says_none(text))
            scaleplan_record_set_text(type, SCALEPLAN_FIELD_ACCELERATOR_TYPE, text);
        return true;
    case SHEET_IS_LABEL:
        if (!sheet_is_blank(text))
            scaleplan_record_set_label(type, SCALEPLAN_FIELD_LABELS, own.key, text);
        return true;
    case SHEET_IS_KNOWN_LABEL:
        read_known_label(in, column, type);
        return true;
    case SHEET_IS_RESOURCE:
        return read_resource(in, column, type);
    case SHEET_IS_FIELD:
        /* A dash under "available" could be none, or no limit. */
        return (sheet_is_blank(text) && strcmp(own.key, "available") != 0) ||
               read_field(in, column, type);
    default:
        return true;
    }
}

static uint64_t tag_of_row(const reader *in) {
    return io_tag_at(in->tag, in->has_lines ? in->table.line : 0);
}

/* The row at the price in one of its columns. */
static bool read_offering(reader *in, size_t price_column) {
    scaleplan_record *root = scaleplan_problem_root(in->lists->rows);
    scaleplan_record *type = scaleplan_record_add(root, SCALEPLAN_FIELD_NODE_TYPES);
    scaleplan_record_set_tag(type, tag_of_row(in));
    scaleplan_record_set_label(type, SCALEPLAN_FIELD_LABELS, SHEET_INSTANCE_TYPE,
                               cell_of(in, SHEET_IS_NAME));
    for (size_t column = 0; column < in->table.row.count; column++)
        if (!read_cell(in, column, type))
            return false;
    scaleplan_error *error = NULL;
    return read_price(in, price_column, type) &&
           (scaleplan_record_status(root, &error) == SCALEPLAN_OK ||
            io_fail_error(in->loader, in->tag, error));
}

static bool read_row(reader *in) {
    if (!*cell_of(in, SHEET_IS_NAME))
        return sheet_leave_out(in->lists, SHEET_LACKS_NAME, NULL, tag_of_row(in));
    for (size_t column = 0; column < in->table.header.count; column++)
        if (in->columns.at[column].scale.measure == SHEET_PRICE && !read_offering(in, column))
            return false;
    return true;
}

static bool read_all(reader *in) {
    bool any = false;
    while (sheet_next(&in->table)) {
        in->wanted = true;
        if (!sheet_for_each_pair(in->loader, "where", in, take_filter) ||
            (in->wanted && !read_row(in)))
            return false;
        any |= in->wanted;
    }
    return !in->table.fault.status &&
           (any ||
            io_fail(in->loader, in->tag, "no row %s.",
                    io_option(in->loader, "where") ? "matches --where. Loosen it"
                                                   : "follows the header. List the node types"));
}

/* For the checks of options, and the warnings, once all lists are in. */
static bool remember_columns(reader *in) {
    sheet_lists *lists = in->lists;
    bool ok = true;
    for (size_t column = 0; ok && column < in->table.header.count; column++) {
        sheet_meaning own = in->columns.at[column];
        if (own.guessed && !lists->guessed.count)
            lists->guessed_tag = io_tag_at(in->tag, in->table.header_line);
        ok = (own.role != SHEET_IS_RESOURCE ||
              txt_names_add(&lists->resources, own.key) != TXT_NONE) &&
             (!own.guessed || txt_names_add(&lists->guessed, own.key) != TXT_NONE);
    }
    const char *choices = io_option(in->loader, "column");
    for (sheet_choice choice; ok && sheet_next_choice(&choices, &choice);)
        ok = sheet_column_headed(&in->table.written, choice.heading) == SIZE_MAX ||
             txt_names_add(&lists->chosen, choice.heading) != TXT_NONE;
    return ok;
}

bool sheet_read_rows(sheet_lists *lists, scaleplan_loader *loader, const io_input *input,
                     const txt_buffer *converted) {
    reader *in = calloc(1, sizeof *in);
    if (!in)
        return false;
    in->lists = lists;
    in->loader = loader;
    in->tag = io_tag(input, 0);
    in->has_lines = !converted;
    bool found = converted ? sheet_open(&in->table, converted->data, converted->size, NULL,
                                        sheet_is_price_header)
                           : sheet_open(&in->table, input->text, input->size,
                                        io_option(loader, "column"), sheet_is_price_header);
    txt_truncate(&lists->headings, 0);
    sheet_list_headings(&in->table, &lists->headings);
    /* Any other text with no header was claimed only because memory ran out. */
    if (!found && !in->table.fault.status && !lists->headings.failed &&
        sheet_is_named_as_table(input))
        io_fail(loader, in->tag,
                "no row names the columns name and price.%s Say which they are, as in --column "
                "'price=HEADING'. A price list has those, and a column for each resource; a trace "
                "of jobs goes last in `scaleplan simulate`.",
                txt_string(&lists->headings));
    bool ok = found && !lists->headings.failed && sheet_find_columns(&in->table, &in->columns) &&
              remember_columns(in) && read_all(in);
    in->table.fault.line *= in->has_lines;
    if (in->table.fault.status)
        io_fail_fault(loader, in->tag, &in->table.fault);
    sheet_close(&in->table);
    free(in);
    return ok;
}
