/* What each column of a trace holds. */
#include <string.h>
#include <strings.h>

#include "sim/trace/table.h"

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

bool sim_read_header(reader *in) {
    for (role each = SUBMIT; each < ROLE_COUNT; each++)
        in->columns[each] = find_role(&in->table->header, each);
    for (size_t i = 0; i < in->sim->listed_type_count; i++)
        in->offers_gigabytes |= amount_of(in->sim->types[i].record, "memory") >= 1e9;
    for (size_t column = 0; column < in->table->header.count; column++)
        if (!read_heading(in, column))
            return false;
    return true;
}
