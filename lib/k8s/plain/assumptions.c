/* What the input leaves open about Nodes and types, and the warnings that say so. */
#include <math.h>
#include <string.h>

#include "k8s/accelerators.h"
#include "k8s/plain/cluster.h"
#include "text/number.h"

enum {
    MOST_NAMES = 32
};

/* Spot prices drift by this much between the Nodes of one offering. */
#define SAME_PRICE 0.9

static const struct {
    const char *what, *hint;
} doubts[PLAIN_DOUBT_COUNT] = {
    [PLAIN_DOUBT_NO_TYPE] =
        {"of no node type", "Such a Node offers its room, but has no price and counts toward no "
                            "type's min, max or target. To plan it, add a type that describes it."},
    [PLAIN_DOUBT_TWO_TYPES] = {"described equally well by types of different prices",
                               "Give those types labels that tell their Nodes apart."},
    [PLAIN_DOUBT_TWO_POOLS] =
        {"matched by size alone to a node type that thus has Nodes of several pools",
         "Give the type a label that just its own Nodes have, such as their pool's."},
    [PLAIN_DOUBT_SIZE] = {"of another size than the rest of the pool",
                          "Label the Nodes with " PLAIN_INSTANCE_LABEL
                          ", or describe each size as a type."},
    [PLAIN_DOUBT_DEVICE] = {"Ready, but without a device of the node type",
                            "If the device is broken, replace the Node. If the Node is of another "
                            "kind, give the type labels that tell them apart."},
    [PLAIN_DOUBT_NO_PRICE] = {"of a pool that has no price, which is therefore not launched",
                              "Annotate one of its Nodes with scaleplan/price, as the other pools' "
                              "are, or price the pool in a problem file."},
    [PLAIN_DOUBT_PRICE] =
        {"busy, and cheaper than the node type's price says",
         "Costs count it at that price, so no saving is sought from it. Give "
         "spot Nodes a type of their own, or a price list a capacity_type column."},
};

static const struct {
    const char *what, *hint;
} assumptions[PLAIN_ASSUMPTION_COUNT] = {
    [PLAIN_ASSUMED_DISK] = {"a disk of unknown size, which is taken to hold the " PLAIN_DISK
                            " that is asked for",
                            "Give the type " PLAIN_DISK " among its resources."},
    [PLAIN_ASSUMED_NO_TAINT] = {"no taints, though its Nodes all have one. New Nodes are taken to "
                                "come without it",
                                "Give the type its taints, or `taints: []` if it has none."},
    [PLAIN_ASSUMED_PRICE] = {"no price for its own capacity type, so another's stands in",
                             "Give spot and on-demand Nodes a price each, as a price list's "
                             "capacity_type column does."},
    [PLAIN_ASSUMED_PODS] = {"the pod limit that is usual for that size of EC2 instance, and the "
                            "memory reserve that follows from it",
                            "Add a column `pods` to the price list."},
    [PLAIN_ASSUMED_CLASS] =
        {"EKS's default reserves and disk, since the pool's EC2NodeClass is not in the input",
         "Add the output of `kubectl get ec2nodeclasses -o json`."},
    [PLAIN_ASSUMED_RESERVES] = {"the price list's amounts, with nothing reserved for the system",
                                "Say what is reserved, as in --reserve CPU=100m,memory=10%."},
};

static void sum_disks(const scaleplan_record *parent, scaleplan_field list, double *sum,
                      double *largest) {
    K8S_EACH(work, parent, list) {
        double amount = k8s_amount(work, PLAIN_DISK);
        if (amount > 0 && !scaleplan_record_flag(work, SCALEPLAN_FIELD_DAEMON)) {
            *sum += amount * scaleplan_record_number(work, SCALEPLAN_FIELD_COUNT);
            *largest = fmax(*largest, amount);
        }
    }
}

/* An unknown disk is made just large enough never to be what keeps a Pod off a node. */
void plain_assume_disks(plain_cluster *cluster, const scaleplan_record *root) {
    double sum = 0, largest = 0;
    sum_disks(root, SCALEPLAN_FIELD_DEMANDS, &sum, &largest);
    sum_disks(root, SCALEPLAN_FIELD_FLOORS, &sum, &largest);
    K8S_EACH(gang, root, SCALEPLAN_FIELD_GANGS) {
        sum_disks(gang, SCALEPLAN_FIELD_BUNDLES, &sum, &largest);
    }
    K8S_EACH(node, root, SCALEPLAN_FIELD_NODES) {
        sum_disks(node, SCALEPLAN_FIELD_WORKLOADS, &sum, &largest);
    }
    for (size_t i = 0; sum > 0 && i < plain_count(&cluster->types); i++) {
        plain_type *type = plain_at(&cluster->types, i);
        if (!k8s_has(type->record, "pods") || k8s_has(type->record, PLAIN_DISK))
            continue;
        double enough = fmin(sum, largest * fmax(1, k8s_amount(type->record, "pods")));
        k8s_set(type->record, PLAIN_DISK, fmin(enough, plain_largest_amount() - 1));
        type->assumed |= 1U << PLAIN_ASSUMED_DISK;
    }
}

static bool is_overpriced(const plain_cluster *cluster, const plain_node *node) {
    const plain_type *type = plain_at(&cluster->types, node->type);
    double price = scaleplan_record_number(type->record, SCALEPLAN_FIELD_PRICE);
    if (!isnan(node->price))
        return node->price < price * SAME_PRICE;
    return price > 0 && plain_is_spot(node->record) && !type->prices_spot;
}

/* Names are put one by one; `count` is how many came before. */
static void put_name(txt_buffer *text, size_t count, const char *name) {
    if (count < MOST_NAMES)
        txt_printf(text, "%s%s", count ? ", " : "", name);
}

static void end_names(txt_buffer *text, size_t count) {
    if (count > MOST_NAMES)
        txt_printf(text, " and %zu more", count - MOST_NAMES);
}

static void put_clash(const plain_cluster *cluster, const plain_node *node, txt_buffer *text) {
    const scaleplan_record *type = ((plain_type *)plain_at(&cluster->types, node->nearest))->record;
    const char *key = node->clash, *resource = plain_resource_name(cluster, key);
    const char *label = plain_label(type, key), *own = plain_label(node->record, key);
    txt_printf(text, "where %s has ", cluster->types.names.at[node->nearest]);
    if (label)
        txt_printf(text, "%s=%s, it has %s", key, label, own ? own : "no such label");
    else if (k8s_has(node->record, key))
        txt_printf(text, "%s %s, it has %s", key,
                   txt_format_amount(key, k8s_amount(type, resource)).text,
                   txt_format_amount(key, k8s_amount(node->record, key)).text);
    else
        txt_printf(text, "%s, it has %s", k8s_accelerator_of_host(type),
                   plain_accelerator_of(node->record));
}

static void put_example(const plain_cluster *cluster, size_t number, txt_buffer *text) {
    const plain_node *node = plain_at(&cluster->nodes, number);
    const char *type = cluster->types.names.at[node->type];
    const char *instance = plain_instance_of(node->record);
    size_t size = text->size;
    txt_printf(text, " For %s: ", cluster->nodes.names.at[number]);
    if (node->doubt == PLAIN_DOUBT_DEVICE)
        txt_printf(text, "where %s has %s, it has none.", type, node->clash);
    else if (node->doubt == PLAIN_DOUBT_TWO_TYPES)
        txt_printf(text, "%s and %s.", type, cluster->types.names.at[node->nearest]);
    else if (node->clash) {
        put_clash(cluster, node, text);
        txt_put(text, ".");
    } else if (node->doubt == PLAIN_DOUBT_NO_TYPE && instance)
        txt_printf(text, "no type is of its instance type, %s.", instance);
    else
        txt_truncate(text, size);
}

static void warn_of_doubt(plain_cluster *cluster, plain_doubt doubt) {
    const plain_node *nodes = cluster->nodes.entries;
    size_t first = 0, count = 0, end = plain_count(&cluster->nodes);
    while (first < end && nodes[first].doubt != doubt)
        first++;
    if (first == end)
        return;
    k8s_code code = doubt == PLAIN_DOUBT_NO_PRICE ? K8S_NOT_MODELLED : K8S_ASSUMED;
    k8s_finding *finding =
        k8s_note(&cluster->findings, code, K8S_ON_EVERY_PLAN, nodes[first].tag, NULL);
    for (size_t i = first; i < end; i++)
        if (nodes[i].doubt == doubt)
            put_name(&finding->message, count++, cluster->nodes.names.at[i]);
    end_names(&finding->message, count);
    txt_printf(&finding->message, " %s %s, and will stay.", count > 1 ? "are" : "is",
               doubts[doubt].what);
    put_example(cluster, first, &finding->message);
    txt_put(&finding->hint, doubts[doubt].hint);
}

void plain_settle_doubts(plain_cluster *cluster) {
    for (size_t i = 0; i < plain_count(&cluster->nodes); i++) {
        plain_node *node = plain_at(&cluster->nodes, i);
        if (node->written && !node->doubt && node->busy && is_overpriced(cluster, node))
            node->doubt = PLAIN_DOUBT_PRICE;
        /* A problem file has the last word. */
        if (scaleplan_record_has(node->given, SCALEPLAN_FIELD_PROTECTED))
            node->doubt = PLAIN_NO_DOUBT;
        if (node->doubt)
            scaleplan_record_set_flag(node->written, SCALEPLAN_FIELD_PROTECTED, true);
    }
    for (plain_doubt doubt = PLAIN_DOUBT_NO_TYPE; doubt < PLAIN_DOUBT_COUNT; doubt++)
        warn_of_doubt(cluster, doubt);
}

bool plain_add_assumptions(const plain_cluster *cluster, scaleplan_record *root) {
    bool is_plan = scaleplan_record_kind(root) == SCALEPLAN_KIND_PLAN;
    txt_names launched = {0};
    txt_buffer text = {0};
    bool ok = k8s_index(&launched, root, SCALEPLAN_FIELD_LAUNCH, SCALEPLAN_FIELD_TYPE);
    for (unsigned assumption = 0; ok && assumption < PLAIN_ASSUMPTION_COUNT; assumption++) {
        size_t count = 0;
        uint64_t tag = 0;
        txt_truncate(&text, 0);
        for (size_t i = 0; i < plain_count(&cluster->types); i++) {
            const plain_type *type = plain_at(&cluster->types, i);
            const char *name = cluster->types.names.at[i];
            if (!(type->assumed >> assumption & 1) || (is_plan && !k8s_among(&launched, name)))
                continue;
            tag = count ? tag : type->tag;
            put_name(&text, count++, name);
        }
        end_names(&text, count);
        txt_printf(&text, " %s %s.", count > 1 ? "have" : "has", assumptions[assumption].what);
        ok = !text.failed;
        if (ok && count)
            io_add_finding(cluster->loader, root, tag, SCALEPLAN_SEVERITY_WARNING, "assumed",
                           txt_string(&text), assumptions[assumption].hint);
    }
    txt_names_free(&launched);
    txt_buffer_free(&text);
    return ok && !scaleplan_record_status(root, NULL);
}
