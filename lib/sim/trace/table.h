/* Traces as tables: our own columns, those of Alibaba's cluster-trace-gpu-v2023 pod list, and
 * sacct's. Private to header.c, times.c, slurm.c and table.c. */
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
    SLURM_TRES, /* sacct's come last */
    SLURM_CPUS,
    SLURM_MEMORY,
    SLURM_GRES,
    SLURM_NODES,
    ROLE_COUNT
} role;

typedef struct gang_times {
    double submit_s, duration_s;
    int line;
} gang_times;

typedef struct resource_column {
    const char *name; /* NULL if the column is no resource */
    sheet_scale scale;
} resource_column;

typedef struct reader {
    scaleplan_sim *sim;
    sheet_table *table;
    size_t columns[ROLE_COUNT];
    resource_column resources[SHEET_MAX_COLUMNS];
    sheet_scale scales[ROLE_COUNT]; /* of times */
    bool offers_gigabytes;
    bool is_slurm;
    bool day_first; /* in dates such as 14/3/2025 */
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
/* The problem's own spelling of a resource, or NULL. */
const char *sim_offered_as(const scaleplan_sim *sim, const char *name);
/* Reads all rows for the time at which the run starts, and rewinds. */
bool sim_find_origin(reader *in);
/* Adds what the columns of resources in the current row hold. */
bool sim_read_resources(reader *in, scaleplan_record *record);
/* Of the current row; `submit_s` counts from the origin. */
bool sim_read_times(reader *in, double *submit_s, double *duration_s);
/* Whether the current row is a job that ran, and no step of one. Others are noted. */
bool sim_is_slurm_job(reader *in);
/* Submits it, as a gang if it had several nodes. */
bool sim_read_slurm_job(reader *in, double submit_s, double duration_s);

static inline bool is_job(reader *in) {
    return !in->is_slurm || sim_is_slurm_job(in);
}

#endif
