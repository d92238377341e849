#include "explain/explain.h"

#include "base/sort.h"
#include "explain/misfit.h"
#include "explain/obstacles.h"
#include "explain/shortage.h"
#include "explain/wording.h"

typedef struct entry {
    sp_unmet *unmet;
    sp_subject subject;
    const char *aside[2]; /* see sp_obstacles_explain */
} entry;

static void publish(sp_explainer *explainer, sp_unmet *unmet, scaleplan_unmet_reason reason) {
    unmet->reason = reason;
    unmet->message = sp_arena_text(explainer->arena, explainer->message.text);
    unmet->hint = sp_arena_text(explainer->arena, explainer->hint.text);
    explainer->message.length = explainer->hint.length = 0;
}

static void say_held(sp_explainer *explainer, const sp_subject *subject) {
    sp_say(&explainer->message,
           "has no free room, and nothing is launched for it: its priority is %lld, and "
           "min_priority is %lld.",
           (long long)subject->priority, (long long)explainer->rules->demands.min_priority);
    sp_say(&explainer->hint,
           "If it should get nodes, raise its priority, or lower min_priority to %lld.",
           (long long)subject->priority);
}

/* Explains what fits nowhere or is held, and picks types for the rest. */
static void examine(sp_explainer *explainer, entry *own) {
    sp_unmet *unmet = own->unmet;
    sp_subject *subject = &own->subject;
    if (subject->label && subject->anchor != SP_NONE)
        subject->value =
            sp_host_label(&explainer->cluster->nodes[subject->anchor].host, subject->label);
    scaleplan_unmet_reason reason = unmet->reason;
    bool is_held = subject->kind == SP_WORK_DEMAND &&
                   subject->priority < explainer->rules->demands.min_priority;
    if (reason == SCALEPLAN_UNMET_DEFERRED) {
        sp_remedy_choose_domain(explainer, subject);
        /* For the domains of its launches; that they wait is all there is to say. */
        sp_obstacles_explain(explainer, subject, &reason, (const char *[2]){0});
        explainer->message.length = explainer->hint.length = 0;
    } else if ((subject->kind != SP_WORK_MIN && sp_misfit_explain(explainer, subject, &reason)) ||
               (!is_held && sp_obstacles_explain(explainer, subject, &reason, own->aside))) {
        publish(explainer, unmet, reason);
    } else if (is_held) {
        unmet->held = true;
        say_held(explainer, subject);
        publish(explainer, unmet, SCALEPLAN_UNMET_AT_LIMIT);
    }
    if (!unmet->message)
        sp_remedy_choose_types(explainer, subject);
}

static int as_served(const void *context, size_t a, size_t b) {
    const entry *entries = context;
    int order = SP_ORDER(entries[a].subject.kind, entries[b].subject.kind);
    return order ? order : SP_ORDER(entries[b].subject.priority, entries[a].subject.priority);
}

static sp_subject subject_of(const sp_rules *rules, const sp_unmet *unmet) {
    if (unmet->kind == SP_WORK_MIN)
        return sp_subject_of_min(rules->classes->arena, unmet->index, unmet->count);
    return sp_subject_of(rules->classes,
                         unmet->kind == SP_WORK_FLOOR ? &rules->floors : &rules->demands,
                         unmet->index, unmet->count);
}

/* New room goes to the highest priority that can use it, and to any work within a priority. So a
 * limit is enough for one entry only if it is enough for all that are served no later. */
static void explain_shortages(sp_explainer *explainer, entry *entries, const size_t *order,
                              size_t count) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && !as_served(entries, order[first], order[end]); end++)
            if (!entries[order[end]].unmet->message)
                sp_remedy_queue(explainer, &entries[order[end]].subject);
        for (size_t k = first; k < end; k++) {
            entry *own = &entries[order[k]];
            bool deferred = own->unmet->reason == SCALEPLAN_UNMET_DEFERRED;
            if (own->unmet->message)
                continue;
            scaleplan_unmet_reason reason = sp_shortage_explain(explainer, &own->subject, deferred);
            if (own->aside[0])
                sp_say(&explainer->message, "%s", own->aside[0]);
            if (own->aside[1])
                sp_say(&explainer->hint, "%s", own->aside[1]);
            publish(explainer, own->unmet, reason);
        }
    }
}

void sp_explain(sp_result *result) {
    const sp_rules *rules = result->rules;
    sp_arena *arena = rules->classes->arena;
    size_t count = result->unmet.count;
    if (!count)
        return;
    sp_explainer explainer = {
        .arena = arena,
        .result = result,
        .rules = rules,
        .cluster = rules->classes->cluster,
        .classes = rules->classes,
        .matcher = {.classes = rules->classes},
        .usage = sp_project_usage(arena, result),
        .message = {.arena = arena},
        .hint = {.arena = arena},
    };
    entry *entries = SP_NEW(arena, entry, count);
    for (size_t i = 0; i < count; i++)
        entries[i] = (entry){&result->unmet.at[i], subject_of(rules, &result->unmet.at[i]), {0}};
    const size_t *order = sp_sorted(arena, count, as_served, entries);
    for (size_t k = 0; k < count; k++)
        examine(&explainer, &entries[order[k]]);
    explain_shortages(&explainer, entries, order, count);
}
