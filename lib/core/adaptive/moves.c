/* Moves that pay for their restarts. Work that has run for long tends to run for long yet: the
 * chance that it runs t seconds more is taken as sqrt(age / (age + t)). */
#include "adaptive/adaptive.h"
#include "pack/tuning.h"
#include "rules/devices.h"

#include <math.h>

/* Equally likely points of an exponential discount, in horizons: -ln(1 - (i + 0.5) / 8). */
#define MOMENTS 8
static const double moments[MOMENTS] = {0.0645, 0.2076, 0.3747, 0.5754,
                                        0.8267, 1.1632, 1.674,  2.7726};

/* Not pow, whose last bit depends on the platform. */
static double power(double base, int64_t exponent) {
    double result = 1;
    for (; exponent; exponent /= 2) {
        result *= exponent % 2 ? base : 1;
        base *= base;
    }
    return result;
}

static int64_t copies_to_move(const scaleplan_record *workload) {
    return sp_workload_copies(workload, false) - sp_workload_copies(workload, true);
}

static double copies_on(const sp_node *node) {
    sp_list workloads = sp_record_list(node->record, SCALEPLAN_FIELD_WORKLOADS);
    double copies = 0;
    for (size_t w = 0; w < workloads.count; w++)
        copies += (double)copies_to_move(workloads.at[w].record);
    return copies;
}

/* How long the node is expected to hold any of its work, discounted; in whole seconds, so that the
 * order of its workloads does not show. */
static double expected_life_s(const sp_node *node) {
    double ended[MOMENTS];
    for (size_t i = 0; i < MOMENTS; i++)
        ended[i] = 1;
    sp_list workloads = sp_record_list(node->record, SCALEPLAN_FIELD_WORKLOADS);
    for (size_t w = 0; w < workloads.count; w++) {
        const sp_value *given = sp_record_value(workloads.at[w].record, SCALEPLAN_FIELD_AGE_S);
        double age_s = given ? given->number : SP_USUAL_AGE_S;
        int64_t copies = copies_to_move(workloads.at[w].record);
        for (size_t i = 0; i < MOMENTS; i++)
            ended[i] *= power(1 - sqrt(age_s / (age_s + moments[i] * SP_MOVE_HORIZON_S)), copies);
    }
    double life_s = 0;
    for (size_t i = 0; i < MOMENTS; i++)
        life_s += (1 - ended[i]) * SP_MOVE_HORIZON_S / MOMENTS;
    return fmax(1, floor(life_s));
}

/* Without a forecast, what the listed work costs now, per copy. */
static double job_price(const sp_adaptive *adaptive) {
    const sp_value *seen = sp_record_value(adaptive->forecast, SCALEPLAN_FIELD_JOB_PRICE);
    if (seen)
        return seen->number;
    sp_wide price = 0;
    double copies = 0;
    for (size_t n = 0; n < adaptive->cluster->node_count; n++) {
        double own = copies_on(&adaptive->cluster->nodes[n]);
        price += own > 0 ? adaptive->cluster->nodes[n].price : 0;
        copies += own;
    }
    return sp_price_to_number(price) / fmax(1, copies);
}

static double boot_s(const sp_adaptive *adaptive) {
    const sp_value *known = sp_record_value(adaptive->policy, SCALEPLAN_FIELD_BOOT_S);
    known = known ? known : sp_record_value(adaptive->forecast, SCALEPLAN_FIELD_BOOT_S);
    return known ? known->number : SP_USUAL_BOOT_S;
}

static double moves_after_s(const sp_adaptive *adaptive) {
    return scaleplan_record_number(adaptive->forecast, SCALEPLAN_FIELD_MOVES_AFTER_S);
}

bool sp_adaptive_defers_moves(const sp_adaptive *adaptive) {
    return adaptive && moves_after_s(adaptive) > 0 &&
           sp_record_value(adaptive->cluster->policy, SCALEPLAN_FIELD_CONSOLIDATE);
}

const sp_wide *sp_adaptive_move_costs(sp_adaptive *adaptive) {
    if (!adaptive || !sp_record_value(adaptive->cluster->policy, SCALEPLAN_FIELD_CONSOLIDATE))
        return NULL;
    const sp_cluster *cluster = adaptive->cluster;
    double restart_s = scaleplan_record_number(adaptive->policy, SCALEPLAN_FIELD_RESTART_S);
    double wait_price =
        scaleplan_record_number(adaptive->policy, SCALEPLAN_FIELD_WAIT_COST) * job_price(adaptive);
    /* The node is paid for while the next one boots, and the work that is lost is run again. */
    double paid_twice_s = boot_s(adaptive) + restart_s;
    adaptive->move_costs = SP_NEW(adaptive->arena, sp_wide, cluster->node_count);
    for (size_t n = 0; n < cluster->node_count; n++) {
        const sp_node *node = &cluster->nodes[n];
        double price = sp_price_to_number(node->price);
        double cost = copies_on(node) * restart_s * wait_price + paid_twice_s * price;
        adaptive->move_costs[n] = sp_price_from_number(fmin(cost / expected_life_s(node), price));
    }
    return adaptive->move_costs;
}

void sp_explain_moves(sp_adaptive *adaptive, sp_result *result) {
    if (sp_adaptive_defers_moves(adaptive)) {
        sp_phrase message = {.arena = adaptive->arena};
        sp_phrase_add(&message, "The last search found no move that pays. The next is in %s s.",
                      sp_number(moves_after_s(adaptive)).text);
        SP_PUSH(adaptive->arena, adaptive->choices,
                (sp_choice){.reason = SCALEPLAN_CHOICE_MOVE, .message = message.text});
        result->next_change_s = fmin(result->next_change_s, moves_after_s(adaptive));
    }
    for (size_t i = 0; i < result->drained.count; i++) {
        size_t n = result->drained.at[i];
        const sp_node *node = &adaptive->cluster->nodes[n];
        sp_phrase message = {.arena = adaptive->arena};
        sp_phrase_add(&message,
                      "%s is worth draining: by its age, its work should run for %s h more, over "
                      "which its restarts cost %s/h.",
                      node->id, sp_rough(expected_life_s(node) / 3600).text,
                      sp_rough(sp_price_to_number(adaptive->move_costs[n])).text);
        SP_PUSH(adaptive->arena, adaptive->choices,
                (sp_choice){SCALEPLAN_CHOICE_MOVE, NULL, node->id, NULL, message.text});
    }
}
