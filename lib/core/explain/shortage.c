#include "explain/shortage.h"

#include "explain/misfit.h"
#include "explain/wording.h"

static const char *state_of(const sp_node *node) {
    if (node->state == SCALEPLAN_STATE_FAILED)
        return "failed";
    return node->state == SCALEPLAN_STATE_DRAINING ? "draining" : "outdated";
}

/* "n1 (failed: out of quota)" */
static void say_node(sp_phrase *phrase, const sp_node *node) {
    const char *note = scaleplan_record_text(node->record, SCALEPLAN_FIELD_MESSAGE);
    sp_phrase_add(phrase, "%s", node->id);
    if (!sp_node_takes_work(node))
        sp_phrase_add(phrase, " (%s%s%s)", state_of(node), note && *note ? ": " : "",
                      note ? note : "");
    else if (node->head)
        sp_phrase_add(phrase, " (the head)");
}

static void say_stuck(sp_phrase *message, const char *lead, const sp_stuck *stuck) {
    if (!stuck->count)
        return;
    sp_say(message, "%s %zu node%s that take%s no work: ", lead, stuck->count,
           sp_plural(stuck->count), stuck->count == 1 ? "s" : "");
    for (size_t i = 0; i < SP_MIN(stuck->count, SP_STUCK_EXAMPLES); i++) {
        sp_phrase_add(message, "%s", sp_joint(i, stuck->count, " and "));
        say_node(message, stuck->examples[i]);
    }
    if (stuck->count > SP_STUCK_EXAMPLES)
        sp_phrase_add(message, " and %zu more", stuck->count - SP_STUCK_EXAMPLES);
    sp_phrase_add(message, ".");
}

static const char *unit_of(const sp_explainer *explainer, size_t type) {
    return explainer->cluster->types[type].hosts > 1 ? "replica" : "node";
}

static sp_number_text figure_of(const sp_cap *cap, sp_wide amount, sp_rounding rounding) {
    if (cap->kind == SP_CAP_RESOURCE)
        return sp_quantity_text(cap->name, amount, rounding);
    return cap->kind == SP_CAP_PRICE ? sp_price_text(amount) : sp_count_text(amount);
}

static void say_cause(sp_explainer *explainer, const sp_blocker *blocker) {
    sp_phrase *message = &explainer->message;
    const sp_cap *cap = blocker->cap;
    sp_number_text used = figure_of(cap, cap->used, SP_ROUND_UP);
    sp_number_text limit = figure_of(cap, cap->limit, SP_ROUND_DOWN);
    if (cap->kind == SP_CAP_AVAILABLE) {
        sp_say(message, "%s has %s available", cap->name, cap->limit ? limit.text : "none");
        if (cap->used)
            sp_phrase_add(message, ", and this plan takes %s", used.text);
        sp_phrase_add(message, ".");
    } else if (cap->kind == SP_CAP_MAX && !cap->used) {
        sp_say(message, "The max of %s is %s.", cap->name, limit.text);
    } else if (cap->kind == SP_CAP_MAX) {
        sp_say(message, "With this plan %s has %s %s%s, and its max is %s.", cap->name, used.text,
               unit_of(explainer, blocker->type), sp_plural(cap->used), limit.text);
    } else if (cap->kind == SP_CAP_NODES) {
        sp_say(message, "With this plan the cluster has %s node%s, and max_nodes is %s.", used.text,
               sp_plural(cap->used), limit.text);
    } else if (cap->kind == SP_CAP_PRICE) {
        sp_say(message, "With this plan the cluster costs %s an hour, and max_price is %s.",
               used.text, limit.text);
    } else {
        sp_say(message, "With this plan the cluster has %s %s, and limits.%s is %s.", cap->name,
               used.text, cap->name, limit.text);
    }
}

/* Nodes that take no work are named once, under the first limit that they take up. */
static const sp_stuck *say_causes(sp_explainer *explainer, const sp_remedy *remedy) {
    const sp_stuck *named = NULL;
    for (size_t i = 0; i < remedy->blockers.count; i++) {
        const sp_blocker *blocker = &remedy->blockers.at[i];
        say_cause(explainer, blocker);
        bool sold_out = blocker->cap->kind == SP_CAP_AVAILABLE;
        const sp_stuck *stuck =
            sold_out ? &explainer->aftermath.types[blocker->type].max.stuck : &blocker->cap->stuck;
        if (stuck->count && !named) {
            say_stuck(&explainer->message, sold_out ? "It has" : "That includes", stuck);
            named = stuck;
        }
    }
    return named;
}

static void say_raise(sp_phrase *hint, const sp_blocker *blocker) {
    const sp_cap *cap = blocker->cap;
    if (cap->kind == SP_CAP_MAX)
        sp_phrase_add(hint, "the max of %s", cap->name);
    else if (cap->kind == SP_CAP_RESOURCE)
        sp_phrase_add(hint, "limits.%s", cap->name);
    else
        sp_phrase_add(hint, cap->kind == SP_CAP_NODES ? "max_nodes" : "max_price");
    sp_phrase_add(hint, " to %s", figure_of(cap, blocker->enough, SP_ROUND_UP).text);
}

static size_t count_of_kind(const sp_remedy *remedy, sp_cap_kind kind) {
    size_t count = 0;
    for (size_t i = 0; i < remedy->blockers.count; i++)
        count += remedy->blockers.at[i].cap->kind == kind;
    return count;
}

static void say_fixes(sp_explainer *explainer, const sp_remedy *remedy) {
    sp_phrase *hint = &explainer->hint;
    size_t raises = remedy->blockers.count - count_of_kind(remedy, SP_CAP_AVAILABLE);
    for (size_t i = 0, said = 0; i < remedy->blockers.count; i++) {
        if (remedy->blockers.at[i].cap->kind == SP_CAP_AVAILABLE)
            continue;
        if (!said)
            sp_say(hint, "Raise ");
        sp_phrase_add(hint, "%s", sp_joint(said++, raises, " and "));
        say_raise(hint, &remedy->blockers.at[i]);
        if (said == raises)
            sp_phrase_add(hint, ".");
    }
    bool shared = false;
    for (size_t i = 0; i < remedy->blockers.count; i++) {
        const sp_blocker *blocker = &remedy->blockers.at[i];
        shared |= blocker->shared;
        if (blocker->cap->kind == SP_CAP_AVAILABLE)
            sp_say(hint, "Wait until %s has %s available, or add a type like it.",
                   blocker->cap->name, sp_count_text(blocker->enough).text);
        if (blocker->cap->kind == SP_CAP_MAX && !explainer->cluster->estimated &&
            !sp_record_value(explainer->cluster->types[blocker->type].record,
                             SCALEPLAN_FIELD_PRICE))
            sp_say(hint, "Give %s a price.", blocker->cap->name);
    }
    if (shared)
        sp_say(hint, "That includes room for other unmet work, which could take new nodes first.");
}

void sp_shortage_say_blockers(sp_explainer *explainer, const sp_remedy *remedy) {
    const sp_stuck *stuck = say_causes(explainer, remedy);
    say_fixes(explainer, remedy);
    if (stuck && stuck->failed)
        sp_say(&explainer->hint, "A failed node makes way once idle_s shows it empty.");
}

static void say_orders(sp_explainer *explainer, const sp_subject *subject,
                       const sp_remedy *remedy) {
    sp_phrase *message = &explainer->message;
    sp_say(message, "needs ");
    for (size_t i = 0; i < remedy->orders.count; i++) {
        sp_order order = remedy->orders.at[i];
        sp_phrase_add(message, "%s%s %s%s%s of %s", sp_joint(i, remedy->orders.count, " and "),
                      sp_count_text(order.replicas).text,
                      explainer->aftermath.types[order.type].nodes ? "more " : "",
                      unit_of(explainer, order.type), sp_plural(order.replicas),
                      explainer->cluster->types[order.type].name);
    }
    if (subject->value)
        sp_phrase_add(message, " in %s=%s", subject->label, subject->value);
    if (subject->lane == SP_LANE_MIN)
        sp_phrase_add(message, " to reach its min of %s",
                      sp_count_text(explainer->cluster->types[subject->parts->type].min).text);
    sp_phrase_add(message, subject->gang ? "; a gang is placed whole or not at all." : ".");
}

static bool is_blocked(const sp_explainer *explainer, const sp_remedy *remedy, size_t t) {
    const sp_type_aftermath *type = &explainer->aftermath.types[t];
    for (size_t i = 0; i < remedy->blockers.count; i++) {
        if (remedy->blockers.at[i].type == t)
            return true;
        for (size_t c = 0; c < type->charges.count; c++)
            if (&explainer->aftermath.caps.at[type->charges.at[c].cap] ==
                remedy->blockers.at[i].cap)
                return true;
    }
    return false;
}

/* Names the other types that would hold the ask. Returns whether too few of one can be had. */
static bool say_other_types(sp_explainer *explainer, const sp_subject *subject, const sp_ask *ask) {
    sp_subject anywhere = sp_subject_anywhere(subject);
    sp_set *types = &explainer->found;
    sp_holders(explainer, &anywhere, ask, explainer->offers.types, types);
    sp_set_remove(types, ask->type);
    size_t count = sp_set_size(*types);
    bool scarce = false;
    for (size_t i = 0; i < SP_MIN(count, SP_SHOWN); i++) {
        sp_set_intersect(explainer->arena, &explainer->other, *types,
                         explainer->aftermath.sold_out);
        size_t t = sp_offerings_cheapest(&explainer->offers,
                                         explainer->other.count ? explainer->other : *types);
        sp_set_remove(types, t);
        const sp_type_aftermath *type = &explainer->aftermath.types[t];
        int64_t least = subject->gang ? sp_remedy_replicas(explainer, ask, t) : 1;
        if (!i)
            sp_say(&explainer->message, "It would also fit ");
        sp_phrase_add(&explainer->message, "%s%s", sp_joint(i, count, " and "), type->max.name);
        sp_wide available = sp_cap_room(&type->available);
        scarce |= available < least;
        if (available < least)
            sp_phrase_add(&explainer->message, " (%s available)",
                          available ? sp_count_text(available).text : "none");
        else if (sp_cap_room(&type->max) < least)
            sp_phrase_add(&explainer->message, " (max %s)", sp_count_text(type->max.limit).text);
    }
    if (count > SP_SHOWN)
        sp_phrase_add(&explainer->message, " and %zu more", count - SP_SHOWN);
    if (count)
        sp_phrase_add(&explainer->message, ".");
    return scarce;
}

static scaleplan_unmet_reason explain_limits(sp_explainer *explainer, const sp_subject *subject,
                                             const sp_remedy *remedy) {
    say_orders(explainer, subject, remedy);
    sp_shortage_say_blockers(explainer, remedy);
    size_t scarce = count_of_kind(remedy, SP_CAP_AVAILABLE);
    bool unavailable = scarce && scarce == remedy->blockers.count;
    for (size_t i = 0; i < remedy->orders.count; i++) {
        sp_order order = remedy->orders.at[i];
        unavailable |= sp_cap_room(&explainer->aftermath.types[order.type].available) <
                       (subject->gang ? order.replicas : 1);
    }
    size_t count = 0;
    const sp_ask *asks = sp_subject_asks(subject, &count);
    for (size_t i = 0; i < count && subject->lane != SP_LANE_MIN; i++) {
        if (asks[i].type != SP_NONE && is_blocked(explainer, remedy, asks[i].type)) {
            unavailable |= say_other_types(explainer, subject, &asks[i]);
            break;
        }
    }
    return unavailable ? SCALEPLAN_UNMET_UNAVAILABLE : SCALEPLAN_UNMET_AT_LIMIT;
}

static void say_pinned(sp_explainer *explainer, const sp_subject *subject) {
    const sp_node *anchor = &explainer->cluster->nodes[subject->anchor];
    bool replica =
        subject->one_replica && explainer->cluster->replicas[anchor->replica].node_count > 1;
    sp_say(&explainer->message, "must join its other bundles on %snode ",
           replica ? "the replica of " : "");
    say_node(&explainer->message, anchor);
    sp_phrase_add(&explainer->message, ", which has no room for it.");
    sp_say(&explainer->hint, "Free room there, or start the whole gang again without placed.");
}

/* No type would hold the ask, so it waits on the nodes that would. */
static void say_full_nodes(sp_explainer *explainer, const sp_subject *subject, const sp_ask *ask) {
    sp_phrase *message = &explainer->message;
    sp_set holders = sp_holders(explainer, subject, ask, explainer->offers.all, &explainer->found);
    const sp_node *shown[SP_SHOWN + 1];
    size_t count = 0;
    SP_EACH_MEMBER (index, holders) {
        const sp_offering *offer = &explainer->offers.list.at[index];
        for (size_t i = 0; i < offer->nodes.count && count <= SP_SHOWN; i++)
            shown[count++] = &explainer->cluster->nodes[offer->nodes.at[i]];
        if (count > SP_SHOWN)
            break;
    }
    sp_misfit_say_bundle(explainer, subject, ask);
    sp_say(message, "%sfits no type that can be launched, only node%s ",
           message->length && !subject->gang ? "It " : "", sp_plural(count));
    for (size_t i = 0; i < SP_MIN(count, SP_SHOWN); i++) {
        sp_phrase_add(message, "%s", sp_joint(i, count, " and "));
        say_node(message, shown[i]);
    }
    sp_phrase_add(message, "%s, which %s no %sroom for it.", count > SP_SHOWN ? " and more" : "",
                  count == 1 ? "has" : "have", subject->lane == SP_LANE_FLOOR ? "more " : "");
    if (!sp_misfit_suggest_larger(explainer, subject, ask))
        sp_say(&explainer->hint, "%s a node type that offers the same.",
               subject->lane == SP_LANE_FLOOR ? "Add" : "Free room there, or add");
}

static void say_deferred(sp_explainer *explainer, const sp_subject *subject,
                         const sp_remedy *remedy) {
    const scaleplan_record *policy = explainer->cluster->policy;
    int64_t most = sp_record_integer(policy, SCALEPLAN_FIELD_MAX_LAUNCH);
    bool blind = sp_record_integer(policy, SCALEPLAN_FIELD_SCHEDULER) == SCALEPLAN_SCHEDULER_BLIND;
    int64_t launched = explainer->aftermath.launched_nodes;
    int64_t next =
        remedy->orders.count ? explainer->cluster->types[remedy->orders.at[0].type].hosts : 1;
    if (remedy->orders.count)
        say_orders(explainer, subject, remedy);
    else
        sp_say(&explainer->message, "waits for a later plan.");
    if (blind && launched + next <= most) {
        sp_say(&explainer->message,
               "The scheduler is blind, so launches come in rounds: nodes fill better while work "
               "is still queued.");
        sp_say(&explainer->hint, "Plan again once the new nodes are up and the scheduler has "
                                 "placed what it can.");
    } else if (!most) {
        sp_say(&explainer->message, "max_launch is 0, so nothing is launched.");
        sp_say(&explainer->hint, "Raise max_launch, or remove it.");
    } else {
        sp_say(&explainer->message, "This plan launches %s node%s, and max_launch is %s.",
               sp_count_text(launched).text, sp_plural(launched), sp_count_text(most).text);
        sp_say(&explainer->hint, "Carry out this plan and plan again, or raise max_launch.");
    }
}

scaleplan_unmet_reason sp_shortage_explain(sp_explainer *explainer, const sp_subject *subject) {
    const sp_remedy *remedy = sp_remedy_for(explainer, subject);
    if (subject->deferred) {
        say_deferred(explainer, subject, remedy);
        return SCALEPLAN_UNMET_DEFERRED;
    }
    if (sp_subject_is_pinned(subject)) {
        say_pinned(explainer, subject);
        return SCALEPLAN_UNMET_AT_LIMIT;
    }
    scaleplan_unmet_reason reason = SCALEPLAN_UNMET_AT_LIMIT;
    if (remedy->blockers.count)
        reason = explain_limits(explainer, subject, remedy);
    size_t count = 0;
    const sp_ask *asks = sp_subject_asks(subject, &count);
    for (size_t i = 0, said = 0; i < count && said < SP_SHOWN; i++) {
        if (asks[i].left && asks[i].type == SP_NONE) {
            say_full_nodes(explainer, subject, &asks[i]);
            said++;
        }
    }
    if (!explainer->message.length) {
        sp_say(&explainer->message, "might fit within the limits, but the search found no way.");
        sp_say(&explainer->hint, "Plan again with more effort or time, or loosen the limits.");
    }
    return reason;
}
