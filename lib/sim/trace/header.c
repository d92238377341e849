/* What each column of a trace holds. */
#include <string.h>
#include <strings.h>

#include "sim/trace/table.h"

/* A time's name may be followed by its unit, as in submit_s and "Duration (min)". */
static const struct {
    const char *name, *others;
    sheet_measure measure;
} headings[ROLE_COUNT] = {
    [SUBMIT] = {"submit_s", "creation_time|submit|submit_time|submitted|arrival", SHEET_SECONDS},
    [DURATION] = {"duration_s", "duration|runtime|elapsed|elapsed_raw", SHEET_SECONDS},
    [ID] = {"id", "name|job|job_id|job_id_raw|job_name", SHEET_NO_UNIT},
    [COUNT] = {.name = "count"},
    [PRIORITY] = {.name = "priority"},
    [ACCELERATOR] = {"accelerator_type", SHEET_ACCELERATOR, SHEET_NO_UNIT},
    [GANG] = {.name = "gang"},
    [STRATEGY] = {.name = "strategy"},
    [WITHIN] = {.name = "within"},
    [MAX_PER_NODE] = {.name = "max_per_node"},
    [MOVABLE] = {.name = "movable"},
    [SCHEDULED] = {"scheduled_time", "start|start_time", SHEET_SECONDS},
    [DELETED] = {"deletion_time", "end|end_time", SHEET_SECONDS},
    [GPU_MILLI] = {.name = "gpu_milli"},
    [SLURM_TRES] = {"alloc_tres", "req_tres", SHEET_NO_UNIT},
    [SLURM_CPUS] = {"alloc_cpus", "ncpus|req_cpus", SHEET_NO_UNIT},
    [SLURM_MEMORY] = {.name = "req_mem"},
    [SLURM_GRES] = {"alloc_gres", "req_gres", SHEET_NO_UNIT},
    [SLURM_NODES] = {"nnodes", "alloc_nodes|req_nodes", SHEET_NO_UNIT},
};

static size_t find_role(const sheet_row *header, role wanted) {
    size_t column = sheet_column(header, headings[wanted].name, SHEET_NO_UNIT);
    size_t other = headings[wanted].others
                       ? sheet_column(header, headings[wanted].others, headings[wanted].measure)
                       : SIZE_MAX;
    return column == SIZE_MAX || (other != SIZE_MAX && header->chosen[other]) ? other : column;
}

/* A pasted command, as in "sacct -o JobID,Submit,Elapsed", is no header. */
bool sim_is_trace_header(const sheet_row *row) {
    return !sheet_mentions(sheet_cell(row, 0), "sacct ") && find_role(row, SUBMIT) != SIZE_MAX &&
           (find_role(row, DURATION) != SIZE_MAX || find_role(row, DELETED) != SIZE_MAX);
}

static const char *offered_by(const scaleplan_record *record, const char *name) {
    const scaleplan_field fields[] = {SCALEPLAN_FIELD_RESOURCES, SCALEPLAN_FIELD_REPLICA_RESOURCES};
    for (size_t field = 0; field < 2; field++)
        for (size_t i = 0; i < scaleplan_record_count(record, fields[field]); i++)
            if (strcasecmp(scaleplan_record_key_at(record, fields[field], i), name) == 0)
                return scaleplan_record_key_at(record, fields[field], i);
    return NULL;
}

const char *sim_offered_as(const scaleplan_sim *sim, const char *name) {
    size_t known = txt_names_find(&sim->resources, name);
    if (known != TXT_NONE)
        return sim->resources.at[known];
    const char *found = NULL;
    for (size_t i = 0; i < sim->listed_type_count; i++) {
        const char *spelling = offered_by(sim->types[i].record, name);
        if (spelling && (!found || strcmp(spelling, name) == 0))
            found = spelling;
    }
    return found;
}

/* A column is a resource if the problem offers it, or if its heading can be nothing else. */
static const char *resource_of(reader *in, size_t column, sheet_scale *scale) {
    const char *heading = sheet_cell(&in->table->header, column);
    const char *usual = sheet_heading_resource(heading, scale),
               *name = sim_offered_as(in->sim, heading);
    if (name && (!usual || strcasecmp(name, usual) != 0))
        *scale = (sheet_scale){0};
    else if (usual && !name)
        name = sim_offered_as(in->sim, usual) ? sim_offered_as(in->sim, usual) : usual;
    sheet_keep_written_unit(in->table, column, scale);
    return name || !in->table->header.chosen[column] ? name : heading;
}

/* "state" and "account" are near "strategy" and "count", but are common columns of their own. */
static bool is_misspelling(const char *heading, const char *name) {
    return strncasecmp(heading, name, 1) == 0 && strlen(heading) + 2 >= strlen(name) &&
           scaleplan_spelling_distance(heading, name) != SIZE_MAX;
}

static bool read_heading(reader *in, size_t column) {
    const char *heading = sheet_cell(&in->table->header, column);
    for (role other = SUBMIT; other < ROLE_COUNT; other++)
        if (in->columns[other] == column || !*heading)
            return true;
    const char *name = resource_of(in, column, &in->resources[column].scale);
    in->resources[column].name = name;
    for (size_t other = 0; name && other < column; other++)
        if (in->resources[other].name && strcmp(in->resources[other].name, name) == 0)
            return txt_fail(&in->table->fault, SCALEPLAN_ERROR_INVALID, in->table->header_line,
                            "two columns give %.80s. Remove one, or pass --column 'ignore=%.80s'.",
                            name, sheet_cell(&in->table->written, column));
    for (role other = COUNT; !name && !in->is_slurm && other <= MOVABLE; other++)
        if (in->columns[other] == SIZE_MAX && is_misspelling(heading, headings[other].name))
            return txt_fail(&in->table->fault, SCALEPLAN_ERROR_INVALID, in->table->header_line,
                            "'%.80s' is not a column of a trace, or a resource of the problem. Did "
                            "you mean %s? If not, pass --column 'ignore=%.80s'.",
                            heading, headings[other].name, heading);
    return name || sim_note_ignored(in->sim, "column ", heading);
}

static void find_roles(reader *in) {
    const sheet_row *header = &in->table->header;
    for (role each = SUBMIT; each < ROLE_COUNT; each++) {
        size_t column = in->columns[each] = find_role(header, each);
        const char *heading = sheet_cell(header, column);
        sheet_scale *scale = &in->scales[each];
        *scale = (sheet_scale){headings[each].measure, sheet_unit_in(heading, SHEET_SECONDS)};
        sheet_keep_written_unit(in->table, column, scale);
        if (sheet_heading_is(heading, headings[each].name) ||
            sheet_heading_is(heading, "creation_time|elapsed_raw"))
            scale->unit = 1;
        in->is_slurm |= each >= SLURM_TRES && column != SIZE_MAX;
    }
    in->is_slurm |= strcmp(sheet_cell(header, in->columns[ID]), "JobID") == 0;
    /* Our own headings are never sacct's, whatever stands beside them. */
    in->is_slurm &= sheet_heading_is(sheet_cell(header, in->columns[SUBMIT]), "submit");
    for (role each = COUNT; each < ROLE_COUNT; each++)
        if (in->is_slurm ? each < SCHEDULED : each >= SLURM_TRES)
            in->columns[each] = SIZE_MAX;
    if (in->is_slurm)
        in->columns[ID] = sheet_column(header, "job_id|job_id_raw", SHEET_NO_UNIT);
    else if (in->columns[DURATION] != SIZE_MAX)
        in->columns[SCHEDULED] = in->columns[DELETED] = SIZE_MAX;
}

/* The same option goes to a price list, so one that is not this table's is no error. */
static bool note_unused_choices(reader *in) {
    const char *choices = in->sim->settings.column;
    for (sheet_choice choice; sheet_next_choice(&choices, &choice);)
        if (sheet_column_headed(&in->table->written, choice.heading) == SIZE_MAX &&
            !sim_note_ignored(in->sim, "--column for the absent ", choice.heading))
            return false;
    return true;
}

bool sim_read_header(reader *in) {
    find_roles(in);
    if (in->is_slurm && in->columns[ID] == SIZE_MAX)
        return txt_fail(&in->table->fault, SCALEPLAN_ERROR_INVALID, in->table->header_line,
                        "without JobID, steps cannot be told from jobs. Run " SIM_SACCT ".");
    for (size_t i = 0; i < in->sim->listed_type_count; i++)
        in->offers_gigabytes |= amount_of(in->sim->types[i].record, "memory") >= 1e9;
    for (size_t column = 0; column < in->table->header.count; column++)
        if (!read_heading(in, column))
            return false;
    return note_unused_choices(in) &&
           (!in->is_slurm || in->columns[SLURM_TRES] != SIZE_MAX ||
            in->columns[SLURM_GRES] != SIZE_MAX ||
            sim_note_ignored(in->sim, "any GPUs, for want of the column ", "AllocTRES"));
}
