#include "sheet/table.h"

#include <limits.h>
#include <string.h>

/* A title may stand above the header. */
#define HEADER_ROWS 20
#define HEADER_BYTES ((size_t)1 << 16)

const char *sheet_cell(const sheet_row *row, size_t column) {
    return column < row->count ? txt_string(&row->text) + row->starts[column] : "";
}

static size_t space_at(const char *text, size_t size) {
    if (size && (*text == ' ' || *text == '\t'))
        return 1;
    return size >= 2 && memcmp(text, "\xc2\xa0", 2) == 0 ? 2 : 0;
}

static void take_cell(void *cell, size_t size, void *context) {
    sheet_table *table = context;
    const char *text = cell;
    for (size_t space = 0; (space = space_at(text, size)); size -= space)
        text += space;
    while (size &&
           (space_at(text + size - 1, 1) || (size > 1 && space_at(text + size - 2, 2) == 2)))
        size -= space_at(text + size - 1, 1) ? 1 : 2;
    if (table->cells < SHEET_MAX_COLUMNS) {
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
    ((sheet_table *)context)->complete = true;
}

static size_t line_length(const char *at, const char *end) {
    const char *stop = at;
    while (stop < end && *stop != '\n' && *stop != '\r')
        stop++;
    stop += stop + 1 < end && stop[0] == '\r' && stop[1] == '\n';
    return (size_t)(stop - at) + (stop < end);
}

static bool refuse_row(sheet_table *table) {
    if (csv_error(&table->parser) != CSV_EPARSE)
        return txt_fail_memory(&table->fault);
    return txt_fail(&table->fault, SCALEPLAN_ERROR_INVALID, table->line,
                    "a quote is out of place, or never closed. Put quotes around a whole cell, and "
                    "double those inside it.");
}

/* Each run of dashes in the rule is as wide as a column. The last takes the rest of the line. */
static void split_aligned(sheet_table *table, const char *line, size_t length) {
    while (length && strchr("\r\n", line[length - 1]))
        length--;
    size_t width = line_length(table->rule, table->end), from = 0;
    for (size_t at = 1; at < width && at < length; at++)
        if (table->rule[at] == '-' && table->rule[at - 1] == ' ' && memchr(table->rule, '-', at)) {
            take_cell((void *)(line + from), at - from, table);
            from = at;
        }
    take_cell((void *)(line + from), length - from, table);
    table->complete = true;
}

static bool read_row(sheet_table *table) {
    txt_truncate(&table->row.text, 0);
    table->row.count = table->cells = 0;
    table->complete = false;
    table->line = table->next_line;
    const char *first = table->at;
    while (!table->complete && table->at < table->end) {
        size_t length = line_length(table->at, table->end);
        if (table->at == first && (*first == '\n' || *first == '\r'))
            table->complete = true;
        else if (table->rule)
            split_aligned(table, table->at, length);
        else if (csv_parse(&table->parser, table->at, length, take_cell, take_row, table) != length)
            return refuse_row(table);
        table->at += length;
        table->next_line += table->next_line < INT_MAX;
    }
    if (!table->complete && csv_fini(&table->parser, take_cell, take_row, table) != 0)
        return refuse_row(table);
    if (table->row.text.failed)
        return txt_fail_memory(&table->fault);
    return table->row.count <= SHEET_MAX_COLUMNS ||
           txt_fail(&table->fault, SCALEPLAN_ERROR_LIMIT, table->line,
                    "a table has at most %d columns.", SHEET_MAX_COLUMNS);
}

static bool is_rule(const sheet_row *row) {
    for (size_t column = 0; column < row->count; column++)
        if (sheet_cell(row, column)[strspn(sheet_cell(row, column), "-:")])
            return false;
    return true;
}

/* A comment, a line of dashes, the fence after a pasted table, or the sums under the last row. */
static bool is_remark(const sheet_table *table) {
    const char *first = sheet_cell(&table->row, 0), *after = table->at;
    if (is_rule(&table->row))
        return true;
    if (!sheet_heading_is(first, "total|totals|grand_total|sum"))
        return table->row.count == 1 && (*first == '#' || strcmp(first, "```") == 0);
    while (after < table->end && (*after == table->separator || strchr(" \r\n", *after)))
        after++;
    return after == table->end;
}

bool sheet_next(sheet_table *table) {
    do {
        if (table->at == table->end || !read_row(table))
            return false;
    } while (!table->row.count || is_remark(table));
    return !table->body || table->row.count <= table->header.count ||
           txt_fail(&table->fault, SCALEPLAN_ERROR_INVALID, table->line,
                    "this row has %zu cells, and the header %zu. Name each column, and put quotes "
                    "around a cell that holds the separator.",
                    table->row.count, table->header.count);
}

static void start_at(sheet_table *table, const char *at, int line) {
    csv_free(&table->parser);
    csv_init(&table->parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&table->parser, (unsigned char)table->separator);
    /* libcsv grows a cell by this much at a time. */
    csv_set_blk_size(&table->parser, HEADER_BYTES);
    table->at = at;
    table->next_line = line;
}

void sheet_rewind(sheet_table *table) {
    start_at(table, table->body, table->body_line);
}

static void keep_as_written(sheet_table *table) {
    txt_buffer spare = table->written.text;
    table->written = table->row;
    table->row.text = spare;
}

static bool adopt_header(sheet_table *table, const char *end) {
    keep_as_written(table);
    table->header_line = table->line;
    table->body = table->at;
    table->body_line = table->next_line;
    table->end = end;
    for (size_t column = 1; column < table->written.count; column++) {
        const char *heading = sheet_cell(&table->written, column);
        if (*heading && sheet_column_headed(&table->written, heading) != column)
            return txt_fail(&table->fault, SCALEPLAN_ERROR_INVALID, table->line,
                            "two columns are named '%.80s'. Remove one.", heading);
    }
    return true;
}

/* The first line that holds only runs of dashes, or NULL. */
static const char *find_rule(const char *at, const char *end) {
    for (int line = 0; line < HEADER_ROWS && at < end; line++) {
        size_t length = line_length(at, end), dashes = 0, same = 0;
        for (; same < length && strchr("- \r\n", at[same]); same++)
            dashes += at[same] == '-';
        if (same == length && dashes > strlen("---"))
            return at;
        at += length;
    }
    return NULL;
}

bool sheet_open(sheet_table *table, const char *text, size_t size, const char *choices,
                bool (*is_header)(const sheet_row *row)) {
    *table = (sheet_table){.end = text + (size < HEADER_BYTES ? size : HEADER_BYTES)};
    for (const char *separator = ",;\t| "; *separator; separator++) {
        if (*separator == ' ' && !(table->rule = find_rule(text, table->end)))
            break;
        table->separator = *separator;
        start_at(table, text, 1);
        for (int row = 0; row < HEADER_ROWS && sheet_next(table); row++) {
            if (!sheet_apply_choices(choices, &table->row, &table->header))
                return txt_fail_memory(&table->fault);
            if (is_header(&table->header))
                return adopt_header(table, text + size) && sheet_find_decimal_marks(table);
            if (table->row.count > table->written.count)
                keep_as_written(table);
        }
        if (table->fault.status == SCALEPLAN_ERROR_MEMORY)
            return false;
        table->fault.status = SCALEPLAN_OK;
    }
    return false;
}

void sheet_list_headings(const sheet_table *table, txt_buffer *text) {
    const size_t most = 60, count = table->written.count;
    for (size_t column = 0; count > 1 && column < count && column < most; column++)
        txt_printf(text, "%s'%.60s'", column ? ", " : " Its headings are ",
                   sheet_cell(&table->written, column));
    txt_put(text, count > most ? " and more." : count > 1 ? "." : "");
}

void sheet_close(sheet_table *table) {
    csv_free(&table->parser);
    txt_buffer_free(&table->written.text);
    txt_buffer_free(&table->header.text);
    txt_buffer_free(&table->row.text);
}

bool sheet_refuse(sheet_table *table, size_t column, const char *problem) {
    return txt_fail(&table->fault, SCALEPLAN_ERROR_INVALID, table->line, "%.60s: '%.60s' %s",
                    sheet_cell(&table->written, column), sheet_cell(&table->row, column), problem);
}
