/* The lines of `ray status`, and of the autoscaler's log, that tell of waiting work. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "k8s/ray/ray.h"
#include "text/number.h"

#define GROUPS_LINE "{'CPU': 1.0} * 2 (PACK): 1+ pending placement groups"
#define IMPLICIT_PREFIX "node:__internal_implicit_resource_"

/* Python's dict is YAML too. Serve limits replicas on a node by a resource that every node has. */
static bool read_shape(k8s_source source, const char *text, size_t size, scaleplan_record *demand) {
    txt_fault fault = {0};
    cJSON *documents = txt_parse_yaml(text, size, 1, &fault);
    bool ok = txt_is_map(txt_first(documents)) ||
              (fault.status != SCALEPLAN_ERROR_MEMORY && ray_fail_line(source, RAY_TASKS_LINE));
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

/* Steps over the next "{'CPU': 1.0} * 2", of which the count is optional. */
static bool take_shape(const char **text, const char **shape, size_t *size, double *count) {
    *shape = *text + strspn(*text, ", ");
    const char *end = **shape == '{' ? strchr(*shape, '}') : NULL;
    if (!end)
        return false;
    *size = (size_t)(++end - *shape);
    *text = end + strspn(end, " *");
    if (!take_count(text, count))
        *count = 1;
    return true;
}

/* `named` is text with the strategy in it. */
static bool add_gangs(ray_queue *queue, k8s_source source, const char *shapes, const char *named,
                      double count) {
    static const char *const strategies[] = {"STRICT_PACK", "STRICT_SPREAD", "SPREAD", "PACK"};
    size_t strategy = 0;
    while (strategy < K8S_COUNT(strategies) && !strstr(named, strategies[strategy]))
        strategy++;
    if (strategy == K8S_COUNT(strategies))
        return ray_fail_line(source, GROUPS_LINE);
    for (size_t i = 0; (double)i < count; i++) {
        scaleplan_record *gang =
            add_work(source, queue->root, SCALEPLAN_FIELD_GANGS, "placement-group");
        scaleplan_record_set_text(gang, SCALEPLAN_FIELD_STRATEGY, strategies[strategy]);
        const char *rest = shapes, *shape;
        size_t size;
        for (double copies; take_shape(&rest, &shape, &size, &copies); queue->bundles++) {
            scaleplan_record *bundle = scaleplan_record_add(gang, SCALEPLAN_FIELD_BUNDLES);
            scaleplan_record_set_number(bundle, SCALEPLAN_FIELD_COUNT, copies);
            if (!read_shape(source, shape, size, bundle))
                return false;
        }
        if (rest == shapes || strchr(rest, '}'))
            return ray_fail_line(source, GROUPS_LINE);
        if (++queue->bundles > RAY_MAX_BUNDLES)
            return ray_fail_bundles(source.loader, k8s_tag(source, NULL));
    }
    return true;
}

static bool add_tasks(ray_queue *queue, k8s_source source, const char *shape, size_t size,
                      double count, bool is_floor) {
    scaleplan_record *work =
        is_floor ? add_work(source, queue->root, SCALEPLAN_FIELD_FLOORS, "requested")
                 : add_work(source, queue->root, SCALEPLAN_FIELD_DEMANDS, "tasks");
    scaleplan_record_set_number(work, SCALEPLAN_FIELD_COUNT, count);
    return read_shape(source, shape, size, work);
}

/* Older releases print a placement group's resources under their inner names: CPU_group_ID. */
static bool is_in_group(const char *shape) {
    for (const char *at = shape; (at = strstr(at, "_group_")); at++)
        if (strspn(at + strlen("_group_"), "0123456789abcdef_") >= 32)
            return true;
    return false;
}

static void note_in_group(ray_queue *queue, k8s_source source, const char *shape, double count) {
    k8s_finding *finding =
        k8s_note(queue->findings, K8S_HELD, K8S_ON_EVERY_PLAN, k8s_tag(source, NULL), NULL);
    txt_printf(&finding->message,
               "%s × %.200s wait for room inside a placement group, so no new node helps them.",
               txt_format_number(count).text, shape);
    txt_put(&finding->hint, "They start once the group is created and a bundle of it is free. To "
                            "see its state and bundles: ray list placement-groups --detail");
}

bool ray_is_waiting(const char *line) {
    return strstr(line, " pending tasks/actors") || strstr(line, " pending placement groups") ||
           strstr(line, " from request_resources()");
}

/* "SHAPE: 5+ pending tasks/actors (2+ using placement groups)", and its kin. */
bool ray_read_waiting(ray_queue *queue, k8s_source source, char *line) {
    char *shapes = strchr(line, '{'), *last = shapes ? strrchr(shapes, '}') : NULL;
    char *colon = last ? strchr(last, ':') : NULL;
    const char *rest = colon && colon[1] ? colon + 2 : "", *inside = strstr(rest, " (");
    double count, reserved = 0;
    if (!colon || !take_count(&rest, &count) || memchr(line, '}', (size_t)(shapes - line)))
        return ray_fail_line(source, RAY_TASKS_LINE);
    *colon = '\0';
    if (strstr(rest, "pending placement groups"))
        return add_gangs(queue, source, shapes, last, count);
    if (inside && strstr(inside, "using placement groups")) {
        inside += 2;
        take_count(&inside, &reserved);
    }
    reserved = is_in_group(shapes) ? count : reserved;
    if (reserved > 0)
        note_in_group(queue, source, shapes, reserved);
    return count <= reserved || add_tasks(queue, source, shapes, strlen(shapes), count - reserved,
                                          strstr(rest, "request_resources"));
}

/* "No available node types can fulfill resource requests {'GPU': 1.0}*2, {'CPU': 9.0}*1. Add ...",
 * and its kin. A log repeats them. */
bool ray_read_complaint(ray_queue *queue, k8s_source source, char *line) {
    char *start = strstr(line, RAY_INFEASIBLE);
    start = start ? start : strstr(line, RAY_BLOCKED);
    char *shapes = start ? strchr(start, '{') : NULL, *last = shapes ? strrchr(shapes, '}') : NULL;
    if (!last)
        return true;
    shapes[-1] = '\0';
    bool is_gang = strstr(start, "placement group");
    last[1 + strspn(last + 1, "*0123456789")] = '\0';
    if (is_gang) {
        /* Its id tells one group from another. */
        size_t before = queue->complaints.count;
        return k8s_remember(&queue->complaints, start) &&
               (queue->complaints.count == before || add_gangs(queue, source, shapes, start, 1));
    }
    const char *rest = shapes, *shape;
    size_t size;
    txt_buffer key = {0};
    bool ok = true;
    for (double count; ok && take_shape(&rest, &shape, &size, &count);) {
        txt_truncate(&key, 0);
        txt_append(&key, shape, size);
        if (!key.failed && k8s_among(&queue->complaints, key.data))
            continue;
        ok = !key.failed && k8s_remember(&queue->complaints, key.data) &&
             add_tasks(queue, source, shape, size, count, strstr(start, "constraint"));
    }
    txt_buffer_free(&key);
    return ok;
}
