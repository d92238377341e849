/* The loader's own warnings, of inputs that it read in one of several possible ways. */
#include "io/loader.h"

/* Of each kind; one more warning counts the rest. */
enum {
    MAX_WARNINGS = 10
};

static const char repeat_hint[] = "Keep one of them.";
static const char passing_hint[] =
    "If it is meant as an input, name the file to see what it lacks.";

/* Frees the message. */
static bool add(const scaleplan_loader *loader, scaleplan_record *root, uint64_t tag,
                const char *code, txt_buffer *message, const char *hint) {
    bool added = !message->failed &&
                 io_add_finding(loader, root, tag, SCALEPLAN_SEVERITY_WARNING, code,
                                txt_string(message), hint) &&
                 !scaleplan_record_status(root, NULL);
    txt_buffer_free(message);
    return added;
}

static scaleplan_record *own_root(scaleplan_loader *loader) {
    if (!loader->warnings)
        loader->warnings = scaleplan_report_new(NULL);
    return scaleplan_report_root(loader->warnings);
}

bool io_warn(scaleplan_loader *loader, uint64_t tag, const char *code, const char *message,
             const char *hint) {
    txt_buffer copy = {0};
    txt_put(&copy, message);
    return add(loader, own_root(loader), tag, code, &copy, hint);
}

typedef struct source {
    scaleplan_loader *loader;
    const io_input *input;
} source;

static bool warn_of_repeat(void *context, const cJSON *entry, bool by_merge) {
    const source *from = context;
    scaleplan_loader *loader = from->loader;
    if (++loader->repeats > MAX_WARNINGS)
        return true;
    txt_buffer message = {0};
    txt_printf(&message,
               by_merge
                   ? "This \"%.80s\" is merged by << into a map that has the key already. As in "
                     "kubectl the merged value wins, though by YAML's rule it would lose."
                   : "The key \"%.80s\" is repeated. As in kubectl, this last value is taken.",
               entry->string);
    return add(loader, own_root(loader), io_tag(from->input, txt_line(entry)), "repeated-key",
               &message,
               by_merge ? "Put << first in its map, so that the keys after it win." : repeat_hint);
}

bool io_warn_of_repeats(scaleplan_loader *loader, const io_input *input, const cJSON *document) {
    return txt_each_repeat(document, warn_of_repeat, &(source){loader, input});
}

bool io_warn_of_passing_over(scaleplan_loader *loader, const io_input *input,
                             const cJSON *document) {
    if (++loader->passed_over > MAX_WARNINGS)
        return true;
    txt_buffer message = {0};
    txt_put(&message, "This is neither a manifest nor a problem, so it is left out.");
    return add(loader, own_root(loader), io_tag(input, txt_line(document)), "assumed", &message,
               passing_hint);
}

static bool add_rest(const scaleplan_loader *loader, scaleplan_record *root, size_t count,
                     const char *code, const char *what, const char *hint) {
    if (count <= MAX_WARNINGS)
        return true;
    txt_buffer message = {0};
    txt_printf(&message, "%s: %zu more.", what, count - MAX_WARNINGS);
    return add(loader, root, 0, code, &message, hint);
}

bool io_add_warnings(const scaleplan_loader *loader, scaleplan_record *root) {
    const scaleplan_record *own = scaleplan_report_root(loader->warnings);
    bool plan = scaleplan_record_kind(root) == SCALEPLAN_KIND_PLAN;
    for (size_t i = 0; i < scaleplan_record_count(own, SCALEPLAN_FIELD_FINDINGS); i++)
        scaleplan_record_merge(
            scaleplan_record_add(root, plan ? SCALEPLAN_FIELD_WARNINGS : SCALEPLAN_FIELD_FINDINGS),
            scaleplan_record_at(own, SCALEPLAN_FIELD_FINDINGS, i));
    return add_rest(loader, root, loader->repeats, "repeated-key", "Keys that are repeated",
                    repeat_hint) &&
           add_rest(loader, root, loader->passed_over, "assumed", "Documents that are left out",
                    passing_hint) &&
           !scaleplan_record_status(root, NULL);
}

scaleplan_status scaleplan_loader_warnings(scaleplan_loader *loader, scaleplan_report **report,
                                           scaleplan_error **error) {
    *report = NULL;
    scaleplan_status status = io_status(loader, error);
    if (status != SCALEPLAN_OK)
        return status;
    *report = scaleplan_report_new(NULL);
    if (*report && io_add_warnings(loader, scaleplan_report_root(*report)))
        return SCALEPLAN_OK;
    scaleplan_report_free(*report);
    *report = NULL;
    return txt_no_memory(error);
}
