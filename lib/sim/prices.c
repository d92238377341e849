#include "sim/prices.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sim/table.h"

#define NAME "name|type|instance_type|instance|machine_type"
#define PRICE "price|price_per_hour|usd_per_hour|eur_per_hour|hourly_price"
#define ACCELERATOR "accelerator_type|accelerator|gpu_model"

typedef struct price_lists {
    scaleplan_problem *types;
} price_lists;

typedef struct reader {
    scaleplan_loader *loader;
    sim_table table;
    uint64_t tag;
    bool is_label[SIM_MAX_COLUMNS];
} reader;

/* Neither a line of YAML nor one of JSON has such cells, unless it is a comment. */
static bool is_header(const sim_row *row) {
    for (size_t column = 0; column < row->count; column++)
        if (strpbrk(sim_cell(row, column), "#[]{}") || strstr(sim_cell(row, column), ": "))
            return false;
    return sim_column(row, NAME) != SIZE_MAX && sim_column(row, PRICE) != SIZE_MAX;
}

static bool claims_text(const io_input *input) {
    sim_table table;
    bool claimed = sim_table_open(&table, input->text, input->size, is_header) ||
                   table.fault.status != SCALEPLAN_OK;
    sim_table_close(&table);
    return claimed;
}

/* Gives `take` each KEY=VALUE of an option, until it returns false. */
static bool for_each_pair(reader *in, const char *option, void *context,
                          bool (*take)(reader *in, const char *key, char *value, void *context)) {
    const char *given = io_option(in->loader, option);
    char *pairs = strdup(given ? given : ""), *rest = NULL;
    bool ok = pairs || io_fail_memory(in->loader);
    for (char *key = ok ? strtok_r(pairs, ", ", &rest) : NULL; ok && key;
         key = strtok_r(NULL, ", ", &rest)) {
        char *equals = strchr(key, '=');
        if (equals)
            *equals = '\0';
        ok = equals ? take(in, key, equals + 1, context)
                    : io_fail(in->loader, 0, "--%s: '%s' has no value. Write NAME=VALUE.", option,
                              key);
    }
    free(pairs);
    return ok;
}

static bool take_filter(reader *in, const char *heading, char *patterns, void *context) {
    size_t column = 0;
    while (column < in->table.header.count &&
           strcasecmp(sim_cell(&in->table.header, column), heading) != 0)
        column++;
    if (column == in->table.header.count)
        return io_fail(in->loader, io_tag_at(in->tag, 0),
                       "--where: there is no column '%s'. Name one of the header's.", heading);
    bool matches = false;
    char *rest = NULL;
    for (char *one = strtok_r(patterns, "|", &rest); one; one = strtok_r(NULL, "|", &rest))
        matches |= fnmatch(one, sim_cell(&in->table.row, column), 0) == 0;
    *(bool *)context &= matches;
    return true;
}

static bool take_reserve(reader *in, const char *heading, char *value, void *context) {
    scaleplan_record *type = context;
    double scale = 1, reserve = 0;
    const char *resource = sim_heading_resource(heading, &scale);
    size_t length = strlen(value);
    bool percent = length && value[length - 1] == '%';
    value[length - percent] = '\0';
    if (scaleplan_quantity_parse(value, &reserve, NULL) != SCALEPLAN_OK ||
        (percent && reserve >= 100))
        return io_fail(in->loader, 0,
                       "--reserve: %s has no amount. Write it as CPU=100m,memory=10%%.", heading);
    bool listed = false;
    for (size_t column = 0; column < in->table.header.count; column++)
        listed |= strcmp(sim_heading_resource(sim_cell(&in->table.header, column), &(double){0}),
                         resource) == 0;
    if (!listed)
        return io_fail(in->loader, io_tag_at(in->tag, 0),
                       "--reserve: there is no column of %s. Name one of the list's resources.",
                       heading);
    size_t index = scaleplan_record_find(type, SCALEPLAN_FIELD_RESOURCES, resource);
    double amount = scaleplan_record_amount_at(type, SCALEPLAN_FIELD_RESOURCES, index);
    double left = percent ? amount * (100 - reserve) / 100 : amount - reserve * scale;
    /* Rounded here, since the core would take 1.8999999 for 1.8999. */
    if (index != SIZE_MAX)
        scaleplan_record_set_amount(type, SCALEPLAN_FIELD_RESOURCES, resource,
                                    left > 1e6 ? floor(left) : fmax(0, round(left * 1e4) / 1e4));
    return true;
}

static scaleplan_field number_field(const char *heading) {
    return sim_heading_is(heading, PRICE)         ? SCALEPLAN_FIELD_PRICE
           : sim_heading_is(heading, "min")       ? SCALEPLAN_FIELD_MIN
           : sim_heading_is(heading, "max")       ? SCALEPLAN_FIELD_MAX
           : sim_heading_is(heading, "available") ? SCALEPLAN_FIELD_AVAILABLE
           : sim_heading_is(heading, "priority")  ? SCALEPLAN_FIELD_PRIORITY
                                                  : SCALEPLAN_FIELD_NONE;
}

static bool read_cell(reader *in, size_t column, scaleplan_record *type) {
    const char *heading = sim_cell(&in->table.header, column);
    const char *text = sim_cell(&in->table.row, column);
    double number = 0, scale = 1;
    if (!*text || !*heading)
        return true;
    if (column == sim_column(&in->table.header, NAME)) {
        scaleplan_record_set_text(type, SCALEPLAN_FIELD_NAME, text);
    } else if (sim_heading_is(heading, ACCELERATOR)) {
        scaleplan_record_set_text(type, SCALEPLAN_FIELD_ACCELERATOR_TYPE, text);
    } else if (number_field(heading) != SCALEPLAN_FIELD_NONE) {
        if (!sim_table_number(&in->table, column, &number))
            return false;
        scaleplan_record_set_number(type, number_field(heading), number);
    } else if (in->is_label[column]) {
        scaleplan_record_set_label(type, SCALEPLAN_FIELD_LABELS,
                                   sim_heading_is(heading, "arch") ? "kubernetes.io/arch" : heading,
                                   text);
    } else {
        const char *resource = sim_heading_resource(heading, &scale);
        return sim_table_amount(&in->table, column, type, resource, scale);
    }
    return true;
}

/* A column with any text in it is a label, unless its heading is a resource's for certain. */
static void find_labels(reader *in) {
    while (sim_table_next(&in->table))
        for (size_t column = 0; column < in->table.row.count; column++) {
            const char *heading = sim_cell(&in->table.header, column);
            const char *text = sim_cell(&in->table.row, column);
            in->is_label[column] =
                in->is_label[column] || (*text && !sim_looks_numeric(text) &&
                                         sim_heading_resource(heading, &(double){0}) == heading);
        }
    sim_table_rewind(&in->table);
}

static bool read_types(reader *in, scaleplan_record *root) {
    find_labels(in);
    size_t before = scaleplan_record_count(root, SCALEPLAN_FIELD_NODE_TYPES);
    while (!in->table.fault.status && sim_table_next(&in->table)) {
        bool wanted = true;
        if (!for_each_pair(in, "where", &wanted, take_filter))
            return false;
        if (!wanted)
            continue;
        scaleplan_record *type = scaleplan_record_add(root, SCALEPLAN_FIELD_NODE_TYPES);
        scaleplan_record_set_tag(type, io_tag_at(in->tag, in->table.line));
        for (size_t column = 0; column < in->table.row.count; column++)
            if (!read_cell(in, column, type))
                return false;
        scaleplan_error *error = NULL;
        if (!for_each_pair(in, "reserve", type, take_reserve))
            return false;
        if (scaleplan_record_status(root, &error) != SCALEPLAN_OK)
            return io_fail_error(in->loader, in->tag, error);
    }
    return !in->table.fault.status &&
           (scaleplan_record_count(root, SCALEPLAN_FIELD_NODE_TYPES) > before ||
            io_fail(in->loader, in->tag, "no row %s.",
                    io_option(in->loader, "where") ? "matches --where. Loosen it"
                                                   : "follows the header. List the node types"));
}

static bool read_text(void *state, scaleplan_loader *loader, const io_input *input) {
    price_lists *lists = state;
    if (!lists->types && !(lists->types = scaleplan_problem_new(NULL)))
        return io_fail_memory(loader);
    reader in = {.loader = loader, .tag = io_tag(input, 0)};
    bool ok = sim_table_open(&in.table, input->text, input->size, is_header) &&
              read_types(&in, scaleplan_problem_root(lists->types));
    if (in.table.fault.status)
        io_fail_fault(loader, in.tag, &in.table.fault);
    sim_table_close(&in.table);
    return ok;
}

static bool build(void *state, scaleplan_loader *loader, const scaleplan_record *given,
                  scaleplan_record *built) {
    (void)loader;
    (void)given;
    const scaleplan_record *root = scaleplan_problem_root(((price_lists *)state)->types);
    for (size_t i = 0; i < scaleplan_record_count(root, SCALEPLAN_FIELD_NODE_TYPES); i++)
        if (scaleplan_record_merge(scaleplan_record_add(built, SCALEPLAN_FIELD_NODE_TYPES),
                                   scaleplan_record_at(root, SCALEPLAN_FIELD_NODE_TYPES, i)))
            return false;
    return true;
}

static void release(void *state) {
    scaleplan_problem_free(((price_lists *)state)->types);
}

const io_reader sim_price_reader = {
    .state_size = sizeof(price_lists),
    .release = release,
    .options = (const char *const[]){"reserve", "where", NULL},
    .claims_text = claims_text,
    .read_text = read_text,
    .build = build,
};
