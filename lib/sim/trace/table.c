/* Traces as tables: our own columns, and those of Alibaba's cluster-trace-gpu-v2023 pod list. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sim/trace/readers.h"
#include "text/date.h"

/* Times from this one on are Unix times, and not seconds since the run began. */
#define UNIX_TIMES 1e9
/* A spreadsheet keeps a date as the days since 1900. These are 2015 and 2050. */
#define FIRST_DAY 42000
#define LAST_DAY 55000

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

static const struct {
    const char *name, *others;
} headings[ROLE_COUNT] = {
    {"submit_s", "creation_time"},
    {"duration_s", NULL},
    {"id", "name|job|job_id|job_name"},
    {"count", NULL},
    {"priority", NULL},
    {"accelerator_type", SHEET_ACCELERATOR},
    {"gang", NULL},
    {"strategy", NULL},
    {"within", NULL},
    {"max_per_node", NULL},
    {"movable", NULL},
    {"scheduled_time", NULL},
    {"deletion_time", NULL},
    {"gpu_milli", NULL},
};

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

static size_t find_role(const sheet_row *header, role wanted) {
    size_t column = sheet_column(header, headings[wanted].name);
    return column == SIZE_MAX && headings[wanted].others
               ? sheet_column(header, headings[wanted].others)
               : column;
}

bool sim_is_trace_header(const sheet_row *row) {
    return find_role(row, SUBMIT) != SIZE_MAX &&
           (find_role(row, DURATION) != SIZE_MAX || find_role(row, DELETED) != SIZE_MAX);
}

static const char *cell(const reader *in, role wanted) {
    return sheet_cell(&in->table->row, in->columns[wanted]);
}

static double amount_of(const scaleplan_record *record, const char *resource) {
    return scaleplan_record_amount_at(
        record, SCALEPLAN_FIELD_RESOURCES,
        scaleplan_record_find(record, SCALEPLAN_FIELD_RESOURCES, resource));
}

static const char *offered_by(const scaleplan_record *record, const char *name) {
    const scaleplan_field fields[] = {SCALEPLAN_FIELD_RESOURCES, SCALEPLAN_FIELD_REPLICA_RESOURCES};
    for (size_t field = 0; field < 2; field++)
        for (size_t i = 0; i < scaleplan_record_count(record, fields[field]); i++)
            if (strcasecmp(scaleplan_record_key_at(record, fields[field], i), name) == 0)
                return scaleplan_record_key_at(record, fields[field], i);
    return NULL;
}

/* The problem's own spelling of a resource, or NULL. */
static const char *offered_as(const scaleplan_sim *sim, const char *name) {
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

static bool read_heading(reader *in, size_t column) {
    const char *heading = sheet_cell(&in->table->header, column);
    for (role other = SUBMIT; other < ROLE_COUNT; other++)
        if (in->columns[other] == column || !*heading)
            return true;
    double scale = 1;
    const char *name = offered_as(in->sim, heading), *usual = heading;
    if (!name)
        name = offered_as(in->sim, usual = sheet_heading_resource(heading, &scale));
    in->resources[column].name = name ? name : usual;
    in->resources[column].scale = scale;
    for (size_t other = 0; other < column; other++)
        if (in->resources[other].name &&
            strcmp(in->resources[other].name, in->resources[column].name) == 0)
            return txt_fail(&in->table->fault, SCALEPLAN_ERROR_INVALID, in->table->header_line,
                            "two columns give %.80s. Remove one.", in->resources[column].name);
    in->resources[column].doubtful = !name && usual == heading;
    for (role other = COUNT; in->resources[column].doubtful && other <= MOVABLE; other++)
        if (in->columns[other] == SIZE_MAX &&
            scaleplan_spelling_distance(heading, headings[other].name) != SIZE_MAX)
            return txt_fail(&in->table->fault, SCALEPLAN_ERROR_INVALID, in->table->header_line,
                            "'%.80s' is not a column of a trace, or a resource of the problem. Did "
                            "you mean %s?",
                            heading, headings[other].name);
    return true;
}

/* Only plain numbers are seconds: as a quantity, "5m" would be 5 milliseconds. */
static bool read_time(reader *in, role wanted, double *time_s) {
    const char *text = cell(in, wanted);
    if (txt_parse_date(text, time_s))
        return true;
    if (!sheet_looks_plain(text))
        return sheet_refuse(in->table, in->columns[wanted],
                            "is not a time. Give seconds, or a date as 2025-01-31T09:30:00Z.");
    return sheet_number(in->table, in->columns[wanted], time_s);
}

static bool find_origin(reader *in) {
    double earliest_s = INFINITY, latest_s = -INFINITY, time_s = 0;
    bool dated = false, fractions = false;
    while (sheet_next(in->table)) {
        if (!read_time(in, SUBMIT, &time_s))
            return false;
        bool is_date = txt_parse_date(cell(in, SUBMIT), &(double){0});
        if (isfinite(earliest_s) && dated != is_date)
            return sheet_refuse(in->table, in->columns[SUBMIT],
                                "is unlike the rows above. Give all times as dates, or none.");
        dated = is_date;
        fractions |= time_s != floor(time_s);
        earliest_s = fmin(earliest_s, time_s);
        latest_s = fmax(latest_s, time_s);
    }
    if (!dated && fractions && earliest_s > FIRST_DAY &&
        latest_s < fmin(LAST_DAY, earliest_s + 2 * 366))
        return txt_fail(&in->table->fault, SCALEPLAN_ERROR_INVALID, in->table->header_line,
                        "submit_s: these look like a spreadsheet's day numbers. Format the column "
                        "as 2025-01-31 09:30:00, or count seconds from the first job.");
    in->origin_s = dated || earliest_s >= UNIX_TIMES ? earliest_s - in->sim->now_s : 0;
    sheet_rewind(in->table);
    return in->table->fault.status == SCALEPLAN_OK;
}

/* In Alibaba's list, a pod that was never scheduled is taken to run for as long as it existed. */
static bool read_duration(reader *in, double submit_s, double *duration_s) {
    if (in->columns[DURATION] == SIZE_MAX) {
        double start_s = submit_s, end_s = 0;
        if (!read_time(in, DELETED, &end_s) ||
            (*cell(in, SCHEDULED) && !read_time(in, SCHEDULED, &start_s)))
            return false;
        *duration_s = end_s - start_s;
        return true;
    }
    const char *text = cell(in, DURATION);
    if (txt_parse_clock(text, duration_s))
        return true;
    if (!sheet_looks_plain(text))
        return sheet_refuse(in->table, in->columns[DURATION],
                            "is not a duration. Give seconds, or H:MM:SS.");
    return sheet_number(in->table, in->columns[DURATION], duration_s);
}

static bool read_number(reader *in, role wanted, scaleplan_record *record, scaleplan_field field) {
    if (!record)
        return sim_fail_memory(in->sim);
    double number = 0;
    const char *text = cell(in, wanted);
    if (!*text)
        return true;
    if (!sheet_number(in->table, in->columns[wanted], &number))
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
    char *names = strdup(cell(in, ACCELERATOR)), *rest = NULL;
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

/* 16 in a column of memory is seldom meant as bytes, if the nodes have gigabytes. */
static bool lacks_unit(const reader *in, size_t column, const scaleplan_record *record) {
    double bytes = amount_of(record, "memory");
    return in->offers_gigabytes && bytes > 0 && bytes < 1e6 && in->resources[column].scale == 1 &&
           strcmp(in->resources[column].name, "memory") == 0 &&
           sheet_looks_plain(sheet_cell(&in->table->row, column));
}

static bool read_resource(reader *in, size_t column, scaleplan_record *record) {
    resource_column *own = &in->resources[column];
    const char *text = sheet_cell(&in->table->row, column);
    if (!*text || !own->name)
        return true;
    if (own->doubtful && !sheet_looks_numeric(text)) {
        own->name = NULL;
        return txt_names_add(&in->sim->ignored_columns, sheet_cell(&in->table->header, column)) !=
                   TXT_NONE ||
               sim_fail_memory(in->sim);
    }
    own->doubtful = false;
    return sheet_amount(in->table, column, record, own->name, own->scale) &&
           (!lacks_unit(in, column, record) ||
            sheet_refuse(in->table, column,
                         "would be that many bytes. Write it as 16Gi, or name the column "
                         "memory_gib or memory_mib."));
}

static bool read_resources(reader *in, scaleplan_record *record) {
    for (size_t column = 0; column < in->table->row.count; column++)
        if (!read_resource(in, column, record))
            return false;
    /* Alibaba's gpu_milli is the share of each GPU, and is below 1000 only for a single one. */
    return amount_of(record, "GPU") > 1 ||
           sheet_amount(in->table, in->columns[GPU_MILLI], record, "GPU", 0.001);
}

static bool read_demand(reader *in, scaleplan_record *record) {
    return read_resources(in, record) && read_accelerators(in, record) &&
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
        if (!read_time(in, SUBMIT, &submit_s) || !read_duration(in, submit_s, &duration_s) ||
            !(*cell(in, GANG) ? read_bundle : read_job)(in, submit_s - in->origin_s, duration_s))
            return false;
    }
    const scaleplan_record *root = scaleplan_problem_root(in->gangs);
    for (size_t i = 0; i < in->gang_names.count && !in->table->fault.status; i++) {
        in->table->fault.line = in->gang_times[i].line;
        if (!sim_submit(in->sim, scaleplan_record_at(root, SCALEPLAN_FIELD_GANGS, i),
                        in->gang_times[i].submit_s, in->gang_times[i].duration_s))
            return false;
    }
    return in->table->fault.status == SCALEPLAN_OK;
}

bool sim_read_trace_table(scaleplan_sim *sim, sheet_table *table) {
    reader in = {.sim = sim, .table = table, .gangs = scaleplan_problem_new(NULL)};
    for (role each = SUBMIT; each < ROLE_COUNT; each++)
        in.columns[each] = find_role(&table->header, each);
    for (size_t i = 0; i < sim->listed_type_count; i++)
        in.offers_gigabytes |= amount_of(sim->types[i].record, "memory") >= 1e9;
    bool ok = in.gangs || sim_fail_memory(sim);
    for (size_t column = 0; ok && column < table->header.count; column++)
        ok = read_heading(&in, column);
    ok = ok && find_origin(&in) && read_rows(&in);
    scaleplan_problem_free(in.gangs);
    txt_names_free(&in.gang_names);
    free(in.gang_times);
    return ok;
}
