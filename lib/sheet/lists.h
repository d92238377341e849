/* What the price lists have given so far. Private to this folder. */
#ifndef SCALEPLAN_SHEET_LISTS_H
#define SCALEPLAN_SHEET_LISTS_H

#include "sheet/prices.h"
#include "sheet/table.h"
#include "text/names.h"

typedef enum sheet_lack {
    SHEET_LACKS_NAME,
    SHEET_LACKS_PRICE,
    SHEET_LACKS_SIZE,
    SHEET_LACK_COUNT
} sheet_lack;

typedef struct sheet_left_out {
    size_t count;
    uint64_t tag;    /* of the first */
    txt_names names; /* of the first few */
} sheet_left_out;

typedef struct sheet_lists {
    scaleplan_problem *rows;  /* a type for each row, named by its instance type alone */
    scaleplan_problem *types; /* what those amount to */
    txt_names names;          /* of those types */
    txt_names chosen;         /* the headings of --column that some list has */
    txt_names filtered;       /* the same for --where */
    txt_names resources;      /* that some list has a column of */
    txt_names guessed;        /* columns that are taken for resources only for holding numbers */
    uint64_t guessed_tag;
    txt_buffer headings; /* a sentence that lists the last table's */
    bool has_spot_history;
    sheet_left_out left_out[SHEET_LACK_COUNT];
} sheet_lists;

static inline const char *sheet_label(const scaleplan_record *type, const char *key) {
    return scaleplan_record_text_at(type, SCALEPLAN_FIELD_LABELS,
                                    scaleplan_record_find(type, SCALEPLAN_FIELD_LABELS, key));
}

/* ---- prices.c ---- */

bool sheet_is_named_as_table(const io_input *input);

/* ---- columns.c ---- */

typedef enum sheet_role {
    SHEET_UNUSED,
    SHEET_IS_NAME,
    SHEET_IS_PRICE,
    SHEET_IS_SPOT_PRICE,
    SHEET_IS_ACCELERATOR,
    SHEET_IS_FIELD,
    SHEET_IS_RESOURCE,
    SHEET_IS_KNOWN_LABEL,
    SHEET_IS_LABEL
} sheet_role;

/* What a column's cells become. */
typedef struct sheet_meaning {
    sheet_role role;
    const char *key; /* of a resource, a label or a field; else "" */
    sheet_scale scale;
    bool guessed;
} sheet_meaning;

typedef struct sheet_columns {
    sheet_meaning at[SHEET_MAX_COLUMNS];
    bool exported; /* it has a vendor's own headings, so few of its columns are meant for us */
} sheet_columns;

bool sheet_is_price_header(const sheet_row *row);
/* Whether a name in --column can only be meant for a price list. */
bool sheet_is_price_column(const char *name);
/* Reads all rows, and rewinds. */
bool sheet_find_columns(sheet_table *table, sheet_columns *columns);
/* The column that holds what one with this heading would, or SIZE_MAX. */
size_t sheet_column_meaning(const sheet_table *table, const sheet_columns *columns,
                            const char *heading);

/* ---- rows.c ---- */

/* Adds a table's rows to lists->rows. Messages give lines only if the text is the file's own. */
bool sheet_read_rows(sheet_lists *lists, scaleplan_loader *loader, const io_input *input,
                     const txt_buffer *converted);
/* Gives `take` each KEY=VALUE of an option, until it returns false. */
bool sheet_for_each_pair(scaleplan_loader *loader, const char *option, void *context,
                         bool (*take)(void *context, const char *key, char *value));

/* ---- aws.c ---- */

bool sheet_is_aws(const cJSON *document);
/* Writes the document as a CSV file. False without memory. */
bool sheet_convert_aws(const cJSON *document, txt_buffer *csv);

/* ---- offerings.c ---- */

/* Makes lists->types from lists->rows. */
bool sheet_join_rows(sheet_lists *lists, scaleplan_loader *loader, const scaleplan_record *given);
/* False without memory. */
bool sheet_leave_out(sheet_lists *lists, sheet_lack lack, const char *name, uint64_t tag);

/* ---- warnings.c ---- */

bool sheet_warn_of_rows(const sheet_lists *lists, scaleplan_loader *loader);
/* Only for a plan: in a simulation, the trace may ask for a column, or be what --column is for. */
bool sheet_warn_of_columns(void *state, scaleplan_loader *loader, const scaleplan_problem *problem,
                           scaleplan_plan *plan);

#endif
