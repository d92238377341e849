/* The rows of a trace, as jobs and gangs. */
#include "sim/trace/table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool read_number(reader *in, role wanted, scaleplan_record *record, scaleplan_field field) {
    if (!record)
        return sim_fail_memory(in->sim);
    double number = 0;
    const char *text = cell(in, wanted);
    if (!*text)
        return true;
    if (!sheet_number(in->table, in->columns[wanted], (sheet_scale){0}, &number))
        return false;
    scaleplan_kind kind = scaleplan_record_kind(record);
    if (number != floor(number) || number < scaleplan_field_minimum(kind, field) ||
        number > scaleplan_field_maximum(kind, field))
        return sheet_refuse(in->table, in->columns[wanted],
                            "will not do. Give a whole number, of at most nine digits.");
    scaleplan_record_set_number(record, field, number);
    return true;
}

static bool read_accelerators(reader *in, scaleplan_record *record) {
    char *names = strdup(sheet_says_none(cell(in, ACCELERATOR)) ? "" : cell(in, ACCELERATOR)),
         *rest = NULL;
    if (!names)
        return sim_fail_memory(in->sim);
    for (char *name = strtok_r(names, "|", &rest); name; name = strtok_r(NULL, "|", &rest)) {
        name += strspn(name, " ");
        for (char *end = name + strlen(name); end > name && end[-1] == ' ';)
            *--end = '\0';
        scaleplan_record_set_text(record, SCALEPLAN_FIELD_ACCELERATOR_TYPE,
                                  sim_accelerator_name(in->sim, name));
    }
    free(names);
    return true;
}

static bool read_resource(reader *in, size_t column, scaleplan_record *record) {
    const resource_column *own = &in->resources[column];
    return !own->name || ((!in->offers_gigabytes || strcmp(own->name, "memory") != 0 ||
                           sheet_check_memory(in->table, column, own->scale)) &&
                          sheet_amount(in->table, column, record, own->name, own->scale));
}

bool sim_read_resources(reader *in, scaleplan_record *record) {
    for (size_t column = 0; column < in->table->row.count; column++)
        if (!read_resource(in, column, record))
            return false;
    /* Alibaba's gpu_milli is the share of each GPU, and is below 1000 only for a single one. */
    return amount_of(record, "GPU") > 1 || sheet_amount(in->table, in->columns[GPU_MILLI], record,
                                                        "GPU", (sheet_scale){SHEET_COUNT, 1e-3});
}

static bool read_demand(reader *in, scaleplan_record *record) {
    return sim_read_resources(in, record) && read_accelerators(in, record) &&
           read_number(in, COUNT, record, SCALEPLAN_FIELD_COUNT) &&
           read_number(in, MAX_PER_NODE, record, SCALEPLAN_FIELD_MAX_PER_NODE);
}

static bool read_job(reader *in, double submit_s, double duration_s) {
    if (*cell(in, STRATEGY) || *cell(in, WITHIN))
        return sheet_refuse(in->table, in->columns[*cell(in, STRATEGY) ? STRATEGY : WITHIN],
                            "is for a gang. Give this row a name in the column gang.");
    bool fixed = sheet_heading_is(cell(in, MOVABLE), "false|no|0");
    if (*cell(in, MOVABLE) && !fixed && !sheet_heading_is(cell(in, MOVABLE), "true|yes|1"))
        return sheet_refuse(in->table, in->columns[MOVABLE], "will not do. Give true or false.");
    scaleplan_problem *scratch = scaleplan_problem_new(NULL);
    scaleplan_record *record = scaleplan_record_add(
        scaleplan_record_add(scaleplan_problem_root(scratch), SCALEPLAN_FIELD_NODES),
        SCALEPLAN_FIELD_WORKLOADS);
    char place[32];
    snprintf(place, sizeof place, "line %d", in->table->line);
    scaleplan_record_set_text(record, SCALEPLAN_FIELD_ID, *cell(in, ID) ? cell(in, ID) : place);
    scaleplan_record_set_flag(record, SCALEPLAN_FIELD_MOVABLE, !fixed);
    bool ok = sim_check(in->sim, record) && read_demand(in, record) &&
              read_number(in, PRIORITY, record, SCALEPLAN_FIELD_PRIORITY) &&
              sim_submit(in->sim, record, submit_s, duration_s);
    scaleplan_problem_free(scratch);
    return ok;
}

/* A gang arrives with the last of its rows, and runs for as long as the longest. */
static bool read_bundle(reader *in, double submit_s, double duration_s) {
    scaleplan_record *root = scaleplan_problem_root(in->gangs);
    size_t known = in->gang_names.count;
    gang_times *all = txt_grow(in->gang_times, &in->gang_capacity, known, sizeof *all);
    in->gang_times = all ? all : in->gang_times;
    size_t index = all ? txt_names_add(&in->gang_names, cell(in, GANG)) : TXT_NONE;
    if (index == TXT_NONE)
        return sim_fail_memory(in->sim);
    if (index == known) {
        scaleplan_record_set_text(scaleplan_record_add(root, SCALEPLAN_FIELD_GANGS),
                                  SCALEPLAN_FIELD_ID, cell(in, GANG));
        all[index] = (gang_times){submit_s, duration_s, in->table->line};
    }
    all[index].submit_s = fmax(all[index].submit_s, submit_s);
    all[index].duration_s = fmax(all[index].duration_s, duration_s);
    scaleplan_record *gang = scaleplan_record_at(root, SCALEPLAN_FIELD_GANGS, index);
    if (*cell(in, STRATEGY))
        scaleplan_record_set_text(gang, SCALEPLAN_FIELD_STRATEGY, cell(in, STRATEGY));
    if (*cell(in, WITHIN))
        scaleplan_record_set_text(gang, SCALEPLAN_FIELD_WITHIN, cell(in, WITHIN));
    return sim_check(in->sim, root) && read_number(in, PRIORITY, gang, SCALEPLAN_FIELD_PRIORITY) &&
           read_demand(in, scaleplan_record_add(gang, SCALEPLAN_FIELD_BUNDLES)) &&
           sim_check(in->sim, root);
}

static bool read_rows(reader *in) {
    while (sheet_next(in->table)) {
        double submit_s = 0, duration_s = 0;
        in->table->fault.line = in->table->line;
        bool (*read)(reader *, double, double) = in->is_slurm      ? sim_read_slurm_job
                                                 : *cell(in, GANG) ? read_bundle
                                                                   : read_job;
        if (is_job(in) &&
            !(sim_read_times(in, &submit_s, &duration_s) && read(in, submit_s, duration_s)))
            return false;
    }
    const scaleplan_record *root = scaleplan_problem_root(in->gangs);
    for (size_t i = 0; i < in->gang_names.count && !in->table->fault.status; i++) {
        in->table->fault.line = in->gang_times[i].line;
        if (!sim_submit(in->sim, scaleplan_record_at(root, SCALEPLAN_FIELD_GANGS, i),
                        in->gang_times[i].submit_s, in->gang_times[i].duration_s))
            return false;
    }
    return in->table->fault.status == SCALEPLAN_OK && !in->sim->error;
}

bool sim_read_trace_table(scaleplan_sim *sim, sheet_table *table) {
    reader in = {.sim = sim, .table = table, .gangs = scaleplan_problem_new(NULL)};
    bool ok = (in.gangs || sim_fail_memory(sim)) && sim_read_header(&in) && sim_find_origin(&in) &&
              read_rows(&in);
    scaleplan_problem_free(in.gangs);
    txt_names_free(&in.gang_names);
    free(in.gang_times);
    return ok;
}
