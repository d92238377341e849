/* The lines of `ray status` that tell of waiting work. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "k8s/ray/ray.h"

#define TASKS_LINE "{'CPU': 1.0}: 2+ pending tasks/actors"
#define GROUPS_LINE "{'CPU': 1.0} * 2 (PACK): 1+ pending placement groups"
#define IMPLICIT_PREFIX "node:__internal_implicit_resource_"

/* Python's dict is YAML too. Serve limits replicas on a node by a resource that every node has. */
static bool read_shape(k8s_source source, const char *text, size_t size, scaleplan_record *demand) {
    txt_fault fault = {0};
    cJSON *documents = txt_parse_yaml(text, size, 1, &fault);
    bool ok = txt_is_map(txt_first(documents)) ||
              (fault.status != SCALEPLAN_ERROR_MEMORY && ray_fail_line(source, TASKS_LINE));
    TXT_EACH(entry, ok ? txt_first(documents) : NULL) {
        double amount = 0;
        ok = ok && k8s_read_quantity(source, entry, &amount);
        if (strncmp(entry->string, IMPLICIT_PREFIX, strlen(IMPLICIT_PREFIX)))
            k8s_set(demand, entry->string, amount);
        else if (amount > 0)
            scaleplan_record_set_number(demand, SCALEPLAN_FIELD_MAX_PER_NODE,
                                        fmax(floor(1 / amount + 1e-9), 1));
    }
    cJSON_Delete(documents);
    return ok;
}

static scaleplan_record *add_work(k8s_source source, scaleplan_record *root, scaleplan_field list,
                                  const char *what) {
    char id[48];
    snprintf(id, sizeof id, "%s-%zu", what, scaleplan_record_count(root, list) + 1);
    scaleplan_record *work = k8s_add(root, list, k8s_tag(source, NULL));
    scaleplan_record_set_text(work, SCALEPLAN_FIELD_ID, id);
    return work;
}

/* Reads the digits at *text, and steps over them. */
static bool take_count(const char **text, double *count) {
    const char *first = *text;
    for (*count = 0; **text >= '0' && **text <= '9'; (*text)++)
        *count = *count * 10 + (**text - '0');
    return *text != first;
}

/* "{'CPU': 1.0} * 2, {'GPU': 1.0} * 1" */
static bool read_bundles(k8s_source source, const char *text, scaleplan_record *gang) {
    while (*text) {
        const char *end = strstr(text, "} * "), *rest = end ? end + 4 : "";
        double count;
        if (!take_count(&rest, &count))
            return ray_fail_line(source, GROUPS_LINE);
        scaleplan_record *bundle = scaleplan_record_add(gang, SCALEPLAN_FIELD_BUNDLES);
        scaleplan_record_set_number(bundle, SCALEPLAN_FIELD_COUNT, count);
        if (!read_shape(source, text, (size_t)(end + 1 - text), bundle))
            return false;
        text = rest + strspn(rest, ", ");
    }
    return true;
}

static bool read_placement_groups(k8s_source source, char *shapes, double count,
                                  scaleplan_record *root, size_t *bundles) {
    char *strategy = strrchr(shapes, '('), *end = strategy ? strchr(strategy, ')') : NULL;
    if (!end)
        return ray_fail_line(source, GROUPS_LINE);
    *strategy++ = *end = '\0';
    for (size_t i = 0; (double)i < count; i++) {
        scaleplan_record *gang = add_work(source, root, SCALEPLAN_FIELD_GANGS, "placement-group");
        scaleplan_record_set_text(gang, SCALEPLAN_FIELD_STRATEGY, strategy);
        if (!read_bundles(source, shapes, gang))
            return false;
        *bundles += 1 + scaleplan_record_count(gang, SCALEPLAN_FIELD_BUNDLES);
        if (*bundles > RAY_MAX_BUNDLES)
            return ray_fail_bundles(source.loader, k8s_tag(source, NULL));
    }
    return true;
}

/* "SHAPE: 5+ pending tasks/actors (2+ using placement groups)", and its kin. Work inside a
 * placement group waits for that group's reservation, not for a node. */
bool ray_read_waiting(k8s_source source, char *line, scaleplan_record *root, size_t *bundles) {
    char *colon = strrchr(line, ':');
    const char *rest = colon && colon[1] ? colon + 2 : "", *inside = strstr(rest, " (");
    double count, reserved = 0;
    if (!colon || !take_count(&rest, &count))
        return ray_fail_line(source, TASKS_LINE);
    *colon = '\0';
    if (strstr(rest, "pending placement groups"))
        return read_placement_groups(source, line, count, root, bundles);
    if (inside) {
        inside += 2;
        take_count(&inside, &reserved);
    }
    bool is_floor = strstr(rest, "request_resources");
    if (!is_floor && !strstr(rest, "pending tasks/actors"))
        return ray_fail_line(source, TASKS_LINE);
    if (count <= reserved)
        return true;
    scaleplan_record *work = is_floor ? add_work(source, root, SCALEPLAN_FIELD_FLOORS, "requested")
                                      : add_work(source, root, SCALEPLAN_FIELD_DEMANDS, "tasks");
    scaleplan_record_set_number(work, SCALEPLAN_FIELD_COUNT, count - reserved);
    return read_shape(source, line, strlen(line), work);
}
