#include "rules/likeness.h"

#include <string.h>

/* What the work can notice of a node. */
typedef struct noticed {
    sp_arena *arena;
    const sp_rules *rules;
    bool *resources;
    sp_names labels; /* fingerprints of a key with one value, or with NULL for any value */
    sp_names ids;    /* that a max_per_node counts */
} noticed;

static uint64_t label_fingerprint(const char *key, const char *value) {
    return sp_fingerprint(sp_text_fingerprint(key), value ? 1 + sp_text_fingerprint(value) : 0);
}

static void notice_label(noticed *work, const char *key, const char *value) {
    sp_fingerprints_put(work->arena, &work->labels, label_fingerprint(key, value));
}

static bool is_noticed(const noticed *work, const char *key, const char *value) {
    uint64_t fingerprint = label_fingerprint(key, value);
    return sp_names_find_bytes(&work->labels, &fingerprint, sizeof fingerprint) != SP_NONE;
}

static void notice_condition(noticed *work, const scaleplan_record *condition) {
    const char *key = scaleplan_record_text(condition, SCALEPLAN_FIELD_KEY);
    sp_list values = sp_record_list(condition, SCALEPLAN_FIELD_VALUES);
    if (sp_record_integer(condition, SCALEPLAN_FIELD_OPERATOR) > SCALEPLAN_OPERATOR_NOT)
        notice_label(work, key, NULL);
    for (size_t v = 0; v < values.count; v++)
        notice_label(work, key, values.at[v].text);
}

static void notice_work(noticed *work, const sp_work *asked) {
    for (const sp_member *member = asked->members; member < asked->members + asked->member_count;
         member++) {
        for (const sp_need *need = member->needs; need < member->needs + member->need_count; need++)
            work->resources[need->resource] |=
                need->amount <= work->rules->classes->resources.at[need->resource].most;
        if (member->max_per_node != SP_UNLIMITED)
            sp_names_put(work->arena, &work->ids, sp_member_name(member), 0);
        if (member->gang != SP_NONE && asked->gangs[member->gang].label)
            notice_label(work, asked->gangs[member->gang].label, NULL);
        sp_list terms = sp_record_list(member->record, SCALEPLAN_FIELD_SELECTOR);
        for (size_t t = 0; t < terms.count; t++) {
            sp_list conditions = sp_record_list(terms.at[t].record, SCALEPLAN_FIELD_CONDITIONS);
            for (size_t c = 0; c < conditions.count; c++)
                notice_condition(work, conditions.at[c].record);
        }
    }
}

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool has_its_types_labels(const noticed *work, const sp_host *host, const sp_host *fresh) {
    sp_list labels = sp_record_list(host->node, SCALEPLAN_FIELD_LABELS);
    for (size_t i = 0; i < labels.count; i++) {
        const char *key = labels.at[i].key, *usual = sp_host_label(fresh, key);
        if (!same_text(labels.at[i].text, usual) &&
            (is_noticed(work, key, NULL) || is_noticed(work, key, labels.at[i].text) ||
             (usual && is_noticed(work, key, usual))))
            return false;
    }
    return same_text(host->accelerator, fresh->accelerator);
}

/* Shares are placed by the numbers of the type's devices, so those must be just the same. */
static sp_likeness compare_amounts(const noticed *work, sp_host_id own, sp_host_id fresh) {
    const sp_rules *rules = work->rules;
    sp_residual has = sp_residual_of(rules->residuals, own, false);
    sp_residual usual = sp_residual_of(rules->residuals, fresh, false);
    sp_likeness likeness = SP_SAME;
    for (size_t a = 0, b = 0; a < has.count || b < usual.count;) {
        size_t r = SP_MIN(a < has.count ? has.at[a].resource : SP_NONE,
                          b < usual.count ? usual.at[b].resource : SP_NONE);
        sp_free mine = a < has.count && has.at[a].resource == r ? has.at[a++] : (sp_free){0};
        sp_free its = b < usual.count && usual.at[b].resource == r ? usual.at[b++] : (sp_free){0};
        const sp_asked_resource *resource = &rules->classes->resources.at[r];
        if (!work->resources[r] && !sp_accelerator_in(resource->name))
            continue;
        const sp_node *node = &rules->cluster->nodes[own.node];
        if (mine.amount < its.amount ||
            (resource->device &&
             (sp_node_used(node, resource->name) ||
              sp_host_amount(&node->host, resource->name) !=
                  sp_host_amount(sp_host_at(rules->cluster, fresh), resource->name))))
            return SP_UNLIKE;
        likeness = mine.amount > its.amount ? SP_AS_GOOD : likeness;
    }
    return likeness;
}

static uint64_t taints_of(const sp_host *host) {
    return host->taints.count
               ? sp_field_fingerprint(host->taints.at->record->parent, SCALEPLAN_FIELD_TAINTS)
               : 0;
}

static bool is_alike_to_topology(const sp_topology *topology, size_t node, size_t type) {
    return !topology ||
           (sp_site_of(topology, node, SP_NONE) == sp_site_of(topology, SP_NONE, type) &&
            topology->first_resident[node] == topology->first_resident[node + 1]);
}

static sp_likeness compare_host(const noticed *work, size_t n, bool first) {
    const sp_node *node = &work->rules->cluster->nodes[n];
    sp_host_id fresh = {SP_NONE, node->type, first};
    const sp_host *usual = sp_host_at(work->rules->cluster, fresh);
    bool same_taints = taints_of(&node->host) == taints_of(usual);
    if (node->busy || node->head || !sp_node_takes_work(node) ||
        (!same_taints && node->host.taints.count) ||
        !has_its_types_labels(work, &node->host, usual) ||
        !is_alike_to_topology(work->rules->demands.topology, n, node->type))
        return SP_UNLIKE;
    sp_list daemons = sp_record_list(node->record, SCALEPLAN_FIELD_WORKLOADS);
    for (size_t d = 0; d < daemons.count; d++)
        if (sp_names_find(&work->ids, scaleplan_record_text(daemons.at[d].record,
                                                            SCALEPLAN_FIELD_ID)) != SP_NONE)
            return SP_UNLIKE;
    sp_likeness amounts = compare_amounts(work, (sp_host_id){.node = n}, fresh);
    return SP_MIN(amounts, same_taints ? SP_SAME : SP_AS_GOOD);
}

static bool same_charges(sp_charges a, sp_charges b) {
    bool same = a.count == b.count;
    for (size_t c = 0; same && c < a.count; c++)
        same = a.at[c].row == b.at[c].row && a.at[c].amount == b.at[c].amount;
    return same;
}

sp_likeness *sp_likeness_to_types(sp_arena *arena, const sp_rules *rules) {
    const sp_cluster *cluster = rules->cluster;
    sp_likeness *of_replicas = SP_NEW(arena, sp_likeness, cluster->replica_count);
    if (!cluster->replica_count)
        return of_replicas;
    noticed work = {.arena = arena, .rules = rules};
    work.resources = SP_NEW(arena, bool, rules->classes->resources.count);
    notice_work(&work, &rules->floors);
    notice_work(&work, &rules->demands);
    for (size_t r = 0; r < cluster->replica_count; r++) {
        const sp_replica *replica = &cluster->replicas[r];
        if (replica->type == SP_NONE ||
            (int64_t)replica->node_count != cluster->types[replica->type].hosts)
            continue;
        of_replicas[r] =
            same_charges(rules->limits.of_replicas[r], rules->limits.of_types[replica->type])
                ? SP_SAME
                : SP_AS_GOOD;
        for (size_t h = 0; h < replica->node_count && of_replicas[r]; h++) {
            sp_likeness host = compare_host(&work, replica->nodes[h], h == 0);
            of_replicas[r] = SP_MIN(of_replicas[r], host);
        }
    }
    /* A gang's missing bundles tell the nodes of the others from all the rest. */
    for (size_t g = 0; g < rules->demands.gang_count; g++) {
        sp_list placed = sp_record_list(rules->demands.gangs[g].record, SCALEPLAN_FIELD_PLACED);
        for (size_t p = 0; p < placed.count; p++)
            of_replicas[cluster->nodes[sp_names_find(&cluster->node_ids, placed.at[p].text)]
                            .replica] = SP_UNLIKE;
    }
    return of_replicas;
}
