#include "explain/explain.h"

#include "explain/misfit.h"
#include "explain/shortage.h"

static void publish(sp_explainer *explainer, sp_subject *subject, scaleplan_unmet_reason reason) {
    scaleplan_record_set_number(subject->entry, SCALEPLAN_FIELD_REASON, reason);
    scaleplan_record_set_text(subject->entry, SCALEPLAN_FIELD_MESSAGE, explainer->message.text);
    scaleplan_record_set_text(subject->entry, SCALEPLAN_FIELD_HINT, explainer->hint.text);
    explainer->message.length = explainer->hint.length = 0;
    subject->explained = true;
}

/* Explains what fits nowhere, and picks types for the rest. */
static void examine(sp_explainer *explainer, sp_subject *subject) {
    if (subject->label && subject->anchor != SP_NONE)
        subject->value =
            sp_host_label(&explainer->cluster->nodes[subject->anchor].host, subject->label);
    scaleplan_unmet_reason reason = SCALEPLAN_UNMET_DEFERRED;
    if (subject->deferred) {
        sp_remedy_choose_domain(explainer, subject);
    } else if (subject->lane != SP_LANE_MIN && sp_misfit_explain(explainer, subject, &reason)) {
        publish(explainer, subject, reason);
        return;
    }
    sp_remedy_choose_types(explainer, subject);
}

/* New room goes to the highest priority that can use it, and to any work within a priority. So a
 * limit is enough for one entry only if it is enough for all that are served no later. */
static void explain_shortages(sp_explainer *explainer) {
    sp_subject *subjects = explainer->subjects.at;
    size_t count = explainer->subjects.count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && subjects[end].lane == subjects[first].lane &&
               subjects[end].priority == subjects[first].priority;
             end++)
            if (!subjects[end].explained)
                sp_remedy_queue(explainer, &subjects[end]);
        for (size_t i = first; i < end; i++)
            if (!subjects[i].explained)
                publish(explainer, &subjects[i], sp_shortage_explain(explainer, &subjects[i]));
    }
}

void sp_explain(sp_arena *arena, const scaleplan_problem *problem, const sp_cluster *cluster,
                scaleplan_plan *plan) {
    const scaleplan_record *root = scaleplan_plan_root(plan);
    if (scaleplan_record_status(root, NULL) || !scaleplan_record_count(root, SCALEPLAN_FIELD_UNMET))
        return;
    sp_explainer explainer = {
        .arena = arena,
        .cluster = cluster,
        .offers = {.arena = arena, .cluster = cluster},
        .matcher = {.offers = &explainer.offers},
        .message = {.arena = arena},
        .hint = {.arena = arena},
    };
    explainer.subjects = sp_subjects_read(&explainer.offers, problem, plan);
    sp_offerings_index(&explainer.offers);
    explainer.aftermath = sp_aftermath_of(&explainer.offers, plan);
    for (size_t i = 0; i < explainer.subjects.count; i++)
        examine(&explainer, &explainer.subjects.at[i]);
    explain_shortages(&explainer);
}
