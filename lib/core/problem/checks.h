/* The steps of sp_cluster_read. Each returns the first fault that it finds, or NULL. */
#ifndef SCALEPLAN_PROBLEM_CHECKS_H
#define SCALEPLAN_PROBLEM_CHECKS_H

#include "problem/cluster.h"
#include "problem/error.h"

#define SP_INVALID(record, field, key, ...)                                                        \
    sp_error_at(SCALEPLAN_ERROR_INVALID, record, SCALEPLAN_FIELD_##field, key, __VA_ARGS__)

/* What can be said of each record by itself. */
scaleplan_error *sp_check_records(const scaleplan_problem *problem);
/* Needs the types, with their prices. */
scaleplan_error *sp_read_quotas(sp_arena *arena, sp_cluster *cluster);
/* The ids of demands, gangs and floors, and the nodes that gangs name. */
scaleplan_error *sp_check_work(sp_arena *arena, sp_cluster *cluster);
/* Sets has_topology, and refuses too much such work among so many `waiting` copies. */
scaleplan_error *sp_check_topology(sp_arena *arena, sp_cluster *cluster, double waiting);
/* Gives each type its price. */
scaleplan_error *sp_price_types(sp_arena *arena, sp_cluster *cluster);

#endif
