#include "k8s/why/pods.h"

#include <string.h>

#include "k8s/plain/groups.h"

/* The tables' keys are "Kind namespace/name", so a key serves as its kind. The templates that the
 * reader makes up have no namespace, and go by their owners. */
static void offer_all(const plain_table *table, why_question *question) {
    for (size_t i = 0; i < plain_count(table); i++)
        if (*plain_id(table, i) != '/')
            why_offer(question, table->names.at[i], plain_id(table, i));
}

static void offer(const void *context, why_question *question) {
    const plain_cluster *cluster = context;
    offer_all(&cluster->pods, question);
    offer_all(&cluster->owners, question);
    offer_all(&cluster->unread, question);
}

static const char *root_id(const plain_cluster *cluster, const plain_pod *pod) {
    return plain_id(&cluster->owners, plain_root_owner(cluster, pod));
}

/* ---- A Pod or a workload ---- */

static bool is_subject(const why_question *question, const plain_table *table, size_t number) {
    return why_is_subject(question, table->names.at[number], plain_id(table, number));
}

/* Whether it is the subject, or the subject controls it. */
static bool belongs(const plain_cluster *cluster, const why_question *question, size_t number) {
    const plain_pod *pod = plain_at(&cluster->pods, number);
    return is_subject(question, &cluster->pods, number) ||
           (pod->role != PLAIN_GONE &&
            (is_subject(question, &cluster->owners, pod->owner) ||
             is_subject(question, &cluster->owners, plain_root_owner(cluster, pod))));
}

/* A Node that has been written into the problem and is not there now was taken out by a what-if. */
static bool is_lost(const plain_cluster *cluster, const why_question *question, size_t node) {
    return ((const plain_node *)plain_at(&cluster->nodes, node))->record &&
           txt_names_find(&question->survey.node_ids, cluster->nodes.names.at[node]) == TXT_NONE;
}

static void note_work_of(why_question *question, const char *stem) {
    const txt_names *ids = &question->survey.work_ids;
    for (size_t i = 0; i < ids->count; i++)
        if (why_has_stem(ids->at[i], stem))
            why_note(question, &question->work, ids->at[i]);
}

typedef struct census {
    txt_names nodes;
    size_t bound, unready, lost;
    const char *workload; /* the id of the last Pod that waits again */
} census;

static void count_pod(const plain_cluster *cluster, why_question *question, const plain_pod *pod,
                      census *pods) {
    if (pod->role == PLAIN_GONE)
        return;
    why_note(question, &question->aliases, root_id(cluster, pod));
    why_say_once(question, WHY_SCHEDULER, pod->scheduler_message);
    if (pod->role == PLAIN_GATED && pod->count > 0) {
        question->hold = plain_hold_in_words(pod->hold);
        question->is_held = true;
    } else if (pod->role == PLAIN_DAEMON_SET) {
        why_say_once(question, WHY_PLAN,
                     "Each new node that it may run on keeps room for its Pod.");
    } else if (pod->group != TXT_NONE) {
        why_note(question, &question->work,
                 ((const plain_group *)plain_at(&cluster->groups, pod->group))->id);
    } else if (pod->role == PLAIN_BOUND && is_lost(cluster, question, pod->node)) {
        pods->lost++;
        pods->workload = root_id(cluster, pod);
    } else if (pod->role == PLAIN_BOUND ||
               (pod->role == PLAIN_DAEMON && pod->node != TXT_NONE && !pod->unbound)) {
        pods->bound++;
        pods->unready += pod->role == PLAIN_BOUND && !pod->ready;
        why_note(question, &pods->nodes, cluster->nodes.names.at[pod->node]);
    }
}

static void describe_work(const plain_cluster *cluster, why_question *question) {
    census pods = {0};
    for (size_t i = 0; i < plain_count(&cluster->pods); i++) {
        if (!belongs(cluster, question, i))
            continue;
        question->has_pods = true;
        count_pod(cluster, question, plain_pod_at(cluster, i), &pods);
        if (plain_pod_at(cluster, i)->role == PLAIN_GONE && plain_is_kind(&cluster->pods, i, "Pod"))
            why_say(question, WHY_CAUSE, NULL, "It has finished, or is deleted or about to be.");
    }
    if (pods.lost) {
        why_say(question, WHY_CAUSE, NULL, "%zu Pod%s lost with the Nodes that were taken out.",
                pods.lost, pods.lost == 1 ? " is" : "s are");
        note_work_of(question, pods.workload);
    }
    if (pods.bound) {
        txt_buffer *line = why_say(question, WHY_RUNS, NULL, "%zu Pod%s bound, to ", pods.bound,
                                   pods.bound == 1 ? " is" : "s are");
        why_put_names(line, &pods.nodes);
        txt_put(line, ".");
        question->runs = true;
        why_say_drains(question, &pods.nodes);
    }
    if (pods.unready)
        why_say(
            question, WHY_RUNS, NULL,
            "%zu of them %s not Ready, which no new node would change: see `kubectl describe pod`.",
            pods.unready, pods.unready == 1 ? "is" : "are");
    txt_names_free(&pods.nodes);
}

/* ---- A Node ---- */

static void say_budget(const plain_cluster *cluster, why_question *question, const char *pod,
                       size_t number) {
    static const char *const bounds[] = {"minAvailable", "maxUnavailable"};
    const plain_budget *budget = plain_at(&cluster->budgets, number);
    txt_buffer *line = why_say(question, WHY_CAUSE, NULL,
                               "Pod %s may not be evicted under the PodDisruptionBudget %s", pod,
                               plain_id(&cluster->budgets, number));
    for (size_t i = 0; i < K8S_COUNT(bounds); i++)
        if (txt_text(txt_get(budget->spec, bounds[i])))
            txt_printf(line, " (%s: %s)", bounds[i], txt_text(txt_get(budget->spec, bounds[i])));
    if (budget->allowed >= 1) {
        txt_put(line, ", since another budget selects it too.");
        why_say_once(question, WHY_FIX, "Leave each Pod with one budget.");
    } else {
        txt_put(line, ".");
        why_say_once(question, WHY_FIX, "Run another Ready replica, or loosen the budget.");
    }
}

static void say_what_pins(const plain_cluster *cluster, why_question *question, size_t number) {
    const plain_pod *pod = plain_at(&cluster->pods, number);
    const char *name = plain_id(&cluster->pods, number);
    if (pod->holds_node)
        why_say(question, WHY_CAUSE, NULL, "Pod %s is a daemon that must not be disrupted.", name);
    if (pod->role != PLAIN_BOUND || pod->movable)
        return;
    why_note(question, &question->told, root_id(cluster, pod));
    if (pod->pin)
        why_say(question, WHY_CAUSE, NULL, "Pod %s %s.", name, pod->pin);
    if (pod->budget != TXT_NONE)
        say_budget(cluster, question, name, pod->budget);
}

static void note_pool(const plain_cluster *cluster, why_question *question,
                      const plain_node *node) {
    static const char *const words[][2] = {
        [PLAIN_BRAKE_BUDGET] =
            {"has a disruption budget, which limits how many Nodes go in one plan",
             "Wait for a later plan, or raise the NodePool's spec.disruption.budgets."},
        [PLAIN_BRAKE_CLOSED] =
            {"has a disruption budget that lets no such Node go now",
             "Raise the NodePool's spec.disruption.budgets, or wait until its schedule ends "
             "and its leaving or broken Nodes are gone."},
        [PLAIN_BRAKE_NEVER] =
            {"has consolidateAfter: Never",
             "Give the NodePool a duration, in consolidateAfter or in the annotation "
             "scaleplan/consolidate-after."},
        [PLAIN_BRAKE_STATIC] = {"is static: it keeps spec.replicas Nodes",
                                "Lower the NodePool's spec.replicas."},
        [PLAIN_BRAKE_WHEN_EMPTY] =
            {"has consolidationPolicy: WhenEmpty",
             "Set the NodePool's consolidationPolicy to WhenEmptyOrUnderutilized."},
    };
    if (node->group == TXT_NONE ||
        !plain_is_kind(&cluster->supply.objects, node->group, "NodePool"))
        return;
    const plain_kept *pool = plain_kept_at(cluster, node->group);
    plain_brake brake = node->busy ? pool->on_busy : pool->on_empty;
    question->pool = pool->name;
    question->pool_rule = words[brake][0];
    question->pool_fix = words[brake][1];
    question->pool_forbids = brake != PLAIN_BRAKE_BUDGET;
}

static void describe_node(const plain_cluster *cluster, why_question *question) {
    size_t number = txt_names_find(&cluster->nodes.names, txt_string(&question->subject->id));
    if (number == TXT_NONE)
        return;
    const plain_node *node = plain_at(&cluster->nodes, number);
    const plain_pod *pods = cluster->pods.entries;
    for (size_t i = node->first_pod; i != TXT_NONE; i = pods[i].next_on_node) {
        question->has_pods = true;
        say_what_pins(cluster, question, i);
    }
    note_pool(cluster, question, node);
    if (node->control_plane)
        why_say(question, WHY_CAUSE, NULL, "It belongs to the control plane.");
    if (node->kept_by)
        why_say(question, WHY_CAUSE, NULL, "It is annotated %s.", node->kept_by);
    if (cluster->lacks_pods && node->record)
        why_say(question, WHY_CAUSE, NULL,
                "Pods seem to be missing from the inputs, so it may hold more than is listed.");
}

static void describe(const void *context, why_question *question) {
    (question->subject->is_node ? describe_node : describe_work)(context, question);
}

why_source k8s_why_source(const plain_cluster *cluster) {
    return (why_source){cluster, offer, describe};
}
