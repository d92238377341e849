/* From the history to the spares that are worth their price. */
#include "track/history.h"

#include "adaptive/adaptive.h"
#include "pack/tuning.h"

#include <math.h>

/* The count whose saved waiting most exceeds its price. `worth` is what one arrival an hour saves,
 * and `price` that of a replica. */
static void add_spares(const scaleplan_record *past, double decay, double worth, double price,
                       scaleplan_record *forecast) {
    sp_list uses = sp_record_list(past, SCALEPLAN_FIELD_SPARES);
    double sums[SP_MOST_SPARES + 1] = {0}, best = 0;
    size_t count = 0;
    for (size_t k = 1; k <= SP_MIN(uses.count, SP_MOST_SPARES); k++) {
        sums[k] = sums[k - 1] +
                  decay * scaleplan_record_number(uses.at[k - 1].record, SCALEPLAN_FIELD_ARRIVALS);
        if (sums[k] * worth - (double)k * price > best) {
            best = sums[k] * worth - (double)k * price;
            count = k;
        }
    }
    if (!count)
        return;
    /* The first to stop paying is the run of last spares with the least mean. */
    double least = INFINITY;
    for (size_t k = 0; k < count; k++)
        least = fmin(least, (sums[count] - sums[k]) / (double)(count - k));
    double left_s = SP_DEMAND_MEMORY_S * fmin(log(least * worth / price), 10);
    scaleplan_record *spares = scaleplan_record_add(forecast, SCALEPLAN_FIELD_SPARES);
    scaleplan_record_set_text(spares, SCALEPLAN_FIELD_TYPE,
                              scaleplan_record_text(past, SCALEPLAN_FIELD_NAME));
    scaleplan_record_set_number(spares, SCALEPLAN_FIELD_COUNT, (double)count);
    scaleplan_record_set_number(spares, SCALEPLAN_FIELD_ARRIVALS, fmin(sums[count], 1e15));
    scaleplan_record_set_number(spares, SCALEPLAN_FIELD_NEXT_CHANGE_S, fmax(1, ceil(left_s)));
}

static double mean_boot_s(sp_list types) {
    double total_s = 0, count = 0;
    for (size_t i = 0; i < types.count; i++) {
        const sp_value *boot = sp_record_value(types.at[i].record, SCALEPLAN_FIELD_BOOT_S);
        total_s += boot ? round(boot->number) : 0;
        count += boot != NULL;
    }
    return count > 0 ? total_s / count : SP_USUAL_BOOT_S;
}

void sp_forecast(const scaleplan_record *history, double now_s, const sp_cluster *cluster) {
    scaleplan_record *root = scaleplan_problem_root(cluster->problem);
    scaleplan_record *policy = scaleplan_record_at(root, SCALEPLAN_FIELD_POLICY, 0);
    scaleplan_record *forecast = scaleplan_record_add(root, SCALEPLAN_FIELD_FORECAST);
    sp_list pasts = sp_record_list(history, SCALEPLAN_FIELD_NODE_TYPES);
    double job_price = scaleplan_record_number(history, SCALEPLAN_FIELD_JOB_PRICE);
    double followed = scaleplan_record_number(history, SCALEPLAN_FIELD_FOLLOWED);
    double usual_boot_s = mean_boot_s(pasts);
    if (!isnan(job_price))
        scaleplan_record_set_number(forecast, SCALEPLAN_FIELD_JOB_PRICE, job_price);
    scaleplan_record_set_number(forecast, SCALEPLAN_FIELD_BOOT_S, usual_boot_s);
    double rested_s = now_s - scaleplan_record_number(history, SCALEPLAN_FIELD_WEIGHED_S);
    if (rested_s >= 0 && rested_s < SP_MOVE_INTERVAL_S)
        scaleplan_record_set_number(forecast, SCALEPLAN_FIELD_MOVES_AFTER_S,
                                    ceil(SP_MOVE_INTERVAL_S - rested_s));
    if (followed < 0.5)
        scaleplan_record_set_number(forecast, SCALEPLAN_FIELD_SCHEDULER, SCALEPLAN_SCHEDULER_BLIND);
    /* Idle timeouts hold until it is known that they need not. A blind scheduler would spread work
     * over the spares, which are then replaced, without end. */
    double watched_s = now_s - scaleplan_record_number(history, SCALEPLAN_FIELD_SINCE_S);
    if (!(watched_s >= SP_DEMAND_MEMORY_S) || followed < 0.5 ||
        sp_record_integer(policy, SCALEPLAN_FIELD_SCHEDULER) == SCALEPLAN_SCHEDULER_BLIND)
        return;
    scaleplan_record_set_number(policy, SCALEPLAN_FIELD_IDLE_TIMEOUT_S, 0);
    /* No start has shown yet what the scheduler does. */
    if (followed == 0.5)
        return;
    double wait_price = job_price * scaleplan_record_number(
                                        scaleplan_record_at(policy, SCALEPLAN_FIELD_ADAPTIVE, 0),
                                        SCALEPLAN_FIELD_WAIT_COST);
    double decay = sp_history_decay(history, now_s);
    for (size_t i = 0; i < pasts.count; i++) {
        const scaleplan_record *past = pasts.at[i].record;
        size_t t = sp_named_in(&cluster->type_names, past, SCALEPLAN_FIELD_NAME);
        if (t == SP_NONE)
            continue;
        const sp_type *type = &cluster->types[t];
        double boot_s = sp_boot_s(policy, type->record, past, usual_boot_s);
        add_spares(past, decay, wait_price * boot_s / 3600,
                   sp_price_to_number((sp_wide)type->price * type->hosts), forecast);
    }
}
