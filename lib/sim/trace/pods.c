/* A List of finished Pods as a trace: what `kubectl get pods -o json` prints. */
#include <math.h>
#include <string.h>

#include "k8s/accelerators.h"
#include "k8s/plain/spec.h"
#include "k8s/records.h"
#include "sim/trace/readers.h"
#include "text/cursor.h"
#include "text/date.h"

#define STORAGE "ephemeral-storage"

typedef struct reader {
    scaleplan_sim *sim;
    txt_fault *fault;
    double origin_s;
    txt_names labels; /* the keys that node types have */
    bool offers_storage;
} reader;

typedef struct life {
    double created_s, started_s, finished_s;
} life;

/* False for a pod that has not finished, or whose containers never ran. */
static bool read_life(const cJSON *pod, life *times) {
    const cJSON *phase = txt_at(pod, "status.phase");
    *times = (life){NAN, INFINITY, -INFINITY};
    if (!txt_equals(phase, "Succeeded") && !txt_equals(phase, "Failed"))
        return false;
    txt_parse_date(txt_text(txt_at(pod, "metadata.creationTimestamp")), &times->created_s);
    const char *const lists[] = {"status.initContainerStatuses", "status.containerStatuses"};
    for (size_t i = 0; i < 2; i++)
        TXT_EACH(container, txt_at(pod, lists[i])) {
            double time_s = 0;
            /* A container that could not start gives 1970 as its start. */
            if (txt_parse_date(txt_text(txt_at(container, "state.terminated.startedAt")),
                               &time_s) &&
                time_s > 0)
                times->started_s = fmin(times->started_s, time_s);
            if (txt_parse_date(txt_text(txt_at(container, "state.terminated.finishedAt")), &time_s))
                times->finished_s = fmax(times->finished_s, time_s);
        }
    return times->started_s <= times->finished_s;
}

static bool note_origin(reader *in, const cJSON *pod, life times) {
    in->origin_s = fmin(in->origin_s, times.created_s);
    return !isnan(times.created_s) ||
           txt_fail(in->fault, SCALEPLAN_ERROR_INVALID, txt_line(pod),
                    "metadata.creationTimestamp: it is missing, or no date. Give the pods as "
                    "`kubectl get pods -o json` prints them.");
}

static const char *accelerator_in(const scaleplan_record *condition, size_t value) {
    const char *text = scaleplan_record_text_at(condition, SCALEPLAN_FIELD_VALUES, value);
    return text && scaleplan_record_number(condition, SCALEPLAN_FIELD_OPERATOR) ==
                       SCALEPLAN_OPERATOR_IN
               ? k8s_accelerator_of_label(scaleplan_record_text(condition, SCALEPLAN_FIELD_KEY),
                                          text)
               : NULL;
}

static bool is_stated(const reader *in, const scaleplan_record *condition) {
    return k8s_among(&in->labels, scaleplan_record_text(condition, SCALEPLAN_FIELD_KEY));
}

/* The term's first test of an accelerator by a label that no type has, or NULL. */
static const scaleplan_record *accelerator_test(const reader *in, const scaleplan_record *term) {
    K8S_EACH(condition, term, SCALEPLAN_FIELD_CONDITIONS) {
        if (!is_stated(in, condition) && accelerator_in(condition, 0))
            return condition;
    }
    return NULL;
}

/* Accelerators are kept if every term names some: they decide the price. */
static bool copy_accelerators(const reader *in, const scaleplan_record *read,
                              scaleplan_record *record) {
    K8S_EACH(term, read, SCALEPLAN_FIELD_SELECTOR) {
        if (!accelerator_test(in, term))
            return false;
    }
    K8S_EACH(term, read, SCALEPLAN_FIELD_SELECTOR) {
        const scaleplan_record *test = accelerator_test(in, term);
        for (size_t i = 0; i < scaleplan_record_count(test, SCALEPLAN_FIELD_VALUES); i++)
            if (accelerator_in(test, i))
                scaleplan_record_set_text(record, SCALEPLAN_FIELD_ACCELERATOR_TYPE,
                                          sim_accelerator_name(in->sim, accelerator_in(test, i)));
    }
    return true;
}

/* A label that no node type has says nothing about the types that are being tried. */
static bool copy_selector(const reader *in, const scaleplan_record *read,
                          scaleplan_record *record) {
    bool has_accelerators = copy_accelerators(in, read, record), matches_all = false;
    K8S_EACH(term, read, SCALEPLAN_FIELD_SELECTOR) {
        scaleplan_record *copy = scaleplan_record_add(record, SCALEPLAN_FIELD_SELECTOR);
        K8S_EACH(condition, term, SCALEPLAN_FIELD_CONDITIONS) {
            if (is_stated(in, condition))
                scaleplan_record_merge(scaleplan_record_add(copy, SCALEPLAN_FIELD_CONDITIONS),
                                       condition);
            else if (!(has_accelerators && accelerator_in(condition, 0)) &&
                     !sim_note_ignored(in->sim, "label ",
                                       scaleplan_record_text(condition, SCALEPLAN_FIELD_KEY)))
                return false;
        }
        matches_all |= scaleplan_record_count(copy, SCALEPLAN_FIELD_CONDITIONS) == 0;
    }
    if (matches_all)
        scaleplan_record_clear(record, SCALEPLAN_FIELD_SELECTOR);
    return true;
}

/* `read` is a scratch demand of the same tree. */
static bool read_placement(const reader *in, const cJSON *spec, scaleplan_record *read,
                           scaleplan_record *record) {
    plain_placement placement;
    if (!plain_read_placement(spec, &placement, in->fault) ||
        !plain_write_selector(&placement, read, in->fault) ||
        !plain_tolerate_stated_taints(&placement, record, in->fault) || !sim_check(in->sim, read))
        return false;
    if (!isnan(placement.priority) && placement.priority != 0)
        scaleplan_record_set_number(record, SCALEPLAN_FIELD_PRIORITY, placement.priority);
    bool has_pod_rules = placement.spread || placement.affinity || placement.anti_affinity;
    return copy_selector(in, read, record) &&
           (!has_pod_rules || sim_note_ignored(in->sim, "spread and affinities between Pods", ""));
}

/* Types seldom list their disks, which are chosen apart from them. */
static bool drop_storage(const reader *in, scaleplan_record *record) {
    if (in->offers_storage ||
        scaleplan_record_find(record, SCALEPLAN_FIELD_RESOURCES, STORAGE) == SIZE_MAX)
        return true;
    scaleplan_record_set_amount(record, SCALEPLAN_FIELD_RESOURCES, STORAGE, 0);
    return sim_note_ignored(in->sim, "requests for ", STORAGE);
}

static bool submit_pod(reader *in, const cJSON *pod, life times) {
    scaleplan_problem *scratch = scaleplan_problem_new(NULL);
    scaleplan_record *record =
        scaleplan_record_add(scaleplan_problem_root(scratch), SCALEPLAN_FIELD_DEMANDS);
    const char *name = txt_text(txt_at(pod, "metadata.name"));
    if (name && *name)
        scaleplan_record_set_text(record, SCALEPLAN_FIELD_ID, name);
    scaleplan_record *read =
        scaleplan_record_add(scaleplan_problem_root(scratch), SCALEPLAN_FIELD_DEMANDS);
    in->fault->line = txt_line(pod);
    bool ok = read_placement(in, txt_get(pod, "spec"), read, record) &&
              sim_check(in->sim, record) && plain_set_requests(record, pod, in->fault) &&
              drop_storage(in, record) &&
              sim_submit(in->sim, record, times.created_s - in->origin_s + in->sim->now_s,
                         times.finished_s - times.started_s);
    scaleplan_problem_free(scratch);
    return ok;
}

static bool for_each_finished(reader *in, const cJSON *documents,
                              bool (*take)(reader *in, const cJSON *pod, life times)) {
    bool ok = true;
    life times;
    TXT_EACH(document, documents) {
        if (read_life(document, &times))
            ok = ok && take(in, document, times);
        txt_cursor cursor = txt_cursor_open(txt_get(document, "items"));
        for (const cJSON *pod = NULL; ok && (pod = txt_cursor_next(&cursor));)
            ok = read_life(pod, &times)
                     ? take(in, pod, times)
                     : sim_note_ignored(in->sim, "Pods that have not run and finished", "");
        txt_cursor_close(&cursor);
        if (cursor.fault.status) {
            *in->fault = cursor.fault;
            return false;
        }
    }
    return ok;
}

static bool survey_types(reader *in) {
    for (size_t i = 0; i < in->sim->listed_type_count; i++) {
        const scaleplan_record *type = in->sim->types[i].record;
        in->offers_storage |=
            scaleplan_record_find(type, SCALEPLAN_FIELD_RESOURCES, STORAGE) != SIZE_MAX;
        for (size_t key = 0; key < scaleplan_record_count(type, SCALEPLAN_FIELD_LABELS); key++)
            if (txt_names_add(&in->labels, scaleplan_record_key_at(type, SCALEPLAN_FIELD_LABELS,
                                                                   key)) == TXT_NONE)
                return txt_fail_memory(in->fault);
    }
    return true;
}

bool sim_read_pods(scaleplan_sim *sim, const char *name, const txt_source *source,
                   txt_fault *fault) {
    static const char *const deferred[] = {"items", NULL};
    cJSON *documents = txt_is_json(name, source->text, source->size)
                           ? txt_parse_json(source->text, source->size, 1, deferred, fault)
                           : txt_parse_yaml(source->text, source->size, 1, fault);
    reader in = {.sim = sim, .fault = fault, .origin_s = INFINITY};
    bool ok = documents && survey_types(&in) && for_each_finished(&in, documents, note_origin) &&
              (isfinite(in.origin_s) ||
               txt_fail(fault, SCALEPLAN_ERROR_INVALID, 0,
                        "it has no Pod that ran and finished. List those whose phase is Succeeded "
                        "or Failed.")) &&
              for_each_finished(&in, documents, submit_pod);
    txt_names_free(&in.labels);
    cJSON_Delete(documents);
    return ok;
}
