/* What each NodePool can launch: a type POOL/ROW for each row of the price lists that its
 * requirements allow. A label that no row settles, such as the zone or one of the pool's own, is
 * the pool's to choose, and there is a type for each value that can matter. */
#include <stdlib.h>
#include <string.h>

#include "k8s/plain/groups.h"

#define KARPENTER_AWS "karpenter.k8s.aws/"
#define AUTO_MODE "eks.amazonaws.com/"

#define ADD_COLUMN "Add a column with that heading to the price list."

/* A label that Pods select on. */
typedef struct asked_label {
    uint64_t tag; /* of one of them */
    txt_names values;
    bool is_checked;
    bool needs_all; /* a value that no Pod names may be the one that suits */
} asked_label;

/* A label that a pool tests or chooses. */
typedef struct axis {
    bool is_unknown;      /* it is a fact of a machine, and the list does not give it */
    txt_names values;     /* for the pool to choose from; "" is for no label */
    plain_table verdicts; /* bool, by value: a list repeats a few values many times */
    bool is_open;         /* for the row in hand */
    size_t chosen;
} axis;

typedef struct offerer {
    plain_cluster *cluster;
    scaleplan_record *built;
    plain_table asked; /* asked_label */

    /* The pool in hand. */
    size_t number;
    const plain_kept *pool, *class;
    const cJSON *labels, *subnets;
    bool is_ec2;
    plain_ec2_class ec2;
    const char *prefix; /* of the labels that its provider derives; NULL if they are not known */
    plain_table axes;

    /* The row in hand, and what files say of it for every pool. */
    const scaleplan_record *row, *stated;
    const char *instance;
    plain_ec2_labels derived;
} offerer;

static bool note_asked(offerer *it, const plain_shape *shape, const char *key, const cJSON *value) {
    if (!key)
        return true;
    asked_label *asked = plain_table_open(&it->asked, key);
    if (asked)
        asked->tag = shape->tag;
    return asked && (!txt_text(value) || k8s_remember(&asked->values, txt_text(value)));
}

static bool note_all_asked(offerer *it, const plain_shape *shape, const char *key) {
    if (!note_asked(it, shape, key, NULL))
        return false;
    if (key)
        ((asked_label *)plain_table_find(&it->asked, key))->needs_all = true;
    return true;
}

static bool collect_asked(offerer *it) {
    bool ok = true;
    for (size_t i = 0; i < plain_count(&it->cluster->shapes); i++) {
        const plain_shape *shape = plain_at(&it->cluster->shapes, i);
        TXT_EACH(label, shape->node_selector) {
            ok = ok && note_asked(it, shape, label->string, label);
        }
        TXT_EACH(rule, shape->spread) {
            const char *key = txt_text(txt_get(rule, "topologyKey"));
            if (plain_is_preference(rule) || strcmp(key, PLAIN_HOST_LABEL) == 0)
                continue;
            ok = ok && note_all_asked(it, shape, key);
        }
        TXT_EACH(term, txt_get(shape->node_affinity, "nodeSelectorTerms")) {
            TXT_EACH(test, txt_get(term, "matchExpressions")) {
                const char *key = txt_text(txt_get(test, "key"));
                const cJSON *how = txt_get(test, "operator");
                bool excludes =
                    txt_equals(how, "NotIn") || txt_equals(how, "Gt") || txt_equals(how, "Lt");
                ok = ok &&
                     (excludes ? note_all_asked(it, shape, key) : note_asked(it, shape, key, NULL));
                TXT_EACH(value, txt_get(test, "values")) {
                    ok = ok && note_asked(it, shape, key, value);
                }
            }
        }
    }
    return ok;
}

static void open_row(offerer *it, const scaleplan_record *row) {
    const plain_type *named =
        plain_table_find(&it->cluster->types, scaleplan_record_text(row, SCALEPLAN_FIELD_NAME));
    const char *instance = plain_instance_of(row);
    it->row = row;
    it->stated = named ? named->stated : NULL;
    if (it->prefix && !(instance && it->instance && strcmp(instance, it->instance) == 0))
        plain_label_ec2(it->cluster, it->prefix, row, &it->derived);
    it->instance = instance;
}

/* A file outranks the list, and the list what is derived. */
static const char *label_of(const offerer *it, const char *key) {
    const char *value = plain_label(it->stated, key);
    value = value ? value : plain_label(it->row, key);
    for (size_t i = 0; !value && i < it->derived.count; i++)
        if (strcmp(it->derived.at[i].key, key) == 0)
            value = it->derived.at[i].value;
    return value;
}

static bool is_allowed(const offerer *it, const char *key, const char *value) {
    TXT_EACH(requirement, plain_requirements_of(it->pool)) {
        if (strcmp(plain_required_key(requirement), key) == 0 && !plain_allows(requirement, value))
            return false;
    }
    if (strcmp(key, PLAIN_SYSTEM_LABEL) == 0 && it->class)
        return value && strcmp(value, it->ec2.is_windows ? "windows" : "linux") == 0;
    return strcmp(key, PLAIN_ZONE_LABEL) != 0 || !txt_first(it->subnets) ||
           (value && k8s_find(it->subnets, "zone", value));
}

/* A row without an accelerator is known to lack these. */
static bool is_of_accelerator(const char *suffix) {
    return txt_starts_with(suffix, "instance-gpu-") ||
           strcmp(suffix, "instance-accelerator-manufacturer") == 0;
}

static bool is_given_by_rows(offerer *it, const char *key) {
    if (it->prefix && txt_starts_with(key, it->prefix) &&
        is_of_accelerator(key + strlen(it->prefix)))
        return true;
    K8S_EACH(row, it->cluster->supply.rows, SCALEPLAN_FIELD_NODE_TYPES) {
        open_row(it, row);
        if (label_of(it, key))
            return true;
    }
    return false;
}

/* Karpenter would launch for such a Pod, where the plan finds no type. */
static void check_asked(offerer *it) {
    for (size_t i = 0; i < plain_count(&it->asked); i++) {
        const char *key = it->asked.names.at[i];
        asked_label *asked = plain_at(&it->asked, i);
        if (asked->is_checked || !it->prefix || !txt_starts_with(key, it->prefix) ||
            !plain_is_machine_label(key))
            continue;
        asked->is_checked = true;
        if (!is_given_by_rows(it, key))
            plain_warn(it->cluster, asked->tag, ADD_COLUMN,
                       "A Pod selects on %s, which the price list does not give, so no new node is "
                       "taken to have it.",
                       key);
    }
}

static bool offer_value(const offerer *it, const char *key, axis *along, const char *value) {
    return !value || !is_allowed(it, key, *value ? value : NULL) ||
           k8s_remember(&along->values, value);
}

/* Every zone, since a plan may be asked to do without one, and every value of a label that Pods are
 * spread over or rule out values of; of other labels, just one value. */
static bool offer_defaults(const offerer *it, const char *key, axis *along) {
    bool is_zone = strcmp(key, PLAIN_ZONE_LABEL) == 0;
    const char *usual = strcmp(key, PLAIN_CAPACITY_TYPE_LABEL) == 0 ? "on-demand"
                        : strcmp(key, PLAIN_SYSTEM_LABEL) == 0
                            ? it->ec2.is_windows ? "windows" : "linux"
                            : NULL;
    const asked_label *asked = plain_table_find(&it->asked, key);
    bool needs_all = is_zone || (asked && asked->needs_all);
    bool ok = offer_value(it, key, along, usual);
    TXT_EACH(requirement, plain_requirements_of(it->pool)) {
        TXT_EACH(value, txt_get(requirement, "values")) {
            if (strcmp(plain_required_key(requirement), key) == 0 &&
                (needs_all || !along->values.count))
                ok = ok && offer_value(it, key, along, txt_text(value));
        }
    }
    TXT_EACH(subnet, is_zone ? it->subnets : NULL) {
        ok = ok && offer_value(it, key, along, plain_filled(txt_get(subnet, "zone")));
    }
    for (size_t i = 0; i < plain_count(&it->cluster->nodes); i++) {
        const plain_node *node = plain_at(&it->cluster->nodes, i);
        if (is_zone || node->group == it->number)
            ok = ok && offer_value(it, key, along, plain_label(node->record, key));
    }
    if (ok && !along->values.count && strcmp(key, PLAIN_CAPACITY_TYPE_LABEL) == 0)
        return offer_value(it, key, along, "spot");
    /* Karpenter makes up a value for a label that must exist. */
    return ok && (along->values.count ||
                  offer_value(it, key, along, is_allowed(it, key, NULL) ? "" : "any"));
}

static bool add_axis(offerer *it, const char *key, const cJSON *requirement) {
    if (plain_table_find(&it->axes, key))
        return true;
    axis *along = plain_table_open(&it->axes, key);
    if (!along)
        return false;
    along->verdicts.entry_size = sizeof(bool);
    if (plain_is_machine_label(key)) {
        along->is_unknown = !txt_get(it->labels, key) && !is_given_by_rows(it, key);
        if (along->is_unknown)
            plain_warn(it->cluster, k8s_tag(it->pool->source, requirement), ADD_COLUMN,
                       "NodePool %s has a requirement on %s, which the price list does not give. "
                       "Every row is taken to meet it.",
                       it->pool->name, key);
        return true;
    }
    bool ok = offer_defaults(it, key, along);
    for (size_t i = 0; i < plain_count(&it->asked); i++) {
        const txt_names *values = &((asked_label *)plain_at(&it->asked, i))->values;
        for (size_t j = 0; j < values->count; j++)
            if (strcmp(plain_present_key(it->asked.names.at[i]), key) == 0)
                ok = ok && offer_value(it, key, along, values->at[j]);
    }
    return ok;
}

static bool passes(const offerer *it, const char *key, axis *along, const char *value) {
    /* No label has a space in it. */
    const char *name = value ? value : " ";
    bool *known = plain_table_find(&along->verdicts, name);
    if (known)
        return *known;
    bool verdict = is_allowed(it, key, value);
    if ((known = plain_table_open(&along->verdicts, name)))
        *known = verdict;
    return verdict;
}

/* Whether the pool allows the row; the labels that are left to choose are marked open. */
static bool admits(const offerer *it) {
    const char *arch = it->ec2.is_windows ? label_of(it, PLAIN_ARCH_LABEL) : NULL;
    if (arch && strcmp(arch, "amd64") != 0)
        return false;
    /* The requirements come last, and rule out the most. */
    for (size_t i = plain_count(&it->axes); i-- > 0;) {
        axis *along = plain_at(&it->axes, i);
        const char *key = it->axes.names.at[i], *own = label_of(it, key);
        const char *value = own ? own : txt_text(txt_get(it->labels, key));
        along->is_open = !value && along->values.count;
        along->chosen = 0;
        if (!along->is_open && !along->is_unknown && !passes(it, key, along, value))
            return false;
    }
    /* A template's label is a requirement too. */
    TXT_EACH(label, it->labels) {
        const char *own = label_of(it, label->string);
        if (own && !txt_equals(label, own))
            return false;
    }
    return true;
}

static bool choose_next(const offerer *it) {
    for (size_t i = plain_count(&it->axes); i-- > 0;) {
        axis *along = plain_at(&it->axes, i);
        if (along->is_open && ++along->chosen < along->values.count)
            return true;
        along->chosen = 0;
    }
    return false;
}

static void write_labels(const offerer *it, scaleplan_record *type) {
    const scaleplan_field field = SCALEPLAN_FIELD_LABELS;
    for (size_t i = 0; i < it->derived.count; i++)
        if (!plain_label(it->row, it->derived.at[i].key) &&
            !plain_label(it->stated, it->derived.at[i].key))
            scaleplan_record_set_label(type, field, it->derived.at[i].key, it->derived.at[i].value);
    scaleplan_record_set_label(type, field, PLAIN_NODEPOOL_LABEL, it->pool->name);
    TXT_EACH(label, it->labels) {
        scaleplan_record_set_label(type, field, label->string,
                                   txt_text(label) ? txt_text(label) : "");
    }
    for (size_t i = 0; i < plain_count(&it->axes); i++) {
        const axis *along = plain_at(&it->axes, i);
        if (along->is_open && *along->values.at[along->chosen])
            scaleplan_record_set_label(type, field, it->axes.names.at[i],
                                       along->values.at[along->chosen]);
    }
    for (const plain_label_alias *each = plain_label_aliases; each->alias; each++)
        if (plain_table_find(&it->asked, each->alias) && plain_label(type, each->key))
            scaleplan_record_set_label(type, field, each->alias, plain_label(type, each->key));
}

static size_t name_offering(const offerer *it) {
    txt_buffer *name = &it->cluster->key;
    txt_truncate(name, 0);
    txt_put(name, it->pool->name);
    txt_put(name, "/");
    txt_put(name, scaleplan_record_text(it->row, SCALEPLAN_FIELD_NAME));
    for (size_t i = 0; i < plain_count(&it->axes); i++) {
        const axis *along = plain_at(&it->axes, i);
        if (along->is_open && along->values.count > 1 && *along->values.at[along->chosen])
            txt_printf(name, "/%s", along->values.at[along->chosen]);
    }
    return name->failed ? TXT_NONE : plain_add_type(it->cluster, txt_string(name));
}

static bool is_spot(const scaleplan_record *type) {
    const char *value = plain_label(type, PLAIN_CAPACITY_TYPE_LABEL);
    return value && strcmp(value, "spot") == 0;
}

static bool add_offering(const offerer *it) {
    plain_cluster *cluster = it->cluster;
    size_t most =
        (size_t)scaleplan_field_maximum(SCALEPLAN_KIND_PROBLEM, SCALEPLAN_FIELD_NODE_TYPES);
    if (plain_count(&cluster->types) >= most)
        return io_fail(
            cluster->loader, it->pool->source.tag,
            "with NodePool %.80s, the pools offer more than the limit of %zu node types. "
            "Keep fewer rows of the price list with --where.",
            it->pool->name, most);
    size_t number = name_offering(it);
    if (number == TXT_NONE)
        return false;
    plain_type *type = plain_at(&cluster->types, number);
    scaleplan_record *record = plain_list_type(cluster, number, it->row, it->built);
    if (it->stated)
        plain_list_type(cluster, number, it->stated, it->built);
    scaleplan_record_clear(record, SCALEPLAN_FIELD_MIN);
    /* A list counts every maker's cards as GPUs, but a Pod asks for one maker's. */
    if (it->derived.gpu_resource) {
        const char *listed = plain_resource_name(cluster, "nvidia.com/gpu");
        double count = k8s_amount(record, listed);
        k8s_set(record, listed, 0);
        k8s_set(record, plain_resource_name(cluster, it->derived.gpu_resource), count);
    }
    type->is_described = type->is_nominal = true;
    type->group = it->number;
    type->prices_spot =
        is_spot(record) || scaleplan_record_has(type->stated, SCALEPLAN_FIELD_PRICE);
    scaleplan_record_set_text(record, SCALEPLAN_FIELD_POOL, it->pool->name);
    write_labels(it, record);
    if (is_spot(record) && !type->prices_spot)
        type->assumed |= 1U << PLAIN_ASSUMED_PRICE;
    type->size = plain_size_of_type(cluster, record);
    /* With --reserve, the list's amounts are already what is left. */
    bool is_whole = !io_option(cluster->loader, "reserve");
    if (is_whole && it->is_ec2)
        plain_reserve_ec2(cluster, &it->ec2, type);
    if (is_whole && !it->class)
        type->assumed |= 1U << (it->is_ec2 ? PLAIN_ASSUMED_CLASS : PLAIN_ASSUMED_RESERVES);
    scaleplan_record_clear(record, SCALEPLAN_FIELD_TAINTS);
    TXT_EACH(taint, it->pool->taints) {
        if (!plain_write_taint(cluster, taint, record))
            return false;
    }
    return true;
}

static bool open_pool(offerer *it, size_t number) {
    it->number = number;
    it->pool = plain_kept_at(it->cluster, number);
    const cJSON *reference = txt_at(it->pool->root, "spec.template.spec.nodeClassRef");
    const char *kind = txt_text(txt_get(reference, "kind"));
    it->labels = txt_at(it->pool->root, "spec.template.metadata.labels");
    it->class =
        plain_kept_at(it->cluster, plain_find_kept(it->cluster, kind ? kind : "EC2NodeClass", "",
                                                   txt_text(txt_get(reference, "name"))));
    it->is_ec2 = it->class || txt_equals(txt_get(reference, "kind"), "EC2NodeClass");
    it->subnets = it->class ? txt_at(it->class->root, "status.subnets") : NULL;
    it->instance = NULL;
    it->derived = (plain_ec2_labels){0};
    it->prefix = txt_equals(txt_get(reference, "group"), "eks.amazonaws.com") ? AUTO_MODE
                 : it->is_ec2 || !kind                                        ? KARPENTER_AWS
                                                                              : NULL;
    check_asked(it);
    bool ok = plain_read_ec2_class(it->class, it->pool, &it->ec2) &&
              add_axis(it, PLAIN_ZONE_LABEL, NULL) &&
              add_axis(it, PLAIN_CAPACITY_TYPE_LABEL, NULL) &&
              add_axis(it, PLAIN_SYSTEM_LABEL, NULL) && add_axis(it, PLAIN_REGION_LABEL, NULL);
    TXT_EACH(requirement, plain_requirements_of(it->pool)) {
        ok = ok && add_axis(it, plain_required_key(requirement), requirement);
    }
    return ok;
}

static bool offer_rows(offerer *it) {
    K8S_EACH(row, it->cluster->supply.rows, SCALEPLAN_FIELD_NODE_TYPES) {
        open_row(it, row);
        for (bool more = admits(it); more; more = choose_next(it))
            if (!add_offering(it))
                return false;
    }
    return plain_check_tree(it->cluster, it->built);
}

bool plain_add_offerings(plain_cluster *cluster, scaleplan_record *built) {
    if (!cluster->supply.rows)
        return true;
    offerer it = {.cluster = cluster, .built = built, .asked.entry_size = sizeof(asked_label)};
    bool ok = collect_asked(&it);
    PLAIN_EACH_KEPT(number, cluster, "NodePool") {
        it.axes = (plain_table){.entry_size = sizeof(axis)};
        ok = ok && open_pool(&it, number) && offer_rows(&it);
        for (size_t i = 0; i < plain_count(&it.axes); i++) {
            axis *along = plain_at(&it.axes, i);
            txt_names_free(&along->values);
            plain_table_free(&along->verdicts);
        }
        plain_table_free(&it.axes);
    }
    for (size_t i = 0; i < plain_count(&it.asked); i++)
        txt_names_free(&((asked_label *)plain_at(&it.asked, i))->values);
    plain_table_free(&it.asked);

    return ok;
}
