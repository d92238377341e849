/* Cluster API's MachineDeployments and MachinePools as types, read as Cluster Autoscaler reads
 * them: by their annotations, over the capacity that their infrastructure template reports. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "k8s/plain/groups.h"

#define CAPACITY "capacity.cluster-autoscaler.kubernetes.io/"
#define SIZE "cluster.x-k8s.io/cluster-api-autoscaler-node-group-"

/* Of one group's running Machines whose Nodes the input lacks. */
enum {
    MOST_UNSEEN = 10000
};

static bool is_group(const plain_cluster *cluster, size_t number) {
    return plain_is_kind(&cluster->supply.objects, number, "MachineDeployment") ||
           plain_is_kind(&cluster->supply.objects, number, "MachinePool");
}

static const char *space_of(const plain_kept *object) {
    const char *space = plain_filled(txt_at(object->root, "metadata.namespace"));
    return space ? space : "default";
}

/* Each is KEY=VALUE:EFFECT or KEY:EFFECT. */
static bool add_taint(cJSON *taints, cJSON *pair) {
    char *colon = strchr(*pair->valuestring ? pair->valuestring : pair->string, ':');
    if (colon)
        *colon = '\0';
    cJSON *taint = cJSON_CreateObject();
    if (!cJSON_AddItemToArray(taints, taint))
        return false;
    return cJSON_AddStringToObject(taint, "key", pair->string) &&
           (!*pair->valuestring || cJSON_AddStringToObject(taint, "value", pair->valuestring)) &&
           (!colon || cJSON_AddStringToObject(taint, "effect", colon + 1));
}

static bool read_taints(plain_cluster *cluster, plain_kept *group) {
    const cJSON *annotation = plain_annotation(group, CAPACITY "taints"), *stated = NULL;
    if (!k8s_read_list(group->source, group->root, "spec.template.spec.taints", &stated))
        return false;
    cJSON *pairs = plain_parse_pairs(txt_text(annotation));
    group->taints = stated ? cJSON_Duplicate(stated, true) : cJSON_CreateArray();
    bool ok = pairs && group->taints;
    for (cJSON *pair = ok ? pairs->child : NULL; ok && pair; pair = pair->next)
        ok = add_taint(group->taints, pair);
    cJSON_Delete(pairs);
    TXT_EACH(taint, group->taints) {
        if (ok && !plain_filled(txt_get(taint, "key")))
            return io_fail(cluster->loader, k8s_tag(group->source, annotation),
                           "a taint needs a key, as in dedicated=gpu:NoSchedule.");
    }
    return ok && plain_note_taints(cluster, group->taints);
}

/* It has the group's name, or where two groups share that, NAMESPACE/NAME. */
static bool open_type(plain_cluster *cluster, size_t number) {
    plain_kept *group = plain_kept_at(cluster, number);
    const plain_type *namesake = plain_table_find(&cluster->types, group->name);
    group->type = plain_add_type(cluster, namesake && namesake->group != TXT_NONE
                                              ? plain_id(&cluster->supply.objects, number)
                                              : group->name);
    if (group->type == TXT_NONE)
        return false;
    ((plain_type *)plain_at(&cluster->types, group->type))->group = number;
    return read_taints(cluster, group);
}

static void join(const plain_cluster *cluster, plain_node *node, size_t group) {
    if (node && node->record && group != TXT_NONE) {
        node->group = group;
        node->type = plain_kept_at(cluster, group)->type;
    }
}

static void link_machine(plain_cluster *cluster, const plain_kept *machine) {
    const cJSON *labels = txt_at(machine->root, "metadata.labels");
    const char *pool = txt_text(txt_get(labels, "cluster.x-k8s.io/pool-name"));
    plain_node *node =
        plain_table_find(&cluster->nodes, txt_text(txt_at(machine->root, "status.nodeRef.name")));
    join(cluster, node,
         plain_find_kept(cluster, pool ? "MachinePool" : "MachineDeployment", space_of(machine),
                         pool ? pool
                              : txt_text(txt_get(labels, "cluster.x-k8s.io/deployment-name"))));
    if (node && txt_at(machine->root, "metadata.deletionTimestamp"))
        node->leaving = true;
}

/* A Node names its MachinePool, or its MachineSet, which is its MachineDeployment's name and a
 * suffix. */
static size_t owner_of(plain_cluster *cluster, const plain_node *node) {
    char name[256];
    const char *space = node->owner_space ? node->owner_space : "default";
    size_t pool = plain_find_kept(cluster, "MachinePool", space, node->owner);
    snprintf(name, sizeof name, "%s", node->owner);
    char *dash = strrchr(name, '-');
    if (pool != TXT_NONE || !dash)
        return pool;
    *dash = '\0';
    return plain_find_kept(cluster, "MachineDeployment", space, name);
}

bool plain_link_machines(plain_cluster *cluster) {
    const char *first_cluster = NULL;
    for (size_t i = 0; i < plain_count(&cluster->supply.objects); i++) {
        if (!is_group(cluster, i))
            continue;
        if (!open_type(cluster, i))
            return false;
        const plain_kept *group = plain_kept_at(cluster, i);
        const char *name = txt_text(txt_at(group->root, "spec.clusterName"));
        first_cluster = first_cluster ? first_cluster : name;
        if (name && strcmp(name, first_cluster) != 0)
            plain_warn(cluster, group->source.tag,
                       "List one cluster's: add -l cluster.x-k8s.io/cluster-name=NAME.",
                       "%s is of the cluster %s, and others are of %s. All are planned as one.",
                       group->name, name, first_cluster);
        TXT_EACH(reference, txt_at(group->root, "status.nodeRefs")) {
            join(cluster, plain_table_find(&cluster->nodes, txt_text(txt_get(reference, "name"))),
                 i);
        }
    }
    for (size_t i = 0; i < plain_count(&cluster->nodes); i++) {
        plain_node *node = plain_at(&cluster->nodes, i);
        if (node->owner && node->group == TXT_NONE)
            join(cluster, node, owner_of(cluster, node));
    }
    PLAIN_EACH_KEPT(i, cluster, "Machine") {
        link_machine(cluster, plain_kept_at(cluster, i));
    }
    return !cluster->key.failed;
}

static const cJSON *template_of(plain_cluster *cluster, const plain_kept *group) {
    const cJSON *reference = txt_at(group->root, "spec.template.spec.infrastructureRef");
    const plain_kept *found = plain_kept_at(
        cluster, plain_find_kept(cluster, txt_text(txt_get(reference, "kind")), space_of(group),
                                 txt_text(txt_get(reference, "name"))));
    return found ? found->root : NULL;
}

static bool set_amount(const plain_cluster *cluster, const plain_kept *group, const char *resource,
                       const cJSON *item, scaleplan_record *type) {
    double amount = 0;
    if (!k8s_read_quantity(group->source, item, &amount))
        return false;
    if (amount > 0)
        k8s_set(type, plain_resource_name(cluster, resource), amount);
    return true;
}

static bool write_amounts(const plain_cluster *cluster, const plain_kept *group,
                          const cJSON *template, scaleplan_record *type) {
    const char *gpu = plain_filled(plain_annotation(group, CAPACITY "gpu-type"));
    const char *const annotations[][2] = {{CAPACITY "cpu", "cpu"},
                                          {CAPACITY "memory", "memory"},
                                          {CAPACITY "ephemeral-disk", PLAIN_DISK},
                                          {CAPACITY "maxPods", "pods"},
                                          {CAPACITY "gpu-count", gpu ? gpu : "nvidia.com/gpu"}};
    const cJSON *capacity = txt_at(template, "status.capacity");
    bool ok = true;
    TXT_EACH(entry, txt_is_map(capacity) ? capacity : NULL) {
        ok = ok && set_amount(cluster, group, entry->string, entry, type);
    }
    for (size_t i = 0; ok && i < K8S_COUNT(annotations); i++)
        ok = set_amount(cluster, group, annotations[i][1],
                        plain_annotation(group, annotations[i][0]), type);
    return ok;
}

static void set_label(scaleplan_record *type, const char *key, const cJSON *value) {
    if (key && *key && txt_text(value))
        scaleplan_record_set_label(type, SCALEPLAN_FIELD_LABELS, key, txt_text(value));
}

static bool write_labels(const plain_kept *group, const cJSON *template, scaleplan_record *type) {
    static const char *const instance_fields[] = {"instanceType", "vmSize"};
    for (size_t i = 0; i < K8S_COUNT(instance_fields); i++)
        set_label(type, PLAIN_INSTANCE_LABEL,
                  txt_get(txt_at(template, "spec.template.spec"), instance_fields[i]));
    set_label(type, PLAIN_ARCH_LABEL, txt_at(template, "status.nodeInfo.architecture"));
    set_label(type, PLAIN_SYSTEM_LABEL, txt_at(template, "status.nodeInfo.operatingSystem"));
    /* Of a Machine's labels, Cluster API passes these on to its Node. */
    TXT_EACH(label, txt_at(group->root, "spec.template.metadata.labels")) {
        if (label->string && (txt_starts_with(label->string, "node-role.kubernetes.io/") ||
                              strstr(label->string, "node-restriction.kubernetes.io/") ||
                              strstr(label->string, "node.cluster.x-k8s.io/")))
            set_label(type, label->string, label);
    }
    cJSON *pairs = plain_parse_pairs(txt_text(plain_annotation(group, CAPACITY "labels")));
    TXT_EACH(pair, pairs) {
        set_label(type, pair->string, pair);
    }
    bool ok = pairs;
    cJSON_Delete(pairs);
    return ok;
}

/* A group without its size stays unlisted, unless its Nodes or a file describe it. */
static bool add_type(plain_cluster *cluster, const plain_kept *group, scaleplan_record *built) {
    scaleplan_record *like = k8s_add(scaleplan_problem_root(cluster->scratch),
                                     SCALEPLAN_FIELD_NODE_TYPES, group->source.tag);
    const cJSON *template = template_of(cluster, group);
    if (!write_amounts(cluster, group, template, like) || !write_labels(group, template, like))
        return false;
    TXT_EACH(taint, group->taints) {
        if (!txt_equals(txt_get(taint, "propagation"), "OnInitialization") &&
            !plain_write_taint(cluster, taint, like))
            return false;
    }
    plain_type *type = plain_at(&cluster->types, group->type);
    plain_size size = plain_size_of_type(cluster, like);
    if (!type->is_described && (size.cpu == 0 || size.memory == 0))
        return plain_check_tree(cluster, NULL);
    plain_list_type(cluster, group->type, like, built);
    if (type->stated)
        plain_list_type(cluster, group->type, type->stated, built);
    type->is_described = type->is_nominal = true;
    return plain_check_tree(cluster, NULL);
}

bool plain_add_machine_types(plain_cluster *cluster, scaleplan_record *built) {
    for (size_t i = 0; i < plain_count(&cluster->supply.objects); i++) {
        cluster->has_declared |= is_group(cluster, i);
        if (is_group(cluster, i) && !add_type(cluster, plain_kept_at(cluster, i), built))
            return false;
    }
    return true;
}

/* Its annotation, or its Nodes', or the dearest row of its instance type in a price list. */
static bool write_price(const plain_cluster *cluster, const plain_kept *group, plain_type *type) {
    const cJSON *annotation = plain_annotation(group, "scaleplan/price");
    const char *instance = plain_instance_of(type->record);
    double price = plain_highest_price(cluster, type), listed = NAN;
    if (annotation && (!txt_number(annotation, &price) || price < 0))
        return k8s_fail_field(group->source, annotation, "the price of an hour, such as \"0.384\"");
    K8S_EACH(row, cluster->supply.rows, SCALEPLAN_FIELD_NODE_TYPES) {
        if (instance && plain_instance_of(row) && strcmp(plain_instance_of(row), instance) == 0)
            listed = fmax(listed, scaleplan_record_number(row, SCALEPLAN_FIELD_PRICE));
    }
    type->prices_spot |= annotation != NULL;
    if (!isnan(price) || !isnan(listed))
        scaleplan_record_set_number(type->record, SCALEPLAN_FIELD_PRICE,
                                    isnan(price) ? listed : price);
    return true;
}

/* They count toward the group's size, so that its target stays true, but offer no room. */
static void add_unseen(plain_cluster *cluster, const plain_kept *group, size_t count,
                       scaleplan_record *built) {
    const char *type = cluster->types.names.at[group->type];
    plain_warn(cluster, group->source.tag,
               "Add the workload cluster's Nodes and Pods, and the Machines.",
               "%s has %zu running Machine%s whose Nodes the input does not show, so no room there "
               "is counted.",
               type, count, count == 1 ? "" : "s");
    for (size_t i = 0; i < count; i++) {
        scaleplan_record *node = k8s_add(built, SCALEPLAN_FIELD_NODES, group->source.tag);
        txt_truncate(&cluster->key, 0);
        txt_printf(&cluster->key, "%s/unseen-%zu", type, i + 1);
        scaleplan_record_set_text(node, SCALEPLAN_FIELD_ID, txt_string(&cluster->key));
        scaleplan_record_set_text(node, SCALEPLAN_FIELD_TYPE, type);
        scaleplan_record_set_flag(node, SCALEPLAN_FIELD_PROTECTED, true);
        k8s_set(node, "pods", 0);
    }
}

/* Without bounds, no autoscaler is meant to change the group. */
static void keep_size(plain_cluster *cluster, const plain_kept *group, scaleplan_record *type) {
    scaleplan_record_set_number(type, SCALEPLAN_FIELD_AVAILABLE, 0);
    for (size_t i = 0; i < group->nodes.count; i++)
        ((plain_node *)plain_at(&cluster->nodes, group->nodes.at[i]))->kept = true;
    k8s_finding *finding =
        k8s_note(&cluster->findings, K8S_ASSUMED, K8S_IF_UNMET, group->source.tag, NULL);
    txt_printf(&finding->message, "%s has no bounds for an autoscaler, so it keeps its size.",
               group->name);
    txt_put(&finding->hint, "Annotate it with " SIZE "min-size and " SIZE "max-size.");
}

static bool bound_group(plain_cluster *cluster, const plain_kept *group, scaleplan_record *built) {
    plain_type *type = plain_at(&cluster->types, group->type);
    double min = NAN, max = NAN, replicas = NAN, ready = 0;
    if (!k8s_read_whole(group->source, plain_annotation(group, SIZE "min-size"), 0, &min) ||
        !k8s_read_whole(group->source, plain_annotation(group, SIZE "max-size"), 0, &max) ||
        !k8s_read_whole(group->source, txt_at(group->root, "spec.replicas"), 0, &replicas) ||
        !k8s_read_whole(group->source, txt_at(group->root, "status.readyReplicas"), 0, &ready))
        return false;
    if (!type->record) {
        plain_warn(cluster, group->source.tag,
                   "Annotate it with " CAPACITY "cpu and " CAPACITY "memory.",
                   "%s has no Nodes and does not say how large they are, so it launches nothing.",
                   group->name);
        return true;
    }
    if (min > 0)
        scaleplan_record_set_number(type->record, SCALEPLAN_FIELD_MIN, min);
    if (!isnan(max))
        scaleplan_record_set_number(type->record, SCALEPLAN_FIELD_MAX, max);
    else if (!scaleplan_record_has(type->stated, SCALEPLAN_FIELD_MAX))
        keep_size(cluster, group, type->record);
    if (replicas > 0)
        scaleplan_record_set_number(type->record, SCALEPLAN_FIELD_ORDERED, replicas);
    if (ready > (double)group->nodes.count)
        add_unseen(cluster, group, (size_t)fmin(ready - (double)group->nodes.count, MOST_UNSEEN),
                   built);
    return write_price(cluster, group, type) && !cluster->key.failed;
}

bool plain_bound_machines(plain_cluster *cluster, scaleplan_record *built) {
    for (size_t i = 0; i < plain_count(&cluster->supply.objects); i++)
        if (is_group(cluster, i) && !bound_group(cluster, plain_kept_at(cluster, i), built))
            return false;
    return true;
}
