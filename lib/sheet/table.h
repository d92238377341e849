/* Tables as spreadsheets save them and as commands print them, a row at a time. */
#ifndef SCALEPLAN_SHEET_TABLE_H
#define SCALEPLAN_SHEET_TABLE_H

#include <csv.h>

#include "text/source.h"

#define SHEET_MAX_COLUMNS 1024

typedef struct sheet_row {
    txt_buffer text;
    size_t starts[SHEET_MAX_COLUMNS];
    bool chosen[SHEET_MAX_COLUMNS]; /* of a header: --column gave this name */
    size_t count;                   /* up to the last cell that is not empty */
} sheet_row;

/* A call that returns false has set `fault`, unless it says otherwise. */
typedef struct sheet_table {
    struct csv_parser parser;
    const char *at, *end, *body;
    const char *rule; /* of aligned columns: the line of dashes that shows their widths */
    int next_line, header_line, body_line;
    int line; /* where the row begins */
    char separator;
    bool decimal_points, decimal_commas; /* some cell has one, beyond doubt */
    sheet_row written;                   /* the header in the file; without one, the widest row */
    sheet_row header;                    /* the same, with the names that --column gives */
    sheet_row row;
    size_t cells;
    bool complete;
    txt_fault fault;
} sheet_table;

/* ---- table.c ---- */

/* Looks among the first rows, with each usual separator, for one that `is_header` accepts. False
 * with no fault if there is none. `choices`, which may be NULL, is the value of --column. Close the
 * table in either case. */
bool sheet_open(sheet_table *table, const char *text, size_t size, const char *choices,
                bool (*is_header)(const sheet_row *row));
void sheet_close(sheet_table *table);
/* Skips empty rows, comments and a last row of totals. False with no fault at the end. */
bool sheet_next(sheet_table *table);
void sheet_rewind(sheet_table *table);
/* Without the spaces around it; "" past the last. */
const char *sheet_cell(const sheet_row *row, size_t column);
/* Sets the fault "COLUMN: 'CELL' PROBLEM". */
bool sheet_refuse(sheet_table *table, size_t column, const char *problem);
/* Appends " Its headings are 'a', 'b'.", if it has any. */
void sheet_list_headings(const sheet_table *table, txt_buffer *text);

/* ---- choices.c: the value of --column, NAME=HEADING, parted by lines or commas ---- */

typedef struct sheet_choice {
    char name[128], heading[256]; /* the name is empty if the line is not of that form */
} sheet_choice;

/* Reads one, and moves past it. False at the end, and for NULL. */
bool sheet_next_choice(const char **choices, sheet_choice *choice);
bool sheet_check_choices(const char *choices, txt_fault *fault);
/* Fills `header` from a row. False without memory. */
bool sheet_apply_choices(const char *choices, const sheet_row *row, sheet_row *header);
/* The column with just that heading, letter case aside, or SIZE_MAX. */
size_t sheet_column_headed(const sheet_row *header, const char *heading);

/* ---- units.c ---- */

typedef enum sheet_measure {
    SHEET_NO_UNIT,
    SHEET_COUNT,
    SHEET_BYTES,
    SHEET_SECONDS,
    SHEET_PRICE /* per hour */
} sheet_measure;

/* Whether the text is a unit such as "GiB", "(ms)" or "USD per month", and what 1 of it is. A
 * currency alone gives 0. */
bool sheet_unit(const char *text, sheet_measure measure, double *unit);
/* The unit that a heading of any wording states, or 0. */
double sheet_unit_in(const char *heading, sheet_measure measure);

/* ---- headings.c ---- */

#define SHEET_ACCELERATOR "accelerator_type|accelerator|gpu_model|gpu_type|gpu_spec"

/* How a column's numbers are read. */
typedef struct sheet_scale {
    sheet_measure measure;
    double unit; /* the heading's; 0 if it states none */
} sheet_scale;

/* Whether a heading is one of `names`, which are joined by '|', letter case and spacing aside. */
bool sheet_heading_is(const char *heading, const char *names);
/* The same, or with a unit of scale->measure after the name. It sets scale->unit. */
bool sheet_heading_measures(const char *heading, const char *names, sheet_scale *scale);
/* Whether `word` is anywhere in the text, letter case aside. */
bool sheet_mentions(const char *text, const char *word);
/* The column with such a heading, or SIZE_MAX: one that --column names, or else the first. */
size_t sheet_column(const sheet_row *header, const char *names, sheet_measure measure);
/* The resource that a heading such as "memory_mib" or "nvidia.com/gpu" stands for beyond doubt,
 * or NULL. */
const char *sheet_heading_resource(const char *heading, sheet_scale *scale);
/* Where --column names a column without a unit, takes that of its heading in the file. */
void sheet_keep_written_unit(const sheet_table *table, size_t column, sheet_scale *scale);

/* ---- numbers.c ---- */

/* Reads all rows, and rewinds. sheet_open calls it. */
bool sheet_find_decimal_marks(sheet_table *table);
/* A number, perhaps with a decimal comma or groups of thousands, in the unit that it or its heading
 * states. A count or a size may be a Kubernetes quantity. */
bool sheet_number(sheet_table *table, size_t column, sheet_scale scale, double *number);
/* Sets an amount of `record`'s resources from a cell, unless that says none. */
bool sheet_amount(sheet_table *table, size_t column, scaleplan_record *record, const char *resource,
                  sheet_scale scale);
/* Refuses a memory such as 16, which is seldom meant as bytes, if nothing gives it a unit. */
bool sheet_check_memory(sheet_table *table, size_t column, sheet_scale scale);
/* Whether the cell seems meant as a number: a plain one, or also a quantity. */
bool sheet_looks_plain(const char *cell);
bool sheet_looks_numeric(const char *cell);
/* Whether it is a number followed by a unit of that measure. */
bool sheet_has_unit(const char *cell, sheet_measure measure);
/* Whether it is empty or a dash; or also a word such as "N/A". */
bool sheet_is_blank(const char *cell);
bool sheet_says_none(const char *cell);

#endif
