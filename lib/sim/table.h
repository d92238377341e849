/* CSV files as spreadsheets save them, a row at a time. */
#ifndef SCALEPLAN_SIM_TABLE_H
#define SCALEPLAN_SIM_TABLE_H

#include <csv.h>

#include "text/source.h"

#define SIM_MAX_COLUMNS 1024

typedef struct sim_row {
    txt_buffer text;
    size_t starts[SIM_MAX_COLUMNS];
    size_t count; /* up to the last cell that is not empty */
} sim_row;

/* A call that returns false has set `fault`, unless it says otherwise. */
typedef struct sim_table {
    struct csv_parser parser;
    const char *at, *end, *body;
    int next_line, body_line;
    int line; /* where the row begins */
    char separator;
    bool decimal_commas; /* were seen somewhere in a file that semicolons separate */
    sim_row header, row;
    size_t cells;
    bool complete;
    txt_fault fault;
} sim_table;

/* Looks among the first rows, with each usual separator, for one that `is_header` accepts. False
 * with no fault if there is none. Close the table in either case. */
bool sim_table_open(sim_table *table, const char *text, size_t size,
                    bool (*is_header)(const sim_row *row));
void sim_table_close(sim_table *table);
/* Skips empty rows, comments and a last row of totals. False with no fault at the end. */
bool sim_table_next(sim_table *table);
void sim_table_rewind(sim_table *table);

/* Without the spaces around it; "" past the last. */
const char *sim_cell(const sim_row *row, size_t column);
/* Whether a heading is one of `names`, which are joined by '|', letter case and spacing aside. */
bool sim_heading_is(const char *heading, const char *names);
/* The first column with such a heading, or SIZE_MAX. */
size_t sim_column(const sim_row *header, const char *names);
/* The resource that a heading such as "memory_mib" stands for, and what 1 in that column is. */
const char *sim_heading_resource(const char *heading, double *scale);

/* Sets the fault "COLUMN: 'CELL' PROBLEM". */
bool sim_table_refuse(sim_table *table, size_t column, const char *problem);
/* A number, perhaps with a decimal comma or groups of thousands, or a Kubernetes quantity. */
bool sim_table_number(sim_table *table, size_t column, double *number);
/* Sets an amount of `record`'s resources from a cell, unless that is empty. */
bool sim_table_amount(sim_table *table, size_t column, scaleplan_record *record,
                      const char *resource, double scale);
/* Whether the cell begins as a number does. */
bool sim_looks_numeric(const char *cell);

#endif
