/* Traces as tables: our own columns, and those of Alibaba's cluster-trace-gpu-v2023 pod list.
 * Private to header.c, times.c and table.c. */
#ifndef SCALEPLAN_SIM_TRACE_TABLE_H
#define SCALEPLAN_SIM_TRACE_TABLE_H

#include "sim/trace/readers.h"

typedef enum role {
    SUBMIT,
    DURATION,
    ID,
    COUNT,
    PRIORITY,
    ACCELERATOR,
    GANG,
    STRATEGY,
    WITHIN,
    MAX_PER_NODE,
    MOVABLE,
    SCHEDULED,
    DELETED,
    GPU_MILLI,
    ROLE_COUNT
} role;

typedef struct gang_times {
    double submit_s, duration_s;
    int line;
} gang_times;

typedef struct resource_column {
    const char *name; /* NULL if the column is no resource */
    double scale;
    bool doubtful; /* nothing offers it, and it has held no number yet: it may hold notes */
} resource_column;

typedef struct reader {
    scaleplan_sim *sim;
    sheet_table *table;
    size_t columns[ROLE_COUNT];
    resource_column resources[SHEET_MAX_COLUMNS];
    bool offers_gigabytes;
    double origin_s;
    scaleplan_problem *gangs;
    txt_names gang_names;
    gang_times *gang_times;
    size_t gang_capacity;
} reader;

static inline const char *cell(const reader *in, role wanted) {
    return sheet_cell(&in->table->row, in->columns[wanted]);
}

static inline double amount_of(const scaleplan_record *record, const char *resource) {
    return scaleplan_record_amount_at(
        record, SCALEPLAN_FIELD_RESOURCES,
        scaleplan_record_find(record, SCALEPLAN_FIELD_RESOURCES, resource));
}

/* Finds each role's column, and the resources. */
bool sim_read_header(reader *in);
/* Reads all rows for the time at which the run starts, and rewinds. */
bool sim_find_origin(reader *in);
/* Of the current row; `submit_s` counts from the origin. */
bool sim_read_times(reader *in, double *submit_s, double *duration_s);

#endif
