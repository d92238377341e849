/* What the plan does with a node, and what keeps it. */
#include <string.h>

#include "io/view/sections.h"
#include "io/view/table.h"
#include "io/why/question.h"

/* The entry about the subject in one of the plan's lists, or NULL. */
static const scaleplan_record *entry_in(const why_question *question, scaleplan_field list,
                                        const view_node *node) {
    VIEW_EACH(entry, question->survey.plan, list) {
        if (view_node_of(&question->survey, entry.at, SCALEPLAN_FIELD_NODE) == node)
            return entry.at;
    }
    return NULL;
}

static void say_figures(why_question *question, const view_node *node) {
    const view_survey *survey = &question->survey;
    const view_type *type = &survey->types[node->type];
    txt_buffer *line = why_say(question, WHY_NODE, NULL, "%s", survey->type_names.at[node->type]);
    if (type->record)
        txt_printf(line, ", at %s/h or %s/month%s", view_money(type->price).text,
                   view_monthly(type->price).text, survey->estimated ? " by estimated prices" : "");
    view_usage usage = {0};
    view_add_node(&usage, survey, node);
    view_fullness(line, survey, &usage, ". In use: ");
    txt_put(line, ".");
    view_usage_free(&usage);
}

/* Returns whether it lists any work, which is no daemon. */
static bool say_workloads(why_question *question, const view_node *node) {
    txt_names ids = {0};
    VIEW_EACH(workload, node->record, SCALEPLAN_FIELD_WORKLOADS) {
        if (scaleplan_record_flag(workload.at, SCALEPLAN_FIELD_DAEMON))
            continue;
        const char *id = scaleplan_record_text(workload.at, SCALEPLAN_FIELD_ID);
        id = id ? id : "a workload with no id";
        why_note(question, &ids, id);
        if (scaleplan_record_flag(workload.at, SCALEPLAN_FIELD_MOVABLE) ||
            txt_names_find(&question->told, id) != TXT_NONE)
            continue;
        why_note(question, &question->told, id);
        why_say(question, WHY_CAUSE, NULL, "%s %s.", id,
                question->has_pods ? "has rules that the plan does not model, so it is not moved"
                                   : "is not movable");
    }
    bool any = ids.count;
    if (any) {
        txt_buffer *line = why_say(question, WHY_RUNS, NULL, "%s", "");
        why_put_names(line, &ids);
        txt_put(line, ".");
    }
    txt_names_free(&ids);
    return any;
}

static void say_pool_rule(why_question *question, const scaleplan_record *entry) {
    why_say(question, WHY_CAUSE, scaleplan_record_text(entry, SCALEPLAN_FIELD_REASON),
            "Its NodePool %s %s.", question->pool, question->pool_rule);
    why_say_once(question, WHY_FIX, question->pool_fix);
}

static void say_kept(why_question *question, const view_node *node, const scaleplan_record *kept) {
    double reason = scaleplan_record_number(kept, SCALEPLAN_FIELD_REASON);
    bool is_deferred = reason == SCALEPLAN_KEPT_DEFERRED;
    if (question->pool_forbids ||
        (question->pool && is_deferred && view_removal_quota(&question->survey, node))) {
        say_pool_rule(question, kept);
        /* These are then only how the problem states that rule. */
        if (is_deferred || reason == SCALEPLAN_KEPT_NOT_YET ||
            (reason == SCALEPLAN_KEPT_NO_TIMEOUT &&
             scaleplan_record_has(question->survey.types[node->type].record,
                                  SCALEPLAN_FIELD_IDLE_TIMEOUT_S)))
            return;
    }
    why_say(question, WHY_CAUSE, scaleplan_record_text(kept, SCALEPLAN_FIELD_REASON),
            "It is kept because %s.", view_kept_words(kept));
    if (reason == SCALEPLAN_KEPT_NO_TIMEOUT)
        why_say_once(question, WHY_FIX, "Set policy.idle_timeout_s.");
    else if (is_deferred)
        why_say_once(question, WHY_FIX,
                     "Plan again, or raise max_terminate in the policy or its quota.");
    else if (reason == SCALEPLAN_KEPT_MIN)
        why_say_once(question, WHY_FIX, "Lower the min of its type.");
    else if (reason == SCALEPLAN_KEPT_NOT_YET)
        why_say_once(question, WHY_FIX,
                     "Plan again once it has; --state FILE keeps the time between runs.");
}

static void say_busy(why_question *question, const view_node *node, bool lists_work) {
    const scaleplan_record *policy =
        scaleplan_record_at(question->survey.root, SCALEPLAN_FIELD_POLICY, 0);
    if (scaleplan_record_flag(node->record, SCALEPLAN_FIELD_HEAD))
        why_say(question, WHY_CAUSE, "head", "It is the head.");
    else if (scaleplan_record_flag(node->record, SCALEPLAN_FIELD_PROTECTED))
        why_say(question, WHY_CAUSE, "protected", "It is protected.");
    else if (!lists_work)
        why_say(question, WHY_CAUSE, NULL,
                "It is taken to be busy, and lists no workloads that could be moved.");
    const scaleplan_record *refusal = entry_in(question, SCALEPLAN_FIELD_NOT_DRAINED, node);
    double reason = scaleplan_record_number(refusal, SCALEPLAN_FIELD_REASON);
    if (question->pool_forbids || (question->pool && reason == SCALEPLAN_NOT_DRAINED_BUDGET &&
                                   view_removal_quota(&question->survey, node)))
        say_pool_rule(question, refusal);
    /* The lines so far say more of these reasons than the plan does. */
    bool is_told = question->counts[WHY_CAUSE] && (reason == SCALEPLAN_NOT_DRAINED_PROTECTED ||
                                                   reason == SCALEPLAN_NOT_DRAINED_NOT_MOVABLE);
    is_told |= question->pool_forbids && reason == SCALEPLAN_NOT_DRAINED_BUDGET;
    if (refusal && !is_told)
        txt_put(why_say(question, WHY_CAUSE, scaleplan_record_text(refusal, SCALEPLAN_FIELD_REASON),
                        "%s", ""),
                scaleplan_record_text(refusal, SCALEPLAN_FIELD_MESSAGE));
    if (question->counts[WHY_CAUSE])
        return;
    if (scaleplan_record_has(policy, SCALEPLAN_FIELD_CONSOLIDATE)) {
        why_say(question, WHY_CAUSE, NULL, "Its work may move, but this plan does not drain it.");
    } else {
        why_say(question, WHY_CAUSE, NULL, "Its work may move, but consolidation is off.");
        why_say_once(question, WHY_FIX, "Ask again with --set policy.consolidate.max_nodes=1.");
    }
}

static void say_moves(why_question *question, const char *id) {
    txt_names targets = {0};
    VIEW_EACH(placement, question->survey.plan, SCALEPLAN_FIELD_PLACEMENTS) {
        const char *target = scaleplan_record_text(placement.at, SCALEPLAN_FIELD_NODE);
        VIEW_EACH(move, placement.at, SCALEPLAN_FIELD_MOVED) {
            const char *from = scaleplan_record_text(move.at, SCALEPLAN_FIELD_FROM);
            if (from && strcmp(from, id) == 0)
                why_note(question, &targets, target ? target : "new nodes");
        }
    }
    txt_buffer *line = why_say(question, WHY_PLAN, NULL, "Its work is cheaper on ");
    why_put_names(line, &targets);
    txt_put(line, ".");
    txt_names_free(&targets);
}

void why_node(why_question *question) {
    /* By scaleplan_state. */
    static const char *const states[][2] = {
        {"busy", "stays"},
        {"pending", "is still starting"},
        {"draining", "is draining; remove it once it is empty"},
        {"failed", "has failed, and stays until it is known to be empty"}};
    const char *id = txt_string(&question->subject->id);
    const view_node *node = &question->survey.nodes[txt_names_find(&question->survey.node_ids, id)];
    const char *message = scaleplan_record_text(node->record, SCALEPLAN_FIELD_MESSAGE);
    const scaleplan_record *entry = NULL;
    question->state = states[node->state][0];
    question->answer = states[node->state][1];
    say_figures(question, node);
    bool lists_work = say_workloads(question, node);
    if ((entry = entry_in(question, SCALEPLAN_FIELD_TERMINATE, node))) {
        question->state = "removed";
        question->answer = "is removed by this plan";
        txt_buffer *line =
            why_say(question, WHY_CAUSE, scaleplan_record_text(entry, SCALEPLAN_FIELD_REASON),
                    "Empty, and ");
        view_why_it_goes(line, entry, node->record);
        txt_put(line, line->size && line->data[line->size - 1] == '.' ? "" : ".");
    } else if (entry_in(question, SCALEPLAN_FIELD_DRAIN, node)) {
        question->state = "drained";
        question->answer = "is drained by this plan";
        say_moves(question, id);
    } else if ((entry = entry_in(question, SCALEPLAN_FIELD_KEPT, node))) {
        question->state = "kept";
        question->answer = "holds no work, but stays";
        say_kept(question, node, entry);
    } else if (node->state == SCALEPLAN_STATE_RUNNING) {
        say_busy(question, node, lists_work);
    } else if (node->state == SCALEPLAN_STATE_FAILED) {
        why_say_once(question, WHY_CAUSE, message);
    }
}
