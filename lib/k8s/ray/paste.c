/* People paste a status with colours, indented or quoted, or as part of a log that has many of
 * them and a time or a container's name before each line. */
#include "k8s/ray/paste.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

#include "k8s/ray/ray.h"

#define DIGITS "0123456789"

/* Of all releases. One that ends in another stands before it. */
static const struct {
    const char *text;
    ray_section section;
} headings[] = {
    {"Node status", RAY_NODE_STATUS},
    {"Healthy:", RAY_ACTIVE},
    {"Active:", RAY_ACTIVE},
    {"Idle:", RAY_IDLE},
    {"Pending:", RAY_STARTING},
    {"Recent failures:", RAY_FAILURES},
    {"Resources", RAY_UNREAD},
    {"Total Usage:", RAY_USAGE},
    {"Usage:", RAY_USAGE},
    {"Total Constraints:", RAY_REQUESTED},
    {"Constraints:", RAY_REQUESTED},
    {"From request_resources:", RAY_REQUESTED},
    {"Total Demands:", RAY_DEMANDS},
    {"Pending Demands:", RAY_DEMANDS},
    {"Demands:", RAY_DEMANDS},
    {"Activity:", RAY_UNREAD},
};

/* The heading that the line ends in; *margin is the size of what stands before it. */
static ray_section find_heading(const char *line, size_t *margin) {
    size_t size = strlen(line);
    for (size_t i = 0; i < K8S_COUNT(headings); i++) {
        size_t own = strlen(headings[i].text);
        if (size >= own && !strcasecmp(line + size - own, headings[i].text)) {
            *margin = size - own;
            return headings[i].section;
        }
    }
    return RAY_NO_HEADING;
}

ray_section ray_heading_of(const char *line) {
    size_t margin = 0;
    ray_section section = find_heading(line, &margin);
    return margin ? RAY_NO_HEADING : section;
}

/* The size of the terminal's control sequence at `at`, or 0. */
static size_t escape_size(const char *at, const char *end) {
    if (*at != '\033')
        return 0;
    const char *last = at + 1;
    if (last < end && *last == '[') {
        do
            last++;
        while (last < end && *last >= ' ' && *last < '@');
    } else if (last < end && *last == '(') {
        last++;
    }
    return (size_t)(last - at) + (last < end && *last >= '0' && *last <= '~');
}

/* Takes the next line without its colours and outer spaces. Any run of spaces becomes one. */
static bool take_line(ray_paste *paste) {
    txt_buffer *line = &paste->line;
    if (paste->at >= paste->end || !txt_reserve(line, 1))
        return false;
    txt_truncate(line, 0);
    const char *at = paste->at, *end = paste->end;
    for (bool spaced = false; at < end && *at != '\n' && *at != '\r';) {
        size_t escape = escape_size(at, end);
        size_t space = end - at > 1 && !memcmp(at, "\xc2\xa0", 2) ? 2 : *at == ' ' || *at == '\t';
        if (!escape && !space) {
            txt_put(line, spaced && line->size ? " " : "");
            txt_append(line, at++, 1);
        }
        spaced = space || (escape && spaced);
        at += escape + space;
    }
    paste->unterminated = at == paste->input_end;
    while (end - at > 1 && *at == '\r' && (at[1] == '\r' || at[1] == '\n'))
        at++;
    paste->at = at + (at < end);
    paste->number += paste->number < INT_MAX;
    return !line->failed;
}

/* What follows the margin, whose numbers may differ from line to line; NULL if it is not there. */
static char *after_margin(char *line, const char *margin) {
    while (*margin) {
        size_t digits = strspn(margin, DIGITS);
        if (digits ? !strspn(line, DIGITS) : *line != *margin)
            return NULL;
        line += digits ? strspn(line, DIGITS) : 1;
        margin += digits ? digits : 1;
    }
    return line + (*line == ' ');
}

/* Narrows the paste to its last status that gets as far as its demands, or else to its last. */
static void find_latest(ray_paste *paste) {
    const char *start = paste->at, *whole = NULL, *whole_end = NULL;
    int start_number = 0, whole_number = 0;
    for (const char *at = paste->at; take_line(paste); at = paste->at) {
        size_t margin;
        ray_section section = find_heading(paste->line.data, &margin);
        if (strstr(paste->line.data, RAY_STATUS_TITLE) ||
            (section == RAY_NODE_STATUS && whole == start)) {
            whole_end = whole == start ? at : whole_end;
            start = at;
            start_number = paste->number - 1;
        } else if (section == RAY_DEMANDS) {
            whole = start;
            whole_number = start_number;
        }
    }
    paste->superseded = whole && whole != start;
    paste->at = whole ? whole : start;
    paste->end = paste->superseded ? whole_end : paste->end;
    paste->number = whole ? whole_number : start_number;
}

/* The margin is what two headings in a row have before them. */
static void find_margin(ray_paste *paste) {
    const char *start = paste->at;
    int number = paste->number;
    bool seen = false, agreed = false;
    while (!agreed && take_line(paste)) {
        size_t size;
        if (!find_heading(paste->line.data, &size))
            continue;
        const char *rest = after_margin(paste->line.data, txt_string(&paste->margin));
        agreed = seen && rest == paste->line.data + size;
        seen = true;
        txt_truncate(&paste->margin, 0);
        txt_append(&paste->margin, paste->line.data,
                   size - (size && paste->line.data[size - 1] == ' '));
    }
    if (!agreed)
        txt_truncate(&paste->margin, 0);
    paste->at = start;
    paste->number = number;
}

void ray_paste_open(ray_paste *paste, const io_input *input) {
    const char *end = input->text + input->size;
    *paste = (ray_paste){.at = input->text, .end = end, .input_end = end};
    find_latest(paste);
    find_margin(paste);
}

/* A line without the margin is another container's. The title may have the logger's own. */
char *ray_paste_next(ray_paste *paste) {
    while (take_line(paste)) {
        char *line = strstr(paste->line.data, RAY_STATUS_TITLE);
        line = line ? line : after_margin(paste->line.data, txt_string(&paste->margin));
        if (line && *line)
            return line;
    }
    return NULL;
}

bool ray_paste_close(ray_paste *paste) {
    bool ok = !paste->line.failed && !paste->margin.failed;
    txt_buffer_free(&paste->line);
    txt_buffer_free(&paste->margin);
    return ok;
}

static bool begins(const char *at, const char *end, const char *text) {
    return (size_t)(end - at) >= strlen(text) && !memcmp(at, text, strlen(text));
}

static bool holds(const char *at, const char *end, const char *text) {
    for (; (at = memchr(at, *text, (size_t)(end - at))); at++)
        if (begins(at, end, text))
            return true;
    return false;
}

/* A manifest or a problem may quote a status, in a comment or in a value. */
bool ray_is_status(const io_input *input) {
    static const char *const marks[] = {RAY_STATUS_TITLE,
                                        "No cluster status.",
                                        "tasks/actors",
                                        "Demands:",
                                        "+ pending placement groups",
                                        "from request_resources()",
                                        "(no resource demands)",
                                        "(no pending nodes)",
                                        RAY_INFEASIBLE,
                                        RAY_BLOCKED};
    static const char *const keys[] = {"kind:",    "apiVersion:",   "node_types:",  "nodes:",
                                       "demands:", "applications:", "cluster_name:"};
    bool marked = false;
    for (const char *at = input->text, *end = at + input->size, *next; at < end; at = next + 1) {
        next = memchr(at, '\n', (size_t)(end - at));
        next = next ? next : end;
        if (begins(at, next, "======== " RAY_STATUS_TITLE))
            return true;
        if (at == input->text && *at == '{' && !begins(at, next, "{'"))
            return false;
        for (size_t i = 0; i < K8S_COUNT(keys); i++)
            if (begins(at, next, keys[i]))
                return false;
        for (size_t i = 0; !marked && *at != '#' && i < K8S_COUNT(marks); i++)
            marked = holds(at, next, marks[i]);
        if (next == end)
            break;
    }
    return marked;
}
