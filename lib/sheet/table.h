/* CSV files as spreadsheets save them, a row at a time. */
#ifndef SCALEPLAN_SHEET_TABLE_H
#define SCALEPLAN_SHEET_TABLE_H

#include <csv.h>

#include "text/source.h"

#define SHEET_MAX_COLUMNS 1024

typedef struct sheet_row {
    txt_buffer text;
    size_t starts[SHEET_MAX_COLUMNS];
    size_t count; /* up to the last cell that is not empty */
} sheet_row;

/* A call that returns false has set `fault`, unless it says otherwise. */
typedef struct sheet_table {
    struct csv_parser parser;
    const char *at, *end, *body;
    int next_line, header_line, body_line;
    int line; /* where the row begins */
    char separator;
    bool decimal_points, decimal_commas; /* some cell has one, beyond doubt */
    sheet_row header, row;
    size_t cells;
    bool complete;
    txt_fault fault;
} sheet_table;

/* ---- table.c ---- */

/* Looks among the first rows, with each usual separator, for one that `is_header` accepts. False
 * with no fault if there is none. Close the table in either case. */
bool sheet_open(sheet_table *table, const char *text, size_t size,
                bool (*is_header)(const sheet_row *row));
void sheet_close(sheet_table *table);
/* Skips empty rows, comments and a last row of totals. False with no fault at the end. */
bool sheet_next(sheet_table *table);
void sheet_rewind(sheet_table *table);
/* Without the spaces around it; "" past the last. */
const char *sheet_cell(const sheet_row *row, size_t column);
/* Sets the fault "COLUMN: 'CELL' PROBLEM". */
bool sheet_refuse(sheet_table *table, size_t column, const char *problem);

/* ---- headings.c ---- */

#define SHEET_ACCELERATOR "accelerator_type|accelerator|gpu_model|gpu_type|gpu_spec"

/* Whether a heading is one of `names`, which are joined by '|', letter case and spacing aside. */
bool sheet_heading_is(const char *heading, const char *names);
/* The first column with such a heading, or SIZE_MAX. */
size_t sheet_column(const sheet_row *header, const char *names);
/* The resource that a heading such as "memory_mib" stands for, and what 1 in that column is. For
 * any other heading, `heading` itself. */
const char *sheet_heading_resource(const char *heading, double *scale);

/* ---- numbers.c ---- */

/* Reads all rows, and rewinds. sheet_open calls it. */
bool sheet_find_decimal_marks(sheet_table *table);
/* A number, perhaps with a decimal comma or groups of thousands, or a Kubernetes quantity. */
bool sheet_number(sheet_table *table, size_t column, double *number);
/* Sets an amount of `record`'s resources from a cell, unless that is empty. */
bool sheet_amount(sheet_table *table, size_t column, scaleplan_record *record, const char *resource,
                  double scale);
/* Whether the cell seems meant as a number: a plain one, or also one with a unit. */
bool sheet_looks_plain(const char *cell);
bool sheet_looks_numeric(const char *cell);

#endif
