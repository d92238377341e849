/* A manifest that changes what is running. Its replicas are planned anew, in the room that the old
 * Pods give up, but for as many of those as the strategy runs beside them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "k8s/manifest.h"
#include "k8s/plain/cluster.h"
#include "text/number.h"

void plain_read_strategy(const plain_object *object, plain_owner *owner) {
    owner->surge = NAN;
    owner->surge_share = 0;
    if (strcmp(object->kind, "StatefulSet") == 0 &&
        !txt_equals(txt_at(object->spec, "updateStrategy.type"), "OnDelete"))
        owner->surge = 0;
    if (strcmp(object->kind, "Deployment") != 0 || plain_is_true(txt_get(object->spec, "paused")))
        return;
    const cJSON *surge = txt_at(object->spec, "strategy.rollingUpdate.maxSurge");
    owner->surge = 0;
    if (!txt_equals(txt_at(object->spec, "strategy.type"), "Recreate") &&
        !txt_number(surge, &owner->surge))
        owner->surge_share = txt_text(surge) ? (double)strtoul(txt_text(surge), NULL, 10) : 25;
}

bool plain_list_containers(plain_cluster *cluster, const cJSON *spec, plain_pod *pod) {
    txt_buffer *text = &cluster->key;
    txt_truncate(text, 0);
    for (int init = 0; init < 2; init++) {
        TXT_EACH(container, txt_get(spec, init ? "initContainers" : "containers")) {
            txt_put(text, "\n");
            txt_put(text, txt_text(txt_get(container, "name")));
            txt_put(text, "=");
            txt_put(text, txt_text(txt_get(container, "image")));
        }
    }
    txt_put(text, "\n");
    return !text->failed && (pod->containers = plain_keep_text(cluster, text->data));
}

/* Admission may put a mirror's address before an image, or its digest after it. Both texts end at a
 * newline. */
static bool is_same_image(const char *stated, const char *live) {
    size_t size = strcspn(stated, "\n"),
           live_size = strcspn(live, memchr(stated, '@', size) ? "\n" : "@\n");
    if (size == 0 || live_size == 0)
        return true;
    return live_size >= size && strncmp(live + live_size - size, stated, size) == 0 &&
           (live_size == size || live[live_size - size - 1] == '/');
}

static bool has_new_image(const char *stated, const char *live) {
    for (; stated[1]; stated = strchr(stated + 1, '\n')) {
        size_t name = strcspn(stated + 1, "=\n") + 2;
        for (const char *at = live; stated[name - 1] == '=' && at[1]; at = strchr(at + 1, '\n'))
            if (strncmp(at, stated, name) == 0 && !is_same_image(stated + name, at + name))
                return true;
    }
    return false;
}

static size_t count_lines(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

static double millis_of(const plain_shape *shape, const char *name) {
    for (size_t i = 0; i < shape->request_count; i++)
        if (strcmp(shape->requests[i].name, name) == 0)
            return shape->requests[i].millis;
    return 0;
}

static bool has_new_requests(const plain_shape *stated, const plain_shape *live,
                             bool may_have_grown) {
    for (size_t i = 0; i < stated->request_count; i++) {
        double had = millis_of(live, stated->requests[i].name);
        if (stated->requests[i].millis > had ||
            (stated->requests[i].millis < had && !may_have_grown))
            return true;
    }
    return false;
}

static bool is_same_text(const char *one, const char *other) {
    return one && other ? strcmp(one, other) == 0 : one == other;
}

/* Admission adds those for Kubernetes' own taints, and for the devices that a Pod asks for. */
static bool has_other_toleration(const plain_shape *shape, const plain_shape *other) {
    txt_fault fault;
    TXT_EACH(tree, shape->tolerations) {
        plain_toleration one, two;
        plain_read_toleration(tree, &one, &fault);
        bool is_shared =
            one.key && (strstr(one.key, "kubernetes.io/") || millis_of(shape, one.key) > 0);
        TXT_EACH(other_tree, other->tolerations) {
            plain_read_toleration(other_tree, &two, &fault);
            is_shared |= is_same_text(one.key, two.key) && is_same_text(one.value, two.value) &&
                         is_same_text(one.effect, two.effect);
        }
        if (!is_shared)
            return true;
    }
    return false;
}

static bool has_new_placement(const plain_shape *stated, const plain_shape *live) {
    return !k8s_is_applied(stated->spread, live->spread, true) ||
           !k8s_is_applied(stated->affinity, live->affinity, true) ||
           !k8s_is_applied(stated->node_selector, live->node_selector, false) ||
           !k8s_is_applied(stated->node_affinity, live->node_affinity, false) ||
           !k8s_is_applied(stated->anti_affinity, live->anti_affinity, true) ||
           !k8s_is_applied(stated->claims, live->claims, false) ||
           !k8s_is_applied(stated->priority_class, live->priority_class, false) ||
           has_other_toleration(stated, live) || has_other_toleration(live, stated);
}

/* Whether applying the template would change the Pod. */
static bool is_outdated(const plain_cluster *cluster, const plain_pod *pod,
                        const plain_pod *template) {
    if (!template->is_what_if || !pod->containers || !template->containers)
        return false;
    const plain_shape *stated = plain_shape_of(cluster, template),
                      *live = plain_shape_of(cluster, pod);
    /* By an injected container, a RuntimeClass's overhead or a LimitRange's defaults. */
    bool may_have_grown = count_lines(pod->containers) != count_lines(template->containers) ||
                          stated->gaps & 1U << PLAIN_GAP_RUNTIME ||
                          txt_names_find(&cluster->limited, stated->space) != TXT_NONE;
    return has_new_image(template->containers, pod->containers) ||
           has_new_requests(stated, live, may_have_grown) ||
           (pod->role != PLAIN_DAEMON && has_new_placement(stated, live));
}

static double surge_of(const plain_cluster *cluster, const plain_owner *owner) {
    return fmax(0, owner->surge) +
           ceil(owner->surge_share * plain_pod_at(cluster, owner->template)->count / 100);
}

static bool replace(plain_cluster *cluster, plain_owner *owner, plain_pod *pod) {
    owner->live--;
    if (pod->role != PLAIN_BOUND || ++owner->replaced > surge_of(cluster, owner))
        return plain_retire_pod(cluster, pod);
    pod->leaving = true;
    plain_pin(pod, "is about to be replaced by a rollout");
    return true;
}

bool plain_plan_rollouts(plain_cluster *cluster) {
    for (size_t i = 0; i < plain_count(&cluster->pods); i++) {
        plain_pod *pod = plain_pod_at(cluster, i);
        if (pod->role != PLAIN_DAEMON && !plain_counts_as_live(cluster, pod))
            continue;
        plain_owner *owner = plain_root_of(cluster, pod);
        plain_pod *template =
            owner->template == TXT_NONE ? NULL : plain_pod_at(cluster, owner->template);
        if (!template || !is_outdated(cluster, pod, template))
            continue;
        if (isnan(owner->surge) || pod->role == PLAIN_DAEMON || template->hold)
            template->gaps |= 1U << PLAIN_GAP_ROLLOUT;
        else if (!replace(cluster, owner, pod))
            return false;
    }
    for (size_t i = 0; i < plain_count(&cluster->owners); i++) {
        const plain_owner *owner = plain_at(&cluster->owners, i);
        if (owner->replaced > 0)
            plain_notify(cluster, PLAIN_NOTICE_ROLLOUT, plain_pod_at(cluster, owner->template)->tag,
                         cluster->owners.names.at[i],
                         "differs from %s of its running Pods, so its rollout is planned, with a "
                         "surge of %s. Beyond that, old Pods are taken to give up their room.",
                         txt_format_number(owner->replaced).text,
                         txt_format_number(fmin(owner->replaced, surge_of(cluster, owner))).text);
    }
    return true;
}
