/* A Pod's resource claims as requests for the resources that devices.c makes of devices. A claim is
 * charged to its first Pod, and the others that share it must be on that Pod's Node. */
#include <math.h>
#include <string.h>

#include "k8s/edit.h"
#include "k8s/manifest.h"
#include "k8s/plain/devices.h"

typedef struct claim_use {
    size_t node; /* where its devices are; TXT_NONE until it is allocated */
    bool is_charged;
} claim_use;

typedef struct resolver {
    plain_cluster *cluster;
    plain_devices devices;
    plain_table uses; /* by the claim's key */
} resolver;

/* One Pod's new shape, in the making. */
typedef struct charge {
    plain_requests requests;
    cJSON *node_selector;
    uint64_t tag;
    bool is_exact;
} charge;

static const cJSON *results_of(const plain_object *claim) {
    return txt_at(claim->status, "allocation.devices.results");
}

/* The claim that an entry of resourceClaims names or was given, or else its template. */
static const plain_object *find_claim(plain_cluster *cluster, const plain_shape *shape,
                                      const cJSON *entry) {
    const char *name = plain_filled(txt_get(entry, "name"));
    const cJSON *given = name ? k8s_find(shape->claim_statuses, "name", name) : NULL;
    const cJSON *holder = txt_get(entry, "resourceClaimName") ? entry : given;
    const plain_object *claim = plain_find_object(
        cluster, "ResourceClaim", shape->space, plain_filled(txt_get(holder, "resourceClaimName")));
    return claim ? claim
                 : plain_find_object(cluster, "ResourceClaimTemplate", shape->space,
                                     plain_filled(txt_get(entry, "resourceClaimTemplateName")));
}

static bool is_template(const plain_object *claim) {
    return strcmp(claim->kind, "ResourceClaimTemplate") == 0;
}

static claim_use *use_of(resolver *in, const plain_object *claim) {
    size_t known = plain_count(&in->uses);
    claim_use *use =
        plain_table_open(&in->uses, plain_key(in->cluster, claim->kind, claim->space, claim->name));
    if (!use || plain_count(&in->uses) == known)
        return use;
    const plain_device *device = plain_find_device(&in->devices, txt_first(results_of(claim)));
    const cJSON *term =
        txt_first(txt_at(claim->status, "allocation.nodeSelector.nodeSelectorTerms"));
    const char *name =
        txt_text(txt_first(txt_get(txt_first(txt_get(term, "matchFields")), "values")));
    use->node = device ? device->node : txt_names_find(&in->cluster->nodes.names, name);
    return use;
}

static void add_devices(charge *total, const char *resource, double count) {
    total->is_exact &= strlen(resource) <= PLAIN_MAX_NAME &&
                       plain_add_request(&total->requests, (plain_request){resource, count * 1000});
}

/* `request` has the class, the selectors and the count. */
static bool add_request(resolver *in, const cJSON *request, bool takes, charge *total) {
    txt_fault fault;
    double count = 1;
    if (!plain_filled(txt_get(request, "deviceClassName")) ||
        !plain_read_count(request, "count", &count, &fault)) {
        total->is_exact = false;
        return true;
    }
    const plain_filter *filter = plain_filter_devices(&in->devices, request, total->tag);
    if (!filter)
        return false;
    if (txt_equals(txt_get(request, "allocationMode"), "All"))
        count = filter->per_node;
    total->is_exact &= filter->is_exact && !isnan(count) && !txt_get(request, "capacity");
    if (takes && !plain_is_true(txt_get(request, "adminAccess")))
        add_devices(total, filter->resource, isnan(count) ? 1 : count);
    return !filter->label || k8s_put_text(total->node_selector, filter->label, "true");
}

/* The later alternatives may have been allocated, so their devices must count toward a resource. */
static bool add_first_available(resolver *in, const cJSON *request, bool takes, charge *total) {
    const cJSON *first = txt_first(txt_get(request, "firstAvailable"));
    total->is_exact &= !first->next;
    for (const cJSON *other = first->next; other; other = other->next)
        if (plain_filled(txt_get(other, "deviceClassName")) &&
            !plain_filter_devices(&in->devices, other, total->tag))
            return false;
    return add_request(in, first, takes, total);
}

/* What was allocated is a fact, where the slices list it. */
static bool knows_allocation(resolver *in, const plain_object *claim) {
    TXT_EACH(result, is_template(claim) ? NULL : results_of(claim)) {
        if (!plain_find_device(&in->devices, result))
            return false;
    }
    return !is_template(claim) && txt_first(results_of(claim));
}

static bool add_claim(resolver *in, const plain_object *claim, bool takes, charge *total) {
    const cJSON *devices = txt_at(claim->spec, is_template(claim) ? "spec.devices" : "devices");
    bool is_known = knows_allocation(in, claim);
    total->is_exact &= !txt_first(txt_get(devices, "constraints"));
    TXT_EACH(request, txt_get(devices, "requests")) {
        /* Before v1, the fields of `exactly` were the request's own. */
        const cJSON *exactly = txt_get(request, "exactly") ? txt_get(request, "exactly") : request;
        if (txt_first(txt_get(request, "firstAvailable"))
                ? !add_first_available(in, request, takes && !is_known, total)
                : !add_request(in, exactly, takes && !is_known, total))
            return false;
    }
    TXT_EACH(result, takes && is_known ? results_of(claim) : NULL) {
        const plain_device *device = plain_find_device(&in->devices, result);
        if (device && device->resource && !plain_is_true(txt_get(result, "adminAccess")))
            add_devices(total, device->resource, 1);
    }
    return true;
}

/* The Pods that wait for one claim are a gang on one Node. */
static bool keep_together(resolver *in, const plain_object *claim, plain_pod *pod, charge *total) {
    plain_cluster *cluster = in->cluster;
    plain_key(cluster, claim->kind, claim->space, claim->name);
    size_t gang = plain_add_gang(
        cluster, NULL, plain_id(&cluster->owners, plain_root_owner(cluster, pod)), TXT_NONE);
    if (gang == TXT_NONE)
        return false;
    plain_gang_at(&cluster->gangs, gang)->within = PLAIN_HOST_LABEL;
    total->is_exact &= pod->member == TXT_NONE && (pod->gang == TXT_NONE || pod->gang == gang);
    pod->gang = gang;
    return true;
}

static bool add_entry(resolver *in, const cJSON *entry, const plain_object *claim, plain_pod *pod,
                      charge *total) {
    if (is_template(claim))
        return add_claim(in, claim, true, total);
    claim_use *use = use_of(in, claim);
    if (!use || !add_claim(in, claim, !use->is_charged, total))
        return false;
    use->is_charged = true;
    bool is_shared = txt_get(entry, "resourceClaimName");
    pod->shares_claim |= is_shared;
    if (is_shared)
        plain_pin(pod, "shares a ResourceClaim");
    if (!plain_waits(pod)) {
        total->is_exact &= pod->role != PLAIN_DAEMON_SET;
        use->node = use->node == TXT_NONE ? pod->node : use->node;
        return true;
    }
    if (use->node != TXT_NONE)
        return k8s_put_text(total->node_selector, PLAIN_NAME_LABEL,
                            in->cluster->nodes.names.at[use->node]);
    return !is_shared || keep_together(in, claim, pod, total);
}

/* Its Node's devices may be in use, though none is charged. */
static void note_missing(resolver *in, const cJSON *entry, plain_pod *pod, charge *total) {
    plain_cluster *cluster = in->cluster;
    total->is_exact = false;
    if (plain_waits(pod) &&
        (txt_get(entry, "resourceClaimName") || txt_get(entry, "resourceClaimTemplateName"))) {
        pod->role = PLAIN_GATED;
        pod->hold = PLAIN_HOLD_CLAIM;
    } else if (pod->node != TXT_NONE && plain_count(&in->devices.all)) {
        plain_notify(
            cluster, PLAIN_NOTICE_DEVICES, pod->tag,
            cluster->owners.names.at[plain_root_owner(cluster, pod)],
            "holds a claim that is not in the input, so its devices are taken to be free.");
    }
}

static bool charge_pod(resolver *in, plain_pod *pod) {
    plain_cluster *cluster = in->cluster;
    plain_shape draft = *plain_shape_of(cluster, pod);
    charge total = {.requests.count = draft.request_count, .tag = pod->tag, .is_exact = true};
    memcpy(total.requests.at, draft.requests, draft.request_count * sizeof *draft.requests);
    total.node_selector =
        draft.node_selector ? cJSON_Duplicate(draft.node_selector, true) : cJSON_CreateObject();
    bool ok = total.node_selector;
    TXT_EACH(entry, draft.claims) {
        if (!find_claim(cluster, &draft, entry))
            note_missing(in, entry, pod, &total);
    }
    TXT_EACH(entry, pod->role == PLAIN_GATED ? NULL : draft.claims) {
        const plain_object *claim = find_claim(cluster, &draft, entry);
        ok = ok && (!claim || add_entry(in, entry, claim, pod, &total));
    }
    draft.requests = total.requests.at;
    draft.request_count = total.requests.count;
    draft.node_selector = txt_first(total.node_selector) ? total.node_selector : NULL;
    draft.is_narrowed = draft.spread;
    draft.claims = draft.claim_statuses = NULL;
    draft.gaps |= total.is_exact ? 0 : 1U << PLAIN_GAP_CLAIMS;
    size_t shape = ok ? plain_add_shape(cluster, &draft) : TXT_NONE;
    cJSON_Delete(total.node_selector);
    pod->shape = shape == TXT_NONE ? pod->shape : shape;
    return shape != TXT_NONE;
}

static bool shares_claim(const plain_shape *shape) {
    TXT_EACH(entry, shape->claims) {
        if (txt_get(entry, "resourceClaimName"))
            return true;
    }
    return false;
}

/* Only the first of a template's replicas can be charged for a claim that they share. */
static bool resolve_pod(resolver *in, size_t number) {
    plain_cluster *cluster = in->cluster;
    size_t first = shares_claim(plain_shape_of(cluster, plain_pod_at(cluster, number)))
                       ? plain_split_pod(cluster, number, 1)
                       : number;
    return first != TXT_NONE && charge_pod(in, plain_pod_at(cluster, first)) &&
           (first == number || charge_pod(in, plain_pod_at(cluster, number)));
}

static void warn_of_uncharged(resolver *in) {
    plain_cluster *cluster = in->cluster;
    for (size_t i = 0; i < plain_count(&cluster->kept); i++) {
        const plain_object *claim = plain_at(&cluster->kept, i);
        if (strcmp(claim->kind, "ResourceClaim") == 0 && txt_first(results_of(claim)) &&
            !plain_table_find(&in->uses, cluster->kept.names.at[i]) &&
            !txt_get(txt_get(claim->metadata, "annotations"),
                     "resource.kubernetes.io/extended-resource-claim"))
            plain_notify_of(cluster, PLAIN_NOTICE_DEVICES, claim,
                            "is allocated, but no Pod of the input holds it, so its devices are "
                            "taken to be free.");
    }
}

/* Without the slices, a Node seems to offer none of what a driver gave its Pods. */
static void warn_of_drivers(resolver *in) {
    plain_cluster *cluster = in->cluster;
    for (size_t i = 0; plain_count(&in->devices.all) == 0 && i < plain_count(&cluster->pods); i++) {
        const plain_pod *pod = plain_pod_at(cluster, i);
        if (pod->uses_driver && pod->role == PLAIN_BOUND) {
            plain_notify(cluster, PLAIN_NOTICE_DEVICES, pod->tag,
                         cluster->owners.names.at[plain_root_owner(cluster, pod)],
                         "has a device from a DRA driver, but no ResourceSlice is in the input, so "
                         "no Node is known to offer one.");
            return;
        }
    }
}

bool plain_resolve_claims(plain_cluster *cluster) {
    resolver in = {.cluster = cluster, .uses.entry_size = sizeof(claim_use)};
    bool ok = plain_read_devices(cluster, &in.devices);
    /* Bound Pods come first, since they tell where their claims are. */
    for (int waiting = 0; waiting < 2; waiting++)
        for (size_t i = 0; ok && i < plain_count(&cluster->pods); i++) {
            const plain_pod *pod = plain_pod_at(cluster, i);
            if (pod->role != PLAIN_GONE && pod->role != PLAIN_GATED &&
                plain_waits(pod) == waiting && plain_shape_of(cluster, pod)->claims)
                ok = resolve_pod(&in, i);
        }
    if (ok) {
        warn_of_uncharged(&in);
        warn_of_drivers(&in);
        ok = plain_offer_devices(&in.devices);
    }
    plain_free_devices(&in.devices);
    plain_table_free(&in.uses);
    return ok && !cluster->key.failed;
}
