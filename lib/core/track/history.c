/* Learns from each plan how many spares would have saved how much waiting.
 *
 * With k spares, each replaced as it is taken, a job waits only if its type's replicas in use have
 * risen by more than k within one boot time: a base stock, in the terms of inventory theory. So
 * each job that needs an empty node is credited to the spare of that rank, whether or not one was
 * there, and holding spares does not sway what is learned. */
#include "track/history.h"

#include "adaptive/adaptive.h"
#include "pack/tuning.h"

#include <math.h>

/* In arrivals an hour. Less is forgotten. */
#define LEAST_RATE 1e-3

/* What one round shows of a type. */
typedef struct type_round {
    const scaleplan_record *past;
    double boot_s, learned_boot_s;
    double in_use;  /* replicas, with those that the plan gives work */
    double waiting; /* jobs on nodes that are not up */
    double queued;  /* the same with nodes that have just come up, and without moved jobs */
    double served;  /* new jobs on nodes that are empty, or were within a boot time */
} type_round;

typedef struct jobs {
    double waiting, moved;
} jobs;

typedef struct learner {
    sp_arena *arena;
    const sp_cluster *cluster;
    const scaleplan_record *before;
    scaleplan_record *after;
    double now_s, followed, new_jobs;
    bool holds_work; /* some that waits may cause no launch, so none counts toward spares */
    type_round *types;
    jobs *placed;   /* by node */
    bool *counted;  /* by replica */
    sp_names nodes; /* of `before` */
} learner;

double sp_boot_s(const scaleplan_record *policy, const scaleplan_record *type,
                 const scaleplan_record *past, double usual_s) {
    const scaleplan_record *sources[] = {
        type, scaleplan_record_at(policy, SCALEPLAN_FIELD_ADAPTIVE, 0), past};
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
        const sp_value *boot = sp_record_value(sources[i], SCALEPLAN_FIELD_BOOT_S);
        if (boot)
            return boot->number;
    }
    return usual_s;
}

double sp_history_decay(const scaleplan_record *history, double now_s) {
    double gap_s = now_s - scaleplan_record_number(history, SCALEPLAN_FIELD_TIME_S);
    return gap_s >= 0 ? exp(-gap_s / SP_DEMAND_MEMORY_S) : 0;
}

static double number_or(const scaleplan_record *record, scaleplan_field field, double otherwise) {
    const sp_value *value = sp_record_value(record, field);
    return value ? value->number : otherwise;
}

/* Leaves out 0 and NaN, and keeps the rest within the field's range. */
static void put(scaleplan_record *record, scaleplan_field field, double number) {
    if (number > 0)
        scaleplan_record_set_number(
            record, field,
            fmin(number, scaleplan_field_maximum(scaleplan_record_kind(record), field)));
}

static void recall(learner *learn) {
    const sp_cluster *cluster = learn->cluster;
    sp_list nodes = sp_record_list(learn->before, SCALEPLAN_FIELD_NODES);
    for (size_t i = 0; i < nodes.count; i++) {
        const char *id = scaleplan_record_text(nodes.at[i].record, SCALEPLAN_FIELD_ID);
        if (id)
            sp_names_put(learn->arena, &learn->nodes, id, i);
    }
    sp_list types = sp_record_list(learn->before, SCALEPLAN_FIELD_NODE_TYPES);
    for (size_t i = 0; i < types.count; i++) {
        size_t t = sp_named_in(&cluster->type_names, types.at[i].record, SCALEPLAN_FIELD_NAME);
        if (t != SP_NONE)
            learn->types[t].past = types.at[i].record;
    }
    for (size_t t = 0; t < cluster->type_count; t++) {
        type_round *type = &learn->types[t];
        type->boot_s =
            sp_boot_s(cluster->policy, cluster->types[t].record, type->past, SP_USUAL_BOOT_S);
        type->learned_boot_s = number_or(type->past, SCALEPLAN_FIELD_BOOT_S, NAN);
    }
}

static jobs jobs_of(const scaleplan_record *placement) {
    jobs all = {0};
    sp_list demands = sp_record_list(placement, SCALEPLAN_FIELD_DEMANDS);
    for (size_t i = 0; i < demands.count; i++)
        all.waiting += sp_amount_to_number(demands.at[i].amount);
    sp_list moved = sp_record_list(placement, SCALEPLAN_FIELD_MOVED);
    for (size_t i = 0; i < moved.count; i++)
        all.moved += number_or(moved.at[i].record, SCALEPLAN_FIELD_COUNT, 1);
    return all;
}

/* Moved jobs wait in later rounds, but are no arrivals. */
static void add_booting(type_round *type, jobs placed, double nodes) {
    type->waiting += (placed.waiting + placed.moved) * nodes;
    type->queued += placed.waiting * nodes;
}

static void read_placements(learner *learn, const scaleplan_record *plan) {
    const sp_cluster *cluster = learn->cluster;
    sp_list placements = sp_record_list(plan, SCALEPLAN_FIELD_PLACEMENTS);
    for (size_t p = 0; p < placements.count; p++) {
        const scaleplan_record *placement = placements.at[p].record;
        size_t n = sp_named_in(&cluster->node_ids, placement, SCALEPLAN_FIELD_NODE);
        size_t t = sp_named_in(&cluster->type_names, placement, SCALEPLAN_FIELD_TYPE);
        if (n != SP_NONE) {
            learn->placed[n] = jobs_of(placement);
        } else if (t != SP_NONE) {
            double nodes = number_or(placement, SCALEPLAN_FIELD_COUNT, 1);
            learn->types[t].in_use += nodes / (double)cluster->types[t].hosts;
            add_booting(&learn->types[t], jobs_of(placement), nodes);
        }
    }
}

/* In whole millionths, so that the order of the resources does not show. */
static double load_of(const sp_node *node) {
    double load = 0;
    for (size_t i = 0; node->busy && i < node->host.resources.count; i++) {
        const sp_entry *offer = &node->host.resources.at[i];
        if (offer->amount)
            load += ceil(1e6 * (double)sp_node_used(node, offer->key) / (double)offer->amount);
    }
    return fmax(load, node->busy) / 1e6;
}

/* A node that is new was launched by the last round's plan. */
static double launch_s(const learner *learn, const scaleplan_record *past) {
    return number_or(past, SCALEPLAN_FIELD_PENDING_SINCE_S,
                     number_or(learn->before, SCALEPLAN_FIELD_TIME_S, -1e16));
}

/* A launch from before the history, or before a gap in it, tells nothing. */
static void learn_boot(const learner *learn, type_round *type, double launch_s) {
    double boot_s = learn->now_s - launch_s;
    if (!(launch_s >= number_or(learn->before, SCALEPLAN_FIELD_SINCE_S, NAN) && boot_s >= 0))
        return;
    double mean_s = isnan(type->learned_boot_s) ? boot_s : type->learned_boot_s;
    type->learned_boot_s = mean_s + (boot_s - mean_s) / SP_RECENT_BOOTS;
}

static void learn_running(learner *learn, const sp_node *node, jobs placed,
                          const scaleplan_record *past, scaleplan_record *kept) {
    type_round *type = &learn->types[node->type];
    double load = load_of(node), load_before = number_or(past, SCALEPLAN_FIELD_LOAD, 0);
    double placed_before = number_or(past, SCALEPLAN_FIELD_WAITING, 0);
    double empty_s = node->busy ? number_or(past, SCALEPLAN_FIELD_SINCE_S, NAN) : learn->now_s;
    bool fresh = learn->now_s - empty_s <= type->boot_s;
    /* A node that is first seen running has booted between two rounds, if one was awaited. */
    if (past ? sp_record_value(past, SCALEPLAN_FIELD_PENDING_SINCE_S) != NULL
             : sp_record_value(type->past, SCALEPLAN_FIELD_WAITING) != NULL) {
        learn_boot(learn, type, launch_s(learn, past));
        type->queued += placed.waiting;
    } else {
        /* Jobs that the last plan put there, and that have not started, are not new. */
        double arrived = fmax(0, placed.waiting - (load > load_before ? 0 : placed_before));
        learn->new_jobs += arrived;
        type->served += fresh ? arrived : 0;
        if (past && load > load_before)
            learn->followed += ((placed_before > 0) - learn->followed) / SP_RECENT_STARTS;
    }
    put(kept, SCALEPLAN_FIELD_LOAD, load);
    put(kept, SCALEPLAN_FIELD_WAITING, placed.waiting + placed.moved);
    if (fresh)
        scaleplan_record_set_number(kept, SCALEPLAN_FIELD_SINCE_S, empty_s);
}

static void learn_node(learner *learn, const sp_node *node, jobs placed) {
    if (node->type == SP_NONE || !sp_node_takes_work(node))
        return;
    if ((node->busy || placed.waiting + placed.moved > 0) && !learn->counted[node->replica]) {
        learn->counted[node->replica] = true;
        learn->types[node->type].in_use++;
    }
    const scaleplan_record *past = scaleplan_record_at(learn->before, SCALEPLAN_FIELD_NODES,
                                                       sp_names_find(&learn->nodes, node->id));
    scaleplan_record *kept = scaleplan_record_add(learn->after, SCALEPLAN_FIELD_NODES);
    scaleplan_record_set_text(kept, SCALEPLAN_FIELD_ID, node->id);
    if (node->state == SCALEPLAN_STATE_RUNNING) {
        learn_running(learn, node, placed, past, kept);
        return;
    }
    add_booting(&learn->types[node->type], placed, 1);
    scaleplan_record_set_number(kept, SCALEPLAN_FIELD_PENDING_SINCE_S, launch_s(learn, past));
}

/* Jobs that are credited evenly to the spares from `first` up to, but not with, `end`. */
typedef struct credit {
    double first, end, jobs;
} credit;

static void add_rise(scaleplan_record *kept, double time_s, double from) {
    scaleplan_record *rise = scaleplan_record_add(kept, SCALEPLAN_FIELD_RISES);
    scaleplan_record_set_number(rise, SCALEPLAN_FIELD_TIME_S, time_s);
    put(rise, SCALEPLAN_FIELD_COUNT, from);
}

/* A rise that has since been undone is dropped, as the spare that it took came back. */
static credit learn_rises(const learner *learn, const type_round *type, double arrived,
                          scaleplan_record *kept) {
    double before = learn->before ? number_or(type->past, SCALEPLAN_FIELD_COUNT, 0) : type->in_use;
    double lowest = before, unexpired = 0;
    sp_list rises = sp_record_list(type->past, SCALEPLAN_FIELD_RISES);
    for (size_t i = 0; i < rises.count; i++) {
        double time_s = number_or(rises.at[i].record, SCALEPLAN_FIELD_TIME_S, NAN);
        double from = number_or(rises.at[i].record, SCALEPLAN_FIELD_COUNT, 0);
        if (!(time_s <= learn->now_s && learn->now_s - time_s < type->boot_s) ||
            from >= type->in_use)
            continue;
        add_rise(kept, time_s, from);
        lowest = fmin(lowest, from);
        unexpired = 1 - (learn->now_s - time_s) / type->boot_s;
    }
    if (type->in_use <= before)
        return (credit){type->in_use - lowest - 1, type->in_use - lowest, arrived * unexpired};
    add_rise(kept, learn->now_s, before);
    return (credit){before - lowest, type->in_use - lowest, arrived};
}

static void learn_rates(const learner *learn, const type_round *type, credit earned,
                        scaleplan_record *kept) {
    sp_list past = sp_record_list(type->past, SCALEPLAN_FIELD_SPARES);
    double decay = past.count ? sp_history_decay(learn->before, learn->now_s) : 0;
    double rates[SP_MOST_SPARES];
    size_t count = 0;
    for (size_t k = 0; k < SP_MOST_SPARES && (k < past.count || (double)k < earned.end); k++) {
        rates[k] =
            k < past.count ? decay * number_or(past.at[k].record, SCALEPLAN_FIELD_ARRIVALS, 0) : 0;
        if ((double)k >= earned.first && (double)k < earned.end)
            rates[k] += earned.jobs / (earned.end - earned.first) * 3600 / SP_DEMAND_MEMORY_S;
        count = rates[k] >= LEAST_RATE ? k + 1 : count;
    }
    for (size_t k = 0; k < count; k++)
        put(scaleplan_record_add(kept, SCALEPLAN_FIELD_SPARES), SCALEPLAN_FIELD_ARRIVALS, rates[k]);
}

static void learn_type(learner *learn, const char *name, type_round *type) {
    if (!type->past && type->in_use == 0 && isnan(type->learned_boot_s))
        return;
    type->in_use = ceil(type->in_use);
    double queued = fmax(0, type->queued - number_or(type->past, SCALEPLAN_FIELD_WAITING, 0));
    learn->new_jobs += queued;
    scaleplan_record *kept = scaleplan_record_add(learn->after, SCALEPLAN_FIELD_NODE_TYPES);
    scaleplan_record_set_text(kept, SCALEPLAN_FIELD_NAME, name);
    put(kept, SCALEPLAN_FIELD_BOOT_S, type->learned_boot_s);
    put(kept, SCALEPLAN_FIELD_COUNT, type->in_use);
    put(kept, SCALEPLAN_FIELD_WAITING, type->waiting);
    double arrived = learn->holds_work ? 0 : queued + type->served;
    learn_rates(learn, type, learn_rises(learn, type, arrived, kept), kept);
}

/* The least, over the types that hold it, of its dominant share of the price; or infinity. */
static double fair_price(const sp_cluster *cluster, const scaleplan_record *demand) {
    double least = INFINITY;
    for (const sp_type *type = cluster->types; type < cluster->types + cluster->type_count;
         type++) {
        double share = sp_dominant_share(&type->first_host, demand);
        double price = share * sp_price_to_number(type->price);
        if (share <= 1 && price < least && sp_host_admits(&type->first_host, demand))
            least = price;
    }
    return least;
}

typedef struct price_sample {
    double total, copies;
} price_sample;

static void sample_prices(const sp_cluster *cluster, sp_list demands, price_sample *sample) {
    for (size_t i = 0; i < demands.count; i += 1 + demands.count / SP_PRICED_DEMANDS) {
        double price = fair_price(cluster, demands.at[i].record);
        double copies = number_or(demands.at[i].record, SCALEPLAN_FIELD_COUNT, 1);
        sample->total += isfinite(price) ? price * copies : 0;
        sample->copies += isfinite(price) ? copies : 0;
    }
}

/* The new jobs are taken to be like all that wait. */
static void learn_job_price(const learner *learn) {
    const scaleplan_record *root = learn->cluster->problem->tree.root;
    double mean = number_or(learn->before, SCALEPLAN_FIELD_JOB_PRICE, 0);
    double count = number_or(learn->before, SCALEPLAN_FIELD_COUNT, 0);
    price_sample sample = {0};
    if (learn->new_jobs > 0) {
        sample_prices(learn->cluster, sp_record_list(root, SCALEPLAN_FIELD_DEMANDS), &sample);
        sp_list gangs = sp_record_list(root, SCALEPLAN_FIELD_GANGS);
        for (size_t g = 0; g < gangs.count; g += 1 + gangs.count / SP_PRICED_DEMANDS)
            sample_prices(learn->cluster,
                          sp_record_list(gangs.at[g].record, SCALEPLAN_FIELD_BUNDLES), &sample);
    }
    if (sample.copies > 0) {
        count += learn->new_jobs;
        mean += (sample.total / sample.copies - mean) * learn->new_jobs / count;
    }
    put(learn->after, SCALEPLAN_FIELD_JOB_PRICE, mean);
    put(learn->after, SCALEPLAN_FIELD_COUNT, fmin(count, SP_RECENT_JOBS));
}

static void note_search(const learner *learn, const scaleplan_record *plan) {
    const scaleplan_record *forecast =
        scaleplan_record_at(learn->cluster->problem->tree.root, SCALEPLAN_FIELD_FORECAST, 0);
    double weighed_s = number_or(forecast, SCALEPLAN_FIELD_MOVES_AFTER_S, 0) > 0
                           ? number_or(learn->before, SCALEPLAN_FIELD_WEIGHED_S, learn->now_s)
                           : learn->now_s;
    if (sp_record_value(learn->cluster->policy, SCALEPLAN_FIELD_CONSOLIDATE) &&
        !sp_record_list(plan, SCALEPLAN_FIELD_DRAIN).count)
        scaleplan_record_set_number(learn->after, SCALEPLAN_FIELD_WEIGHED_S, weighed_s);
}

void sp_history_add(sp_arena *arena, const sp_cluster *cluster, const scaleplan_record *plan,
                    double now_s, const scaleplan_record *before, scaleplan_record *after) {
    learner learn = {
        .arena = arena,
        .cluster = cluster,
        .before = before,
        .after = after,
        .now_s = now_s,
        .followed = scaleplan_record_number(before ? before : after, SCALEPLAN_FIELD_FOLLOWED),
        .holds_work = sp_has_held_work(cluster),
        .types = SP_NEW(arena, type_round, cluster->type_count),
        .placed = SP_NEW(arena, jobs, cluster->node_count),
        .counted = SP_NEW(arena, bool, cluster->replica_count),
    };
    recall(&learn);
    read_placements(&learn, plan);
    for (size_t n = 0; n < cluster->node_count; n++)
        learn_node(&learn, &cluster->nodes[n], learn.placed[n]);
    for (size_t t = 0; t < cluster->type_count; t++)
        learn_type(&learn, cluster->types[t].name, &learn.types[t]);
    learn_job_price(&learn);
    note_search(&learn, plan);
    scaleplan_record_set_number(after, SCALEPLAN_FIELD_FOLLOWED, learn.followed);
    scaleplan_record_set_number(after, SCALEPLAN_FIELD_TIME_S, now_s);
    scaleplan_record_set_number(after, SCALEPLAN_FIELD_SINCE_S,
                                number_or(before, SCALEPLAN_FIELD_SINCE_S, now_s));
}
