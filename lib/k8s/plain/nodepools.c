/* Karpenter's NodePools: their Nodes and NodeClaims, and their weight and limits. */
#include <math.h>
#include <string.h>

#include "k8s/plain/groups.h"
#include "text/number.h"

static bool read_taints(plain_kept *pool, const char *path, const cJSON **taints) {
    if (!k8s_read_list(pool->source, pool->root, path, taints))
        return false;
    TXT_EACH(taint, *taints) {
        if (!plain_filled(txt_get(taint, "key")))
            return io_fail(pool->source.loader, k8s_tag(pool->source, taint),
                           "a taint needs a key, as in {key: dedicated, effect: NoSchedule}.");
    }
    return true;
}

static bool read_pool(plain_cluster *cluster, plain_kept *pool) {
    const cJSON *taints = NULL, *startup = NULL, *labels = NULL;
    return k8s_read_map(pool->source, pool->root, "spec.template.metadata.labels", &labels) &&
           read_taints(pool, "spec.template.spec.taints", &taints) &&
           read_taints(pool, "spec.template.spec.startupTaints", &startup) &&
           plain_keep_tree(&pool->taints, taints) && plain_note_taints(cluster, taints) &&
           plain_check_requirements(cluster, pool);
}

/* Until it is launched, a claim is known to offer what it asks for, and no more. */
static bool fill_unlaunched(plain_cluster *cluster, const plain_kept *claim, plain_node *node,
                            txt_fault *fault) {
    TXT_EACH(requirement, txt_at(claim->root, "spec.requirements")) {
        const char *key = plain_filled(txt_get(requirement, "key"));
        const cJSON *value = txt_first(txt_get(requirement, "values"));
        if (key && txt_text(value) && !value->next &&
            txt_equals(txt_get(requirement, "operator"), "In"))
            scaleplan_record_set_label(node->record, SCALEPLAN_FIELD_LABELS, key, txt_text(value));
    }
    return plain_instance_of(node->record) ||
           plain_read_amounts(cluster, txt_at(claim->root, "spec.resources"), "requests",
                              node->record, fault);
}

/* A NodeClaim has its labels, taints and amounts where a Node has them. */
static bool add_claim(plain_cluster *cluster, const plain_kept *claim) {
    const cJSON *root = claim->root;
    plain_object object = {.kind = "NodeClaim",
                           .name = claim->name,
                           .root = root,
                           .metadata = txt_get(root, "metadata"),
                           .spec = txt_get(root, "spec"),
                           .status = txt_get(root, "status"),
                           .tag = claim->source.tag};
    txt_fault fault = {0};
    plain_node *node = plain_read_node(cluster, &object, &fault)
                           ? plain_table_find(&cluster->nodes, claim->name)
                           : NULL;
    if (!node ||
        (!txt_at(root, "status.allocatable") && !fill_unlaunched(cluster, claim, node, &fault)))
        return fault.status != SCALEPLAN_OK && io_fail_fault(cluster->loader, object.tag, &fault);
    node->is_claim = true;
    node->readiness = PLAIN_NOT_READY;
    node->changed_after_s = NAN;
    node->age_s = cluster->supply.now_s - node->changed_at;
    return true;
}

static bool link_claim(plain_cluster *cluster, const plain_kept *claim) {
    const cJSON *status = txt_get(claim->root, "status");
    const char *name = plain_filled(txt_get(status, "nodeName"));
    const size_t *number =
        plain_table_find(&cluster->supply.providers, plain_filled(txt_get(status, "providerID")));
    plain_node *node = number ? plain_at(&cluster->nodes, *number)
                              : plain_table_find(&cluster->nodes, name ? name : claim->name);
    if (!node)
        return name || add_claim(cluster, claim);
    node->leaving |= txt_at(claim->root, "metadata.deletionTimestamp") != NULL;
    node->changed_at = fmax(node->changed_at, plain_time_of(status, "lastPodEventTime"));
    return true;
}

static void link_node(plain_cluster *cluster, plain_node *node) {
    node->group =
        plain_find_kept(cluster, "NodePool", "", plain_label(node->record, PLAIN_NODEPOOL_LABEL));
    if (node->group == TXT_NONE)
        return;
    node->startup_taints =
        txt_at(plain_kept_at(cluster, node->group)->root, "spec.template.spec.startupTaints");
    TXT_EACH(taint, plain_label(node->record, "karpenter.sh/initialized") ? NULL : node->taints) {
        node->starting |=
            k8s_find(node->startup_taints, "key", txt_text(txt_get(taint, "key"))) != NULL;
    }
}

bool plain_link_nodepools(plain_cluster *cluster) {
    PLAIN_EACH_KEPT(i, cluster, "NodePool") {
        if (!read_pool(cluster, plain_kept_at(cluster, i)))
            return false;
    }
    PLAIN_EACH_KEPT(i, cluster, "NodeClaim") {
        if (!link_claim(cluster, plain_kept_at(cluster, i)))
            return false;
    }
    for (size_t i = 0; i < plain_count(&cluster->nodes); i++)
        link_node(cluster, plain_at(&cluster->nodes, i));
    return !cluster->key.failed;
}

/* What the pool uses: `counted` on the nodes of its types, which the quota sees, and `other` on
 * Nodes of no type and on those that the input lacks. */
static void sum_use(const plain_cluster *cluster, const plain_kept *pool, const char *resource,
                    double *counted, double *other) {
    double stated = 0;
    for (size_t i = 0; i < pool->nodes.count; i++) {
        const plain_node *node = plain_at(&cluster->nodes, pool->nodes.at[i]);
        const plain_type *type = plain_at(&cluster->types, node->type);
        if (type->record && type->group == node->group)
            *counted += plain_capacity_of(cluster, type, resource);
        else
            *other += strcmp(resource, "nodes") == 0 ? 1 : k8s_amount(node->capacity, resource);
    }
    const char *text = txt_text(txt_get(txt_at(pool->root, "status.resources"), resource));
    if (text && scaleplan_quantity_parse(text, &stated, NULL) == SCALEPLAN_OK)
        *other = fmax(*other, stated - *counted);
}

static void set_all(const plain_cluster *cluster, const plain_kept *pool, scaleplan_field field,
                    double number) {
    for (size_t i = 0; i < pool->types.count; i++)
        scaleplan_record_set_number(
            ((plain_type *)plain_at(&cluster->types, pool->types.at[i]))->record, field, number);
}

/* A pool that is past a limit launches nothing, but unlike a quota it removes no Node for that. */
static void write_limit(plain_cluster *cluster, const plain_kept *pool, const char *resource,
                        double limit, scaleplan_record *quota) {
    double counted = 0, other = 0;
    sum_use(cluster, pool, resource, &counted, &other);
    if (counted + other > limit) {
        set_all(cluster, pool, SCALEPLAN_FIELD_AVAILABLE, 0);
        k8s_finding *finding =
            k8s_note(&cluster->findings, K8S_HELD, K8S_IF_UNMET, pool->source.tag, NULL);
        txt_printf(&finding->message,
                   "NodePool %s has %s %s, which is past its limit of %s, so it launches nothing.",
                   pool->name, resource, txt_format_amount(resource, counted + other).text,
                   txt_format_amount(resource, limit).text);
        txt_put(&finding->hint,
                "Raise its limit, or state the real one in the annotation scaleplan/limits.");
    } else if (strcmp(resource, "nodes") == 0) {
        limit =
            fmin(floor(limit - other), scaleplan_record_number(quota, SCALEPLAN_FIELD_MAX_NODES));
        scaleplan_record_set_number(quota, SCALEPLAN_FIELD_MAX_NODES, fmin(limit, INT32_MAX));
    } else {
        const char *name = plain_resource_name(cluster, resource);
        scaleplan_record_set_amount(quota, SCALEPLAN_FIELD_LIMITS, name,
                                    round((limit - other) * 1e4) / 1e4);
        for (size_t i = 0; i < pool->types.count; i++) {
            const plain_type *type = plain_at(&cluster->types, pool->types.at[i]);
            scaleplan_record_set_amount(type->record, SCALEPLAN_FIELD_CAPACITY, name,
                                        plain_capacity_of(cluster, type, resource));
        }
    }
}

/* The annotation holds the real limits of a pool whose own are 0, to keep Karpenter from launching
 * too. The caller deletes *parsed. */
static bool find_limits(const plain_kept *pool, cJSON **parsed, const cJSON **limits,
                        k8s_source *source) {
    const cJSON *annotation = plain_annotation(pool, "scaleplan/limits");
    const char *text = txt_text(annotation);
    *source = pool->source;
    if (!annotation)
        return k8s_read_map(pool->source, pool->root, "spec.limits", limits);
    if (text && !strchr(text, ':')) {
        source->line = txt_line(annotation);
        return (*limits = *parsed = plain_parse_pairs(text));
    }
    if (!k8s_read_embedded(pool->source, annotation, parsed, source))
        return false;
    *limits = txt_first(*parsed);
    return txt_is_map(*limits) ||
           k8s_fail_field(pool->source, annotation, "limits such as cpu=100,memory=400Gi");
}

static bool write_limits(plain_cluster *cluster, plain_kept *pool, scaleplan_record *built) {
    cJSON *parsed = NULL;
    const cJSON *limits = NULL;
    k8s_source source;
    double replicas = NAN;
    bool ok = find_limits(pool, &parsed, &limits, &source) &&
              k8s_read_whole(pool->source, txt_at(pool->root, "spec.replicas"), 0, &replicas);
    scaleplan_record *quota = pool->quota =
        ok && (txt_first(limits) || !isnan(replicas))
            ? plain_add_quota(cluster, built, pool->name, &pool->types)
            : NULL;
    TXT_EACH(entry, limits) {
        double limit = INFINITY;
        ok = ok && k8s_read_quantity(source, entry, &limit);
        if (ok && isfinite(limit))
            write_limit(cluster, pool, entry->string, limit, quota);
    }
    cJSON_Delete(parsed);
    if (!ok || isnan(replicas))
        return ok;
    /* A static pool keeps just that many Nodes. */
    write_limit(cluster, pool, "nodes", replicas, quota);
    return plain_add_min(cluster, built, pool->name, &pool->types,
                         fmin(replicas, scaleplan_record_number(quota, SCALEPLAN_FIELD_MAX_NODES)));
}

static void check_price_list(plain_cluster *cluster, const plain_kept *pool) {
    for (size_t i = 0; i < pool->types.count; i++)
        if (((plain_type *)plain_at(&cluster->types, pool->types.at[i]))->is_described)
            return;
    if (cluster->supply.rows)
        plain_warn(cluster, pool->source.tag,
                   "Add its instance types to the price list, or loosen its requirements.",
                   "NodePool %s allows no row of the price list, so it launches nothing.",
                   pool->name);
    else
        plain_warn(
            cluster, pool->source.tag,
            "Add a price list: a CSV file with the columns name, arch, vcpu, memory_gib, gpus and "
            "price. docs/prices.md says how to get one from your cloud.",
            "NodePool %s has no price list to choose from, so it launches %s.", pool->name,
            pool->types.count ? "only the instance types of its Nodes" : "nothing");
}

bool plain_bound_nodepools(plain_cluster *cluster, scaleplan_record *built) {
    PLAIN_EACH_KEPT(i, cluster, "NodePool") {
        plain_kept *pool = plain_kept_at(cluster, i);
        double weight = 0;
        if (!k8s_read_whole(pool->source, txt_at(pool->root, "spec.weight"), 0, &weight))
            return false;
        if (weight > 0)
            set_all(cluster, pool, SCALEPLAN_FIELD_PRIORITY, weight);
        if (txt_at(pool->root, "metadata.deletionTimestamp"))
            set_all(cluster, pool, SCALEPLAN_FIELD_AVAILABLE, 0);
        check_price_list(cluster, pool);
        if (pool->types.count && !write_limits(cluster, pool, built))
            return false;
    }
    return true;
}
