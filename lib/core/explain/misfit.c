#include "explain/misfit.h"

#include "explain/first_fit.h"
#include "explain/mismatch.h"
#include "explain/shortage.h"
#include "explain/spare.h"
#include "explain/wording.h"

#include <assert.h>
#include <string.h>

void sp_misfit_say_bundle(sp_explainer *explainer, const sp_subject *subject, const sp_ask *ask) {
    if (subject->gang && ask != subject->whole)
        sp_say(&explainer->message, "%s %s", explainer->message.length ? "Bundle" : "bundle",
               scaleplan_record_text(ask->demands.at[0].record, SCALEPLAN_FIELD_ID));
}

static bool is_short(const sp_offering *offer, sp_need need) {
    int64_t amount = sp_offering_amount(offer, need.resource);
    return amount && amount < need.amount;
}

static size_t count_short(const sp_offering *offer, const sp_ask *ask) {
    size_t count = 0;
    for (size_t i = 0; i < ask->need_count; i++)
        count += is_short(offer, ask->needs[i]);
    return count;
}

typedef enum side {
    ASKED,
    OFFERED,
    OFFERED_BARE
} side;

/* "CPU 3 and memory 8Gi", for the resources that the offer has too little of. */
static void say_short(const sp_explainer *explainer, sp_phrase *phrase, const sp_offering *offer,
                      const sp_ask *ask, side which) {
    size_t count = count_short(offer, ask);
    for (size_t i = 0, said = 0; i < ask->need_count; i++) {
        sp_need need = ask->needs[i];
        if (!is_short(offer, need))
            continue;
        const char *name = explainer->offers.resources.at[need.resource].name;
        int64_t offered = sp_offering_amount(offer, need.resource);
        sp_number_text figure = which == ASKED ? sp_quantity_text(name, need.amount, SP_ROUND_UP)
                                               : sp_quantity_text(name, offered, SP_ROUND_DOWN);
        bool bare = which == OFFERED_BARE && count == 1;
        bool unitless = which != ASKED && sp_is_bytes(name) && offered < (int64_t)SP_UNIT << 20;
        sp_phrase_add(phrase, "%s%s%s%s%s", sp_joint(said++, count, " and "), bare ? "" : name,
                      bare ? "" : " ", figure.text, unitless ? " bytes" : "");
    }
}

static const sp_need *first_short(const sp_offering *offer, const sp_ask *ask) {
    const sp_need *need = ask->needs;
    while (!is_short(offer, *need))
        need++;
    return need;
}

/* Five of a token that a node has one of is most often meant as five copies. */
static void suggest_count(sp_explainer *explainer, const sp_offering *offer, const sp_ask *ask) {
    const sp_need *need = first_short(offer, ask);
    const sp_asked_resource *resource = &explainer->offers.resources.at[need->resource];
    if (!resource->device && !sp_is_bytes(resource->name) && strcmp(resource->name, "CPU") != 0 &&
        need->amount % SP_UNIT == 0 && sp_offering_amount(offer, need->resource) >= SP_UNIT &&
        ask->count == 1)
        sp_say(&explainer->hint, "If you meant %s copies, ask for %s 1 with count %s.",
               sp_count_text(need->amount / SP_UNIT).text, resource->name,
               sp_count_text(need->amount / SP_UNIT).text);
}

static void suggest_raise(sp_explainer *explainer, const sp_offering *offer, const sp_ask *ask,
                          const char *or_else) {
    if (offer->host->node)
        sp_say(&explainer->hint, "Add a type like node %s with ", offer->name);
    else
        sp_say(&explainer->hint, "Raise %s to ", offer->name);
    say_short(explainer, &explainer->hint, offer, ask, ASKED);
    sp_phrase_add(&explainer->hint, "%s.", or_else);
}

/* Size as one cause among others. */
static void say_also_small(sp_explainer *explainer, const sp_subject *subject, const sp_ask *ask,
                           const sp_offering *offer) {
    if ((ask == subject->whole && subject->one_replica) || !count_short(offer, ask))
        return;
    sp_say(&explainer->message, "It also needs ");
    say_short(explainer, &explainer->message, offer, ask, ASKED);
    sp_phrase_add(&explainer->message, ", and %s%s has ", sp_offering_prefix(offer), offer->name);
    say_short(explainer, &explainer->message, offer, ask, OFFERED_BARE);
    sp_phrase_add(&explainer->message, ".");
    suggest_raise(explainer, offer, ask, "");
    suggest_count(explainer, offer, ask);
}

/* Names the nearest offer, and any other that has enough of what it lacks. */
static void say_nearest(sp_explainer *explainer, const sp_ask *ask, const sp_offering *offer,
                        sp_set scope, sp_set matching) {
    sp_offerings *offers = &explainer->offers;
    sp_phrase *message = &explainer->message;
    const sp_need *need = first_short(offer, ask);
    const sp_offering *largest =
        &offers->list.at[sp_offerings_largest(offers, matching, need->resource)];
    int64_t most = sp_offering_amount(largest, need->resource);
    sp_phrase_add(message, ", and the %s %s%s, %s, has ",
                  most == sp_offering_amount(offer, need->resource) ? "largest" : "nearest",
                  sp_set_size(matching) < sp_set_size(scope) ? "matching " : "",
                  offer->host->node ? "node" : "type", offer->name);
    say_short(explainer, message, offer, ask, OFFERED_BARE);
    sp_phrase_add(message, ".");
    if (most >= need->amount && count_short(largest, ask)) {
        sp_say(message, "%s%s has enough %s, but only ", largest->host->node ? "Node " : "",
               largest->name, offers->resources.at[need->resource].name);
        say_short(explainer, message, largest, ask, OFFERED);
        sp_phrase_add(message, ".");
    }
}

/* The limits that a type would meet once it is large enough. */
static void say_limits(sp_explainer *explainer, const sp_subject *subject, const sp_ask *ask,
                       size_t index) {
    if (sp_set_has(explainer->offers.types, index) && !sp_subject_is_pinned(subject) &&
        (ask == subject->whole || subject->part_count == 1))
        sp_shortage_say_blockers(explainer, sp_remedy_enlarged(explainer, ask, index, 0));
}

bool sp_misfit_suggest_larger(sp_explainer *explainer, const sp_subject *subject,
                              const sp_ask *ask) {
    sp_set types = explainer->offers.launchable;
    if (ask == subject->whole ||
        sp_match_judge_among(&explainer->matcher, subject, ask, types, &explainer->found) !=
            SCALEPLAN_UNMET_TOO_LARGE)
        return false;
    size_t index = sp_match_nearest(&explainer->matcher, subject, ask, types, &explainer->found);
    suggest_raise(explainer, &explainer->offers.list.at[index], ask, "");
    say_limits(explainer, subject, ask, index);
    return true;
}

static void say_too_large(sp_explainer *explainer, const sp_subject *subject, const sp_ask *ask,
                          sp_set scope, size_t index) {
    const sp_offering *offer = &explainer->offers.list.at[index];
    sp_phrase *message = &explainer->message;
    sp_match(&explainer->matcher, subject, ask, scope, &explainer->found);
    sp_say(message, "needs ");
    say_short(explainer, message, offer, ask, ASKED);
    sp_phrase_add(message, " on one node%s", ask == subject->whole ? " for all its bundles" : "");
    say_nearest(explainer, ask, offer, scope, explainer->found);
    const sp_need *need = first_short(offer, ask);
    const char *name = explainer->offers.resources.at[need->resource].name;
    sp_free_total total = sp_spare_total(explainer, explainer->found, need->resource);
    if (scope.at == explainer->offers.all.at && count_short(offer, ask) == 1 &&
        total.amount >= need->amount && total.nodes > 1)
        sp_say(message, "%s is free in total, on %zu nodes.",
               sp_quantity_text(name, total.amount, SP_ROUND_DOWN).text, total.nodes);

    if (sp_subject_is_pinned(subject)) {
        sp_say(&explainer->hint, "Start the whole gang again without placed.");
        return;
    }
    const char *or_else = ", or split the work into a gang of smaller bundles";
    if (ask == subject->whole)
        or_else = subject->one_replica ? ", or drop within"
                                       : ", or use PACK, which may take several nodes";
    else if (subject->gang)
        or_else = ", or use more and smaller bundles";
    else if (subject->lane == SP_LANE_FLOOR)
        or_else = ", or use a count of smaller amounts";
    suggest_raise(explainer, offer, ask, or_else);
    say_limits(explainer, subject, ask, index);
    if (ask != subject->whole)
        suggest_count(explainer, offer, ask);
}

/* The fewest hosts with which one replica of the offer holds the gang, or 0 if none would. */
static int64_t hosts_needed(sp_explainer *explainer, const sp_subject *subject, sp_offering offer) {
    int64_t too_few = offer.hosts - 1;
    int64_t too_many =
        1 + (int64_t)scaleplan_field_maximum(SCALEPLAN_KIND_NODE_TYPE, SCALEPLAN_FIELD_HOSTS);
    int64_t enough = too_many;
    while (too_few + 1 < enough) {
        offer.hosts = SP_MIN(2 * too_few + 1, (too_few + enough) / 2);
        if (sp_first_fit_replicas(&explainer->offers, &offer, subject->parts,
                                  subject->part_count) == 1)
            enough = offer.hosts;
        else
            too_few = offer.hosts;
    }
    return enough == too_many ? 0 : enough;
}

/* Raises a copy of an offer until a host holds each bundle, and returns those sizes as an ask. */
static sp_ask enlarge_hosts(sp_explainer *explainer, const sp_subject *subject,
                            sp_offering *offer) {
    offer->supplies = SP_COPY(explainer->arena, sp_stock, offer->supplies, offer->supply_count);
    for (size_t p = 0; p < subject->part_count; p++) {
        for (size_t i = 0; i < subject->parts[p].need_count; i++) {
            sp_need need = subject->parts[p].needs[i];
            sp_stock *supply = &offer->supplies[sp_offering_slot(offer, need.resource)];
            if (supply->amount < need.amount)
                supply->amount = supply->on_other_hosts = (int64_t)need.amount;
        }
    }
    sp_ask sizes = *subject->whole;
    sizes.needs = SP_COPY(explainer->arena, sp_need, sizes.needs, sizes.need_count);
    for (size_t i = 0; i < sizes.need_count; i++)
        sizes.needs[i].amount = sp_offering_amount(offer, sizes.needs[i].resource);
    return sizes;
}

static void say_small_replica(sp_explainer *explainer, const sp_subject *subject, size_t index) {
    const sp_offering *offer = &explainer->offers.list.at[index];
    sp_offering enlarged = *offer;
    sp_ask sizes = enlarge_hosts(explainer, subject, &enlarged);
    int64_t hosts = hosts_needed(explainer, subject, enlarged);
    bool can_grow = hosts && !offer->host->node && !sp_subject_is_pinned(subject);
    sp_say(&explainer->message, "must stay within one replica, and a replica of %s%s has %s host%s",
           sp_offering_prefix(offer), offer->name, sp_count_text(offer->hosts).text,
           sp_plural(offer->hosts));
    if (hosts > offer->hosts)
        sp_phrase_add(&explainer->message, " where it needs %s", sp_count_text(hosts).text);
    sp_phrase_add(&explainer->message, hosts ? "." : ", which cannot hold all its bundles.");
    if (!can_grow)
        sp_say(&explainer->hint, "Use fewer or smaller bundles, or drop within.");
    else if (hosts > offer->hosts)
        sp_say(&explainer->hint, "Raise the hosts of %s to %s, or drop within.", offer->name,
               sp_count_text(hosts).text);
    say_also_small(explainer, subject, &sizes, offer);
    if (can_grow)
        sp_shortage_say_blockers(explainer, sp_remedy_enlarged(explainer, &sizes, index, hosts));
}

static void say_crowded(sp_explainer *explainer, const sp_subject *subject) {
    for (size_t p = 0, said = 0; p < subject->part_count && said < SP_SHOWN; p++) {
        const sp_ask *part = &subject->parts[p];
        if (part->count <= part->per_node)
            continue;
        const char *id = scaleplan_record_text(part->demands.at[0].record, SCALEPLAN_FIELD_ID);
        sp_say(&explainer->message, "%s %s has %s copies and a max_per_node of %s.",
               said++ ? "Bundle" : "must share one node, but bundle", id,
               sp_count_text(part->count).text, sp_count_text(part->per_node).text);
        sp_say(&explainer->hint, "Raise the max_per_node of %s to %s, or use PACK.", id,
               sp_count_text(part->count).text);
    }
}

static void describe(sp_explainer *explainer, const sp_subject *subject, const sp_ask *ask,
                     scaleplan_unmet_reason reason) {
    assert(ask);
    sp_set scope = sp_match_scope(&explainer->matcher);
    if (subject->anchor != SP_NONE ||
        (reason == SCALEPLAN_UNMET_TOO_LARGE && scope.at != explainer->offers.all.at &&
         sp_match_judge_among(&explainer->matcher, subject, ask, scope, &explainer->found) !=
             reason))
        scope = explainer->offers.all;
    size_t index = sp_match_nearest(&explainer->matcher, subject, ask, scope, &explainer->found);
    const sp_offering *offer = index == SP_NONE ? NULL : &explainer->offers.list.at[index];
    sp_misfit_say_bundle(explainer, subject, ask);
    if (!offer) {
        sp_say(&explainer->message, "has nowhere to go: the problem has no node types or nodes.");
        sp_say(&explainer->hint, "Add a node type that offers what it needs.");
    } else if (reason != SCALEPLAN_UNMET_TOO_LARGE) {
        sp_mismatch_say(explainer, subject, ask, offer, sp_set_size(explainer->found) > 1);
        say_also_small(explainer, subject, ask, offer);
    } else if (ask == subject->whole && subject->one_replica &&
               (offer->hosts > 1 || subject->crowded)) {
        say_small_replica(explainer, subject, index);
    } else if (ask == subject->whole && subject->crowded) {
        say_crowded(explainer, subject);
        say_also_small(explainer, subject, ask, offer);
        say_limits(explainer, subject, ask, index);
    } else {
        say_too_large(explainer, subject, ask, scope, index);
    }
}

static void say_no_domain(sp_explainer *explainer, const sp_subject *subject) {
    sp_say(&explainer->message,
           "must stay within one %s, and no value of that label has nodes for all its bundles.",
           subject->label);
    for (size_t p = 0; p < SP_MIN(subject->part_count, SP_SHOWN); p++) {
        sp_set holders = sp_holders(explainer, subject, &subject->parts[p], explainer->offers.all,
                                    &explainer->found);
        const sp_offering *offer =
            &explainer->offers.list.at[sp_offerings_cheapest(&explainer->offers, holders)];
        sp_misfit_say_bundle(explainer, subject, &subject->parts[p]);
        sp_say(&explainer->message, "fits %s%s, in %s.", sp_offering_prefix(offer), offer->name,
               sp_host_label(offer->host, subject->label));
    }
    sp_say(&explainer->hint, "Offer a type for each bundle in the same %s, or drop within.",
           subject->label);
}

static void say_unlabelled_anchor(sp_explainer *explainer, const sp_subject *subject) {
    const char *id = explainer->cluster->nodes[subject->anchor].id;
    sp_say(&explainer->message,
           "must stay within the %s of its other bundles, but their node %s has no such label.",
           subject->label, id);
    sp_say(&explainer->hint, "Give node %s the label %s, or drop within.", id, subject->label);
}

bool sp_misfit_explain(sp_explainer *explainer, sp_subject *subject,
                       scaleplan_unmet_reason *reason) {
    *reason = SP_MATCH_FITS;
    size_t misfits = 0;
    /* Where all must share a node or a replica, the size to tell is that of the whole. */
    scaleplan_unmet_reason untold = subject->whole ? SCALEPLAN_UNMET_TOO_LARGE : SP_MATCH_FITS;
    for (size_t p = 0; p < subject->part_count; p++) {
        scaleplan_unmet_reason own =
            sp_match_judge(&explainer->matcher, subject, &subject->parts[p], &explainer->found);
        *reason = SP_MIN(*reason, own);
        if (own < untold && misfits++ < SP_SHOWN)
            describe(explainer, subject, &subject->parts[p], own);
    }
    if (misfits > SP_SHOWN)
        sp_say(&explainer->message, "%zu more of its bundles fit nowhere.", misfits - SP_SHOWN);
    if (subject->whole && *reason > SCALEPLAN_UNMET_NO_MATCH) {
        scaleplan_unmet_reason own =
            sp_match_judge(&explainer->matcher, subject, subject->whole, &explainer->found);
        if (own < *reason || (own != SP_MATCH_FITS && !misfits))
            describe(explainer, subject, subject->whole, *reason = own);
    }
    if (*reason != SP_MATCH_FITS)
        return true;
    *reason = SCALEPLAN_UNMET_NO_MATCH;
    if (subject->label && subject->anchor != SP_NONE && !subject->value)
        say_unlabelled_anchor(explainer, subject);
    else if (!sp_remedy_choose_domain(explainer, subject))
        say_no_domain(explainer, subject);
    return explainer->message.length;
}
