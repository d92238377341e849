/* What each column of a price list holds. */
#include <string.h>

#include "sheet/lists.h"
#include "text/names.h"

typedef struct heading_row {
    sheet_role role;
    const char *key, *headings;
    sheet_measure measure;
    bool vendors; /* only an export has it */
} heading_row;

/* Of the rows for one role and key, the first that a list has decides: Vantage's "API Name" is the
 * name and its "Name" is not, and the EC2 console's "vCPUs" count and its "Cores" do not. */
static const heading_row known[] = {
    {SHEET_IS_NAME, "", "api_name", SHEET_NO_UNIT, true},
    {SHEET_IS_NAME, "", "name|type|instance_type|instance|machine_type", SHEET_NO_UNIT, false},
    {SHEET_IS_NAME, "", "instance_name|instance_size|vm_size", SHEET_NO_UNIT, false},
    {SHEET_IS_PRICE, "",
     "price|price_per_hour|cost_per_hour|usd_per_hour|eur_per_hour|hourly_price", SHEET_NO_UNIT,
     false},
    {SHEET_IS_PRICE, "",
     "on_demand|on_demand_price|on_demand_cost|on_demand_hourly_rate|on_demand_linux_pricing|"
     "linux_on_demand|linux_on_demand_cost",
     SHEET_PRICE, true},
    {SHEET_IS_PRICE, "", "price|cost|hourly_cost|hourly_rate", SHEET_PRICE, false},
    {SHEET_IS_SPOT_PRICE, "", "spot_price", SHEET_PRICE, false},
    {SHEET_IS_ACCELERATOR, "", SHEET_ACCELERATOR, SHEET_NO_UNIT, false},
    {SHEET_IS_ACCELERATOR, "", "accelerator_name", SHEET_NO_UNIT, true},
    {SHEET_IS_ACCELERATOR, "", "gpu_name", SHEET_NO_UNIT, false},
    {SHEET_IS_RESOURCE, "CPU", "cpu|cpus|vcpu|vcpus", SHEET_NO_UNIT, false},
    {SHEET_IS_KNOWN_LABEL, SHEET_ARCH, "arch", SHEET_NO_UNIT, false},
    {SHEET_IS_KNOWN_LABEL, SHEET_ARCH, "architecture|" SHEET_ARCH, SHEET_NO_UNIT, false},
    {SHEET_IS_KNOWN_LABEL, SHEET_REGION, "region|" SHEET_REGION, SHEET_NO_UNIT, false},
    {SHEET_IS_KNOWN_LABEL, SHEET_ZONE, "zone|availability_zone|az|" SHEET_ZONE, SHEET_NO_UNIT,
     false},
    {SHEET_IS_KNOWN_LABEL, SHEET_CAPACITY_TYPE, "capacity_type|karpenter.sh/capacity_type",
     SHEET_NO_UNIT, false},
    {SHEET_IS_KNOWN_LABEL, SHEET_CAPACITY_TYPE, "spot|preemptible", SHEET_NO_UNIT, false},
    {SHEET_IS_FIELD, "min", "min", SHEET_NO_UNIT, false},
    {SHEET_IS_FIELD, "max", "max", SHEET_NO_UNIT, false},
    {SHEET_IS_FIELD, "available", "available", SHEET_NO_UNIT, false},
    {SHEET_IS_FIELD, "priority", "priority", SHEET_NO_UNIT, false},
    {SHEET_IS_FIELD, "idle_timeout_s", "idle_timeout_s", SHEET_NO_UNIT, false},
};
#define KNOWN_END (known + sizeof known / sizeof *known)

static bool has_column(const sheet_row *header, sheet_role role) {
    for (const heading_row *row = known; row < KNOWN_END; row++)
        if (row->role == role && sheet_column(header, row->headings, row->measure) != SIZE_MAX)
            return true;
    return false;
}

/* Neither a line of YAML nor one of JSON has such cells, unless it is a comment. */
bool sheet_is_price_header(const sheet_row *row) {
    for (size_t column = 0; column < row->count; column++) {
        const char *cell = sheet_cell(row, column);
        if (strpbrk(cell, "{}") || (!column && (strchr(cell, '#') || strstr(cell, ": "))) ||
            !strchr(cell, '[') != !strchr(cell, ']'))
            return false;
    }
    return has_column(row, SHEET_IS_NAME) &&
           (has_column(row, SHEET_IS_PRICE) || has_column(row, SHEET_IS_SPOT_PRICE));
}

/* The first row that has the heading, or KNOWN_END. */
static const heading_row *row_of(const char *heading) {
    const heading_row *row = known;
    while (row < KNOWN_END &&
           !sheet_heading_measures(heading, row->headings, &(sheet_scale){row->measure, 0}))
        row++;
    return row;
}

bool sheet_is_price_column(const char *name) {
    const heading_row *row = row_of(name);
    return row < KNOWN_END && (row->role == SHEET_IS_PRICE || row->role == SHEET_IS_SPOT_PRICE ||
                               row->role == SHEET_IS_KNOWN_LABEL);
}

size_t sheet_column_meaning(const sheet_table *table, const sheet_columns *columns,
                            const char *heading) {
    const heading_row *row = row_of(heading);
    const char *resource = sheet_heading_resource(heading, &(sheet_scale){0});
    for (size_t column = 0; column < table->header.count; column++) {
        const sheet_meaning *own = &columns->at[column];
        if (row < KNOWN_END ? own->role == row->role && strcmp(own->key, row->key) == 0
                            : resource && strcmp(own->key, resource) == 0)
            return column;
    }
    return sheet_column_headed(&table->header, heading);
}

static sheet_meaning meaning_of(const sheet_table *table, size_t column) {
    const char *heading = sheet_cell(&table->header, column);
    const heading_row *row = row_of(heading);
    sheet_meaning own = {.role = SHEET_IS_RESOURCE};
    if (!*heading)
        return (sheet_meaning){.key = ""};
    /* Karpenter's labels of a machine hold numbers too. */
    if (row == KNOWN_END && (txt_starts_with(heading, "karpenter.") ||
                             txt_starts_with(heading, "eks.amazonaws.com/instance-")))
        return (sheet_meaning){.role = SHEET_IS_LABEL, .key = heading};
    if (row < KNOWN_END && row->role != SHEET_IS_RESOURCE) {
        own = (sheet_meaning){.role = row->role, .key = row->key};
        if (own.role == SHEET_IS_PRICE || own.role == SHEET_IS_SPOT_PRICE)
            own.scale = (sheet_scale){SHEET_PRICE, sheet_unit_in(heading, SHEET_PRICE)};
    } else if (!(own.key = sheet_heading_resource(heading, &own.scale))) {
        own.key = heading;
        own.guessed = true;
    }
    sheet_keep_written_unit(table, column, &own.scale);
    return own;
}

/* Lower is more certain. */
static ptrdiff_t rank_of(const sheet_row *header, size_t column) {
    return header->chosen[column] ? -1 : row_of(sheet_cell(header, column)) - known;
}

static bool names_a_price(const char *heading) {
    return sheet_mentions(heading, "pric") || sheet_mentions(heading, "cost");
}

static void demote(const sheet_row *header, sheet_columns *columns, size_t column) {
    sheet_meaning *own = &columns->at[column];
    bool price = own->scale.measure == SHEET_PRICE;
    *own = (sheet_meaning){.role = price ? SHEET_UNUSED : SHEET_IS_LABEL,
                           .key = sheet_cell(header, column)};
}

/* Leaves one column for each role and key. Of two names, the first counts. */
static bool settle_rivals(sheet_table *table, sheet_columns *columns) {
    const sheet_row *header = &table->header;
    for (size_t column = 0; column < header->count; column++)
        for (size_t other = 0; other < column; other++) {
            const sheet_meaning *own = &columns->at[column], *rival = &columns->at[other];
            if (!own->role || own->role != rival->role || strcmp(own->key, rival->key) != 0)
                continue;
            ptrdiff_t lead = rank_of(header, column) - rank_of(header, other);
            if (!lead && own->role != SHEET_IS_NAME && own->role != SHEET_IS_KNOWN_LABEL)
                return txt_fail(&table->fault, SCALEPLAN_ERROR_INVALID, table->header_line,
                                "the columns '%.60s' and '%.60s' give the same thing. Remove one, "
                                "or pass --column 'ignore=%.60s'.",
                                sheet_cell(&table->written, other),
                                sheet_cell(&table->written, column),
                                sheet_cell(&table->written, column));
            demote(header, columns, lead < 0 ? other : column);
        }
    return true;
}

/* Some columns are told by their cells. One that may be a resource is a label if it has any text,
 * or no number; and "spot" is a price, not a yes or a no, if it has decimals. */
static void judge_by_cells(sheet_table *table, sheet_columns *columns) {
    bool numbers[SHEET_MAX_COLUMNS] = {0}, words[SHEET_MAX_COLUMNS] = {0};
    while (sheet_next(table))
        for (size_t column = 0; column < table->row.count; column++) {
            sheet_meaning *own = &columns->at[column];
            const char *text = sheet_cell(&table->row, column);
            if (own->role == SHEET_IS_RESOURCE && !own->scale.measure && !words[column] &&
                !sheet_says_none(text))
                (sheet_looks_numeric(text) ? numbers : words)[column] = true;
            if (strpbrk(text, ".,") && strcmp(own->key, SHEET_CAPACITY_TYPE) == 0 &&
                strpbrk(text, "0123456789"))
                *own = (sheet_meaning){.key = ""};
        }
    sheet_rewind(table);
    for (size_t column = 0; column < table->header.count; column++) {
        sheet_meaning *own = &columns->at[column];
        if (own->role == SHEET_IS_RESOURCE && !own->scale.measure &&
            (words[column] || (own->guessed && !numbers[column])))
            *own = (sheet_meaning){.role = SHEET_IS_LABEL, .key = own->key};
    }
}

bool sheet_find_columns(sheet_table *table, sheet_columns *columns) {
    const sheet_row *header = &table->header;
    for (size_t column = 0; column < header->count; column++) {
        const heading_row *row = row_of(sheet_cell(&table->written, column));
        columns->at[column] = meaning_of(table, column);
        columns->exported |= row < KNOWN_END && row->vendors;
    }
    if (!settle_rivals(table, columns))
        return false;
    judge_by_cells(table, columns);
    for (size_t column = 0; column < header->count; column++) {
        sheet_meaning *own = &columns->at[column];
        bool unknown = columns->exported && (own->guessed || own->role == SHEET_IS_LABEL);
        if (header->chosen[column])
            own->guessed = false;
        else if (own->role == SHEET_IS_SPOT_PRICE ? has_column(header, SHEET_IS_PRICE)
                                                  : unknown && names_a_price(own->key))
            *own = (sheet_meaning){.key = ""};
        else if (unknown)
            demote(header, columns, column);
    }
    return !table->fault.status;
}
