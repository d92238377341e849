/* What the verifier's files share. It reads the problem for itself, so that a misreading in the
 * planner is not repeated here. */
#ifndef SCALEPLAN_VERIFY_CHECK_H
#define SCALEPLAN_VERIFY_CHECK_H

#include "base/phrase.h"
#include "problem/record.h"

typedef const scaleplan_record *record_ref;

/* What one node offers and admits. `type` or `node` may be NULL. */
typedef struct check_offer {
    record_ref type, node;
    const char *accelerator;
    sp_list resources, replica_resources, taints;
} check_offer;

/* New nodes of one type, launched or ordered, and how many of them the placements take. */
typedef struct check_pool {
    sp_wide grouped_replicas, nodes, first_hosts;
} check_pool;

typedef struct check_type {
    record_ref record;
    const char *name;
    check_offer offer;
    sp_wide price;
    int64_t hosts;
    /* In replicas; the head is in none. */
    sp_wide listed, unlisted, launched, cancelled;
    sp_wide wanted, unwanted; /* not draining, and those of them that the plan removes */
    sp_wide toward_min;       /* listed, and still counting after the plan */
    sp_wide drained_from_min, unmet_min;
    const char *taken_from_min; /* a node that went by choice, though it counted toward the min */
    SP_VECTOR(size_t) quotas;   /* that cover it, by their place in the problem */
    check_pool pools[2];        /* launched, ordered */
} check_type;

typedef struct check_replica {
    check_type *type; /* NULL if it is not listed */
    struct check_node *hosts;
    size_t size, pending, draining, terminated, drained;
    bool head, failed, outdated;
    bool over_limit; /* a host is terminated for that reason */
} check_replica;

typedef struct check_anchor {
    struct check_anchor *next;
    struct check_gang *gang;
} check_anchor;

typedef struct check_node {
    record_ref record;
    const char *id;
    check_replica *replica;
    struct check_node *next_host;
    check_anchor *anchors; /* the gangs that are partly placed here */
    scaleplan_state state;
    scaleplan_terminate_reason reason;
    bool head, is_protected, outdated, busy, first_host;
    bool terminated, drained;
    record_ref loaded_by[2];    /* its placement, and its floor placement */
    struct check_work *leaving; /* one for each workload, if it is drained */
    sp_names leaving_ids;       /* those that only one workload has */
} check_node;

typedef struct check_resource {
    const char *name;
    bool device;
    /* Of the load being checked, if `load` is its number. */
    size_t load;
    sp_wide asked, used;
    size_t shared_in; /* the last load that took shares of it */
    /* What the last host offered, since like hosts tend to follow each other. */
    const check_offer *host;
    sp_wide offered, offered_first;
} check_resource;

typedef struct check_need {
    check_resource *resource;
    sp_wide amount;
} check_need;

typedef struct check_gang {
    record_ref record;
    const char *id, *within;
    scaleplan_strategy strategy;
    sp_wide unmet;
    bool anchored;              /* it has `placed` nodes */
    size_t load, anchored_load; /* the last that held it, and the last on a node in `placed` */
    const void *domain;         /* where its first load went */
} check_gang;

/* A demand, bundle, floor or moved workload. */
typedef struct check_work {
    record_ref record;
    const char *id;
    check_gang *gang;
    check_need *needs;
    size_t need_count;
    sp_wide count, max_per_node, placed, unmet;
    bool floor, choosy;
    const check_offer *matched_with; /* the last */
    size_t share;                    /* its place among the shares of the device being checked */
} check_work;

typedef struct sp_check {
    sp_arena *arena;
    const scaleplan_problem *source;
    record_ref problem, policy, plan;
    scaleplan_record *report;
    size_t findings;
    bool priced;

    check_type *types;
    check_node *nodes;
    check_replica *replicas;
    check_work *works;
    check_gang *gangs;
    size_t type_count, node_count, replica_count, work_count, gang_count;
    SP_VECTOR(check_resource *) resources, asked; /* all, and those of the load being checked */
    sp_names type_names, replica_names, node_ids, work_ids, gang_ids, resource_names;

    size_t load;        /* numbers the loads */
    size_t search_left; /* steps left for finding devices that the plan does not give */
    bool launches_serve_only_moves;
    bool has_topology;                  /* some work has a spread or an affinity */
    SP_VECTOR(struct check_load) loads; /* the placements, kept only then */
} sp_check;

/* Some copies of one work on one node. */
typedef struct check_item {
    check_work *work;
    record_ref move; /* NULL unless it is moved */
    sp_wide copies;
} check_item;

/* One placement, resolved. */
typedef struct check_load {
    record_ref record;
    bool floors;
    check_node *node; /* NULL for new nodes */
    check_type *type;
    const check_offer *offer;
    sp_wide count;
    const void *replica; /* tells replicas apart; NULL where they are several */
    bool first_host, needs_first_host;
    check_item *items;
    size_t item_count;
} check_load;

/* ---- check.c: findings, and reading fields ---- */

__attribute__((format(printf, 3, 4))) void sp_check_fault(sp_check *check, const char *code,
                                                          const char *format, ...);
/* A finding about one placement, which the message then names. */
__attribute__((format(printf, 4, 5))) void sp_check_load_fault(sp_check *check,
                                                               const check_load *load,
                                                               const char *code, const char *format,
                                                               ...);
sp_number_text sp_check_amount(sp_wide amount);
sp_number_text sp_check_count(sp_wide count);
sp_number_text sp_check_price(sp_wide price);

/* Sums and products stop here, far above any limit, so that none overflows. */
#define CHECK_HUGE ((sp_wide)1 << 124)

static inline sp_wide check_sum(sp_wide a, sp_wide b) {
    return SP_MIN(a + b, CHECK_HUGE);
}

static inline sp_wide check_product(sp_wide a, sp_wide b) {
    if (((a | b) >> 62) == 0)
        return (sp_wide)(int64_t)a * (int64_t)b;
    return b != 0 && a > CHECK_HUGE / b ? CHECK_HUGE : a * b;
}

/* Whole units in an amount, without the slow wide division where it can be spared. */
static inline sp_wide check_units(sp_wide amount) {
    return (amount >> 63) == 0 ? (int64_t)amount / SP_UNIT : amount / SP_UNIT;
}

static inline sp_wide check_integer(record_ref record, scaleplan_field field, sp_wide unset) {
    const sp_value *value = sp_record_value(record, field);
    return value ? (int64_t)value->number : unset;
}

static inline const char *check_text(record_ref record, scaleplan_field field) {
    const sp_value *value = sp_record_value(record, field);
    return value ? value->text : NULL;
}

static inline bool check_flag(record_ref record, scaleplan_field field) {
    return check_integer(record, field, 0) != 0;
}

/* Floors are held on nodes emptied of all but their daemons. */
static inline sp_wide check_copies_present(const check_load *load, record_ref workload) {
    if (load->floors && !check_flag(workload, SCALEPLAN_FIELD_DAEMON))
        return 0;
    return check_integer(workload, SCALEPLAN_FIELD_COUNT, 1);
}

static inline bool check_is_out(const check_replica *replica) {
    return replica->draining || replica->failed;
}

/* ---- cluster.c: the problem, indexed ---- */

void sp_check_read_problem(sp_check *check);
void sp_check_read_work(sp_check *check, check_work *work, record_ref record);
/* These report a name that is missing or unknown, as used in `where`, and return NULL. */
check_type *sp_check_type(sp_check *check, const char *name, const char *where);
check_node *sp_check_node(sp_check *check, const char *id, const char *where);

/* ---- match.c ---- */

check_offer sp_check_offer(record_ref type, record_ref node);
check_offer sp_check_node_offer(const check_node *node);
sp_wide sp_check_offered(const check_offer *offer, const char *resource, bool first_host);
const char *sp_check_label(const check_offer *offer, const char *key);
/* Whether the labels match one of the terms, or there is none. */
bool sp_check_selected(const check_offer *offer, sp_list terms);
bool sp_check_work_selected(record_ref work, sp_list terms);
bool sp_check_tolerates(const check_offer *offer, record_ref work);
void sp_check_match(sp_check *check, const check_load *load, const check_work *work);

/* ---- The rules, in the order that they are checked ---- */

void sp_check_actions(sp_check *check);
void sp_check_removals(sp_check *check);
void sp_check_limits(sp_check *check);
void sp_check_placements(sp_check *check);
void sp_check_load(sp_check *check, check_load *load);
/* For a device resource that the load asks for, and whose total fits. */
void sp_check_devices(sp_check *check, const check_load *load, check_resource *resource,
                      sp_wide offered);
/* That the load's `devices` names only resources that it shares. */
void sp_check_device_names(sp_check *check, const check_load *load);
void sp_check_gangs(sp_check *check, const check_load *load);
void sp_check_figures(sp_check *check);
bool sp_check_has_topology(const sp_check *check);
void sp_check_spread_and_affinity(sp_check *check);

#endif
