#include "explain/shortage.h"

#include "explain/misfit.h"
#include "explain/obstacles.h"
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

static sp_number_text figure_of(const sp_limit_use *use, sp_wide amount, sp_rounding rounding) {
    if (use->kind == SP_LIMIT_RESOURCE)
        return sp_quantity_text(use->name, amount, rounding);
    return use->kind == SP_LIMIT_PRICE ? sp_price_text(amount) : sp_count_text(amount);
}

static void say_cause(sp_explainer *explainer, const sp_blocker *blocker) {
    sp_phrase *message = &explainer->message;
    const sp_limit_use *use = blocker->use;
    sp_number_text used = figure_of(use, use->used, SP_ROUND_UP);
    sp_number_text limit = figure_of(use, use->limit, SP_ROUND_DOWN);
    if (use->kind == SP_LIMIT_AVAILABLE) {
        sp_say(message, "%s has %s available", use->name, use->limit ? limit.text : "none");
        if (use->used)
            sp_phrase_add(message, ", and this plan takes %s", used.text);
        sp_phrase_add(message, ".");
    } else if (use->kind == SP_LIMIT_MAX && !use->used) {
        sp_say(message, "The max of %s is %s.", use->name, limit.text);
    } else if (use->kind == SP_LIMIT_MAX) {
        sp_say(message, "With this plan %s has %s %s%s, and its max is %s.", use->name, used.text,
               unit_of(explainer, blocker->type), sp_plural(use->used), limit.text);
    } else {
        sp_say(message, "With this plan the %s%s ", use->quota ? "quota " : "cluster",
               use->quota ? use->quota : "");
        const char *its = use->quota ? "its " : "";
        if (use->kind == SP_LIMIT_NODES)
            sp_say(message, "has %s node%s, and %smax_nodes", used.text, sp_plural(use->used), its);
        else if (use->kind == SP_LIMIT_PRICE)
            sp_say(message, "costs %s an hour, and %smax_price", used.text, its);
        else
            sp_say(message, "has %s %s, and %slimits.%s", use->name, used.text, its, use->name);
        sp_say(message, "is %s.", limit.text);
    }
}

/* Nodes that take no work are named once, under the first limit that they take up. */
static const sp_stuck *say_causes(sp_explainer *explainer, const sp_remedy *remedy) {
    const sp_stuck *named = NULL;
    for (size_t i = 0; i < remedy->blockers.count; i++) {
        const sp_blocker *blocker = &remedy->blockers.at[i];
        say_cause(explainer, blocker);
        bool sold_out = blocker->use->kind == SP_LIMIT_AVAILABLE;
        const sp_stuck *stuck =
            sold_out ? &explainer->usage.types[blocker->type].max.stuck : &blocker->use->stuck;
        if (stuck->count && !named) {
            say_stuck(&explainer->message, sold_out ? "It has" : "That includes", stuck);
            named = stuck;
        }
    }
    return named;
}

void sp_say_raise(sp_phrase *hint, const sp_limit_use *use, sp_wide enough) {
    if (use->kind == SP_LIMIT_MAX)
        sp_phrase_add(hint, "the max of %s", use->name);
    else if (use->kind == SP_LIMIT_RESOURCE)
        sp_phrase_add(hint, "limits.%s", use->name);
    else
        sp_phrase_add(hint, use->kind == SP_LIMIT_NODES ? "max_nodes" : "max_price");
    if (use->quota)
        sp_phrase_add(hint, " of the quota %s", use->quota);
    sp_phrase_add(hint, " to %s", figure_of(use, enough, SP_ROUND_UP).text);
}

static size_t count_of_kind(const sp_remedy *remedy, sp_limit_kind kind) {
    size_t count = 0;
    for (size_t i = 0; i < remedy->blockers.count; i++)
        count += remedy->blockers.at[i].use->kind == kind;
    return count;
}

static void say_fixes(sp_explainer *explainer, const sp_remedy *remedy) {
    sp_phrase *hint = &explainer->hint;
    size_t raises = remedy->blockers.count - count_of_kind(remedy, SP_LIMIT_AVAILABLE);
    for (size_t i = 0, said = 0; i < remedy->blockers.count; i++) {
        if (remedy->blockers.at[i].use->kind == SP_LIMIT_AVAILABLE)
            continue;
        if (!said)
            sp_say(hint, "Raise ");
        sp_phrase_add(hint, "%s", sp_joint(said++, raises, " and "));
        sp_say_raise(hint, remedy->blockers.at[i].use, remedy->blockers.at[i].enough);
        if (said == raises)
            sp_phrase_add(hint, ".");
    }
    bool shared = false;
    for (size_t i = 0; i < remedy->blockers.count; i++) {
        const sp_blocker *blocker = &remedy->blockers.at[i];
        shared |= blocker->shared;
        if (blocker->use->kind == SP_LIMIT_AVAILABLE)
            sp_say(hint, "Wait until %s has %s available, or add a type like it.",
                   blocker->use->name, sp_count_text(blocker->enough).text);
        if (blocker->use->kind == SP_LIMIT_MAX && !explainer->cluster->estimated &&
            !sp_record_value(explainer->cluster->types[blocker->type].record,
                             SCALEPLAN_FIELD_PRICE))
            sp_say(hint, "Give %s a price.", blocker->use->name);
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
                      explainer->usage.types[order.type].nodes ? "more " : "",
                      unit_of(explainer, order.type), sp_plural(order.replicas),
                      explainer->cluster->types[order.type].name);
    }
    if (subject->value)
        sp_phrase_add(message, " in %s=%s", subject->label, subject->value);
    if (subject->kind == SP_WORK_MIN)
        sp_phrase_add(message, " to reach its min of %s",
                      sp_count_text(explainer->cluster->types[subject->parts->type].min).text);
    sp_phrase_add(message, subject->gang ? "; a gang is placed whole or not at all." : ".");
}

static bool is_blocked(const sp_explainer *explainer, const sp_remedy *remedy, size_t t) {
    const sp_type_usage *type = &explainer->usage.types[t];
    for (size_t i = 0; i < remedy->blockers.count; i++) {
        if (remedy->blockers.at[i].type == t)
            return true;
        for (size_t c = 0; c < type->charges.count; c++)
            if (&explainer->usage.limits[type->charges.at[c].row] == remedy->blockers.at[i].use)
                return true;
    }
    return false;
}

/* Names the other types that would hold the request. Returns whether too few of one can be had. */
static bool say_other_types(sp_explainer *explainer, const sp_subject *subject,
                            const sp_request *request) {
    sp_subject anywhere = sp_subject_anywhere(subject);
    sp_set *types = &explainer->found;
    sp_holders(explainer, &anywhere, request, explainer->classes->types, types);
    sp_set_remove(types, request->type);
    size_t count = sp_set_size(*types);
    bool scarce = false;
    for (size_t i = 0; i < SP_MIN(count, SP_SHOWN); i++) {
        sp_set_intersect(explainer->arena, &explainer->other, *types, explainer->usage.sold_out);
        size_t t = sp_classes_cheapest(explainer->classes,
                                       explainer->other.count ? explainer->other : *types);
        sp_set_remove(types, t);
        const sp_type_usage *type = &explainer->usage.types[t];
        int64_t least = subject->gang ? sp_remedy_replicas(explainer, request, t) : 1;
        if (!i)
            sp_say(&explainer->message, "It would also fit ");
        sp_phrase_add(&explainer->message, "%s%s", sp_joint(i, count, " and "), type->max.name);
        sp_wide available = sp_limit_room(&type->available);
        scarce |= available < least;
        if (available < least)
            sp_phrase_add(&explainer->message, " (%s available)",
                          available ? sp_count_text(available).text : "none");
        else if (sp_limit_room(&type->max) < least)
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
    size_t scarce = count_of_kind(remedy, SP_LIMIT_AVAILABLE);
    bool unavailable = scarce && scarce == remedy->blockers.count;
    for (size_t i = 0; i < remedy->orders.count; i++) {
        sp_order order = remedy->orders.at[i];
        unavailable |= sp_limit_room(&explainer->usage.types[order.type].available) <
                       (subject->gang ? order.replicas : 1);
    }
    size_t count = 0;
    const sp_request *requests = sp_subject_requests(subject, &count);
    for (size_t i = 0; i < count && subject->kind != SP_WORK_MIN; i++) {
        if (requests[i].type != SP_NONE && is_blocked(explainer, remedy, requests[i].type)) {
            unavailable |= say_other_types(explainer, subject, &requests[i]);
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

/* No type would hold the request, so it waits on the nodes that would. */
static void say_full_nodes(sp_explainer *explainer, const sp_subject *subject,
                           const sp_request *request) {
    sp_phrase *message = &explainer->message;
    sp_set holders =
        sp_holders(explainer, subject, request, explainer->classes->all, &explainer->found);
    const sp_node *shown[SP_SHOWN + 1];
    size_t count = 0;
    SP_EACH_MEMBER (index, holders) {
        const sp_class *host_class = &explainer->classes->list.at[index];
        for (size_t i = 0; i < host_class->nodes.count && count <= SP_SHOWN; i++)
            shown[count++] = &explainer->cluster->nodes[host_class->nodes.at[i]];
        if (count > SP_SHOWN)
            break;
    }
    sp_misfit_say_bundle(explainer, subject, request);
    sp_say(message, "%sfits no type that can be launched, only node%s ",
           message->length && !subject->gang ? "It " : "", sp_plural(count));
    for (size_t i = 0; i < SP_MIN(count, SP_SHOWN); i++) {
        sp_phrase_add(message, "%s", sp_joint(i, count, " and "));
        say_node(message, shown[i]);
    }
    sp_phrase_add(message, "%s, which %s no %sroom for it.", count > SP_SHOWN ? " and more" : "",
                  count == 1 ? "has" : "have", subject->kind == SP_WORK_FLOOR ? "more " : "");
    if (!sp_misfit_suggest_larger(explainer, subject, request))
        sp_say(&explainer->hint, "%s a node type that offers the same.",
               subject->kind == SP_WORK_FLOOR ? "Add" : "Free room there, or add");
}

static void say_deferred(sp_explainer *explainer, const sp_subject *subject,
                         const sp_remedy *remedy) {
    const scaleplan_record *policy = explainer->cluster->policy;
    int64_t most = sp_record_integer(policy, SCALEPLAN_FIELD_MAX_LAUNCH);
    bool blind = sp_record_integer(policy, SCALEPLAN_FIELD_SCHEDULER) == SCALEPLAN_SCHEDULER_BLIND;
    int64_t launched = explainer->usage.launched_nodes;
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

scaleplan_unmet_reason sp_shortage_explain(sp_explainer *explainer, const sp_subject *subject,
                                           bool deferred) {
    const sp_remedy *remedy = sp_remedy_for(explainer, subject);
    if (deferred) {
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
    const sp_request *requests = sp_subject_requests(subject, &count);
    for (size_t i = 0, said = 0; i < count && said < SP_SHOWN; i++) {
        if (requests[i].left && requests[i].type == SP_NONE) {
            say_full_nodes(explainer, subject, &requests[i]);
            said++;
        }
    }
    if (!explainer->message.length && !sp_obstacles_say_held_back(explainer, subject)) {
        sp_say(&explainer->message, "might fit within the limits, but the search found no way.");
        if (explainer->rules->demands.topology)
            sp_say(&explainer->message,
                   "A node for it may open a domain that would hold other work back.");
        sp_say(&explainer->hint, "Plan again with more effort or time, or loosen the limits.");
    }
    return reason;
}
