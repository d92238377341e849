/* Numbers as spreadsheets write them: with a decimal point or comma, and groups of thousands. */
#include <string.h>

#include "sheet/table.h"
#include "text/number.h"

#define DIGITS "0123456789"

/* A cell less its currency sign, with every kind of space as ' '. Empty if it is too long. */
typedef struct figure {
    char text[64];
} figure;

static size_t match(const char *text, const char *const *choices) {
    for (; *choices; choices++)
        if (strncmp(text, *choices, strlen(*choices)) == 0)
            return strlen(*choices);
    return 0;
}

static figure figure_in(const char *cell) {
    static const char *const signs[] = {"$", "€", "£", NULL};
    static const char *const spaces[] = {" ", "\u00a0", "\u202f", NULL};
    figure found = {""};
    size_t size = 0;
    for (cell += match(cell, signs); *cell && cell[match(cell, signs)];) {
        size_t space = match(cell, spaces);
        if (size + 1 == sizeof found.text)
            return (figure){""};
        if (size || !space)
            found.text[size++] = space ? ' ' : *cell;
        cell += space ? space : 1;
    }
    if (size && found.text[size - 1] == ' ')
        found.text[size - 1] = '\0';
    return found;
}

/* A version, an address or a list, such as 12.4.1: the mark repeats, but sets off no thousands. */
static bool is_series(const char *text, char mark) {
    const char *last = strrchr(text, mark);
    return last && last != strchr(text, mark) && strspn(last + 1, DIGITS) != 3;
}

static bool is_bare(const char *text) {
    return strpbrk(text, DIGITS) && !text[strspn(text, DIGITS "., ")] && !is_series(text, '.') &&
           !is_series(text, ',');
}

bool sheet_looks_plain(const char *cell) {
    return txt_parse_number(cell, &(double){0}) || is_bare(figure_in(cell).text);
}

bool sheet_looks_numeric(const char *cell) {
    return sheet_looks_plain(cell) ||
           scaleplan_quantity_parse(cell, &(double){0}, NULL) == SCALEPLAN_OK;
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

/* Whether the text by itself shows that `mark` sets off its thousands. */
static bool has_thousands(const char *text, char mark, char decimal_mark) {
    int groups = count_groups(text, mark);
    return groups > 1 || (groups && strchr(text, decimal_mark));
}

static bool shows_decimal_mark(const char *text, char mark, char other) {
    const char *first = strchr(text, mark);
    return has_thousands(text, other, mark) ||
           (first && first == strrchr(text, mark) && !count_groups(text, mark));
}

bool sheet_find_decimal_marks(sheet_table *table) {
    while (sheet_next(table))
        for (size_t column = 0; column < table->row.count; column++) {
            const char *cell = sheet_cell(&table->row, column);
            if (!strpbrk(cell, ".,"))
                continue;
            figure number = figure_in(cell);
            bool bare = is_bare(number.text);
            table->decimal_points |= bare && shows_decimal_mark(number.text, '.', ',');
            table->decimal_commas |= bare && shows_decimal_mark(number.text, ',', '.');
        }
    sheet_rewind(table);
    return !table->fault.status;
}

/* The mark of thousands in the text, '\0' if it has none, or '?' if there is no telling. For 1,500
 * and 1.500 the file's other numbers tell; failing that, semicolons go with decimal commas. */
static char thousands_mark(const sheet_table *table, const char *text) {
    bool points = table->decimal_points, commas = table->decimal_commas;
    bool semicolons = table->separator == ';';
    if (has_thousands(text, ',', '.'))
        return ',';
    if (has_thousands(text, '.', ','))
        return '.';
    /* Between commas, what looks like a decimal comma beside decimal points is a list: "1,2". */
    if (count_groups(text, '.') && points && table->separator == ',')
        return '\0';
    if (count_groups(text, '.'))
        return commas || (semicolons && !points) ? '?' : '\0';
    if (!count_groups(text, ','))
        return count_groups(text, ' ') ? ' ' : '\0';
    if (commas || semicolons)
        return points ? '?' : '\0';
    return points || table->separator == ',' ? ',' : '?';
}

bool sheet_number(sheet_table *table, size_t column, double *number) {
    figure given = figure_in(sheet_cell(&table->row, column)), plain = {""};
    char mark = thousands_mark(table, given.text);
    if (mark == '?')
        return sheet_refuse(table, column,
                            "may have decimals or thousands. Save the file with commas between "
                            "cells, decimal points and no thousands separators.");
    size_t size = 0;
    for (const char *at = given.text; *at; at++)
        if (*at != mark)
            plain.text[size++] = *at == ',' ? '.' : *at;
    if (!txt_parse_number(plain.text, number) &&
        scaleplan_quantity_parse(plain.text, number, NULL) != SCALEPLAN_OK)
        return sheet_refuse(table, column, "is not a number. Write it as 2, 0.5 or 16Gi.");
    return true;
}

bool sheet_amount(sheet_table *table, size_t column, scaleplan_record *record, const char *resource,
                  double scale) {
    double amount = 0;
    const char *cell = sheet_cell(&table->row, column);
    if (*cell && !sheet_number(table, column, &amount))
        return false;
    if (amount < 0)
        return sheet_refuse(table, column, "is negative. Give 0 or more.");
    if (scale != 1 && *cell && !sheet_looks_plain(cell))
        return sheet_refuse(table, column, "has a unit, and so has the heading. Drop one.");
    /* Dividing by 1000 is exact where multiplying by 0.001 is not. */
    if (amount > 0)
        scaleplan_record_set_amount(record, SCALEPLAN_FIELD_RESOURCES, resource,
                                    scale < 1 ? amount / (1 / scale) : amount * scale);
    return true;
}
