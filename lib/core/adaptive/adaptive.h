/* policy.adaptive: three rules that look past one plan, to the bill over time. What they know of
 * earlier rounds is the problem's `forecast`, which the tracker writes. */
#ifndef SCALEPLAN_ADAPTIVE_ADAPTIVE_H
#define SCALEPLAN_ADAPTIVE_ADAPTIVE_H

#include "base/phrase.h"
#include "plan/plan.h"

typedef struct sp_choice {
    scaleplan_choice_reason reason;
    const char *type, *node, *id; /* each may be NULL */
    const char *message;
} sp_choice;

typedef struct sp_adaptive {
    sp_arena *arena;
    sp_workspace *workspace;
    const sp_cluster *cluster;
    const scaleplan_record *policy, *forecast; /* the second may be NULL */
    bool blind;                                /* said to be, or seen to be */
    const scaleplan_record **spares;           /* by type: its entry in the forecast, or NULL */
    sp_wide *move_costs;
    SP_VECTOR(sp_choice) choices;
} sp_adaptive;

/* NULL if the policy does not ask for it, and the calls below then do nothing. It sets
 * the order in which the rules fill nodes. */
sp_adaptive *sp_adaptive_new(sp_arena *arena, sp_workspace *workspace, sp_rules *rules);
/* Changes a plain plan's placements, before it is consolidated. */
void sp_adaptive_place(sp_adaptive *adaptive, sp_result *result);
/* Whether to leave consolidation for a later round, since a recent search found nothing. */
bool sp_adaptive_defers_moves(const sp_adaptive *adaptive);
/* By node, what restarting its work costs, as a price over the time that it is expected to run. */
const sp_wide *sp_adaptive_move_costs(sp_adaptive *adaptive);
/* Adds the spares to an explained plan, and says why its moves pay. */
void sp_adaptive_finish(sp_adaptive *adaptive, sp_result *result);

/* The largest part of any of the host's resources that one copy takes; above 1 if it is too large.
 */
double sp_dominant_share(const sp_host *host, const scaleplan_record *demand);

/* Whether work waits that is below min_priority. A spare would be a launch for it. */
bool sp_has_held_work(const sp_cluster *cluster);

/* The number of what the record's field names, or SP_NONE. */
static inline size_t sp_named_in(const sp_names *names, const scaleplan_record *record,
                                 scaleplan_field field) {
    const sp_value *name = sp_record_value(record, field);
    return name ? sp_names_find(names, name->text) : SP_NONE;
}

/* ---- Within this folder ---- */

/* To three significant digits, for a message. */
sp_number_text sp_rough(double number);
/* Plans again under other rules, and takes that plan if it serves the same work. */
bool sp_replan(sp_adaptive *adaptive, sp_rules rules, sp_result *result);
void sp_decline_dear_slots(sp_adaptive *adaptive, sp_result *result);
void sp_terminate_others_first(sp_adaptive *adaptive, sp_result *result);
void sp_hold_spares(sp_adaptive *adaptive, sp_result *result);
void sp_explain_moves(sp_adaptive *adaptive, sp_result *result);

#endif
