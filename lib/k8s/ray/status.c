/* The text of `ray status`, with or without -v. What it says of each node, and the work that waits,
 * are kept as a problem, and the rest as a summary. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "k8s/ray/paste.h"
#include "k8s/ray/ray.h"
#include "text/number.h"

typedef struct status_reader {
    ray_cluster *cluster;
    ray_summary *summary;
    ray_paste paste;
    ray_queue queue;
    k8s_source source; /* its `line` is the current one */
    scaleplan_record *root, *node;
    txt_names ids;
    txt_buffer id;
    ray_section section;
    double counted, clock; /* the time of day in the title; NaN if there is none */
    bool saw_title, saw_counts, saw_demands, cut_short, shares_pod;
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

static uint64_t here(const status_reader *reader) {
    return k8s_tag(reader->source, NULL);
}

bool ray_fail_line(k8s_source source, const char *example) {
    return io_fail(source.loader, k8s_tag(source, NULL),
                   "this line of `ray status` should read like \"%s\". Save the output again, "
                   "whole and with no lines wrapped.",
                   example);
}

/* The line that the input ends in may have been cut anywhere. */
static bool fail_line(status_reader *reader, const char *example) {
    reader->cut_short = true;
    return reader->paste.unterminated || ray_fail_line(reader->source, example);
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
    char *in_groups = name && strstr(name, " used of") ? cut(name, " (") : NULL;
    char *reserved_text = in_groups ? cut(in_groups, " used of ") : NULL;
    double used, total, used_in_groups = 0, reserved = 0;
    if (!name || !parse_amount(line, &used) || !parse_amount(total_text, &total) ||
        (in_groups &&
         !(reserved_text && cut(reserved_text, " ") && parse_amount(in_groups, &used_in_groups) &&
           parse_amount(reserved_text, &reserved))))
        return fail_line(reader, "1.0/4.0 CPU");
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
    scaleplan_record *host = reader->node ? reader->node : reader->summary->totals;
    double unused = fmax(reserved - used_in_groups, 0);
    total = reader->node ? total : fmin(total, RAY_MAX_AMOUNT);
    k8s_set(host, name, total);
    if (!scaleplan_record_has(host, SCALEPLAN_FIELD_USED))
        scaleplan_record_set_empty(host, SCALEPLAN_FIELD_USED);
    used = round(fmin(used + unused, total) * 1e4) / 1e4;
    if (used > 0)
        scaleplan_record_set_amount(host, SCALEPLAN_FIELD_USED, name, used);
    if (unused > 0 && !reader->node)
        k8s_set(reader->summary->reserved, name, fmin(round(unused * 1e4) / 1e4, total));
    return true;
}

/* "NAME (TYPE)" */
static bool read_node(status_reader *reader, char *text) {
    char *type = *text == '(' ? text + 1 : cut(text, " (");
    if (type ? !cut(type, ")") : reader->paste.unterminated)
        return fail_line(reader, "Node: NAME (GROUP)");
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
        return fail_line(reader, "Idle: 1500 ms");
    if (!reader->shares_pod)
        scaleplan_record_set_number(reader->node, SCALEPLAN_FIELD_IDLE_S, milliseconds / 1000);
    return true;
}

static bool add_tally(status_reader *reader, const char *group, const char *digits) {
    ray_summary *summary = reader->summary;
    bool starting = reader->section == RAY_STARTING;
    double count;
    if (!txt_parse_number(digits, &count) || count < 0)
        return fail_line(reader, starting ? "small-group, 2 launching" : "2 small-group");
    if ((reader->counted += count) > RAY_MAX_COUNTED) {
        txt_fault fault = {0};
        txt_fail(&fault, SCALEPLAN_ERROR_LIMIT, 0,
                 "the status counts more than %d nodes. Give a cluster that large as Pods, or as a "
                 "problem file.",
                 RAY_MAX_COUNTED);
        return io_fail_fault(reader->source.loader, here(reader), &fault);
    }
    ray_tally *tallies =
        txt_grow(summary->tallies, &summary->tally_capacity, summary->tally_count, sizeof *tallies);
    if (!tallies)
        return false;
    summary->tallies = tallies;
    size_t word = txt_names_add(&reader->cluster->words, group ? group : RAY_NO_GROUP);
    if (word == TXT_NONE)
        return false;
    tallies[summary->tally_count++] =
        (ray_tally){.group = reader->cluster->words.at[word],
                    .count = (size_t)count,
                    .tag = here(reader),
                    .state = starting ? SCALEPLAN_STATE_PENDING : SCALEPLAN_STATE_RUNNING,
                    .idle = reader->section == RAY_IDLE};
    *(starting ? &summary->starting : &summary->running) += (size_t)count;
    return true;
}

/* "GROUP, 2 launching", or for one node "ADDRESS: GROUP, setting-up". What follows is free text,
 * and may run on for lines. */
static bool read_starting(status_reader *reader, char *line) {
    char *stage = cut(line, ", "), *group = cut(line, ": ");
    if (stage && group)
        return add_tally(reader, group, "1");
    return !stage || !cut(stage, " launching") || add_tally(reader, line, stage);
}

/* "Autoscaler status: 2025-03-04 09:20:00.123456 ========" */
static bool read_title(status_reader *reader, const char *line) {
    if (strstr(line, "Node status"))
        return io_fail(reader->source.loader, here(reader),
                       "this status has lost its line breaks. Save it as Ray prints it: ray status "
                       "-v > status.txt");
    const char *colon = strchr(line + strlen(RAY_STATUS_TITLE), ':');
    reader->clock = colon ? ray_time_of_day(colon - 2) : NAN;
    reader->saw_title = true;
    scaleplan_record_set_tag(reader->root, here(reader));
    return true;
}

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

/* Text that has not the form of its section's entries is a prompt, a remark or a line of the log.
 */
static bool read_entry(status_reader *reader, char *line) {
    size_t word = strcspn(line, " "), before_slash = strcspn(line, "/");
    switch (reader->section) {
    case RAY_ACTIVE:
    case RAY_IDLE:
        return strspn(line, "0123456789") < word || add_tally(reader, cut(line, " "), line);
    case RAY_STARTING:
        return read_starting(reader, line);
    case RAY_FAILURES:
        return ray_read_failure(reader->summary, here(reader), line, reader->clock);
    case RAY_USAGE:
        return before_slash >= word || !is_digit(line[before_slash + 1]) ||
               read_usage(reader, line);
    case RAY_REQUESTED:
    case RAY_DEMANDS:
        reader->saw_demands |= reader->section == RAY_DEMANDS && after(line, "(no ");
        return !after(line, "{'") || fail_line(reader, RAY_TASKS_LINE);
    default:
        return true;
    }
}

static bool is_elided(const char *line) {
    size_t size = strlen(line);
    return size >= 3 && (!strcmp(line + size - 3, "...") || !strcmp(line + size - 3, "…"));
}

static bool read_line(status_reader *reader, char *line) {
    ray_section heading = ray_heading_of(line);
    if (heading) {
        reader->section = heading;
        reader->saw_counts |= heading == RAY_ACTIVE;
        return true;
    }
    if (after(line, RAY_STATUS_TITLE))
        return read_title(reader, line);
    if (ray_is_waiting(line)) {
        reader->saw_demands |= reader->section != RAY_REQUESTED;
        return ray_read_waiting(&reader->queue, reader->source, line);
    }
    /* The logger's own lines name their source. */
    if (strstr(line, ".py:") && strstr(line, " --") && reader->section != RAY_FAILURES)
        return true;
    if (is_elided(line) && reader->section != RAY_FAILURES && reader->section != RAY_STARTING) {
        reader->cut_short |= reader->section && reader->section != RAY_UNREAD;
        return true;
    }
    if (after(line, "Node: ")) {
        reader->section = RAY_UNREAD;
        return read_node(reader, after(line, "Node: "));
    }
    if (reader->node && after(line, "Idle: "))
        return read_idle(reader, after(line, "Idle: "));
    return read_entry(reader, line);
}

static bool read_lines(status_reader *reader, const io_input *input, bool complaints) {
    bool ok = true;
    ray_paste_open(&reader->paste, input);
    for (char *line; ok && (line = ray_paste_next(&reader->paste));) {
        reader->source.line = reader->paste.number;
        ok = complaints ? ray_read_complaint(&reader->queue, reader->source, line)
                        : read_line(reader, line);
    }
    return ray_paste_close(&reader->paste) && ok;
}

/* Work that is not shown may need the nodes that are idle. */
static void note_missing_parts(status_reader *reader) {
    bool lacks_work = reader->cut_short || !reader->saw_demands || reader->paste.superseded;
    if (!lacks_work && (reader->saw_counts || reader->node))
        return;
    K8S_EACH(node, lacks_work ? reader->root : NULL, SCALEPLAN_FIELD_NODES) {
        scaleplan_record_clear(node, SCALEPLAN_FIELD_IDLE_S);
    }
    k8s_finding *finding = k8s_note(&reader->summary->findings, K8S_NOT_MODELLED, K8S_ON_EVERY_PLAN,
                                    scaleplan_record_tag(reader->root), NULL);
    txt_put(&finding->message,
            reader->paste.superseded
                ? "The last status is cut short, so the one before it is read, and no node is "
                  "removed."
            : lacks_work ? "This status is cut short, so more work may wait than is planned for, "
                           "and no node is removed."
                         : "This text does not list the nodes that run, so the plan does not know "
                           "what they hold.");
    txt_put(&finding->hint, "Save all of it: ray status -v > status.txt");
}

/* Where there is no list of demands, the autoscaler's complaints about some stand in. */
static bool read_all(status_reader *reader, const io_input *input) {
    if (!read_lines(reader, input, false) ||
        (!reader->saw_demands && !read_lines(reader, input, true)))
        return false;
    reader->saw_demands |= reader->queue.complaints.count > 0;
    if (!reader->saw_demands && !reader->saw_counts && !reader->section)
        return io_fail(reader->source.loader, here(reader),
                       reader->saw_title ? "this status ends after its title. Save all of `ray "
                                           "status -v`."
                                         : "Ray had no status to give yet. Run `ray status -v` "
                                           "again.");
    note_missing_parts(reader);
    return !reader->id.failed && !reader->summary->findings.failed;
}

void ray_forget_status(ray_cluster *cluster) {
    scaleplan_problem_free(cluster->status);
    scaleplan_problem_free(cluster->summary.records);
    free(cluster->summary.tallies);
    ray_free_failures(&cluster->summary);
    k8s_findings_free(&cluster->summary.findings);
    cluster->status = NULL;
    cluster->summary = (ray_summary){0};
}

/* A later status replaces an earlier one. */
bool ray_read_status(ray_cluster *cluster, scaleplan_loader *loader, const io_input *input) {
    ray_summary *summary = &cluster->summary;
    ray_forget_status(cluster);
    cluster->status = scaleplan_problem_new(NULL);
    summary->records = scaleplan_problem_new(NULL);
    scaleplan_record *root = scaleplan_problem_root(cluster->status);
    scaleplan_record *records = scaleplan_problem_root(summary->records);
    status_reader reader = {.cluster = cluster,
                            .summary = summary,
                            .queue = {.root = root, .findings = &summary->findings},
                            .source = {loader, io_tag(input, 1), 0},
                            .root = root,
                            .clock = NAN};
    scaleplan_record_set_tag(root, reader.source.tag);
    summary->totals = k8s_add(records, SCALEPLAN_FIELD_NODES, reader.source.tag);
    summary->reserved = k8s_add(records, SCALEPLAN_FIELD_NODES, reader.source.tag);
    scaleplan_error *error = NULL;
    bool ok =
        root && summary->reserved && read_all(&reader, input) &&
        ((!scaleplan_record_status(root, &error) && !scaleplan_record_status(records, &error)) ||
         io_fail_error(loader, reader.source.tag, error));
    txt_names_free(&reader.ids);
    txt_names_free(&reader.queue.complaints);
    txt_buffer_free(&reader.id);
    return ok;
}
