/* What follows from a plan's own records. */
#include "base/phrase.h"
#include "explain/explain.h"
#include "model/work.h"
#include "plan/draft.h"

typedef struct totals {
    const sp_cluster *cluster;
    int64_t *replicas; /* by type */
    bool *changed;     /* by type */
    bool *leaving;     /* by replica */
    sp_wide price;
} totals;

static void add_replicas(totals *sum, const scaleplan_record *plan, scaleplan_field field,
                         int sign) {
    sp_list entries = sp_record_list(plan, field);
    for (size_t i = 0; i < entries.count; i++) {
        const scaleplan_record *entry = entries.at[i].record;
        size_t t = sp_names_find(&sum->cluster->type_names,
                                 scaleplan_record_text(entry, SCALEPLAN_FIELD_TYPE));
        int64_t count = sign * sp_record_integer(entry, SCALEPLAN_FIELD_COUNT);
        sum->replicas[t] += count;
        sum->changed[t] = true;
        sum->price += (sp_wide)sum->cluster->types[t].price * sum->cluster->types[t].hosts * count;
    }
}

static void remove_nodes(totals *sum, const scaleplan_record *plan, scaleplan_field field) {
    sp_list entries = sp_record_list(plan, field);
    for (size_t i = 0; i < entries.count; i++) {
        const char *id = scaleplan_record_text(entries.at[i].record, SCALEPLAN_FIELD_NODE);
        const sp_node *node = &sum->cluster->nodes[sp_names_find(&sum->cluster->node_ids, id)];
        sum->price -= node->price;
        sum->leaving[node->replica] = true;
        if (node->type != SP_NONE)
            sum->changed[node->type] = true;
    }
}

static void write_totals(sp_arena *arena, const sp_cluster *cluster, scaleplan_record *plan) {
    totals sum = {.cluster = cluster};
    sum.replicas = SP_NEW(arena, int64_t, cluster->type_count);
    sum.changed = SP_NEW(arena, bool, cluster->type_count);
    sum.leaving = SP_NEW(arena, bool, cluster->replica_count);
    for (size_t t = 0; t < cluster->type_count; t++) {
        const sp_type *type = &cluster->types[t];
        sum.replicas[t] = type->unlisted;
        sum.price += (sp_wide)type->price * type->hosts * type->unlisted;
    }
    for (size_t n = 0; n < cluster->node_count; n++)
        sum.price += cluster->nodes[n].price;
    scaleplan_record *cost = scaleplan_record_add(plan, SCALEPLAN_FIELD_COST);
    scaleplan_record_set_number(cost, SCALEPLAN_FIELD_BEFORE, sp_price_to_number(sum.price));
    add_replicas(&sum, plan, SCALEPLAN_FIELD_LAUNCH, 1);
    add_replicas(&sum, plan, SCALEPLAN_FIELD_CANCEL, -1);
    remove_nodes(&sum, plan, SCALEPLAN_FIELD_TERMINATE);
    remove_nodes(&sum, plan, SCALEPLAN_FIELD_DRAIN);
    scaleplan_record_set_number(cost, SCALEPLAN_FIELD_AFTER, sp_price_to_number(sum.price));
    scaleplan_record_set_flag(cost, SCALEPLAN_FIELD_ESTIMATED, cluster->estimated);
    for (size_t r = 0; r < cluster->replica_count; r++) {
        const sp_replica *replica = &cluster->replicas[r];
        if (replica->type != SP_NONE && !replica->head && !replica->draining && !sum.leaving[r])
            sum.replicas[replica->type]++;
    }
    for (size_t t = 0; t < cluster->type_count; t++)
        if (sum.changed[t])
            scaleplan_record_set_amount(plan, SCALEPLAN_FIELD_TARGETS, cluster->types[t].name,
                                        (double)sum.replicas[t]);
}

/* Messages are left out: their figures move with every task that starts or ends. */
static void write_digest(sp_arena *arena, scaleplan_record *plan) {
    uint64_t fingerprint = sp_field_fingerprint(plan, SCALEPLAN_FIELD_LAUNCH) +
                           sp_field_fingerprint(plan, SCALEPLAN_FIELD_CANCEL) +
                           sp_field_fingerprint(plan, SCALEPLAN_FIELD_TERMINATE) +
                           sp_field_fingerprint(plan, SCALEPLAN_FIELD_DRAIN);
    sp_list unmet = sp_record_list(plan, SCALEPLAN_FIELD_UNMET);
    for (size_t i = 0; i < unmet.count; i++)
        fingerprint +=
            sp_scramble(sp_field_fingerprint(unmet.at[i].record, SCALEPLAN_FIELD_ID) +
                        sp_field_fingerprint(unmet.at[i].record, SCALEPLAN_FIELD_COUNT) +
                        sp_field_fingerprint(unmet.at[i].record, SCALEPLAN_FIELD_REASON));
    sp_phrase digest = {.arena = arena};
    sp_phrase_add(&digest, "%016llx", (unsigned long long)fingerprint);
    scaleplan_record_set_text(plan, SCALEPLAN_FIELD_DIGEST, digest.text);
}

void sp_plan_finish(sp_arena *arena, const sp_cluster *cluster, scaleplan_plan *plan) {
    scaleplan_record *root = scaleplan_plan_root(plan);
    const char *revision =
        scaleplan_record_text(cluster->problem->tree.root, SCALEPLAN_FIELD_REVISION);
    scaleplan_record_set_number(root, SCALEPLAN_FIELD_VERSION, 1);
    if (revision)
        scaleplan_record_set_text(root, SCALEPLAN_FIELD_REVISION, revision);
    /* After a failed edit, records may lack their fields. */
    if (plan->tree.error)
        return;
    write_totals(arena, cluster, root);
    sp_explain(arena, cluster->problem, cluster, plan);
    write_digest(arena, root);
}
