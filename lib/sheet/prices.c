#include "sheet/prices.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sheet/table.h"

#define NAME "name|type|instance_type|instance|machine_type"
#define PRICE "price|price_per_hour|cost_per_hour|usd_per_hour|eur_per_hour|hourly_price"

typedef struct price_lists {
    scaleplan_problem *types;
} price_lists;

/* What a column's cells become. */
typedef struct meaning {
    scaleplan_field field;
    const char *key; /* of a resource or a label; else "" */
    double scale;
} meaning;

typedef struct reader {
    scaleplan_loader *loader;
    sheet_table table;
    uint64_t tag;
    meaning columns[SHEET_MAX_COLUMNS];
} reader;

/* Neither a line of YAML nor one of JSON has such cells, unless it is a comment. */
static bool is_header(const sheet_row *row) {
    for (size_t column = 0; column < row->count; column++)
        if (strpbrk(sheet_cell(row, column), "#[]{}") || strstr(sheet_cell(row, column), ": "))
            return false;
    return sheet_column(row, NAME) != SIZE_MAX && sheet_column(row, PRICE) != SIZE_MAX;
}

static bool is_named_as_table(const io_input *input) {
    const char *ending = strrchr(input->name, '.');
    return ending && (strcasecmp(ending, ".csv") == 0 || strcasecmp(ending, ".tsv") == 0);
}

static bool claims_text(const io_input *input) {
    if (is_named_as_table(input))
        return true;
    sheet_table table;
    bool claimed = sheet_open(&table, input->text, input->size, is_header) ||
                   table.fault.status != SCALEPLAN_OK;
    sheet_close(&table);
    return claimed;
}

/* Gives `take` each KEY=VALUE of an option, until it returns false. */
static bool for_each_pair(reader *in, const char *option, void *context,
                          bool (*take)(reader *in, const char *key, char *value, void *context)) {
    const char *given = io_option(in->loader, option);
    char *pairs = strdup(given ? given : ""), *rest = NULL;
    bool ok = pairs || io_fail_memory(in->loader);
    for (char *key = ok ? strtok_r(pairs, ",", &rest) : NULL; ok && key;
         key = strtok_r(NULL, ",", &rest)) {
        key += strspn(key, " ");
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
           strcasecmp(sheet_cell(&in->table.header, column), heading) != 0)
        column++;
    if (column == in->table.header.count)
        return io_fail(in->loader, io_tag_at(in->tag, 0),
                       "--where: there is no column '%s'. Name one of the header's.", heading);
    bool matches = false;
    char *rest = NULL;
    for (char *one = strtok_r(patterns, "|", &rest); one; one = strtok_r(NULL, "|", &rest))
        matches |= fnmatch(one, sheet_cell(&in->table.row, column), 0) == 0;
    *(bool *)context &= matches;
    return true;
}

static bool take_reserve(reader *in, const char *heading, char *value, void *context) {
    scaleplan_record *type = context;
    double scale = 1, reserve = 0;
    const char *resource = sheet_heading_resource(heading, &scale);
    size_t length = strlen(value);
    bool percent = length && value[length - 1] == '%';
    value[length - percent] = '\0';
    if (scaleplan_quantity_parse(value, &reserve, NULL) != SCALEPLAN_OK ||
        (percent && reserve >= 100))
        return io_fail(in->loader, 0,
                       "--reserve: %s has no amount. Write it as CPU=100m,memory=10%%.", heading);
    bool listed = false;
    for (size_t column = 0; column < in->table.header.count; column++)
        listed |= in->columns[column].field == SCALEPLAN_FIELD_RESOURCES &&
                  strcmp(in->columns[column].key, resource) == 0;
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

static meaning meaning_of(const sheet_row *header, size_t column) {
    static const struct {
        const char *headings;
        scaleplan_field field;
    } known[] = {
        {PRICE, SCALEPLAN_FIELD_PRICE},
        {SHEET_ACCELERATOR, SCALEPLAN_FIELD_ACCELERATOR_TYPE},
        {"min", SCALEPLAN_FIELD_MIN},
        {"max", SCALEPLAN_FIELD_MAX},
        {"available", SCALEPLAN_FIELD_AVAILABLE},
        {"priority", SCALEPLAN_FIELD_PRIORITY},
        {"idle_timeout_s", SCALEPLAN_FIELD_IDLE_TIMEOUT_S},
    };
    const char *heading = sheet_cell(header, column);
    if (!*heading)
        return (meaning){SCALEPLAN_FIELD_NONE, "", 1};
    if (column == sheet_column(header, NAME))
        return (meaning){SCALEPLAN_FIELD_NAME, "", 1};
    if (sheet_heading_is(heading, "arch"))
        return (meaning){SCALEPLAN_FIELD_LABELS, "kubernetes.io/arch", 1};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (sheet_heading_is(heading, known[i].headings))
            return (meaning){known[i].field, "", 1};
    meaning resource = {.field = SCALEPLAN_FIELD_RESOURCES};
    resource.key = sheet_heading_resource(heading, &resource.scale);
    return resource;
}

static bool read_header(reader *in) {
    const sheet_row *header = &in->table.header;
    for (size_t column = 0; column < header->count; column++) {
        meaning own = in->columns[column] = meaning_of(header, column);
        for (size_t other = 0; other < column && own.field; other++)
            if (in->columns[other].field == own.field &&
                strcmp(in->columns[other].key, own.key) == 0)
                return txt_fail(&in->table.fault, SCALEPLAN_ERROR_INVALID, in->table.header_line,
                                "the columns '%.80s' and '%.80s' give the same thing. Remove one.",
                                sheet_cell(header, other), sheet_cell(header, column));
    }
    return true;
}

/* A column with any text in it is a label, unless its heading is a resource's for certain. */
static void find_labels(reader *in) {
    while (sheet_next(&in->table))
        for (size_t column = 0; column < in->table.row.count; column++) {
            meaning *own = &in->columns[column];
            const char *text = sheet_cell(&in->table.row, column);
            if (own->key == sheet_cell(&in->table.header, column) && *text &&
                !sheet_looks_numeric(text))
                own->field = SCALEPLAN_FIELD_LABELS;
        }
    sheet_rewind(&in->table);
}

static bool read_cell(reader *in, size_t column, scaleplan_record *type) {
    const char *text = sheet_cell(&in->table.row, column);
    meaning own = in->columns[column];
    double number = 0;
    switch (*text ? own.field : SCALEPLAN_FIELD_NONE) {
    case SCALEPLAN_FIELD_NONE:
        return true;
    case SCALEPLAN_FIELD_NAME:
    case SCALEPLAN_FIELD_ACCELERATOR_TYPE:
        scaleplan_record_set_text(type, own.field, text);
        return true;
    case SCALEPLAN_FIELD_LABELS:
        scaleplan_record_set_label(type, own.field, own.key, text);
        return true;
    case SCALEPLAN_FIELD_RESOURCES:
        return sheet_amount(&in->table, column, type, own.key, own.scale);
    default:
        if (!sheet_number(&in->table, column, &number))
            return false;
        scaleplan_record_set_number(type, own.field, number);
        return true;
    }
}

static bool read_types(reader *in, scaleplan_record *root) {
    find_labels(in);
    size_t before = scaleplan_record_count(root, SCALEPLAN_FIELD_NODE_TYPES);
    while (!in->table.fault.status && sheet_next(&in->table)) {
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
    bool ok = sheet_open(&in.table, input->text, input->size, is_header);
    if (!ok && !in.table.fault.status && is_named_as_table(input))
        io_fail(loader, in.tag,
                "no row names the columns name and price. A price list has those, and a column for "
                "each resource; a trace of jobs goes last in `scaleplan simulate`.");
    ok = ok && read_header(&in) && read_types(&in, scaleplan_problem_root(lists->types));
    if (in.table.fault.status)
        io_fail_fault(loader, in.tag, &in.table.fault);
    sheet_close(&in.table);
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

const io_reader sheet_price_reader = {
    .state_size = sizeof(price_lists),
    .release = release,
    .options = (const char *const[]){"reserve", "where", NULL},
    .options_need = "a price list",
    .claims_text = claims_text,
    .read_text = read_text,
    .build = build,
};
