/* A List of finished Pods as a trace: what `kubectl get pods -o json` prints. */
#include <math.h>
#include <string.h>

#include "k8s/accelerators.h"
#include "k8s/plain/requests.h"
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

/* A label that no node type has says nothing about the types that are being tried. */
static bool read_selector(const reader *in, const cJSON *pod, scaleplan_record *record) {
    scaleplan_record *term = NULL;
    TXT_EACH(label, txt_is_map(txt_at(pod, "spec.nodeSelector")) ? txt_at(pod, "spec.nodeSelector")
                                                                 : NULL) {
        const char *value = txt_text(label) ? txt_text(label) : "";
        const char *accelerator = k8s_accelerator_of_label(label->string, value);
        if (txt_names_find(&in->labels, label->string) != TXT_NONE) {
            term = term ? term : scaleplan_record_add(record, SCALEPLAN_FIELD_SELECTOR);
            scaleplan_record *condition = scaleplan_record_add(term, SCALEPLAN_FIELD_CONDITIONS);
            scaleplan_record_set_text(condition, SCALEPLAN_FIELD_KEY, label->string);
            scaleplan_record_set_text(condition, SCALEPLAN_FIELD_VALUES, value);
        } else if (accelerator) {
            scaleplan_record_set_text(record, SCALEPLAN_FIELD_ACCELERATOR_TYPE,
                                      sim_accelerator_name(in->sim, accelerator));
        } else if (!sim_note_ignored(in->sim, "label ", label->string)) {
            return false;
        }
    }
    return true;
}

/* The term's first test that asks for one of some accelerators, or NULL. */
static const cJSON *accelerator_test(const cJSON *term) {
    TXT_EACH(test, txt_get(term, "matchExpressions")) {
        const char *key = txt_text(txt_get(test, "key"));
        const char *first = txt_text(txt_first(txt_get(test, "values")));
        if (key && first && txt_equals(txt_get(test, "operator"), "In") &&
            k8s_accelerator_of_label(key, first))
            return test;
    }
    return NULL;
}

/* Of a node affinity, only the accelerators are kept: they decide the price. */
static bool read_affinity(const reader *in, const cJSON *pod, scaleplan_record *record) {
    const cJSON *terms =
        txt_at(pod, "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution."
                    "nodeSelectorTerms");
    bool decides = !scaleplan_record_has(record, SCALEPLAN_FIELD_ACCELERATOR_TYPE);
    TXT_EACH(term, terms)
    decides = decides && accelerator_test(term);
    TXT_EACH(term, decides ? terms : NULL) {
        const cJSON *test = accelerator_test(term);
        TXT_EACH(value, txt_get(test, "values")) {
            const char *name =
                txt_text(value)
                    ? k8s_accelerator_of_label(txt_text(txt_get(test, "key")), txt_text(value))
                    : NULL;
            if (name)
                scaleplan_record_set_text(record, SCALEPLAN_FIELD_ACCELERATOR_TYPE,
                                          sim_accelerator_name(in->sim, name));
        }
    }
    return !txt_at(pod, "spec.affinity") ||
           sim_note_ignored(in->sim, "affinities, but for accelerators", "");
}

/* Types seldom list their disks, which are chosen apart from them. */
static bool drop_storage(const reader *in, scaleplan_record *record) {
    if (in->offers_storage ||
        scaleplan_record_find(record, SCALEPLAN_FIELD_RESOURCES, STORAGE) == SIZE_MAX)
        return true;
    scaleplan_record_set_amount(record, SCALEPLAN_FIELD_RESOURCES, STORAGE, 0);
    return sim_note_ignored(in->sim, "requests for ", STORAGE);
}

static void read_tolerations(const cJSON *pod, scaleplan_record *record) {
    TXT_EACH(given, txt_at(pod, "spec.tolerations")) {
        scaleplan_record *toleration = scaleplan_record_add(record, SCALEPLAN_FIELD_TOLERATIONS);
        const char *key = txt_text(txt_get(given, "key")),
                   *value = txt_text(txt_get(given, "value"));
        if (key && *key)
            scaleplan_record_set_text(toleration, SCALEPLAN_FIELD_KEY, key);
        if (!txt_equals(txt_get(given, "operator"), "Exists"))
            scaleplan_record_set_text(toleration, SCALEPLAN_FIELD_VALUE, value ? value : "");
    }
}

static bool submit_pod(reader *in, const cJSON *pod, life times) {
    scaleplan_problem *scratch = scaleplan_problem_new(NULL);
    scaleplan_record *record =
        scaleplan_record_add(scaleplan_problem_root(scratch), SCALEPLAN_FIELD_DEMANDS);
    const char *name = txt_text(txt_at(pod, "metadata.name"));
    if (name && *name)
        scaleplan_record_set_text(record, SCALEPLAN_FIELD_ID, name);
    double priority = 0;
    if (txt_number(txt_at(pod, "spec.priority"), &priority) && priority != 0)
        scaleplan_record_set_number(record, SCALEPLAN_FIELD_PRIORITY, priority);
    read_tolerations(pod, record);
    in->fault->line = txt_line(pod);
    bool ok = read_selector(in, pod, record) && read_affinity(in, pod, record) &&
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
