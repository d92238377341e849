/* The bounds of a pool that has several types. */
#include "k8s/plain/cluster.h"

/* By which a floor selects the types of a pool. No real Node has this label. */
#define POOL_LABEL "scaleplan/pool"

static bool has_quota(const scaleplan_record *root, const char *name) {
    K8S_EACH(quota, root, SCALEPLAN_FIELD_QUOTAS) {
        const char *other = scaleplan_record_text(quota, SCALEPLAN_FIELD_NAME);
        if (other && strcmp(other, name) == 0)
            return true;
    }
    return false;
}

scaleplan_record *plain_add_quota(plain_cluster *cluster, scaleplan_record *root, const char *pool,
                                  const plain_list *types) {
    txt_buffer *name = &cluster->key;
    txt_truncate(name, 0);
    txt_put(name, pool);
    for (size_t number = 2; !name->failed && has_quota(root, txt_string(name)); number++) {
        txt_truncate(name, strlen(pool));
        txt_printf(name, "#%zu", number);
    }
    scaleplan_record *quota = scaleplan_record_add(root, SCALEPLAN_FIELD_QUOTAS);
    scaleplan_record_set_text(quota, SCALEPLAN_FIELD_NAME, name->failed ? pool : txt_string(name));
    for (size_t i = 0; i < types->count; i++)
        scaleplan_record_set_text(quota, SCALEPLAN_FIELD_TYPES,
                                  cluster->types.names.at[types->at[i]]);
    return quota;
}

/* Copies that ask for nothing but a node of the pool each. */
bool plain_add_min(plain_cluster *cluster, scaleplan_record *root, const char *pool,
                   const plain_list *types, double min) {
    txt_truncate(&cluster->key, 0);
    txt_printf(&cluster->key, "min:%s", pool);
    if (!(min > 0) || cluster->key.failed)
        return !cluster->key.failed;
    for (size_t i = 0; i < types->count; i++)
        scaleplan_record_set_label(((plain_type *)plain_at(&cluster->types, types->at[i]))->record,
                                   SCALEPLAN_FIELD_LABELS, POOL_LABEL, pool);
    scaleplan_record *floor = scaleplan_record_add(root, SCALEPLAN_FIELD_FLOORS);
    scaleplan_record_set_text(floor, SCALEPLAN_FIELD_ID, txt_string(&cluster->key));
    scaleplan_record_set_number(floor, SCALEPLAN_FIELD_COUNT, min);
    scaleplan_record_set_number(floor, SCALEPLAN_FIELD_MAX_PER_NODE, 1);
    scaleplan_record_set_number(
        floor, SCALEPLAN_FIELD_PRIORITY,
        scaleplan_field_maximum(SCALEPLAN_KIND_DEMAND, SCALEPLAN_FIELD_PRIORITY));
    scaleplan_record_add(floor, SCALEPLAN_FIELD_TOLERATIONS);
    scaleplan_record_set_text(
        plain_add_condition(scaleplan_record_add(floor, SCALEPLAN_FIELD_SELECTOR), POOL_LABEL,
                            SCALEPLAN_OPERATOR_IN),
        SCALEPLAN_FIELD_VALUES, pool);
    return true;
}
