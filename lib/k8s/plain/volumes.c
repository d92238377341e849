/* A Pod's persistent volumes as node affinity and as attachments, or as a reason to hold it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "k8s/edit.h"
#include "k8s/plain/storage.h"
#include "text/number.h"

/* A claim is judged once, since that may take a free volume. */
typedef struct claim_use {
    plain_mount mount;
    double users;
    size_t first_user;
    bool is_judged;
} claim_use;

typedef struct resolver {
    plain_cluster *cluster;
    plain_storage storage;
    plain_table uses;   /* by the claim's key */
    txt_names attached; /* each claim with a Node on which it is mounted */
    txt_buffer name;
    bool warned_of_limits;
} resolver;

/* One Pod's new shape, in the making. */
typedef struct mounts {
    plain_pod *pod;
    const char *space;
    plain_requests requests;
    cJSON *terms; /* NULL for any Node */
    unsigned gaps;
} mounts;

static bool hold(resolver *in, plain_pod *pod, const char *claim, const char *obstacle) {
    txt_buffer *words = &in->cluster->key;
    if (!plain_waits(pod)) {
        plain_pin(pod, "has a volume that it could not mount again");
        return true;
    }
    txt_truncate(words, 0);
    txt_printf(words, "needs the PersistentVolumeClaim %s, which %s", claim, obstacle);
    pod->role = PLAIN_GATED;
    pod->hold = PLAIN_HOLD_VOLUME;
    return !words->failed && (pod->hold_words = plain_keep_text(in->cluster, words->data));
}

static bool add_mount(resolver *in, const plain_mount *mount, const char *claim, bool attaches,
                      mounts *total) {
    if (mount->obstacle)
        return hold(in, total->pod, claim, mount->obstacle);
    const char *resource = attaches ? plain_attach_resource(in->cluster, mount->driver) : NULL;
    if (resource && !plain_add_request(&total->requests, (plain_request){resource, 1000}))
        total->gaps |= 1U << PLAIN_GAP_VOLUMES;
    if (mount->driver && plain_waits(total->pod) && !in->storage.has_limits &&
        !in->warned_of_limits) {
        in->warned_of_limits = true;
        plain_notify(in->cluster, PLAIN_NOTICE_NO_CSI_NODE, total->pod->tag, "No CSINode",
                     "is in the input, so a node is taken to attach any number of volumes.");
    }
    total->gaps |= mount->gaps;
    return plain_narrow_terms(in->cluster, mount, &total->terms, &total->gaps);
}

/* Pods on one Node share an attachment. Which Node a waiting Pod will be on is not known. */
static bool needs_attachment(resolver *in, const plain_object *claim, const plain_pod *pod,
                             bool *needs) {
    *needs = true;
    if (plain_waits(pod) || pod->node == TXT_NONE)
        return true;
    size_t known = in->attached.count;
    const char *key =
        plain_key(in->cluster, in->cluster->nodes.names.at[pod->node], claim->space, claim->name);
    size_t number = key ? txt_names_add(&in->attached, key) : TXT_NONE;
    *needs = number == known;
    return number != TXT_NONE;
}

static bool add_claim(resolver *in, const plain_object *claim, mounts *total) {
    plain_pod *pod = total->pod;
    claim_use *use =
        plain_table_open(&in->uses, plain_key(in->cluster, "", claim->space, claim->name));
    bool attaches;
    if (!use || !needs_attachment(in, claim, pod, &attaches))
        return false;
    if (!use->is_judged) {
        bool exists = pod->role != PLAIN_TEMPLATE || plain_is_live(claim);
        *use = (claim_use){plain_judge_claim(&in->storage, claim->root, claim->space, exists), 0,
                           (size_t)(pod - plain_pod_at(in->cluster, 0)), true};
    }
    use->users += pod->count;
    plain_pod *first = plain_pod_at(in->cluster, use->first_user);
    if (use->users > 1 && use->mount.is_for_one_pod)
        return hold(in, pod, claim->name, "is ReadWriteOncePod, and has another Pod");
    if (use->users > 1 && use->mount.is_unplaced)
        total->gaps |= 1U << PLAIN_GAP_VOLUMES;
    if (use->users > 1 && (use->mount.is_for_one_node || !attaches)) {
        plain_pin(first, "shares a volume with another Pod");
        plain_pin(pod, first->pin);
    }
    return add_mount(in, &use->mount, claim->name, attaches, total);
}

/* The claim that is named in `in->name`, or else a new one from `template`, which may be NULL. */
static bool add_named(resolver *in, const cJSON *template, mounts *total) {
    const char *name = txt_string(&in->name);
    const plain_object *claim =
        plain_find_object(in->cluster, "PersistentVolumeClaim", total->space, name);
    if (claim)
        return add_claim(in, claim, total);
    if (template && plain_waits(total->pod)) {
        plain_mount mount = plain_judge_claim(&in->storage, template, total->space, false);
        if (mount.is_static && total->pod->count > 1)
            mount = (plain_mount){.gaps = 1U << PLAIN_GAP_VOLUMES};
        return add_mount(in, &mount, name, true, total);
    }
    if (in->storage.has_claims && plain_waits(total->pod))
        return hold(in, total->pod, name, "is not in the input");
    total->gaps |= 1U << PLAIN_GAP_NO_CLAIM;
    return true;
}

static void name_claim(resolver *in, const char *first, const char *second, const char *third) {
    txt_truncate(&in->name, 0);
    txt_put(&in->name, first);
    txt_put(&in->name, second ? "-" : NULL);
    txt_put(&in->name, second);
    txt_put(&in->name, third ? "-" : NULL);
    txt_put(&in->name, third);
}

static const char *name_in(const plain_table *table, size_t number) {
    return strchr(plain_id(table, number), '/') + 1;
}

static void name_for_ordinal(resolver *in, const cJSON *template, const plain_pod *pod,
                             const char *ordinal) {
    name_claim(in, txt_text(txt_at(template, "metadata.name")),
               name_in(&in->cluster->owners, pod->owner), ordinal);
}

static bool add_volumes(resolver *in, size_t number, const plain_shape *shape, const char *ordinal,
                        mounts *total) {
    bool ok = true;
    TXT_EACH(volume, shape->volumes) {
        const cJSON *ephemeral = txt_get(volume, "ephemeral"),
                    *claim = txt_get(volume, "persistentVolumeClaim");
        if (ephemeral)
            name_claim(in, name_in(&in->cluster->pods, number), txt_text(txt_get(volume, "name")),
                       NULL);
        else
            name_claim(in, txt_text(txt_get(claim, "claimName")), NULL, NULL);
        if (!ephemeral && !claim)
            total->gaps |= 1U << PLAIN_GAP_VOLUMES;
        else if (total->pod->role != PLAIN_GATED)
            ok = ok && add_named(in, txt_get(ephemeral, "volumeClaimTemplate"), total);
    }
    TXT_EACH(template, shape->claim_templates) {
        name_for_ordinal(in, template, total->pod, ordinal);
        ok = ok && (total->pod->role == PLAIN_GATED || add_named(in, template, total));
    }
    return ok && !in->name.failed;
}

static bool mount_pod(resolver *in, size_t number, const char *ordinal) {
    plain_cluster *cluster = in->cluster;
    plain_pod *pod = plain_pod_at(cluster, number);
    plain_shape draft = *plain_shape_of(cluster, pod);
    const cJSON *own = txt_get(draft.node_affinity, "nodeSelectorTerms");
    mounts total = {.pod = pod, .space = draft.space, .requests.count = draft.request_count};
    memcpy(total.requests.at, draft.requests, draft.request_count * sizeof *draft.requests);
    if (draft.node_affinity)
        total.terms = own ? cJSON_Duplicate(own, true) : cJSON_CreateArray();
    cJSON *affinity = cJSON_CreateObject();
    bool ok = affinity && (total.terms || !draft.node_affinity) &&
              add_volumes(in, number, &draft, ordinal, &total) &&
              (!total.terms || k8s_put_copy(affinity, "nodeSelectorTerms", total.terms));
    draft.requests = total.requests.at;
    draft.request_count = total.requests.count;
    draft.node_affinity = total.terms ? affinity : NULL;
    draft.volumes = draft.claim_templates = NULL;
    draft.gaps |= total.gaps;
    draft.is_narrowed = draft.spread;
    size_t shape = ok ? plain_add_shape(cluster, &draft) : TXT_NONE;
    cJSON_Delete(affinity);
    cJSON_Delete(total.terms);
    pod->shape = shape == TXT_NONE ? pod->shape : shape;
    return shape != TXT_NONE;
}

/* Whether the StatefulSet lacks the Pod of that ordinal, and has kept a claim of it. */
static bool has_retained_claim(resolver *in, const plain_pod *template, const char *ordinal) {
    plain_cluster *cluster = in->cluster;
    const plain_shape *shape = plain_shape_of(cluster, template);
    name_claim(in, name_in(&cluster->owners, template->owner), ordinal, NULL);
    const plain_pod *pod = plain_table_find(
        &cluster->pods, plain_key(cluster, "Pod", shape->space, txt_string(&in->name)));
    if (pod && pod->role != PLAIN_GONE && plain_shape_of(cluster, pod)->slots > 0)
        return false;
    TXT_EACH(claim, shape->claim_templates) {
        name_for_ordinal(in, claim, template, ordinal);
        if (plain_find_object(cluster, "PersistentVolumeClaim", shape->space,
                              txt_string(&in->name)))
            return true;
    }
    return false;
}

/* Each replica with a claim of its own is planned apart from the rest. */
static bool resolve_template(resolver *in, size_t number) {
    plain_cluster *cluster = in->cluster;
    const plain_owner *owner = plain_root_of(cluster, plain_pod_at(cluster, number));
    double replicas = owner->live + plain_pod_at(cluster, number)->count;
    size_t most = in->storage.has_claims &&
                          plain_shape_of(cluster, plain_pod_at(cluster, number))->claim_templates
                      ? (size_t)fmin(replicas, owner->live + (double)plain_count(&cluster->kept))
                      : 0;
    for (size_t i = 0; i < most; i++) {
        txt_digits ordinal = txt_format_number(owner->first_ordinal + (double)i);
        if (!has_retained_claim(in, plain_pod_at(cluster, number), ordinal.text))
            continue;
        size_t one = plain_split_pod(cluster, number, 1);
        if (one == TXT_NONE || !mount_pod(in, one, ordinal.text))
            return false;
        if (one == number)
            return true;
    }
    /* The first replica may have a ReadWriteOncePod claim that the others cannot. */
    size_t first = plain_shape_of(cluster, plain_pod_at(cluster, number))->volumes
                       ? plain_split_pod(cluster, number, 1)
                       : number;
    return first != TXT_NONE && mount_pod(in, first, "N") &&
           (first == number || mount_pod(in, number, "N"));
}

bool plain_resolve_volumes(plain_cluster *cluster) {
    resolver in = {.cluster = cluster, .uses.entry_size = sizeof(claim_use)};
    bool ok = plain_read_storage(cluster, &in.storage);
    /* Bound Pods come first, since they have their claims already. */
    for (int waiting = 0; waiting < 2; waiting++)
        for (size_t i = 0; ok && i < plain_count(&cluster->pods); i++) {
            const plain_pod *pod = plain_pod_at(cluster, i);
            if (pod->role == PLAIN_GONE || pod->role == PLAIN_GATED ||
                plain_waits(pod) != waiting ||
                !(plain_shape_of(cluster, pod)->volumes ||
                  plain_shape_of(cluster, pod)->claim_templates))
                continue;
            ok = pod->role == PLAIN_TEMPLATE ? resolve_template(&in, i) : mount_pod(&in, i, NULL);
        }
    free(in.storage.free_volumes.at);
    plain_table_free(&in.uses);
    txt_names_free(&in.attached);
    txt_buffer_free(&in.name);
    return ok && !cluster->key.failed;
}
