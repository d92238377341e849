#include "explain/misfit.h"

#include "explain/free_room.h"
#include "explain/mismatch.h"
#include "explain/shortage.h"
#include "explain/wording.h"
#include "rules/first_fit.h"

#include <assert.h>
#include <string.h>

void sp_misfit_say_bundle(sp_explainer *explainer, const sp_subject *subject,
                          const sp_request *request) {
    if (subject->gang && request != subject->whole)
        sp_say(&explainer->message, "%s %s", explainer->message.length ? "Bundle" : "bundle",
               scaleplan_record_text(request->demands.at[0].record, SCALEPLAN_FIELD_ID));
}

static bool is_short(const sp_class *host_class, sp_need need) {
    int64_t amount = sp_class_amount(host_class, need.resource);
    return amount && amount < need.amount;
}

static size_t count_short(const sp_class *host_class, const sp_request *request) {
    size_t count = 0;
    for (size_t i = 0; i < request->need_count; i++)
        count += is_short(host_class, request->needs[i]);
    return count;
}

typedef enum side {
    ASKED,
    OFFERED,
    OFFERED_BARE
} side;

/* "CPU 3 and memory 8Gi", for the resources that the class has too little of. */
static void say_short(const sp_explainer *explainer, sp_phrase *phrase, const sp_class *host_class,
                      const sp_request *request, side which) {
    size_t count = count_short(host_class, request);
    for (size_t i = 0, said = 0; i < request->need_count; i++) {
        sp_need need = request->needs[i];
        if (!is_short(host_class, need))
            continue;
        const char *name = explainer->classes->resources.at[need.resource].name;
        int64_t offered = sp_class_amount(host_class, need.resource);
        sp_number_text figure = which == ASKED ? sp_quantity_text(name, need.amount, SP_ROUND_UP)
                                               : sp_quantity_text(name, offered, SP_ROUND_DOWN);
        bool bare = which == OFFERED_BARE && count == 1;
        bool unitless = which != ASKED && sp_is_bytes(name) && offered < (int64_t)SP_UNIT << 20;
        sp_phrase_add(phrase, "%s%s%s%s%s", sp_joint(said++, count, " and "), bare ? "" : name,
                      bare ? "" : " ", figure.text, unitless ? " bytes" : "");
    }
}

static const sp_need *first_short(const sp_class *host_class, const sp_request *request) {
    const sp_need *need = request->needs;
    while (!is_short(host_class, *need))
        need++;
    return need;
}

/* Five of a token that a node has one of is most often meant as five copies. */
static void suggest_count(sp_explainer *explainer, const sp_class *host_class,
                          const sp_request *request) {
    const sp_need *need = first_short(host_class, request);
    const sp_asked_resource *resource = &explainer->classes->resources.at[need->resource];
    if (!resource->device && !sp_is_bytes(resource->name) && strcmp(resource->name, "CPU") != 0 &&
        need->amount % SP_UNIT == 0 && sp_class_amount(host_class, need->resource) >= SP_UNIT &&
        request->count == 1)
        sp_say(&explainer->hint, "If you meant %s copies, ask for %s 1 with count %s.",
               sp_count_text(need->amount / SP_UNIT).text, resource->name,
               sp_count_text(need->amount / SP_UNIT).text);
}

/* A provider's machine has the size that it has, unlike a group of pods. */
static bool has_fixed_size(const sp_class *host_class) {
    return sp_host_label(host_class->host, "node.kubernetes.io/instance-type");
}

static void suggest_raise(sp_explainer *explainer, const sp_class *host_class,
                          const sp_request *request, const char *or_else) {
    if (host_class->host->node)
        sp_say(&explainer->hint, "Add a type like node %s with ", host_class->name);
    else if (has_fixed_size(host_class))
        sp_say(&explainer->hint, "Add a larger type like %s, with ", host_class->name);
    else
        sp_say(&explainer->hint, "Raise %s to ", host_class->name);
    say_short(explainer, &explainer->hint, host_class, request, ASKED);
    sp_phrase_add(&explainer->hint, "%s.", or_else);
}

/* Size as one cause among others. */
static void say_also_small(sp_explainer *explainer, const sp_subject *subject,
                           const sp_request *request, const sp_class *host_class) {
    if ((request == subject->whole && subject->one_replica) || !count_short(host_class, request))
        return;
    sp_say(&explainer->message, "It also needs ");
    say_short(explainer, &explainer->message, host_class, request, ASKED);
    sp_phrase_add(&explainer->message, ", and %s%s has ", sp_class_prefix(host_class),
                  host_class->name);
    say_short(explainer, &explainer->message, host_class, request, OFFERED_BARE);
    sp_phrase_add(&explainer->message, ".");
    suggest_raise(explainer, host_class, request, "");
    suggest_count(explainer, host_class, request);
}

/* Names the nearest class, and any other that has enough of what it lacks. */
static void say_nearest(sp_explainer *explainer, const sp_request *request,
                        const sp_class *host_class, sp_set scope, sp_set matching) {
    sp_classes *classes = explainer->classes;
    sp_phrase *message = &explainer->message;
    const sp_need *need = first_short(host_class, request);
    const sp_class *largest =
        &classes->list.at[sp_classes_largest(classes, matching, need->resource)];
    int64_t most = sp_class_amount(largest, need->resource);
    sp_phrase_add(message, ", and the %s %s%s, %s, has ",
                  most == sp_class_amount(host_class, need->resource) ? "largest" : "nearest",
                  sp_set_size(matching) < sp_set_size(scope) ? "matching " : "",
                  host_class->host->node ? "node" : "type", host_class->name);
    say_short(explainer, message, host_class, request, OFFERED_BARE);
    sp_phrase_add(message, ".");
    if (most >= need->amount && count_short(largest, request)) {
        sp_say(message, "%s%s has enough %s, but only ", largest->host->node ? "Node " : "",
               largest->name, classes->resources.at[need->resource].name);
        say_short(explainer, message, largest, request, OFFERED);
        sp_phrase_add(message, ".");
    }
}

/* The limits that a type would meet once it is large enough. */
static void say_limits(sp_explainer *explainer, const sp_subject *subject,
                       const sp_request *request, size_t index) {
    if (sp_set_has(explainer->classes->types, index) && !sp_subject_is_pinned(subject) &&
        (request == subject->whole || subject->part_count == 1))
        sp_shortage_say_blockers(explainer, sp_remedy_enlarged(explainer, request, index, 0));
}

bool sp_misfit_suggest_larger(sp_explainer *explainer, const sp_subject *subject,
                              const sp_request *request) {
    sp_set types = explainer->classes->launchable;
    if (request == subject->whole ||
        sp_match_judge_among(&explainer->matcher, subject, request, types, &explainer->found) !=
            SCALEPLAN_UNMET_TOO_LARGE)
        return false;
    size_t index =
        sp_match_nearest(&explainer->matcher, subject, request, types, &explainer->found);
    suggest_raise(explainer, &explainer->classes->list.at[index], request, "");
    say_limits(explainer, subject, request, index);
    return true;
}

static void say_too_large(sp_explainer *explainer, const sp_subject *subject,
                          const sp_request *request, sp_set scope, size_t index) {
    const sp_class *host_class = &explainer->classes->list.at[index];
    sp_phrase *message = &explainer->message;
    sp_match(&explainer->matcher, subject, request, scope, &explainer->found);
    sp_say(message, "needs ");
    say_short(explainer, message, host_class, request, ASKED);
    sp_phrase_add(message, " on one node%s",
                  request == subject->whole ? " for all its bundles" : "");
    say_nearest(explainer, request, host_class, scope, explainer->found);
    const sp_need *need = first_short(host_class, request);
    const char *name = explainer->classes->resources.at[need->resource].name;
    sp_free_total total = sp_spare_total(explainer, explainer->found, need->resource);
    if (scope.at == explainer->classes->all.at && count_short(host_class, request) == 1 &&
        total.amount >= need->amount && total.nodes > 1)
        sp_say(message, "%s is free in total, on %zu nodes.",
               sp_quantity_text(name, total.amount, SP_ROUND_DOWN).text, total.nodes);

    if (sp_subject_is_pinned(subject)) {
        sp_say(&explainer->hint, "Start the whole gang again without placed.");
        return;
    }
    const char *or_else = ", or split the work into a gang of smaller bundles";
    if (request == subject->whole)
        or_else = subject->one_replica ? ", or drop within"
                                       : ", or use PACK, which may take several nodes";
    else if (subject->gang)
        or_else = ", or use more and smaller bundles";
    else if (subject->kind == SP_WORK_FLOOR)
        or_else = ", or use a count of smaller amounts";
    suggest_raise(explainer, host_class, request, or_else);
    say_limits(explainer, subject, request, index);
    if (request != subject->whole)
        suggest_count(explainer, host_class, request);
}

/* The fewest hosts with which one replica of the class holds the gang, or 0 if none would. */
static int64_t hosts_needed(sp_explainer *explainer, const sp_subject *subject,
                            sp_class host_class) {
    int64_t too_few = host_class.hosts - 1;
    int64_t too_many =
        1 + (int64_t)scaleplan_field_maximum(SCALEPLAN_KIND_NODE_TYPE, SCALEPLAN_FIELD_HOSTS);
    int64_t enough = too_many;
    while (too_few + 1 < enough) {
        host_class.hosts = SP_MIN(2 * too_few + 1, (too_few + enough) / 2);
        if (sp_first_fit_replicas(explainer->classes, &host_class, subject->parts,
                                  subject->part_count) == 1)
            enough = host_class.hosts;
        else
            too_few = host_class.hosts;
    }
    return enough == too_many ? 0 : enough;
}

/* Raises a copy of a class until a host holds each bundle, and returns those sizes as a request. */
static sp_request enlarge_hosts(sp_explainer *explainer, const sp_subject *subject,
                                sp_class *host_class) {
    host_class->amounts =
        SP_COPY(explainer->arena, sp_offered, host_class->amounts, host_class->amount_count);
    for (size_t p = 0; p < subject->part_count; p++) {
        for (size_t i = 0; i < subject->parts[p].need_count; i++) {
            sp_need need = subject->parts[p].needs[i];
            sp_offered *offered = &host_class->amounts[sp_class_slot(host_class, need.resource)];
            if (offered->amount < need.amount)
                offered->amount = offered->on_other_hosts = (int64_t)need.amount;
        }
    }
    sp_request sizes = *subject->whole;
    sizes.needs = SP_COPY(explainer->arena, sp_need, sizes.needs, sizes.need_count);
    for (size_t i = 0; i < sizes.need_count; i++)
        sizes.needs[i].amount = sp_class_amount(host_class, sizes.needs[i].resource);
    return sizes;
}

static void say_small_replica(sp_explainer *explainer, const sp_subject *subject, size_t index) {
    const sp_class *host_class = &explainer->classes->list.at[index];
    sp_class enlarged = *host_class;
    sp_request sizes = enlarge_hosts(explainer, subject, &enlarged);
    int64_t hosts = hosts_needed(explainer, subject, enlarged);
    bool can_grow = hosts && !host_class->host->node && !sp_subject_is_pinned(subject);
    sp_say(&explainer->message, "must stay within one replica, and a replica of %s%s has %s host%s",
           sp_class_prefix(host_class), host_class->name, sp_count_text(host_class->hosts).text,
           sp_plural(host_class->hosts));
    if (hosts > host_class->hosts)
        sp_phrase_add(&explainer->message, " where it needs %s", sp_count_text(hosts).text);
    sp_phrase_add(&explainer->message, hosts ? "." : ", which cannot hold all its bundles.");
    if (!can_grow)
        sp_say(&explainer->hint, "Use fewer or smaller bundles, or drop within.");
    else if (hosts > host_class->hosts)
        sp_say(&explainer->hint, "Raise the hosts of %s to %s, or drop within.", host_class->name,
               sp_count_text(hosts).text);
    say_also_small(explainer, subject, &sizes, host_class);
    if (can_grow)
        sp_shortage_say_blockers(explainer, sp_remedy_enlarged(explainer, &sizes, index, hosts));
}

static void say_crowded(sp_explainer *explainer, const sp_subject *subject) {
    for (size_t p = 0, said = 0; p < subject->part_count && said < SP_SHOWN; p++) {
        const sp_request *part = &subject->parts[p];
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

static void describe(sp_explainer *explainer, const sp_subject *subject, const sp_request *request,
                     scaleplan_unmet_reason reason) {
    assert(request);
    sp_set scope = sp_match_scope(&explainer->matcher);
    if (subject->anchor != SP_NONE ||
        (reason == SCALEPLAN_UNMET_TOO_LARGE && scope.at != explainer->classes->all.at &&
         sp_match_judge_among(&explainer->matcher, subject, request, scope, &explainer->found) !=
             reason))
        scope = explainer->classes->all;
    size_t index =
        sp_match_nearest(&explainer->matcher, subject, request, scope, &explainer->found);
    const sp_class *host_class = index == SP_NONE ? NULL : &explainer->classes->list.at[index];
    sp_misfit_say_bundle(explainer, subject, request);
    if (!host_class) {
        sp_say(&explainer->message, "has nowhere to go: the problem has no node types or nodes.");
        sp_say(&explainer->hint, "Add a node type that offers what it needs.");
    } else if (reason != SCALEPLAN_UNMET_TOO_LARGE) {
        sp_mismatch_say(explainer, subject, request, host_class, sp_set_size(explainer->found) > 1);
        say_also_small(explainer, subject, request, host_class);
    } else if (request == subject->whole && subject->one_replica &&
               (host_class->hosts > 1 || subject->crowded)) {
        say_small_replica(explainer, subject, index);
    } else if (request == subject->whole && subject->crowded) {
        say_crowded(explainer, subject);
        say_also_small(explainer, subject, request, host_class);
        say_limits(explainer, subject, request, index);
    } else {
        say_too_large(explainer, subject, request, scope, index);
    }
}

static void say_no_domain(sp_explainer *explainer, const sp_subject *subject) {
    sp_say(&explainer->message,
           "must stay within one %s, and no value of that label has nodes for all its bundles.",
           subject->label);
    for (size_t p = 0; p < SP_MIN(subject->part_count, SP_SHOWN); p++) {
        sp_set holders = sp_holders(explainer, subject, &subject->parts[p], explainer->classes->all,
                                    &explainer->found);
        const sp_class *host_class =
            &explainer->classes->list.at[sp_classes_cheapest(explainer->classes, holders)];
        sp_misfit_say_bundle(explainer, subject, &subject->parts[p]);
        sp_say(&explainer->message, "fits %s%s, in %s.", sp_class_prefix(host_class),
               host_class->name, sp_host_label(host_class->host, subject->label));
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
