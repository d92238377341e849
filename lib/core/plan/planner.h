/* The state of one solve, and the steps that share it. */
#ifndef SCALEPLAN_PLAN_PLANNER_H
#define SCALEPLAN_PLAN_PLANNER_H

#include "model/model.h"
#include "plan/plan.h"

/* What can be said of a replica before anything is decided. */
typedef struct sp_replica_status {
    int64_t hosts;  /* that a termination would name */
    double idle_s;  /* the least of its running hosts' */
    bool removable; /* no host is busy, protected or the head */
    bool pending;   /* all its hosts are */
    bool times_out; /* it is removable, and all its hosts run and have a timeout */
    bool expired;   /* and all have reached it */
    bool counts;    /* toward its type's min */
    bool like_new;  /* pending, and to the work no different from a new launch */
    bool stands_in; /* not that, but empty and as good as a new launch */
} sp_replica_status;

/* The cluster as some actions would leave it. */
typedef struct sp_situation {
    bool *gone;                  /* by replica */
    int64_t *coming, *available; /* by type; the first counts like-new and unlisted replicas */
    int64_t *removed; /* nodes, toward the policy's max_terminate and then each quota's */
} sp_situation;

/* Copies of a shape's share on one device. In a composite, `member` says whose. */
typedef struct sp_device_use {
    size_t shape, member;
    const char *resource;
    size_t device;
    int64_t count;
} sp_device_use;

/* The pattern of an existing node, or of `count` hosts in each replica of a batch. */
typedef struct sp_host_pattern {
    size_t node; /* or SP_NONE */
    bool first_host;
    int64_t count;
    sp_pattern_entry *entries; /* their items are shapes */
    sp_device_use *device_uses;
    size_t entry_count, device_use_count;
} sp_host_pattern;

/* Like replicas that are coming or to be launched; or, with no type, existing nodes. */
typedef struct sp_batch {
    size_t type;
    int64_t replicas, priority;
    sp_host_pattern *host_patterns;
    size_t host_pattern_count;
} sp_batch;

/* How the floors, or the demands and gangs, are served. */
typedef struct sp_serving {
    SP_VECTOR(sp_batch) batches;
    int64_t *served; /* by member */
} sp_serving;

enum {
    SP_HELD_FOR_MIN = 1,
    SP_HELD_FOR_FLOOR = 2,
    SP_HELD_FOR_WORK = 4
};

/* One answer to one situation. */
typedef struct sp_outcome {
    sp_serving floors, demands;
    int64_t *fresh;             /* by type: the replicas that are coming or launched */
    uint8_t *held;              /* by replica */
    SP_VECTOR(size_t) released; /* replicas that go as idle, the longest idle first */
    int64_t *missing;           /* of mins, then of floors and of demands at each priority */
    bool complete;              /* all that fits anywhere is served */
    bool strayed;               /* it could not place all of its warm start */
    sp_wide cost;
    sp_wide bound; /* -1 if none was proven */
} sp_outcome;

/* A packing for a search to start from. Only the batches are set, without their devices. */
typedef struct sp_warm_start {
    sp_serving floors, demands;
    bool exact; /* it was made for this very situation: make its launches too, and move nothing */
    sp_wide bound; /* of an exact one */
} sp_warm_start;

typedef struct sp_answer {
    uint64_t question;
    const sp_outcome *outcome;
} sp_answer;

typedef struct sp_planner {
    sp_arena *arena, *model_arena, *scratch;
    const sp_rules *rules;
    const sp_cluster *cluster; /* the rules' */
    sp_callbacks *callbacks;
    bool blind;
    size_t level_count;    /* the length of an outcome's `missing` */
    size_t *replica_order; /* in which to fill them: busy ones first, the longest idle last */
    sp_replica_status *statuses;
    int64_t *max_terminate; /* as a situation's `removed` */
    SP_VECTOR(sp_answer) answers;
} sp_planner;

/* What the plan does, before max_launch. */
typedef struct sp_decision {
    sp_situation start; /* once all that must go has gone */
    sp_situation end;   /* once the plan is carried out */
    const sp_outcome *outcome;
    scaleplan_terminate_reason *reasons; /* by replica, for those gone */
    int64_t *cancelled;                  /* by type */
    const bool *standing_in; /* by replica: it takes the place of one of the outcome's launches */
    int64_t *at_hand;        /* by type: those, and the replicas that were coming at the start */
    sp_wide bound;           /* -1 unless the last round proved it */
} sp_decision;

/* planner.c */
sp_planner *sp_planner_new(sp_arena *arena, sp_workspace *workspace, const sp_rules *rules);
sp_situation sp_situation_now(sp_planner *planner);
sp_situation sp_situation_copy(sp_planner *planner, sp_situation situation);
void sp_situation_remove(const sp_planner *planner, sp_situation *situation, size_t replica);
/* By type, the replicas that count toward its min. */
int64_t *sp_situation_counts(const sp_planner *planner, sp_arena *arena, sp_situation situation);
/* By limit. Replicas that are out count only if `with_out`. */
sp_wide *sp_situation_charges(const sp_planner *planner, sp_arena *arena, sp_situation situation,
                              bool with_out);

/* Whether one more replica of the type could be launched. `charged` is by limit. */
bool sp_may_launch(const sp_planner *planner, sp_situation situation, const sp_wide *charged,
                   size_t type);

/* Whether a budget of nodes allows so many more; one replica is always allowed, unless it is 0. */
static inline bool sp_budget_allows(int64_t budget, int64_t used, int64_t more) {
    return used ? used + more <= budget : budget > 0;
}

/* Whether every max_terminate that covers the replica allows it to go too. */
bool sp_may_remove(const sp_planner *planner, const int64_t *removed, size_t replica);
void sp_count_removal(const sp_planner *planner, int64_t *removed, size_t replica);

/* removal.c: removes the failed, the outdated and what is over a limit, and fills `start`. */
sp_decision sp_remove_unwanted(sp_planner *planner, const sp_result *base);

/* decide.c */
const sp_outcome *sp_decide(sp_planner *planner, sp_situation situation, scaleplan_effort effort);
/* Keeps what it can of the start, and adds the rest around it. It proves no bound. */
const sp_outcome *sp_decide_from(sp_planner *planner, sp_situation situation,
                                 scaleplan_effort effort, const sp_warm_start *start);
/* Adds to `missing`, by the first shape of each priority. */
void sp_count_missing(const sp_work *asked, const int64_t *served, int64_t *missing);
/* Negative if `a` serves more. */
int sp_service_order(const sp_planner *planner, const sp_outcome *a, const sp_outcome *b);
/* A lower bound on the launch cost of serving these counts of each member. `ceiling` is the cost of
 * a known plan. */
sp_wide sp_prove_for(sp_planner *planner, sp_situation situation, const int64_t *floors,
                     const int64_t *demands, sp_wide ceiling, scaleplan_effort effort);

/* For a plan that serves these counts of each demand, and launches for `cost`. */
sp_last_copies sp_find_last_copies(sp_planner *planner, sp_situation situation,
                                   const int64_t *demands, sp_wide cost);

/* last_packing.c: NULL if the problem has none. */
const sp_warm_start *sp_last_packing(sp_planner *planner);

/* settle.c: fills the rest of the decision. `last` may be NULL. */
void sp_settle(sp_planner *planner, sp_decision *decision, const sp_warm_start *last,
               scaleplan_effort effort);
/* The outcome if it was decided before, else NULL. */
const sp_outcome *sp_recall(const sp_planner *planner, sp_situation situation,
                            scaleplan_effort effort);

#endif
