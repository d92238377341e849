/* The text of `ray status -v`. Its headings have changed between releases, so each line is known by
 * its own form. What it says is kept as a problem. */
#include <math.h>
#include <string.h>

#include "k8s/ray/ray.h"
#include "text/number.h"

enum {
    MOST_NODES = 1000000,
    MOST_PREAMBLE = 8192
};

typedef enum section {
    OTHER,
    COUNTS, /* " 2 small-group" */
    WAITING,
    USAGE /* of one node */
} section;

typedef struct status_reader {
    k8s_source source; /* its `line` is the current one */
    scaleplan_record *root, *node;
    txt_names ids;
    txt_buffer id;
    section section;
    size_t bundles;
    double counted;
    bool saw_demands;
} status_reader;

/* What follows `prefix`, or NULL. */
static char *after(char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

/* Ends the text at the first `mark`, and returns what follows that; NULL if there is none. */
static char *cut(char *text, const char *mark) {
    char *at = strstr(text, mark);
    if (!at)
        return NULL;
    *at = '\0';
    return at + strlen(mark);
}

static bool starts_line(const io_input *input, size_t at, const char *text) {
    return (!at || input->text[at - 1] == '\n') && input->size - at >= strlen(text) &&
           !memcmp(input->text + at, text, strlen(text));
}

/* kubectl and Ray's logger may have printed lines of their own first. */
bool ray_is_status(const io_input *input) {
    for (size_t at = 0; at < input->size && at < MOST_PREAMBLE; at++) {
        if (starts_line(input, at, "======== Autoscaler status:") ||
            starts_line(input, at, "No cluster status."))
            return true;
    }
    return false;
}

static uint64_t here(const status_reader *reader) {
    return k8s_tag(reader->source, NULL);
}

static bool fail_line(const status_reader *reader, const char *example) {
    return io_fail(reader->source.loader, here(reader),
                   "this line of `ray status` should read like \"%s\". Save the output again, "
                   "whole and with no lines wrapped.",
                   example);
}

/* "0.5", or memory such as "953.67MiB" and "0B". */
static bool parse_amount(char *text, double *amount) {
    size_t size = strlen(text);
    bool bytes = size && text[size - 1] == 'B';
    if (bytes)
        text[size - 1] = '\0';
    /* Ray subtracts reservations in floating point, and may print a trace below zero. */
    if (txt_parse_number(text, amount)) {
        *amount = fmax(round(*amount * 1e4) / 1e4, 0);
        return true;
    }
    if (scaleplan_quantity_parse(text, amount, NULL))
        return false;
    *amount = round(*amount);
    return true;
}

/* "1.0/4.0 CPU (0.5 used of 2.0 reserved in placement groups)". A reservation is no room, though
 * the first figure leaves out its unused part. */
static bool read_usage(status_reader *reader, char *line) {
    char *total_text = cut(line, "/"), *name = total_text ? cut(total_text, " ") : NULL;
    char *in_groups = name && strstr(name, " used of ") ? cut(name, " (") : NULL;
    char *reserved_text = in_groups ? cut(in_groups, " used of ") : NULL;
    double used, total, used_in_groups = 0, reserved = 0;
    if (!name || !parse_amount(line, &used) || !parse_amount(total_text, &total) ||
        (in_groups &&
         !(reserved_text && cut(reserved_text, " ") && parse_amount(in_groups, &used_in_groups) &&
           parse_amount(reserved_text, &reserved))))
        return fail_line(reader, "1.0/4.0 CPU");
    /* No task can ask for it. */
    if (!strcmp(name, "object_store_memory"))
        return true;
    k8s_set(reader->node, name, total);
    used = round(fmin(used + fmax(reserved - used_in_groups, 0), total) * 1e4) / 1e4;
    if (used > 0)
        scaleplan_record_set_amount(reader->node, SCALEPLAN_FIELD_USED, name, used);
    return true;
}

/* "NAME (TYPE)" */
static bool read_node(status_reader *reader, char *text) {
    char *type = *text == '(' ? text + 1 : cut(text, " (");
    if (type && !cut(type, ")"))
        return fail_line(reader, "Node: NAME (GROUP)");
    /* Ray gives no instance id for nodes that no autoscaler started. */
    txt_truncate(&reader->id, 0);
    txt_put(&reader->id, *text == '(' ? "unnamed" : text);
    if (*text == '(' || k8s_among(&reader->ids, text))
        txt_printf(&reader->id, "#%d", reader->source.line);
    reader->node = k8s_add(reader->root, SCALEPLAN_FIELD_NODES, here(reader));
    scaleplan_record_set_text(reader->node, SCALEPLAN_FIELD_ID, txt_string(&reader->id));
    if (type && *type)
        scaleplan_record_set_text(reader->node, SCALEPLAN_FIELD_TYPE, type);
    return k8s_remember(&reader->ids, txt_string(&reader->id));
}

static bool read_idle(status_reader *reader, char *text) {
    double milliseconds;
    if (!cut(text, " ms") || !txt_parse_number(text, &milliseconds))
        return fail_line(reader, "Idle: 1500 ms");
    scaleplan_record_set_number(reader->node, SCALEPLAN_FIELD_IDLE_S, milliseconds / 1000);
    return true;
}

static bool read_count(status_reader *reader, char *line) {
    char *name = cut(line, " ");
    double count;
    if (!name || !txt_parse_number(line, &count) || count < 0 ||
        (reader->counted += count) > MOST_NODES)
        return fail_line(reader, "2 small-group");
    scaleplan_record *type = k8s_add(reader->root, SCALEPLAN_FIELD_NODE_TYPES, here(reader));
    scaleplan_record_set_text(type, SCALEPLAN_FIELD_NAME, name);
    scaleplan_record_set_number(type, SCALEPLAN_FIELD_ORDERED, count);
    return true;
}

/* Python's dict is YAML too. Serve limits replicas on a node by a resource that every node has. */
static bool read_shape(status_reader *reader, const char *text, size_t size,
                       scaleplan_record *demand) {
    txt_fault fault = {0};
    cJSON *documents = txt_parse_yaml(text, size, 1, &fault);
    bool ok = txt_is_map(txt_first(documents)) ||
              (fault.status != SCALEPLAN_ERROR_MEMORY && fail_line(reader, "{'CPU': 1.0}: 2+ ..."));
    TXT_EACH(entry, ok ? txt_first(documents) : NULL) {
        double amount = 0;
        ok = ok && k8s_read_quantity(reader->source, entry, &amount);
        if (!after(entry->string, "node:__internal_implicit_resource_"))
            k8s_set(demand, entry->string, amount);
        else if (amount > 0)
            scaleplan_record_set_number(demand, SCALEPLAN_FIELD_MAX_PER_NODE,
                                        fmax(floor(1 / amount + 1e-9), 1));
    }
    cJSON_Delete(documents);
    return ok;
}

static scaleplan_record *add_work(status_reader *reader, scaleplan_field list, const char *what) {
    txt_truncate(&reader->id, 0);
    txt_printf(&reader->id, "%s-%zu", what, scaleplan_record_count(reader->root, list) + 1);
    scaleplan_record *work = k8s_add(reader->root, list, here(reader));
    scaleplan_record_set_text(work, SCALEPLAN_FIELD_ID, txt_string(&reader->id));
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
static bool read_bundles(status_reader *reader, const char *text, scaleplan_record *gang) {
    while (*text) {
        const char *end = strstr(text, "} * "), *rest = end ? end + 4 : "";
        double count;
        if (!take_count(&rest, &count))
            return fail_line(reader, "{'CPU': 1.0} * 2 (PACK): 1+ pending placement groups");
        scaleplan_record *bundle = scaleplan_record_add(gang, SCALEPLAN_FIELD_BUNDLES);
        scaleplan_record_set_number(bundle, SCALEPLAN_FIELD_COUNT, count);
        if (!read_shape(reader, text, (size_t)(end + 1 - text), bundle))
            return false;
        text = rest + strspn(rest, ", ");
    }
    return true;
}

static bool read_placement_groups(status_reader *reader, char *shapes, double count) {
    char *strategy = strrchr(shapes, '(');
    if (!strategy || !cut(strategy, ")"))
        return fail_line(reader, "{'CPU': 1.0} * 2 (PACK): 1+ pending placement groups");
    *strategy++ = '\0';
    for (size_t i = 0; (double)i < count; i++) {
        scaleplan_record *gang = add_work(reader, SCALEPLAN_FIELD_GANGS, "placement-group");
        scaleplan_record_set_text(gang, SCALEPLAN_FIELD_STRATEGY, strategy);
        if (!read_bundles(reader, shapes, gang))
            return false;
        reader->bundles += 1 + scaleplan_record_count(gang, SCALEPLAN_FIELD_BUNDLES);
        if (reader->bundles > RAY_MAX_BUNDLES)
            return ray_fail_bundles(reader->source.loader, here(reader));
    }
    return true;
}

/* "SHAPE: 5+ pending tasks/actors (2+ using placement groups)", and its kin. Work inside a
 * placement group waits for that group's reservation, not for a node. */
static bool read_waiting(status_reader *reader, char *line) {
    char *colon = strrchr(line, ':');
    const char *rest = colon && colon[1] ? colon + 2 : "", *inside = strstr(rest, " (");
    double count, reserved = 0;
    if (!colon || !take_count(&rest, &count))
        return fail_line(reader, "{'CPU': 1.0}: 2+ pending tasks/actors");
    *colon = '\0';
    if (strstr(rest, "pending placement groups"))
        return read_placement_groups(reader, line, count);
    if (inside) {
        inside += 2;
        take_count(&inside, &reserved);
    }
    bool is_floor = strstr(rest, "request_resources");
    if (!is_floor && !strstr(rest, "pending tasks/actors"))
        return fail_line(reader, "{'CPU': 1.0}: 2+ pending tasks/actors");
    if (count <= reserved)
        return true;
    scaleplan_record *work = is_floor ? add_work(reader, SCALEPLAN_FIELD_FLOORS, "requested")
                                      : add_work(reader, SCALEPLAN_FIELD_DEMANDS, "tasks");
    scaleplan_record_set_number(work, SCALEPLAN_FIELD_COUNT, count - reserved);
    return read_shape(reader, line, strlen(line), work);
}

static void read_heading(status_reader *reader, const char *line) {
    bool counts = !strcmp(line, "Active:") || !strcmp(line, "Idle:") || !strcmp(line, "Healthy:");
    reader->section = counts ? COUNTS : reader->node && !strcmp(line, "Usage:") ? USAGE : OTHER;
    if (strstr(line, "Demands:") || strstr(line, "Constraints:") ||
        strstr(line, "request_resources:"))
        reader->section = WAITING;
    reader->saw_demands = reader->saw_demands || strstr(line, "Demands:");
    if (reader->section == USAGE)
        scaleplan_record_set_empty(reader->node, SCALEPLAN_FIELD_USED);
}

static bool read_line(status_reader *reader, char *line) {
    if (after(line, "No cluster status."))
        return io_fail(reader->source.loader, here(reader),
                       "Ray had no status to give yet. Run `ray status -v` again.");
    if (!*line || *line == '(' || line[strlen(line) - 1] == ':') {
        if (*line != '(')
            read_heading(reader, line);
        return true;
    }
    if (after(line, "Node: ")) {
        reader->section = OTHER;
        return read_node(reader, after(line, "Node: "));
    }
    if (reader->node && after(line, "Idle: "))
        return read_idle(reader, after(line, "Idle: "));
    if (*line == '{' && reader->section == WAITING)
        return read_waiting(reader, line);
    if (reader->section == COUNTS)
        return read_count(reader, line);
    return reader->section != USAGE || read_usage(reader, line);
}

static bool read_lines(status_reader *reader, const io_input *input) {
    txt_buffer line = {0};
    bool ok = true, begun = false;
    for (const char *at = input->text, *end = at + input->size; ok && at < end;) {
        const char *next = memchr(at, '\n', (size_t)(end - at)), *last = next ? next : end;
        while (at < last && strchr(" \t", *at))
            at++;
        while (at < last && strchr(" \t\r", last[-1]))
            last--;
        txt_truncate(&line, 0);
        ok = txt_reserve(&line, 1);
        txt_append(&line, at, (size_t)(last - at));
        reader->source.line++;
        ok = ok && !line.failed;
        if (ok && after(line.data, "======== Autoscaler status:") && begun)
            ok = io_fail(reader->source.loader, here(reader),
                         "a second status begins here. Keep only the latest.");
        begun = begun || (ok && (after(line.data, "========") || after(line.data, "No cluster")));
        ok = ok && (!begun || read_line(reader, line.data));
        at = next ? next + 1 : end;
    }
    txt_buffer_free(&line);
    return ok && (reader->saw_demands ||
                  io_fail(reader->source.loader, here(reader),
                          "this status ends before its demands. Save all of `ray status -v`."));
}

/* A later status replaces an earlier one. */
bool ray_read_status(ray_cluster *cluster, scaleplan_loader *loader, const io_input *input) {
    scaleplan_problem_free(cluster->status);
    cluster->status = scaleplan_problem_new(NULL);
    status_reader reader = {.source = {loader, io_tag(input, 1), 0},
                            .root = scaleplan_problem_root(cluster->status)};
    scaleplan_record_set_tag(reader.root, reader.source.tag);
    scaleplan_error *error = NULL;
    bool ok = cluster->status && read_lines(&reader, input) && !reader.id.failed &&
              (!scaleplan_record_status(reader.root, &error) ||
               io_fail_error(loader, reader.source.tag, error));
    txt_names_free(&reader.ids);
    txt_buffer_free(&reader.id);
    return ok;
}
