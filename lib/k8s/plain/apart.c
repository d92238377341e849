/* Required pod anti-affinity. It binds both ways: a Pod that holds a term shares no node with one
 * that matches it. Within one workload that is max_per_node; against Pods that are bound it is a
 * list of nodes to avoid; the rest is a gap. */
#include <stdlib.h>
#include <string.h>

#include "k8s/plain/cluster.h"

/* Past this many demands in one term, each is told of a gap and not of the nodes to avoid. */
enum {
    MAX_GROUPS = 16
};

typedef struct term {
    const cJSON *rule;
    const char *space;
    plain_list holders, matchers;
    size_t number; /* from 1 */
} term;

static bool add_holder(plain_cluster *cluster, plain_table *terms, size_t number) {
    const plain_pod *pod = plain_at(&cluster->pods, number);
    const plain_shape *shape = plain_at(&cluster->shapes, pod->shape);
    TXT_EACH(rule, shape->anti_affinity) {
        txt_truncate(&cluster->key, 0);
        txt_put(&cluster->key, shape->space);
        plain_put_tree(&cluster->key, rule);
        term *entry = cluster->key.failed ? NULL : plain_table_open(terms, cluster->key.data);
        if (!entry || !plain_list_add(&entry->holders, number))
            return false;
        entry->rule = rule;
        entry->space = shape->space;
    }
    return true;
}

static bool add_matchers(plain_cluster *cluster, term *entry, const char *space) {
    const plain_list *found =
        plain_labels_select(&cluster->labels, space, txt_get(entry->rule, "labelSelector"));
    for (size_t i = 0; i < found->count; i++)
        if (!plain_list_add(&entry->matchers, found->at[i]))
            return false;
    return true;
}

/* Namespaces are not read, so one that is chosen by its labels may be any. */
static bool is_vague(const term *entry) {
    const cJSON *selector = txt_get(entry->rule, "namespaceSelector");
    return txt_first(txt_get(selector, "matchLabels")) ||
           txt_first(txt_get(selector, "matchExpressions"));
}

static bool find_matchers(plain_cluster *cluster, term *entry) {
    if (txt_get(entry->rule, "namespaceSelector"))
        return add_matchers(cluster, entry, NULL);
    const cJSON *spaces = txt_get(entry->rule, "namespaces");
    TXT_EACH(space, spaces) {
        if (txt_text(space) && !add_matchers(cluster, entry, txt_text(space)))
            return false;
    }
    return txt_first(spaces) || add_matchers(cluster, entry, entry->space);
}

static const char *id_of(const plain_cluster *cluster, const plain_pod *pod) {
    if (pod->group == TXT_NONE)
        return plain_id(&cluster->owners, plain_root_owner(cluster, pod));
    const plain_group *group = plain_at(&cluster->groups, pod->group);
    return scaleplan_record_text(group->demand, SCALEPLAN_FIELD_ID);
}

/* What a term's Pods have in common. */
typedef struct survey {
    size_t groups[MAX_GROUPS];
    size_t group_count, matching_groups;
    bool one_id, has_daemons;
} survey;

static survey take_survey(plain_cluster *cluster, const term *entry) {
    survey found = {.one_id = true};
    const char *id = id_of(cluster, plain_at(&cluster->pods, entry->holders.at[0]));
    for (int holding = 0; holding < 2; holding++) {
        const plain_list *list = holding ? &entry->holders : &entry->matchers;
        for (size_t i = 0; i < list->count; i++) {
            const plain_pod *pod = plain_at(&cluster->pods, list->at[i]);
            found.one_id = found.one_id && strcmp(id, id_of(cluster, pod)) == 0;
            found.has_daemons |= pod->role == PLAIN_DAEMON || pod->role == PLAIN_DAEMON_SET;
            if (pod->group == TXT_NONE)
                continue;
            plain_group *group = plain_at(&cluster->groups, pod->group);
            bool is_new = group->holds != entry->number && group->matches != entry->number;
            if (is_new && found.group_count++ < MAX_GROUPS)
                found.groups[found.group_count - 1] = pod->group;
            *(holding ? &group->holds : &group->matches) = entry->number;
            found.matching_groups += !holding && is_new;
        }
    }
    return found;
}

static bool collect_nodes(plain_cluster *cluster, const plain_list *pods, const char *own_id,
                          txt_names *nodes) {
    for (size_t i = 0; i < pods->count; i++) {
        const plain_pod *pod = plain_at(&cluster->pods, pods->at[i]);
        if (pod->group == TXT_NONE && pod->node != TXT_NONE &&
            !(own_id && strcmp(own_id, id_of(cluster, pod)) == 0) &&
            txt_names_add(nodes, cluster->nodes.names.at[pod->node]) == TXT_NONE)
            return false;
    }
    return true;
}

static void avoid_nodes(plain_cluster *cluster, scaleplan_record *demand, const txt_names *nodes) {
    const scaleplan_field selector = SCALEPLAN_FIELD_SELECTOR;
    cluster->selects_name = true;
    if (scaleplan_record_count(demand, selector) == 0)
        scaleplan_record_add(demand, selector);
    for (size_t i = 0; i < scaleplan_record_count(demand, selector); i++) {
        scaleplan_record *condition = plain_add_condition(scaleplan_record_at(demand, selector, i),
                                                          PLAIN_NAME_LABEL, SCALEPLAN_OPERATOR_NOT);
        for (size_t j = 0; j < nodes->count; j++)
            scaleplan_record_set_text(condition, SCALEPLAN_FIELD_VALUES, nodes->at[j]);
    }
}

static bool keep_from_bound(plain_cluster *cluster, const term *entry, const plain_group *group) {
    bool holds = group->holds == entry->number, matches = group->matches == entry->number;
    const char *own_id = holds && matches ? id_of(cluster, group->first) : NULL;
    txt_names nodes = {0};
    bool ok = (!holds || collect_nodes(cluster, &entry->matchers, own_id, &nodes)) &&
              (!matches || collect_nodes(cluster, &entry->holders, own_id, &nodes));
    if (ok && nodes.count)
        avoid_nodes(cluster, group->demand, &nodes);
    txt_names_free(&nodes);
    return ok;
}

static void mark_group(plain_group *group, const term *entry, const survey *found, bool by_node) {
    bool holds = group->holds == entry->number, matches = group->matches == entry->number;
    /* Replicas in different zones are on different nodes too. */
    if (holds && matches)
        scaleplan_record_set_number(group->demand, SCALEPLAN_FIELD_MAX_PER_NODE, 1);
    if (is_vague(entry))
        group->gaps |= 1U << PLAIN_GAP_NAMESPACES;
    if (holds && !group->first->admitted && txt_first(txt_get(entry->rule, "mismatchLabelKeys")))
        group->gaps |= 1U << PLAIN_GAP_MISMATCH;
    if (!by_node)
        group->gaps |= 1U << PLAIN_GAP_DOMAIN;
    else if ((holds && (found->matching_groups > matches || found->has_daemons)) ||
             found->group_count > MAX_GROUPS)
        group->gaps |= 1U << PLAIN_GAP_OTHERS;
}

static bool apply_term(plain_cluster *cluster, term *entry) {
    if (!find_matchers(cluster, entry))
        return false;
    survey found = take_survey(cluster, entry);
    bool by_node = txt_equals(txt_get(entry->rule, "topologyKey"), PLAIN_HOST_LABEL);
    bool is_exact = by_node && found.one_id && !is_vague(entry);
    for (int holding = 0; holding < 2; holding++) {
        const plain_list *list = holding ? &entry->holders : &entry->matchers;
        for (size_t i = 0; i < list->count; i++) {
            plain_pod *pod = plain_at(&cluster->pods, list->at[i]);
            if (pod->group != TXT_NONE)
                mark_group(plain_at(&cluster->groups, pod->group), entry, &found, by_node);
            pod->kept_apart |= !is_exact;
            if (!is_exact)
                plain_pin(pod, "is tied to other Pods by anti-affinity");
            pod->apart |= pod->role == PLAIN_BOUND && found.one_id && entry->matchers.count > 0;
        }
    }
    for (size_t i = 0; i < found.group_count && i < MAX_GROUPS; i++)
        if (!keep_from_bound(cluster, entry, plain_at(&cluster->groups, found.groups[i])))
            return false;
    return true;
}

bool plain_keep_apart(plain_cluster *cluster) {
    plain_table terms = {.entry_size = sizeof(term)};
    bool ok = true;
    for (size_t i = 0; ok && i < plain_count(&cluster->pods); i++) {
        const plain_pod *pod = plain_at(&cluster->pods, i);
        ok = (pod->role != PLAIN_BOUND && pod->group == TXT_NONE) || add_holder(cluster, &terms, i);
    }
    for (size_t i = 0; i < plain_count(&terms); i++) {
        term *entry = plain_at(&terms, i);
        entry->number = i + 1;
        ok = ok && apply_term(cluster, entry);
        free(entry->holders.at);
        free(entry->matchers.at);
    }
    plain_table_free(&terms);
    return ok;
}
