/* The text of `ray status -v`. Its headings have changed between releases, so each line is known by
 * its own form. What it says is kept as a problem. */
#include <math.h>
#include <string.h>

#include "k8s/ray/ray.h"
#include "text/number.h"

enum {
    MOST_NODES = 100000, /* since one short line can ask for a record for each */
    MOST_PREAMBLE = 8192
};

typedef enum section {
    OTHER,
    COUNTS,   /* " 2 small-group" */
    STARTING, /* " small-group, 2 launching" */
    WAITING,
    USAGE /* of one node */
} section;

typedef struct status_reader {
    ray_cluster *cluster;
    k8s_source source; /* its `line` is the current one */
    scaleplan_record *root, *node;
    txt_names ids;
    txt_buffer id;
    section section;
    size_t bundles;
    double counted;
    bool saw_demands, shares_pod;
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

bool ray_fail_line(k8s_source source, const char *example) {
    return io_fail(source.loader, k8s_tag(source, NULL),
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
        return ray_fail_line(reader->source, "1.0/4.0 CPU");
    /* Older releases print "1.00/8.000 GiB memory". */
    if (after(name, "GiB ")) {
        name = after(name, "GiB ");
        used = round(ldexp(used, 30));
        total = round(ldexp(total, 30));
        used_in_groups = round(ldexp(used_in_groups, 30));
        reserved = round(ldexp(reserved, 30));
    }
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
        return ray_fail_line(reader->source, "Node: NAME (GROUP)");
    /* Ray gives no instance id for nodes that no autoscaler started. */
    txt_truncate(&reader->id, 0);
    txt_put(&reader->id, *text == '(' ? "unnamed" : text);
    size_t namesake = txt_names_find(&reader->ids, text);
    if (*text == '(' || namesake != TXT_NONE)
        txt_printf(&reader->id, "#%d", reader->source.line);
    /* Of two Ray nodes in one pod, the other may be busy. */
    if (namesake != TXT_NONE)
        scaleplan_record_clear(scaleplan_record_at(reader->root, SCALEPLAN_FIELD_NODES, namesake),
                               SCALEPLAN_FIELD_IDLE_S);
    reader->shares_pod = namesake != TXT_NONE;
    reader->node = k8s_add(reader->root, SCALEPLAN_FIELD_NODES, here(reader));
    scaleplan_record_set_text(reader->node, SCALEPLAN_FIELD_ID, txt_string(&reader->id));
    if (type && *type)
        scaleplan_record_set_text(reader->node, SCALEPLAN_FIELD_TYPE, type);
    return k8s_remember(&reader->ids, txt_string(&reader->id));
}

static bool read_idle(status_reader *reader, char *text) {
    double milliseconds;
    if (!cut(text, " ms") || !txt_parse_number(text, &milliseconds))
        return ray_fail_line(reader->source, "Idle: 1500 ms");
    if (!reader->shares_pod)
        scaleplan_record_set_number(reader->node, SCALEPLAN_FIELD_IDLE_S, milliseconds / 1000);
    return true;
}

static bool add_tally(status_reader *reader, const char *group, const char *digits,
                      scaleplan_state state) {
    ray_cluster *cluster = reader->cluster;
    double count;
    if (!group || !txt_parse_number(digits, &count) || count < 0)
        return ray_fail_line(reader->source, state == SCALEPLAN_STATE_RUNNING
                                                 ? "2 small-group"
                                                 : "small-group, 2 launching");
    if ((reader->counted += count) > MOST_NODES) {
        txt_fault fault = {0};
        txt_fail(&fault, SCALEPLAN_ERROR_LIMIT, 0,
                 "the status counts more than %d nodes. Give a cluster that large as Pods, or as a "
                 "problem file.",
                 MOST_NODES);
        return io_fail_fault(reader->source.loader, here(reader), &fault);
    }
    ray_tally *tallies =
        txt_grow(cluster->tallies, &cluster->tally_capacity, cluster->tally_count, sizeof *tallies);
    if (!tallies)
        return false;
    cluster->tallies = tallies;
    size_t word = txt_names_add(&cluster->words, group);
    if (word == TXT_NONE)
        return false;
    tallies[cluster->tally_count++] =
        (ray_tally){cluster->words.at[word], (size_t)count, here(reader), state};
    return true;
}

/* "GROUP, 2 launching", or for one node "ADDRESS: GROUP, setting-up". What follows is free text,
 * and may run on for lines. */
static bool read_starting(status_reader *reader, char *line) {
    char *stage = cut(line, ", "), *group = cut(line, ": ");
    if (stage && group)
        return add_tally(reader, group, "1", SCALEPLAN_STATE_PENDING);
    return !stage || !cut(stage, " launching") ||
           add_tally(reader, line, stage, SCALEPLAN_STATE_PENDING);
}

static void read_heading(status_reader *reader, const char *line) {
    bool counts = !strcmp(line, "Active:") || !strcmp(line, "Idle:") || !strcmp(line, "Healthy:");
    reader->section = counts ? COUNTS : reader->node && !strcmp(line, "Usage:") ? USAGE : OTHER;
    if (!strcmp(line, "Pending:"))
        reader->section = STARTING;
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
        return ray_read_waiting(reader->source, line, reader->root, &reader->bundles);
    if (reader->section == COUNTS)
        return add_tally(reader, cut(line, " "), line, SCALEPLAN_STATE_RUNNING);
    if (reader->section == STARTING)
        return read_starting(reader, line);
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
    cluster->tally_count = 0;
    status_reader reader = {.cluster = cluster,
                            .source = {loader, io_tag(input, 1), 0},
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
