#include "sim/table.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

#include "text/number.h"

/* A title may stand above the header. */
#define HEADER_ROWS 20
#define HEADER_BYTES ((size_t)1 << 16)
#define DIGITS "0123456789"

const char *sim_cell(const sim_row *row, size_t column) {
    return column < row->count ? txt_string(&row->text) + row->starts[column] : "";
}

static size_t space_at(const char *text, size_t size) {
    if (size && (*text == ' ' || *text == '\t'))
        return 1;
    return size >= 2 && memcmp(text, "\xc2\xa0", 2) == 0 ? 2 : 0;
}

static void take_cell(void *cell, size_t size, void *context) {
    sim_table *table = context;
    const char *text = cell;
    for (size_t space = 0; (space = space_at(text, size)); size -= space)
        text += space;
    while (size &&
           (space_at(text + size - 1, 1) || (size > 1 && space_at(text + size - 2, 2) == 2)))
        size -= space_at(text + size - 1, 1) ? 1 : 2;
    if (table->cells < SIM_MAX_COLUMNS) {
        table->row.starts[table->cells] = table->row.text.size;
        txt_append(&table->row.text, size ? text : "", size);
        txt_append(&table->row.text, "", 1);
    }
    table->cells++;
    if (size)
        table->row.count = table->cells;
}

static void take_row(int terminator, void *context) {
    (void)terminator;
    ((sim_table *)context)->complete = true;
}

static size_t line_length(const char *at, const char *end) {
    const char *stop = at;
    while (stop < end && *stop != '\n' && *stop != '\r')
        stop++;
    stop += stop + 1 < end && stop[0] == '\r' && stop[1] == '\n';
    return (size_t)(stop - at) + (stop < end);
}

static bool refuse_row(sim_table *table) {
    if (csv_error(&table->parser) != CSV_EPARSE)
        return txt_fail_memory(&table->fault);
    return txt_fail(&table->fault, SCALEPLAN_ERROR_INVALID, table->line,
                    "a quote is out of place, or never closed. Put quotes around a whole cell, and "
                    "double those inside it.");
}

static bool read_row(sim_table *table) {
    txt_truncate(&table->row.text, 0);
    table->row.count = table->cells = 0;
    table->complete = false;
    table->line = table->next_line;
    const char *first = table->at;
    while (!table->complete && table->at < table->end) {
        size_t length = line_length(table->at, table->end);
        if (table->at == first && (*first == '\n' || *first == '\r'))
            table->complete = true;
        else if (csv_parse(&table->parser, table->at, length, take_cell, take_row, table) != length)
            return refuse_row(table);
        table->at += length;
        table->next_line += table->next_line < INT_MAX;
    }
    if (!table->complete && csv_fini(&table->parser, take_cell, take_row, table) != 0)
        return refuse_row(table);
    if (table->row.text.failed)
        return txt_fail_memory(&table->fault);
    return table->row.count <= SIM_MAX_COLUMNS ||
           txt_fail(&table->fault, SCALEPLAN_ERROR_LIMIT, table->line,
                    "a table has at most %d columns.", SIM_MAX_COLUMNS);
}

/* A comment, or the sums under a sheet's last row. */
static bool is_remark(const sim_table *table) {
    const char *first = sim_cell(&table->row, 0), *after = table->at;
    if (!sim_heading_is(first, "total|totals|grand_total|sum"))
        return table->row.count == 1 && *first == '#';
    while (after < table->end && (*after == table->separator || strchr(" \r\n", *after)))
        after++;
    return after == table->end;
}

bool sim_table_next(sim_table *table) {
    do {
        if (table->at == table->end || !read_row(table))
            return false;
    } while (!table->row.count || is_remark(table));
    return !table->header.count || table->row.count <= table->header.count ||
           txt_fail(&table->fault, SCALEPLAN_ERROR_INVALID, table->line,
                    "this row has %zu cells, and the header %zu. Name each column, and put quotes "
                    "around a cell that holds the separator.",
                    table->row.count, table->header.count);
}

static void start_at(sim_table *table, const char *at, int line) {
    csv_free(&table->parser);
    csv_init(&table->parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&table->parser, (unsigned char)table->separator);
    /* libcsv grows a cell by this much at a time. */
    csv_set_blk_size(&table->parser, HEADER_BYTES);
    table->at = at;
    table->next_line = line;
}

void sim_table_rewind(sim_table *table) {
    start_at(table, table->body, table->body_line);
}

static bool has_decimal_comma(const char *at, const char *end) {
    for (; at + 2 < end; at++)
        if (at[1] == ',' && strchr(DIGITS, at[0]) && strchr(DIGITS, at[2]))
            return true;
    return false;
}

static bool adopt_header(sim_table *table, const char *end) {
    table->header = table->row;
    table->row.text = (txt_buffer){0};
    table->body = table->at;
    table->body_line = table->next_line;
    table->end = end;
    table->decimal_commas = table->separator == ';' && has_decimal_comma(table->body, end);
    for (size_t column = 1; column < table->header.count; column++)
        for (size_t other = 0; other < column && *sim_cell(&table->header, column); other++)
            if (strcasecmp(sim_cell(&table->header, column), sim_cell(&table->header, other)) == 0)
                return txt_fail(&table->fault, SCALEPLAN_ERROR_INVALID, table->line,
                                "two columns are named '%.80s'. Remove one.",
                                sim_cell(&table->header, column));
    return true;
}

bool sim_table_open(sim_table *table, const char *text, size_t size,
                    bool (*is_header)(const sim_row *row)) {
    *table = (sim_table){.end = text + (size < HEADER_BYTES ? size : HEADER_BYTES)};
    for (const char *separator = ",;\t|"; *separator; separator++) {
        table->separator = *separator;
        start_at(table, text, 1);
        for (int row = 0; row < HEADER_ROWS && sim_table_next(table); row++)
            if (is_header(&table->row))
                return adopt_header(table, text + size);
        if (table->fault.status == SCALEPLAN_ERROR_MEMORY)
            return false;
        table->fault.status = SCALEPLAN_OK;
    }
    return false;
}

void sim_table_close(sim_table *table) {
    csv_free(&table->parser);
    txt_buffer_free(&table->header.text);
    txt_buffer_free(&table->row.text);
}

/* "Duration (s)" is duration_s. */
static bool same_letters(const char *heading, const char *name) {
    for (;; heading++, name++) {
        heading += strspn(heading, " _-()");
        name += strspn(name, "_");
        if (!*name || *name == '|')
            return !*heading;
        if ((*heading >= 'A' && *heading <= 'Z' ? *heading - 'A' + 'a' : *heading) != *name)
            return false;
    }
}

bool sim_heading_is(const char *heading, const char *names) {
    for (const char *name = names; !same_letters(heading, name); name++)
        if (!(name = strchr(name, '|')))
            return false;
    return true;
}

size_t sim_column(const sim_row *header, const char *names) {
    for (size_t column = 0; column < header->count; column++)
        if (sim_heading_is(sim_cell(header, column), names))
            return column;
    return SIZE_MAX;
}

const char *sim_heading_resource(const char *heading, double *scale) {
    static const struct {
        const char *headings, *resource;
        double scale;
    } known[] = {
        {"cpu|cpus|vcpu|vcpus", "CPU", 1}, {"cpu_milli", "CPU", 0.001},
        {"gpu|gpus|num_gpu", "GPU", 1},    {"memory", "memory", 1},
        {"memory_mib", "memory", 0x1p20},  {"memory_gib", "memory", 0x1p30},
        {"memory_mb", "memory", 1e6},      {"memory_gb", "memory", 1e9},
    };
    *scale = 1;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (sim_heading_is(heading, known[i].headings)) {
            *scale = known[i].scale;
            return known[i].resource;
        }
    return heading;
}

bool sim_table_refuse(sim_table *table, size_t column, const char *problem) {
    return txt_fail(&table->fault, SCALEPLAN_ERROR_INVALID, table->line, "%.60s: '%.60s' %s",
                    sim_cell(&table->header, column), sim_cell(&table->row, column), problem);
}

bool sim_looks_numeric(const char *cell) {
    double number = 0;
    return txt_parse_number(cell, &number) ||
           scaleplan_quantity_parse(cell, &number, NULL) == SCALEPLAN_OK ||
           (*cell && !cell[strspn(cell, DIGITS ".,")]);
}

/* How many groups of thousands `mark` sets off in text such as "1,234,567.5"; 0 if it is not so. */
static int count_groups(const char *text, char mark) {
    size_t lead = strspn(text, DIGITS);
    if (lead < 1 || lead > 3 || *text == '0')
        return 0;
    int groups = 0;
    for (text += lead; *text == mark; text += 4, groups++)
        if (strspn(text + 1, DIGITS) != 3)
            return 0;
    return groups;
}

/* The mark of thousands in the cell, '\0' if it has none, or '?' if there is no telling. */
static char thousands_mark(const sim_table *table, const char *cell) {
    int commas = count_groups(cell, ','), dots = count_groups(cell, '.');
    if (commas > 1 || (commas && (strchr(cell, '.') || table->separator == ',')))
        return ',';
    if (dots > 1 || (dots && strchr(cell, ',')))
        return '.';
    if ((commas && table->separator != ';') || (dots && table->decimal_commas))
        return '?';
    return count_groups(cell, ' ') ? ' ' : '\0';
}

bool sim_table_number(sim_table *table, size_t column, double *number) {
    const char *cell = sim_cell(&table->row, column);
    cell += *cell == '$';
    char mark = thousands_mark(table, cell), plain[64];
    if (mark == '?')
        return sim_table_refuse(table, column,
                                "may have decimals or thousands. Save the file with a decimal "
                                "point and no thousands separator.");
    size_t size = 0;
    for (; *cell && size + 1 < sizeof plain; cell++)
        if (*cell != mark)
            plain[size++] = *cell == ',' ? '.' : *cell;
    plain[size] = '\0';
    if (!*cell && (txt_parse_number(plain, number) ||
                   scaleplan_quantity_parse(plain, number, NULL) == SCALEPLAN_OK))
        return *number >= 0 || sim_table_refuse(table, column, "is negative. Give 0 or more.");
    return sim_table_refuse(table, column, "is not a number. Write it as 2, 0.5 or 16Gi.");
}

bool sim_table_amount(sim_table *table, size_t column, scaleplan_record *record,
                      const char *resource, double scale) {
    double amount = 0;
    const char *cell = sim_cell(&table->row, column);
    if (*cell && !sim_table_number(table, column, &amount))
        return false;
    if (scale != 1 && strpbrk(cell, "mkKMGTPi"))
        return sim_table_refuse(table, column, "has a unit, and so has the heading. Drop one.");
    /* Dividing by 1000 is exact where multiplying by 0.001 is not. */
    if (amount > 0)
        scaleplan_record_set_amount(record, SCALEPLAN_FIELD_RESOURCES, resource,
                                    scale < 1 ? amount / (1 / scale) : amount * scale);
    return true;
}
