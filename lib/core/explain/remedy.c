#include "explain/remedy.h"

#include "base/sort.h"
#include "explain/first_fit.h"
#include "explain/spare.h"

#include <string.h>

/* How many types are weighed, and how many are offered to rivals, before both are cut short. */
#define CHOICE_RATION 50000
#define RIVAL_RATION 200000
#define FEW_TYPES 4

/* Unmet work on new replicas of one type. A min, floors and demands can all share them. */
typedef struct queue {
    sp_first_fit lanes[SP_LANES];
} queue;

typedef struct type_queues {
    queue own;    /* the work that chose this type */
    queue rivals; /* all the work that it would hold */
} type_queues;

/* What would be added to one of the cluster's caps. */
typedef struct addition {
    sp_wide queued; /* by all queued work, as far as its types' own caps allow */
    sp_wide alone, beyond_queued;
    bool touched;
} addition;

struct sp_remedies {
    int64_t choice_ration, rival_ration;
    sp_set chosen, capped; /* types; the second are the chosen that have caps of their own */
    sp_set candidates;     /* scratch */
    type_queues **queues;  /* by type, once it is chosen */
    addition *additions;   /* by cap */
    SP_VECTOR(size_t) touched;
    SP_VECTOR(sp_ask) asks; /* scratch */
    sp_remedy remedy;
};

static struct sp_remedies *remedies_of(sp_explainer *explainer) {
    if (!explainer->remedies) {
        explainer->remedies = SP_NEW(explainer->arena, struct sp_remedies, 1);
        *explainer->remedies = (struct sp_remedies){
            .choice_ration = CHOICE_RATION,
            .rival_ration = RIVAL_RATION,
            .queues = SP_NEW(explainer->arena, type_queues *, explainer->cluster->type_count),
            .additions = SP_NEW(explainer->arena, addition, explainer->aftermath.caps.count),
        };
    }
    return explainer->remedies;
}

int64_t sp_remedy_replicas(const sp_explainer *explainer, const sp_ask *ask, size_t type) {
    int64_t copies =
        sp_first_fit_per_replica(&explainer->offers, &explainer->offers.list.at[type], ask);
    /* No one host holds a gang that takes a whole replica. */
    return copies ? (ask->left + copies - 1) / copies : 1;
}

/* ---- Choosing ---- */

enum {
    PAUSED,
    SCARCE,
    BLOCKERS,
    EXCESS,
    RANK,
    PRICE,
    DEMERITS
};

/* Compared in order, and less is better. */
typedef struct demerits {
    double of[DEMERITS];
} demerits;

static demerits weigh(const sp_explainer *explainer, const sp_ask *ask, size_t t) {
    const sp_type *type = &explainer->cluster->types[t];
    const sp_type_aftermath *after = &explainer->aftermath.types[t];
    int64_t replicas = sp_remedy_replicas(explainer, ask, t);
    demerits weight = {{
        [PAUSED] = !type->max,
        [SCARCE] = replicas > sp_cap_room(&after->available),
        [BLOCKERS] = replicas > sp_cap_room(&after->max),
        [RANK] = -(double)type->priority,
        [PRICE] = (double)replicas * (double)type->hosts * (double)type->price,
    }};
    for (size_t c = 0; c < after->charges.count; c++) {
        const sp_cap *cap = &explainer->aftermath.caps.at[after->charges.at[c].cap];
        sp_wide excess = cap->used + after->charges.at[c].per_replica * replicas - cap->limit;
        if (excess > 0) {
            weight.of[BLOCKERS]++;
            weight.of[EXCESS] += (double)excess / (double)(cap->limit + 1);
        }
    }
    return weight;
}

static int compare(const demerits *a, const demerits *b) {
    for (size_t i = 0; i < DEMERITS; i++)
        if (a->of[i] != b->of[i])
            return SP_ORDER(a->of[i], b->of[i]);
    return 0;
}

/* The type that takes the least change, or SP_NONE if there is no type among the holders. */
static size_t best_type(sp_explainer *explainer, const sp_ask *ask, sp_set holders) {
    struct sp_remedies *remedies = remedies_of(explainer);
    sp_set *candidates = &remedies->candidates;
    sp_set_intersect(explainer->arena, candidates, holders, explainer->offers.types);
    size_t most = remedies->choice_ration > 0 ? SIZE_MAX : FEW_TYPES;
    if (most == FEW_TYPES) {
        sp_set_prefer(explainer->arena, candidates, explainer->offers.launchable);
        sp_set_prefer(explainer->arena, candidates, remedies->chosen);
    }
    const sp_type *types = explainer->cluster->types;
    size_t best = SP_NONE;
    demerits least = {{0}};
    SP_EACH_MEMBER (t, *candidates) {
        if (!most--)
            break;
        remedies->choice_ration--;
        demerits weight = weigh(explainer, ask, t);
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
    const sp_ask *asks = sp_subject_asks(subject, &count);
    for (size_t i = 0; i < count; i++)
        if (!sp_holders(explainer, subject, &asks[i], by, &explainer->found).count)
            return false;
    return true;
}

static bool choose_domain_among(sp_explainer *explainer, sp_subject *subject, sp_set among) {
    size_t count = 0;
    const sp_ask *first = sp_subject_asks(subject, &count);
    sp_set *untried = &explainer->other;
    sp_holders(explainer, subject, first, among, untried);
    while (untried->count) {
        size_t type = best_type(explainer, first, *untried);
        size_t offer = type == SP_NONE ? sp_offerings_cheapest(&explainer->offers, *untried) : type;
        subject->value = sp_host_label(explainer->offers.list.at[offer].host, subject->label);
        if (all_are_held(explainer, subject, among))
            return true;
        sp_set_subtract(explainer->arena, untried, *untried,
                        sp_offerings_labelled(&explainer->offers, subject->label, subject->value));
    }
    subject->value = NULL;
    return false;
}

bool sp_remedy_choose_domain(sp_explainer *explainer, sp_subject *subject) {
    return !subject->label || subject->value || !subject->part_count ||
           choose_domain_among(explainer, subject, explainer->offers.types) ||
           choose_domain_among(explainer, subject, explainer->offers.all);
}

static void mark_chosen(sp_explainer *explainer, size_t type) {
    struct sp_remedies *remedies = remedies_of(explainer);
    if (type == SP_NONE || remedies->queues[type])
        return;
    type_queues *queues = remedies->queues[type] = SP_NEW(explainer->arena, type_queues, 1);
    for (size_t lane = 0; lane < SP_LANES; lane++)
        queues->own.lanes[lane] = queues->rivals.lanes[lane] =
            (sp_first_fit){.offer = &explainer->offers.list.at[type], .window = SP_NARROW_WINDOW};
    sp_set_insert(explainer->arena, &remedies->chosen, type);
    const sp_type *own = &explainer->cluster->types[type];
    if (own->max != SP_UNLIMITED || own->available != SP_UNLIMITED)
        sp_set_insert(explainer->arena, &remedies->capped, type);
}

void sp_remedy_choose_types(sp_explainer *explainer, sp_subject *subject) {
    size_t count = 0;
    sp_ask *asks = sp_subject_asks(subject, &count);
    for (size_t i = 0; i < count && !sp_subject_is_pinned(subject); i++) {
        if (subject->lane != SP_LANE_MIN) {
            /* Anything else would have been given spare room by the plan. */
            bool takes_spare = subject->gang && !subject->whole;
            sp_set among =
                takes_spare ? sp_match_scope(&explainer->matcher) : explainer->offers.types;
            sp_set holders = sp_holders(explainer, subject, &asks[i], among, &explainer->found);
            if (takes_spare)
                sp_spare_take(explainer, subject, &asks[i], holders);
            asks[i].type = asks[i].left ? best_type(explainer, &asks[i], holders) : SP_NONE;
        }
        mark_chosen(explainer, asks[i].type);
    }
}

/* ---- Queueing ---- */

static int64_t length_of(const queue *waiting) {
    int64_t most = 0;
    for (size_t lane = 0; lane < SP_LANES; lane++)
        most = SP_MAX(most, waiting->lanes[lane].replicas);
    return most;
}

/* The subject counts replicas rather than copies. */
static bool is_by_replica(const sp_subject *subject, const sp_offering *offer) {
    return subject->lane == SP_LANE_MIN || (subject->one_replica && offer->hosts > 1);
}

static void join(sp_explainer *explainer, queue *waiting, const sp_subject *subject,
                 const sp_ask *ask) {
    sp_first_fit *trial = &waiting->lanes[subject->lane];
    if (is_by_replica(subject, trial->offer))
        trial->replicas += ask->left;
    else
        sp_first_fit_add(&explainer->offers, trial, ask, ask->left);
}

static int64_t allowed_of_queue(const sp_explainer *explainer, size_t type) {
    int64_t queued = length_of(&explainer->remedies->queues[type]->own);
    int64_t room = sp_type_room(&explainer->aftermath.types[type]);
    return SP_MIN(queued, room);
}

static void queue_ask(sp_explainer *explainer, const sp_subject *subject, const sp_ask *ask) {
    struct sp_remedies *remedies = explainer->remedies;
    if (ask->type != SP_NONE) {
        const sp_type_aftermath *type = &explainer->aftermath.types[ask->type];
        int64_t before = allowed_of_queue(explainer, ask->type);
        join(explainer, &remedies->queues[ask->type]->own, subject, ask);
        join(explainer, &remedies->queues[ask->type]->rivals, subject, ask);
        int64_t more = allowed_of_queue(explainer, ask->type) - before;
        for (size_t c = 0; c < type->charges.count; c++)
            remedies->additions[type->charges.at[c].cap].queued +=
                type->charges.at[c].per_replica * more;
    }
    if (ask->type == SP_NONE || subject->lane == SP_LANE_MIN || remedies->rival_ration < 0)
        return;
    sp_subject anywhere = sp_subject_anywhere(subject);
    sp_set holders = sp_holders(explainer, &anywhere, ask, remedies->capped, &explainer->found);
    SP_EACH_MEMBER (type, holders) {
        if (type != ask->type)
            join(explainer, &remedies->queues[type]->rivals, subject, ask);
        remedies->rival_ration--;
    }
}

void sp_remedy_queue(sp_explainer *explainer, const sp_subject *subject) {
    size_t count = 0;
    const sp_ask *asks = sp_subject_asks(subject, &count);
    for (size_t i = 0; i < count; i++)
        queue_ask(explainer, subject, &asks[i]);
}

/* ---- What is in the way ---- */

static addition *touch(sp_explainer *explainer, size_t cap) {
    struct sp_remedies *remedies = explainer->remedies;
    addition *added = &remedies->additions[cap];
    if (!added->touched) {
        *added = (addition){.queued = added->queued, .touched = true};
        SP_PUSH(explainer->arena, remedies->touched, cap);
    }
    return added;
}

/* Orders `alone` replicas, which takes room for `enough` once rivals have had theirs. Of those,
 * `queued` are in the cluster's caps already. */
static void add_order(sp_explainer *explainer, size_t t, int64_t alone, int64_t enough,
                      int64_t queued) {
    sp_remedy *remedy = &explainer->remedies->remedy;
    const sp_type_aftermath *type = &explainer->aftermath.types[t];
    SP_PUSH(explainer->arena, remedy->orders, (sp_order){t, alone});
    const sp_cap *caps[] = {&type->max, &type->available};
    for (size_t i = 0; i < 2; i++)
        if (enough + caps[i]->returning > sp_cap_room(caps[i]))
            SP_PUSH(explainer->arena, remedy->blockers,
                    (sp_blocker){caps[i], t, caps[i]->used + caps[i]->returning + enough,
                                 enough > alone});
    for (size_t c = 0; c < type->charges.count; c++) {
        addition *added = touch(explainer, type->charges.at[c].cap);
        added->alone += type->charges.at[c].per_replica * alone;
        added->beyond_queued += type->charges.at[c].per_replica * (enough - queued);
    }
}

static const sp_remedy *add_cluster_blockers(sp_explainer *explainer, bool with_queued) {
    struct sp_remedies *remedies = explainer->remedies;
    bool raised = remedies->remedy.blockers.count;
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < remedies->touched.count; i++) {
            const sp_cap *cap = &explainer->aftermath.caps.at[remedies->touched.at[i]];
            addition *added = &remedies->additions[remedies->touched.at[i]];
            sp_wide more = added->beyond_queued + (with_queued ? added->queued : 0);
            /* Once any limit is raised, nodes that were over it may stay. */
            sp_wide enough = cap->used + more + (raised ? cap->returning : 0);
            raised |= enough > cap->limit;
            if (pass && enough > cap->limit)
                SP_PUSH(explainer->arena, remedies->remedy.blockers,
                        (sp_blocker){cap, SP_NONE, enough, more > added->alone});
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

/* For the asks in the scratch list, which all chose one type. */
static void order_asks(sp_explainer *explainer, const sp_subject *subject) {
    struct sp_remedies *remedies = explainer->remedies;
    const sp_ask *asks = remedies->asks.at;
    size_t t = asks[0].type;
    const sp_offering *offer = &explainer->offers.list.at[t];
    int64_t alone =
        is_by_replica(subject, offer)
            ? asks[0].left
            : sp_first_fit_replicas(&explainer->offers, offer, asks, remedies->asks.count);
    int64_t rivals = length_of(&remedies->queues[t]->rivals);
    int64_t own = length_of(&remedies->queues[t]->own);
    int64_t enough =
        rivals > sp_type_room(&explainer->aftermath.types[t]) ? SP_MAX(rivals, own) : own;
    add_order(explainer, t, SP_MIN(alone, enough), enough, allowed_of_queue(explainer, t));
    remedies->asks.count = 0;
}

static int by_type(const void *context, size_t a, size_t b) {
    const sp_ask *asks = context;
    return SP_ORDER(asks[a].type, asks[b].type);
}

const sp_remedy *sp_remedy_for(sp_explainer *explainer, const sp_subject *subject) {
    start_remedy(explainer);
    size_t count = 0;
    const sp_ask *asks = sp_subject_asks(subject, &count);
    const size_t *order = sp_sorted(explainer->arena, count, by_type, asks);
    for (size_t i = 0; i < count && asks[order[i]].type != SP_NONE; i++) {
        SP_PUSH(explainer->arena, explainer->remedies->asks, asks[order[i]]);
        if (i + 1 == count || asks[order[i + 1]].type != asks[order[i]].type)
            order_asks(explainer, subject);
    }
    return add_cluster_blockers(explainer, true);
}

static void add_growth(sp_explainer *explainer, size_t cap, sp_wide amount) {
    addition *added = touch(explainer, cap);
    added->alone += amount;
    added->beyond_queued += amount;
}

const sp_remedy *sp_remedy_enlarged(sp_explainer *explainer, const sp_ask *ask, size_t type,
                                    int64_t hosts) {
    start_remedy(explainer);
    const sp_type_aftermath *after = &explainer->aftermath.types[type];
    const sp_offering *offer = &explainer->offers.list.at[type];
    int64_t nodes = SP_MAX(ask->count - after->empty_nodes, 0);
    int64_t replicas = hosts ? 1 : (nodes + offer->hosts - 1) / offer->hosts;
    if (replicas)
        add_order(explainer, type, replicas, replicas, 0);
    sp_wide added_hosts = hosts ? (sp_wide)(hosts - offer->hosts) * (1 + after->new_replicas) : 0;
    for (size_t c = 0; added_hosts && c < after->charges.count; c++)
        add_growth(explainer, after->charges.at[c].cap,
                   added_hosts * (after->charges.at[c].per_replica / offer->hosts));
    for (size_t i = 0; i < ask->need_count; i++) {
        sp_wide raise = ask->needs[i].amount - sp_offering_amount(offer, ask->needs[i].resource);
        size_t cap = sp_names_find(&explainer->aftermath.limited,
                                   explainer->offers.resources.at[ask->needs[i].resource].name);
        /* A raise past what any node may offer has no figure, and its total would overflow. */
        if (raise > 0 && raise < INT64_MAX && cap != SP_NONE)
            add_growth(explainer, cap,
                       raise * (after->nodes + replicas * offer->hosts + added_hosts));
    }
    return add_cluster_blockers(explainer, false);
}
