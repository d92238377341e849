/* Numbers as spreadsheets write them: with a decimal point or comma, thousands and a unit. */
#include <stdlib.h>
#include <string.h>

#include "sheet/table.h"
#include "text/names.h"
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
        if (space ? size && found.text[size - 1] != ' ' : true)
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

/* Cuts a unit off the end of the number, if one is there. */
static bool take_unit(figure *number, sheet_measure measure, double *unit) {
    size_t size = strspn(number->text, DIGITS "., ");
    if (!size || !sheet_unit(number->text + size, measure, unit))
        return false;
    while (size && number->text[size - 1] == ' ')
        size--;
    number->text[size] = '\0';
    return true;
}

bool sheet_has_unit(const char *cell, sheet_measure measure) {
    figure number = figure_in(cell);
    return take_unit(&number, measure, &(double){0});
}

bool sheet_is_blank(const char *cell) {
    return !cell[strspn(cell, "-")] || strcmp(cell, "–") == 0 || strcmp(cell, "—") == 0;
}

bool sheet_says_none(const char *cell) {
    return sheet_is_blank(cell) ||
           sheet_heading_is(cell, "n/a|#n/a|na|nan|none|null|unavailable|not_available");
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
            if (!take_unit(&number, SHEET_PRICE, &(double){0}))
                take_unit(&number, SHEET_BYTES, &(double){0});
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

/* Dividing by 1000 is exact where multiplying by 0.001 is not. */
static double in_unit(double number, double unit) {
    return unit == 0 ? number : unit < 1 ? number / (1 / unit) : number * unit;
}

/* A share of a GPU, as in "1/2X A10" or "1/8th MI25". A bare 1/2 could be a date. */
static bool parse_share(const char *text, double *number) {
    size_t size = txt_starts_with(text, "1/") ? strspn(text + 2, DIGITS) : 0;
    if (!size || text[2] == '0' || !text[2 + size] || !strchr("Xxtrn", text[2 + size]))
        return false;
    *number = 1 / (double)strtol(text + 2, NULL, 10);
    return true;
}

static const char *const advice[] = {
    [SHEET_NO_UNIT] = "is not a number. Write it as 2, 0.5 or 16Gi.",
    [SHEET_COUNT] = "is not a number. Write it as 2, 0.5 or 500m.",
    [SHEET_BYTES] = "is not a number of bytes. Write it as 16Gi or 16 GiB.",
    [SHEET_SECONDS] = "is not a number of seconds. Write it as 90 or 15 min.",
    [SHEET_PRICE] = "is not a number. Write a price as 0.192, or as $140 per month.",
};

bool sheet_number(sheet_table *table, size_t column, sheet_scale scale, double *number) {
    figure given = figure_in(sheet_cell(&table->row, column)), plain = {""};
    if (scale.measure == SHEET_COUNT && parse_share(given.text, number))
        return true;
    double unit = 0;
    take_unit(&given, scale.measure, &unit);
    char mark = thousands_mark(table, given.text);
    if (mark == '?')
        return sheet_refuse(table, column,
                            "may have decimals or thousands. Save the file with commas between "
                            "cells, decimal points and no thousands separators.");
    size_t size = 0;
    for (const char *at = given.text; *at; at++)
        if (*at != mark)
            plain.text[size++] = *at == ',' ? '.' : *at;
    bool quantity = !txt_parse_number(plain.text, number);
    if (quantity && scaleplan_quantity_parse(plain.text, number, NULL) != SCALEPLAN_OK)
        return sheet_refuse(table, column, advice[scale.measure]);
    if (scale.unit > 0 && (quantity ? scale.unit != 1 : unit > 0 && unit != scale.unit))
        return sheet_refuse(table, column, "has a unit, and so has the heading. Drop one.");
    *number = in_unit(*number, unit > 0 ? unit : scale.unit);
    return true;
}

bool sheet_amount(sheet_table *table, size_t column, scaleplan_record *record, const char *resource,
                  sheet_scale scale) {
    double amount = 0;
    if (!sheet_says_none(sheet_cell(&table->row, column)) &&
        !sheet_number(table, column, scale, &amount))
        return false;
    if (amount < 0)
        return sheet_refuse(table, column, "is negative. Give 0 or more.");
    if (amount > 0)
        scaleplan_record_set_amount(record, SCALEPLAN_FIELD_RESOURCES, resource, amount);
    return true;
}

bool sheet_check_memory(sheet_table *table, size_t column, sheet_scale scale) {
    const double fewest_bytes = 1e6;
    double bytes = 0;
    if (scale.unit > 0 || !sheet_looks_plain(sheet_cell(&table->row, column)))
        return true;
    return sheet_number(table, column, scale, &bytes) &&
           (bytes <= 0 || bytes >= fewest_bytes ||
            sheet_refuse(table, column,
                         "would be that many bytes. Write it as 16Gi, or name the column "
                         "memory_gib or memory_mib, in the file or with --column."));
}
