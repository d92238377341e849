#include "k8s/plain/requests.h"

#include <math.h>
#include <string.h>

#include "k8s/manifest.h"
#include "text/names.h"

enum {
    MAX_CONTAINERS = 1000
};

const plain_alias plain_aliases[] = {
    {"cpu", "CPU"},
    {"nvidia.com/gpu", "GPU"},
    {"amd.com/gpu", "GPU"},
    {"google.com/tpu", "TPU"},
    {"aws.amazon.com/neuroncore", "neuron_cores"},
    {"habana.ai/gaudi", "HPU"},
    {NULL, NULL},
};

typedef enum merge {
    ADD,
    RAISE,
    REPLACE,
    IF_ABSENT
} merge;

bool plain_expect_list(const cJSON *parent, const char *key, txt_fault *fault) {
    const cJSON *value = txt_get(parent, key);
    return !value || txt_is_list(value) ||
           txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(value),
                    "%s must be a list. Start each entry with \"- \".", key);
}

bool plain_expect_map(const cJSON *parent, const char *key, txt_fault *fault) {
    const cJSON *value = txt_get(parent, key);
    return !value || txt_is_map(value) ||
           txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(value),
                    "%s must be a map. Write its entries as \"name: value\".", key);
}

bool plain_read_quantity(const cJSON *entry, double *amount, txt_fault *fault) {
    *amount = 0;
    if (cJSON_IsNull(entry))
        return true;
    const char *text = txt_text(entry);
    if (text && scaleplan_quantity_parse(text, amount, NULL) == SCALEPLAN_OK && *amount >= 0)
        return true;
    return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(entry),
                    "%.80s: \"%.80s\" is not a quantity. Write one such as 2, 500m or 16Gi.",
                    entry->string, text ? text : "...");
}

bool plain_is_sidecar(const cJSON *container) {
    return txt_equals(txt_get(container, "restartPolicy"), "Always");
}

double plain_largest_amount(void) {
    return scaleplan_field_maximum(SCALEPLAN_KIND_DEMAND, SCALEPLAN_FIELD_RESOURCES);
}

double plain_request_amount(const plain_request *request) {
    double amount = fmin(request->millis / 1000, plain_largest_amount());
    return strcmp(request->name, "cpu") == 0 ? amount : ceil(amount);
}

/* The API server rounds up to thousandths. Amounts come in steps of 0.1 of those, so the margin
 * takes away only the error of binary fractions. */
static double to_millis(double amount) {
    double whole = floor(amount);
    return whole * 1000 + ceil((amount - whole) * 1000 - 0.05);
}

static bool merge_one(plain_requests *into, plain_request request, merge how, txt_fault *fault) {
    for (plain_request *old = into->at; old < into->at + into->count; old++) {
        if (strcmp(old->name, request.name) != 0)
            continue;
        if (how == ADD)
            old->millis += request.millis;
        else if (how == REPLACE || (how == RAISE && request.millis > old->millis))
            old->millis = request.millis;
        return true;
    }
    if (into->count == PLAIN_MAX_REQUESTS)
        return txt_fail(fault, SCALEPLAN_ERROR_LIMIT, 0, "a Pod may name at most %d resources.",
                        PLAIN_MAX_REQUESTS);
    into->at[into->count++] = request;
    return true;
}

bool plain_add_request(plain_requests *total, plain_request request) {
    txt_fault fault;
    return merge_one(total, request, ADD, &fault);
}

static bool merge_all(plain_requests *into, const plain_requests *from, merge how,
                      txt_fault *fault) {
    for (size_t i = 0; i < from->count; i++)
        if (!merge_one(into, from->at[i], how, fault))
            return false;
    return true;
}

static bool merge_map(plain_requests *into, const cJSON *parent, const char *key, merge how,
                      txt_fault *fault) {
    if (!plain_expect_map(parent, key, fault))
        return false;
    TXT_EACH(entry, txt_get(parent, key)) {
        double amount;
        if (!*entry->string || strlen(entry->string) > PLAIN_MAX_NAME)
            return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(entry),
                            "a resource's name must have from 1 to %d bytes.", PLAIN_MAX_NAME);
        if (!plain_read_quantity(entry, &amount, fault) ||
            !merge_one(into, (plain_request){entry->string, to_millis(amount)}, how, fault))
            return false;
    }
    return true;
}

/* Amounts under a misspelt key, or under none, would be planned as nothing. */
static bool check_resources(const cJSON *parent, txt_fault *fault) {
    if (!plain_expect_map(parent, "resources", fault))
        return false;
    TXT_EACH(entry, txt_get(parent, "resources")) {
        const char *key = entry->string;
        if (strcmp(key, "requests") == 0 || strcmp(key, "limits") == 0)
            continue;
        if (txt_text(entry) || scaleplan_spelling_distance(key, "requests") != SIZE_MAX ||
            scaleplan_spelling_distance(key, "limits") != SIZE_MAX)
            return txt_fail(
                fault, SCALEPLAN_ERROR_INVALID, txt_line(entry),
                "resources has no field \"%.80s\". Put amounts under requests or limits.", key);
    }
    return true;
}

/* Before 1.33, status.resize said so. */
static bool is_resize_refused(const cJSON *status) {
    const cJSON *resize = k8s_find(txt_get(status, "conditions"), "type", "PodResizePending");
    return txt_equals(resize ? txt_get(resize, "reason") : txt_get(status, "resize"), "Infeasible");
}

/* During a resize in place, the larger of the old and the new size is held. */
static bool merge_held(plain_requests *into, const cJSON *status, bool resize_refused,
                       txt_fault *fault) {
    return merge_map(into, txt_get(status, "resources"), "requests",
                     resize_refused ? REPLACE : RAISE, fault) &&
           merge_map(into, status, "allocatedResources", RAISE, fault);
}

static bool read_container(const cJSON *container, const cJSON *statuses, bool resize_refused,
                           plain_requests *own, txt_fault *fault) {
    const cJSON *resources = txt_get(container, "resources");
    own->count = 0;
    if (!txt_is_map(container))
        return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(container),
                        "a container must be a map, with its name and resources.");
    if (!check_resources(container, fault) ||
        !merge_map(own, resources, "requests", REPLACE, fault) ||
        !merge_map(own, resources, "limits", IF_ABSENT, fault))
        return false;
    const char *name = txt_text(txt_get(container, "name"));
    return merge_held(own, name ? k8s_find(statuses, "name", name) : NULL, resize_refused, fault);
}

static bool check_containers(const cJSON *spec, const char *key, txt_fault *fault) {
    const cJSON *list = txt_get(spec, key);
    return plain_expect_list(spec, key, fault) &&
           (cJSON_GetArraySize(list) <= MAX_CONTAINERS ||
            txt_fail(fault, SCALEPLAN_ERROR_LIMIT, txt_line(list), "a Pod may have at most %d %s.",
                     MAX_CONTAINERS, key));
}

/* Init containers run one by one, each beside the sidecars that come before it. */
static bool sum_containers(const cJSON *spec, const cJSON *status, plain_requests *total,
                           txt_fault *fault) {
    plain_requests own, peak;
    total->count = peak.count = 0;
    bool refused = is_resize_refused(status);
    TXT_EACH(container, txt_get(spec, "initContainers")) {
        bool sidecar = plain_is_sidecar(container);
        const cJSON *statuses = sidecar ? txt_get(status, "initContainerStatuses") : NULL;
        if (!read_container(container, statuses, refused, &own, fault))
            return false;
        if (sidecar ? !merge_all(total, &own, ADD, fault)
                    : !merge_all(&own, total, ADD, fault) || !merge_all(&peak, &own, RAISE, fault))
            return false;
    }
    TXT_EACH(container, txt_get(spec, "containers")) {
        if (!read_container(container, txt_get(status, "containerStatuses"), refused, &own,
                            fault) ||
            !merge_all(total, &own, ADD, fault))
            return false;
    }
    return merge_all(total, &peak, RAISE, fault);
}

/* The Pod's own requests replace its containers'. Its limits stand in where both are silent or, for
 * huge pages, which cannot be overcommitted, where its own requests are. */
static bool apply_pod_level(const cJSON *spec, const cJSON *status, plain_requests *total,
                            txt_fault *fault) {
    const cJSON *resources = txt_get(spec, "resources");
    plain_requests limits, own;
    limits.count = own.count = 0;
    if (!check_resources(spec, fault) || !merge_map(&limits, resources, "limits", ADD, fault) ||
        !merge_map(&own, resources, "requests", ADD, fault))
        return false;
    for (size_t i = 0; i < limits.count; i++) {
        merge how = txt_starts_with(limits.at[i].name, "hugepages-") ? REPLACE : IF_ABSENT;
        if (!merge_one(total, limits.at[i], how, fault))
            return false;
    }
    /* Of the Pod's status, only what its own requests name counts. */
    size_t stated = own.count;
    if (stated && !merge_held(&own, status, is_resize_refused(status), fault))
        return false;
    own.count = stated;
    return merge_all(total, &own, REPLACE, fault);
}

bool plain_sum_requests(const cJSON *spec, const cJSON *status, plain_requests *total,
                        txt_fault *fault) {
    return check_containers(spec, "containers", fault) &&
           check_containers(spec, "initContainers", fault) &&
           check_containers(status, "containerStatuses", fault) &&
           check_containers(status, "initContainerStatuses", fault) &&
           sum_containers(spec, status, total, fault) &&
           apply_pod_level(spec, status, total, fault) &&
           merge_map(total, spec, "overhead", ADD, fault);
}

bool plain_set_requests(scaleplan_record *demand, const cJSON *pod, txt_fault *fault) {
    plain_requests total;
    if (!plain_sum_requests(txt_get(pod, "spec"), txt_get(pod, "status"), &total, fault))
        return false;
    for (const plain_request *request = total.at; request < total.at + total.count; request++) {
        const plain_alias *alias = plain_aliases;
        while (alias->theirs && strcmp(alias->theirs, request->name) != 0)
            alias++;
        if (request->millis > 0)
            scaleplan_record_set_amount(demand, SCALEPLAN_FIELD_RESOURCES,
                                        alias->ours ? alias->ours : request->name,
                                        plain_request_amount(request));
    }
    return true;
}
