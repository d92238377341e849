#include "explain/projected_usage.h"

static void add_stuck(sp_stuck *stuck, const sp_node *node) {
    if (sp_node_takes_work(node))
        return;
    if (stuck->count < SP_STUCK_EXAMPLES)
        stuck->examples[stuck->count] = node;
    else if (node->state == SCALEPLAN_STATE_FAILED && !stuck->failed)
        stuck->examples[0] = node;
    stuck->count++;
    stuck->failed += node->state == SCALEPLAN_STATE_FAILED;
}

static void count_type(sp_projected_usage *usage, const sp_result *result, size_t t) {
    const sp_type *type = &result->rules->cluster->types[t];
    sp_type_usage *own = &usage->types[t];
    own->max = (sp_limit_use){SP_LIMIT_MAX, type->name, .limit = type->max};
    own->available = (sp_limit_use){SP_LIMIT_AVAILABLE, type->name, .limit = type->available,
                                    .used = result->launch[t]};
    own->charges =
        sp_shared_charges(&result->rules->limits, result->rules->limits.of_types[t], &(size_t){0});
    own->max.used = own->new_replicas = type->unlisted + result->launch[t] - result->cancel[t];
    own->empty_nodes = own->nodes = own->new_replicas * type->hosts;
    usage->launched_nodes += result->launch[t] * type->hosts;
    for (size_t c = 0; c < own->charges.count; c++) {
        const sp_charge *charge = &own->charges.at[c];
        usage->limits[charge->row].used += charge->amount * own->new_replicas;
        usage->limits[charge->row].returning += charge->amount * result->cancel[t];
    }
}

static void charge_replica(sp_projected_usage *usage, const sp_result *result, size_t r) {
    const sp_cluster *cluster = result->rules->classes->cluster;
    const sp_replica *replica = &cluster->replicas[r];
    bool gone = false, over_limit = false;
    for (size_t h = 0; h < replica->node_count; h++) {
        sp_node_result node = result->nodes[replica->nodes[h]];
        gone |= node.action == SP_TERMINATE;
        over_limit |= node.action == SP_TERMINATE && node.reason == SCALEPLAN_TERMINATE_OVER_LIMIT;
    }
    for (int draining = 0; draining < 2; draining++) {
        sp_charges charges =
            (draining ? result->rules->limits.of_draining : result->rules->limits.of_replicas)[r];
        for (size_t c = 0; c < charges.count; c++) {
            sp_limit_use *use = &usage->limits[charges.at[c].row];
            if (gone && !draining) {
                use->returning += over_limit ? charges.at[c].amount : 0;
                continue;
            }
            use->used += charges.at[c].amount;
            for (size_t h = 0; h < replica->node_count; h++)
                if ((result->rules->cluster->nodes[replica->nodes[h]].state ==
                     SCALEPLAN_STATE_DRAINING) == draining)
                    add_stuck(&use->stuck, &cluster->nodes[replica->nodes[h]]);
        }
    }
}

static void count_replica(sp_projected_usage *usage, const sp_result *result,
                          const sp_replica *replica) {
    const sp_classes *classes = result->rules->classes;
    sp_type_usage unlisted = {0};
    sp_type_usage *type = replica->type == SP_NONE ? &unlisted : &usage->types[replica->type];
    bool stays = false, returns_unlike = false;
    for (size_t h = 0; h < replica->node_count; h++) {
        size_t n = replica->nodes[h];
        const sp_node *node = &classes->cluster->nodes[n];
        bool has_workloads = sp_record_list(node->record, SCALEPLAN_FIELD_WORKLOADS).count;
        bool like_new = classes->of_node[n] == node->type && sp_node_takes_work(node) &&
                        !has_workloads && !node->busy;
        usage->has_workloads |= has_workloads;
        if (result->nodes[n].action == SP_TERMINATE) {
            returns_unlike |=
                result->nodes[n].reason == SCALEPLAN_TERMINATE_OVER_LIMIT && !like_new;
            continue;
        }
        stays = true;
        type->nodes++;
        type->empty_nodes += like_new && !usage->placements[n] &&
                             !sp_record_value(node->record, SCALEPLAN_FIELD_RESOURCES);
        if (!replica->head)
            add_stuck(&type->max.stuck, node);
    }
    type->max.used += stays && !replica->head;
    /* One that is like new would serve in place of a launch. */
    type->max.returning += !stays && returns_unlike;
}

sp_projected_usage sp_project_usage(sp_arena *arena, const sp_result *result) {
    const sp_cluster *cluster = result->rules->classes->cluster;
    const sp_limits *limits = &result->rules->limits;
    sp_projected_usage usage = {.types = SP_NEW(arena, sp_type_usage, cluster->type_count)};
    usage.placements = SP_NEW(arena, const sp_placement *, cluster->node_count);
    usage.limits = SP_NEW(arena, sp_limit_use, limits->count);
    for (size_t row = 0; row < limits->count; row++) {
        const sp_limit *limit = &limits->at[row];
        usage.limits[row] =
            (sp_limit_use){limit->kind, limit->name, limit->quota, .limit = limit->most};
    }
    for (size_t t = 0; t < cluster->type_count; t++) {
        count_type(&usage, result, t);
        if (!sp_limit_room(&usage.types[t].available))
            sp_set_append(arena, &usage.sold_out, t);
    }
    for (size_t p = 0; p < result->placements.count; p++) {
        const sp_placement *placement = &result->placements.at[p];
        if (placement->node != SP_NONE) {
            usage.placements[placement->node] = placement;
            continue;
        }
        SP_PUSH(arena, usage.types[placement->type].placements, placement);
        usage.types[placement->type].empty_nodes -= placement->count;
    }
    for (size_t r = 0; r < cluster->replica_count; r++) {
        charge_replica(&usage, result, r);
        count_replica(&usage, result, &cluster->replicas[r]);
    }
    return usage;
}
