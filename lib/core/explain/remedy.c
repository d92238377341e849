#include "explain/remedy.h"

#include "base/sort.h"
#include "explain/free_room.h"
#include "pack/tuning.h"
#include "rules/first_fit.h"

#include <string.h>

/* Unmet work on new replicas of one type. A min, floors and demands can all share them. */
typedef struct queue {
    sp_first_fit kinds[SP_WORK_KINDS];
} queue;

typedef struct type_queues {
    queue own;    /* the work that chose this type */
    queue rivals; /* all the work that it would hold */
} type_queues;

/* What would be added to one of the cluster's limits. */
typedef struct addition {
    sp_wide queued; /* by all queued work, as far as its types' own limits allow */
    sp_wide alone, beyond_queued;
    bool touched;
} addition;

struct sp_remedies {
    int64_t weighings_left, rivals_left;
    sp_set chosen, capped; /* types; the second are the chosen that have limits of their own */
    sp_set candidates;     /* scratch */
    type_queues **queues;  /* by type, once it is chosen */
    addition *additions;   /* by limit */
    SP_VECTOR(size_t) touched;
    SP_VECTOR(sp_request) requests; /* scratch */
    sp_remedy remedy;
};

static struct sp_remedies *remedies_of(sp_explainer *explainer) {
    if (!explainer->remedies) {
        explainer->remedies = SP_NEW(explainer->arena, struct sp_remedies, 1);
        *explainer->remedies = (struct sp_remedies){
            .weighings_left = SP_TYPES_WEIGHED,
            .rivals_left = SP_RIVAL_TRIES,
            .queues = SP_NEW(explainer->arena, type_queues *, explainer->cluster->type_count),
            .additions = SP_NEW(explainer->arena, addition, explainer->rules->limits.count),
        };
    }
    return explainer->remedies;
}

int64_t sp_remedy_replicas(const sp_explainer *explainer, const sp_request *request, size_t type) {
    int64_t copies =
        sp_first_fit_per_replica(explainer->classes, &explainer->classes->list.at[type], request);
    /* No one host holds a gang that takes a whole replica. */
    return copies ? (request->left + copies - 1) / copies : 1;
}

/* ---- Choosing ---- */

enum {
    PAUSED,
    SCARCE,
    BLOCKERS,
    EXCESS,
    RANK,
    PRICE,
    PENALTIES
};

/* Compared in order, and less is better. */
typedef struct penalties {
    double of[PENALTIES];
} penalties;

static penalties weigh(const sp_explainer *explainer, const sp_request *request, size_t t) {
    const sp_type *type = &explainer->cluster->types[t];
    const sp_type_usage *after = &explainer->usage.types[t];
    int64_t replicas = sp_remedy_replicas(explainer, request, t);
    penalties weight = {{
        [PAUSED] = !type->max,
        [SCARCE] = replicas > sp_limit_room(&after->available),
        [BLOCKERS] = replicas > sp_limit_room(&after->max),
        [RANK] = -(double)type->priority,
        [PRICE] = (double)replicas * (double)type->hosts * (double)type->price,
    }};
    for (size_t c = 0; c < after->charges.count; c++) {
        const sp_limit_use *use = &explainer->usage.limits[after->charges.at[c].row];
        sp_wide excess = use->used + after->charges.at[c].amount * replicas - use->limit;
        if (excess > 0) {
            weight.of[BLOCKERS]++;
            weight.of[EXCESS] += (double)excess / (double)(use->limit + 1);
        }
    }
    return weight;
}

static int compare(const penalties *a, const penalties *b) {
    for (size_t i = 0; i < PENALTIES; i++)
        if (a->of[i] != b->of[i])
            return SP_ORDER(a->of[i], b->of[i]);
    return 0;
}

/* The type that takes the least change, or SP_NONE if there is no type among the holders. */
static size_t best_type(sp_explainer *explainer, const sp_request *request, sp_set holders) {
    struct sp_remedies *remedies = remedies_of(explainer);
    sp_set *candidates = &remedies->candidates;
    sp_set_intersect(explainer->arena, candidates, holders, explainer->classes->types);
    size_t most = remedies->weighings_left > 0 ? SIZE_MAX : SP_FEW_TYPES;
    if (most == SP_FEW_TYPES) {
        sp_set_prefer(explainer->arena, candidates, explainer->classes->launchable);
        sp_set_prefer(explainer->arena, candidates, remedies->chosen);
    }
    const sp_type *types = explainer->cluster->types;
    size_t best = SP_NONE;
    penalties least = {{0}};
    SP_EACH_MEMBER (t, *candidates) {
        if (!most--)
            break;
        remedies->weighings_left--;
        penalties weight = weigh(explainer, request, t);
        int order = best == SP_NONE ? -1 : compare(&weight, &least);
        if (order < 0 || (!order && strcmp(types[t].name, types[best].name) < 0)) {
            best = t;
            least = weight;
        }
    }
    return best;
}

static bool all_are_held(sp_explainer *explainer, const sp_subject *subject, sp_set by) {
    size_t count = 0;
    const sp_request *requests = sp_subject_requests(subject, &count);
    for (size_t i = 0; i < count; i++)
        if (!sp_holders(explainer, subject, &requests[i], by, &explainer->found).count)
            return false;
    return true;
}

static bool choose_domain_among(sp_explainer *explainer, sp_subject *subject, sp_set among) {
    size_t count = 0;
    const sp_request *first = sp_subject_requests(subject, &count);
    sp_set *untried = &explainer->other;
    sp_holders(explainer, subject, first, among, untried);
    while (untried->count) {
        size_t type = best_type(explainer, first, *untried);
        size_t host_class =
            type == SP_NONE ? sp_classes_cheapest(explainer->classes, *untried) : type;
        subject->value =
            sp_host_label(explainer->classes->list.at[host_class].host, subject->label);
        if (all_are_held(explainer, subject, among))
            return true;
        sp_set_subtract(explainer->arena, untried, *untried,
                        sp_classes_labelled(explainer->classes, subject->label, subject->value));
    }
    subject->value = NULL;
    return false;
}

bool sp_remedy_choose_domain(sp_explainer *explainer, sp_subject *subject) {
    return !subject->label || subject->value || !subject->part_count ||
           choose_domain_among(explainer, subject, explainer->classes->types) ||
           choose_domain_among(explainer, subject, explainer->classes->all);
}

static void mark_chosen(sp_explainer *explainer, size_t type) {
    struct sp_remedies *remedies = remedies_of(explainer);
    if (type == SP_NONE || remedies->queues[type])
        return;
    type_queues *queues = remedies->queues[type] = SP_NEW(explainer->arena, type_queues, 1);
    for (size_t kind = 0; kind < SP_WORK_KINDS; kind++)
        queues->own.kinds[kind] = queues->rivals.kinds[kind] = (sp_first_fit){
            .host_class = &explainer->classes->list.at[type], .window = SP_NARROW_WINDOW};
    sp_set_insert(explainer->arena, &remedies->chosen, type);
    const sp_type *own = &explainer->cluster->types[type];
    if (own->max != SP_UNLIMITED || own->available != SP_UNLIMITED)
        sp_set_insert(explainer->arena, &remedies->capped, type);
}

void sp_remedy_choose_types(sp_explainer *explainer, sp_subject *subject) {
    size_t count = 0;
    sp_request *requests = sp_subject_requests(subject, &count);
    for (size_t i = 0; i < count && !sp_subject_is_pinned(subject); i++) {
        if (subject->kind != SP_WORK_MIN) {
            /* Anything else would have been given spare room by the plan. */
            bool takes_spare =
                requests[i].among ? requests[i].takes_spare : subject->gang && !subject->whole;
            sp_set among =
                takes_spare ? sp_match_scope(&explainer->matcher) : explainer->classes->types;
            sp_set holders = sp_holders(explainer, subject, &requests[i], among, &explainer->found);
            if (takes_spare)
                sp_spare_take(explainer, subject, &requests[i], holders);
            requests[i].type =
                requests[i].left ? best_type(explainer, &requests[i], holders) : SP_NONE;
        }
        mark_chosen(explainer, requests[i].type);
    }
}

/* ---- Queueing ---- */

static int64_t length_of(const queue *waiting) {
    int64_t most = 0;
    for (size_t kind = 0; kind < SP_WORK_KINDS; kind++)
        most = SP_MAX(most, waiting->kinds[kind].replicas);
    return most;
}

/* The subject counts replicas rather than copies. */
static bool is_by_replica(const sp_subject *subject, const sp_class *host_class) {
    return subject->kind == SP_WORK_MIN || (subject->one_replica && host_class->hosts > 1);
}

static void join(sp_explainer *explainer, queue *waiting, const sp_subject *subject,
                 const sp_request *request) {
    sp_first_fit *trial = &waiting->kinds[subject->kind];
    if (is_by_replica(subject, trial->host_class))
        trial->replicas += request->left;
    else
        sp_first_fit_add(explainer->classes, trial, request, request->left);
}

static int64_t allowed_of_queue(const sp_explainer *explainer, size_t type) {
    int64_t queued = length_of(&explainer->remedies->queues[type]->own);
    int64_t residual = sp_type_room(&explainer->usage.types[type]);
    return SP_MIN(queued, residual);
}

static void queue_request(sp_explainer *explainer, const sp_subject *subject,
                          const sp_request *request) {
    struct sp_remedies *remedies = explainer->remedies;
    if (request->type != SP_NONE) {
        const sp_type_usage *type = &explainer->usage.types[request->type];
        int64_t before = allowed_of_queue(explainer, request->type);
        join(explainer, &remedies->queues[request->type]->own, subject, request);
        join(explainer, &remedies->queues[request->type]->rivals, subject, request);
        int64_t more = allowed_of_queue(explainer, request->type) - before;
        for (size_t c = 0; c < type->charges.count; c++)
            remedies->additions[type->charges.at[c].row].queued +=
                type->charges.at[c].amount * more;
    }
    if (request->type == SP_NONE || subject->kind == SP_WORK_MIN || remedies->rivals_left < 0)
        return;
    sp_subject anywhere = sp_subject_anywhere(subject);
    sp_set holders = sp_holders(explainer, &anywhere, request, remedies->capped, &explainer->found);
    SP_EACH_MEMBER (type, holders) {
        if (type != request->type)
            join(explainer, &remedies->queues[type]->rivals, subject, request);
        remedies->rivals_left--;
    }
}

void sp_remedy_queue(sp_explainer *explainer, const sp_subject *subject) {
    size_t count = 0;
    const sp_request *requests = sp_subject_requests(subject, &count);
    for (size_t i = 0; i < count; i++)
        queue_request(explainer, subject, &requests[i]);
}

/* ---- What is in the way ---- */

static addition *touch(sp_explainer *explainer, size_t use) {
    struct sp_remedies *remedies = explainer->remedies;
    addition *added = &remedies->additions[use];
    if (!added->touched) {
        *added = (addition){.queued = added->queued, .touched = true};
        SP_PUSH(explainer->arena, remedies->touched, use);
    }
    return added;
}

/* Orders `alone` replicas, which takes room for `enough` once rivals have had theirs. Of those,
 * `queued` are in the cluster's limits already. */
static void add_order(sp_explainer *explainer, size_t t, int64_t alone, int64_t enough,
                      int64_t queued) {
    sp_remedy *remedy = &explainer->remedies->remedy;
    const sp_type_usage *type = &explainer->usage.types[t];
    SP_PUSH(explainer->arena, remedy->orders, (sp_order){t, alone});
    const sp_limit_use *limits[] = {&type->max, &type->available};
    for (size_t i = 0; i < 2; i++)
        if (enough + limits[i]->returning > sp_limit_room(limits[i]))
            SP_PUSH(explainer->arena, remedy->blockers,
                    (sp_blocker){limits[i], t, limits[i]->used + limits[i]->returning + enough,
                                 enough > alone});
    for (size_t c = 0; c < type->charges.count; c++) {
        addition *added = touch(explainer, type->charges.at[c].row);
        added->alone += type->charges.at[c].amount * alone;
        added->beyond_queued += type->charges.at[c].amount * (enough - queued);
    }
}

static const sp_remedy *add_cluster_blockers(sp_explainer *explainer, bool with_queued) {
    struct sp_remedies *remedies = explainer->remedies;
    bool raised = remedies->remedy.blockers.count;
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < remedies->touched.count; i++) {
            const sp_limit_use *use = &explainer->usage.limits[remedies->touched.at[i]];
            addition *added = &remedies->additions[remedies->touched.at[i]];
            sp_wide more = added->beyond_queued + (with_queued ? added->queued : 0);
            /* Once any limit is raised, nodes that were over it may stay. */
            sp_wide enough = use->used + more + (raised ? use->returning : 0);
            raised |= enough > use->limit;
            if (pass && enough > use->limit)
                SP_PUSH(explainer->arena, remedies->remedy.blockers,
                        (sp_blocker){use, SP_NONE, enough, more > added->alone});
            added->touched = false;
        }
    }
    remedies->touched.count = 0;
    return &remedies->remedy;
}

static void start_remedy(sp_explainer *explainer) {
    sp_remedy *remedy = &remedies_of(explainer)->remedy;
    remedy->orders.count = remedy->blockers.count = 0;
}

/* For the requests in the scratch list, which all chose one type. */
static void order_requests(sp_explainer *explainer, const sp_subject *subject) {
    struct sp_remedies *remedies = explainer->remedies;
    const sp_request *requests = remedies->requests.at;
    size_t t = requests[0].type;
    const sp_class *host_class = &explainer->classes->list.at[t];
    int64_t alone = is_by_replica(subject, host_class)
                        ? requests[0].left
                        : sp_first_fit_replicas(explainer->classes, host_class, requests,
                                                remedies->requests.count);
    int64_t rivals = length_of(&remedies->queues[t]->rivals);
    int64_t own = length_of(&remedies->queues[t]->own);
    int64_t enough = rivals > sp_type_room(&explainer->usage.types[t]) ? SP_MAX(rivals, own) : own;
    add_order(explainer, t, SP_MIN(alone, enough), enough, allowed_of_queue(explainer, t));
    remedies->requests.count = 0;
}

static int by_type(const void *context, size_t a, size_t b) {
    const sp_request *requests = context;
    return SP_ORDER(requests[a].type, requests[b].type);
}

const sp_remedy *sp_remedy_for(sp_explainer *explainer, const sp_subject *subject) {
    start_remedy(explainer);
    size_t count = 0;
    const sp_request *requests = sp_subject_requests(subject, &count);
    const size_t *order = sp_sorted(explainer->arena, count, by_type, requests);
    for (size_t i = 0; i < count && requests[order[i]].type != SP_NONE; i++) {
        SP_PUSH(explainer->arena, explainer->remedies->requests, requests[order[i]]);
        if (i + 1 == count || requests[order[i + 1]].type != requests[order[i]].type)
            order_requests(explainer, subject);
    }
    return add_cluster_blockers(explainer, true);
}

static void add_growth(sp_explainer *explainer, size_t use, sp_wide amount) {
    addition *added = touch(explainer, use);
    added->alone += amount;
    added->beyond_queued += amount;
}

const sp_remedy *sp_remedy_enlarged(sp_explainer *explainer, const sp_request *request, size_t type,
                                    int64_t hosts) {
    start_remedy(explainer);
    const sp_type_usage *after = &explainer->usage.types[type];
    const sp_class *host_class = &explainer->classes->list.at[type];
    int64_t nodes = SP_MAX(request->count - after->empty_nodes, 0);
    int64_t replicas = hosts ? 1 : (nodes + host_class->hosts - 1) / host_class->hosts;
    if (replicas)
        add_order(explainer, type, replicas, replicas, 0);
    sp_wide added_hosts =
        hosts ? (sp_wide)(hosts - host_class->hosts) * (1 + after->new_replicas) : 0;
    for (size_t c = 0; added_hosts && c < after->charges.count; c++)
        add_growth(explainer, after->charges.at[c].row,
                   added_hosts * (after->charges.at[c].amount / host_class->hosts));
    for (size_t i = 0; i < request->need_count; i++) {
        sp_need need = request->needs[i];
        sp_wide raise = need.amount - sp_class_amount(host_class, need.resource);
        /* A raise past what any node may class has no figure, and its total would overflow. */
        for (size_t c = 0; raise > 0 && raise < INT64_MAX && c < after->charges.count; c++) {
            const sp_limit_use *use = &explainer->usage.limits[after->charges.at[c].row];
            if (use->kind == SP_LIMIT_RESOURCE &&
                !strcmp(use->name, explainer->classes->resources.at[need.resource].name))
                add_growth(explainer, after->charges.at[c].row,
                           raise * (after->nodes + replicas * host_class->hosts + added_hosts));
        }
    }
    return add_cluster_blockers(explainer, false);
}
