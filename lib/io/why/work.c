/* Why some work waits, and where the plan puts it. */
#include "io/view/table.h"
#include "io/why/question.h"

static bool is_own(const why_question *question, const view_work *work) {
    const scaleplan_record *named = !work ? NULL : work->gang ? work->gang : work->record;
    return txt_names_find(&question->work, scaleplan_record_text(named, SCALEPLAN_FIELD_ID)) !=
           TXT_NONE;
}

static bool say_unmet(why_question *question) {
    bool any = false;
    VIEW_EACH(unmet, question->survey.plan, SCALEPLAN_FIELD_UNMET) {
        const char *id = scaleplan_record_text(unmet.at, SCALEPLAN_FIELD_ID);
        if (txt_names_find(&question->work, id) == TXT_NONE)
            continue;
        txt_put(
            why_say(
                question, WHY_CAUSE, scaleplan_record_text(unmet.at, SCALEPLAN_FIELD_REASON),
                "%s ×%s ", id,
                txt_format_number(scaleplan_record_number(unmet.at, SCALEPLAN_FIELD_COUNT)).text),
            scaleplan_record_text(unmet.at, SCALEPLAN_FIELD_MESSAGE));
        why_say_once(question, WHY_FIX, scaleplan_record_text(unmet.at, SCALEPLAN_FIELD_HINT));
        any = true;
    }
    return any;
}

typedef enum destination {
    ON_NEW,
    ON_PENDING,
    ON_RUNNING,
    DESTINATIONS
} destination;

typedef struct tally {
    double copies, nodes, price;
    txt_names names; /* of the nodes, or of the types of new ones */
} tally;

static void count_placements(why_question *question, scaleplan_field list, tally *tallies) {
    const view_survey *survey = &question->survey;
    VIEW_EACH(placement, survey->plan, list) {
        double copies = 0, nodes = scaleplan_record_number(placement.at, SCALEPLAN_FIELD_COUNT);
        const char *id;
        for (size_t i = 0; (id = scaleplan_record_key_at(placement.at, SCALEPLAN_FIELD_DEMANDS, i));
             i++)
            if (is_own(question, view_work_of(survey, id)))
                copies += scaleplan_record_amount_at(placement.at, SCALEPLAN_FIELD_DEMANDS, i);
        if (!(copies > 0))
            continue;
        const view_node *node = view_node_of(survey, placement.at, SCALEPLAN_FIELD_NODE);
        const view_type *type = view_type_of(survey, placement.at);
        bool pending = node ? node->state == SCALEPLAN_STATE_PENDING
                            : scaleplan_record_flag(placement.at, SCALEPLAN_FIELD_ORDERED);
        tally *sum = &tallies[pending ? ON_PENDING : node ? ON_RUNNING : ON_NEW];
        sum->copies += copies * nodes;
        sum->nodes += nodes;
        sum->price += type ? type->price * nodes : 0;
        why_note(question, &sum->names,
                 scaleplan_record_text(placement.at,
                                       node ? SCALEPLAN_FIELD_NODE : SCALEPLAN_FIELD_TYPE));
    }
}

/* Returns the first destination that takes any of it, or DESTINATIONS. */
static destination say_placements(why_question *question) {
    static const char *const nouns[] = {"new node", "starting node", "running node"};
    tally tallies[DESTINATIONS] = {{0}};
    count_placements(question, SCALEPLAN_FIELD_PLACEMENTS, tallies);
    count_placements(question, SCALEPLAN_FIELD_FLOOR_PLACEMENTS, tallies);
    destination first = DESTINATIONS;
    for (destination where = ON_NEW; where < DESTINATIONS; where++) {
        tally *sum = &tallies[where];
        if (sum->copies > 0) {
            first = first == DESTINATIONS ? where : first;
            txt_buffer *line =
                why_say(question, WHY_PLAN, NULL, "%s on ", txt_format_number(sum->copies).text);
            view_count(line, sum->nodes, nouns[where]);
            txt_put(line, ": ");
            why_put_names(line, &sum->names);
            if (where == ON_NEW)
                txt_printf(line, ", at %s/h or %s/month%s", view_money(sum->price).text,
                           view_monthly(sum->price).text,
                           question->survey.estimated ? " by estimated prices" : "");
            txt_put(line, ".");
        }
        txt_names_free(&sum->names);
    }
    return first;
}

static void say_needs(why_question *question) {
    const view_survey *survey = &question->survey;
    txt_buffer line = {0};
    for (size_t i = 0; i < survey->work_ids.count; i++) {
        const view_work *work = &survey->work[i];
        if (!is_own(question, work) || !(work->on_new + work->on_pending > 0))
            continue;
        txt_truncate(&line, 0);
        if (work->on_running > 0)
            txt_printf(&line,
                       "The running nodes that it may use can take only %s of the %s copies of ",
                       txt_format_number(work->on_running).text,
                       txt_format_number(work->on_running + work->on_pending + work->on_new).text);
        else
            txt_put(&line, "The running nodes that it may use have no room left for ");
        view_resources(&line, work->record);
        txt_put(&line, ".");
        why_say_once(question, WHY_CAUSE, txt_string(&line));
    }
    question->failed |= line.failed;
    txt_buffer_free(&line);
}

void why_say_drains(why_question *question, const txt_names *nodes) {
    txt_names drained = {0};
    VIEW_EACH(drain, question->survey.plan, SCALEPLAN_FIELD_DRAIN) {
        const char *id = scaleplan_record_text(drain.at, SCALEPLAN_FIELD_NODE);
        if (txt_names_find(nodes, id) != TXT_NONE)
            why_note(question, &drained, id);
    }
    if (drained.count) {
        txt_buffer *line = why_say(question, WHY_PLAN, NULL, "This plan drains ");
        why_put_names(line, &drained);
        txt_put(
            line,
            ", so what runs there is stopped, and starts again elsewhere unless it is a daemon.");
    }
    txt_names_free(&drained);
}

static void find_own_work(why_question *question) {
    const view_survey *survey = &question->survey;
    const char *id = txt_string(&question->subject->id);
    for (size_t i = 0; i < survey->work_ids.count; i++)
        if (why_has_stem(survey->work_ids.at[i], id))
            why_note(question, &question->work, survey->work_ids.at[i]);
    txt_names nodes = {0};
    for (size_t i = 0; i < survey->node_ids.count; i++) {
        VIEW_EACH(workload, survey->nodes[i].record, SCALEPLAN_FIELD_WORKLOADS) {
            if (why_has_stem(scaleplan_record_text(workload.at, SCALEPLAN_FIELD_ID), id))
                why_note(question, &nodes, survey->node_ids.at[i]);
        }
    }
    if (nodes.count) {
        txt_buffer *line = why_say(question, WHY_RUNS, NULL, "On ");
        why_put_names(line, &nodes);
        txt_put(line, ".");
        question->runs = true;
        why_say_drains(question, &nodes);
    }
    txt_names_free(&nodes);
}

static void conclude(why_question *question, const char *state, const char *answer) {
    question->state = state;
    question->answer = answer;
}

void why_work(why_question *question) {
    static const char *const placed[] = {"waits for nodes that this plan launches",
                                         "waits for nodes that are starting",
                                         "fits on the running nodes"};
    if (!question->has_pods)
        find_own_work(question);
    bool unmet = say_unmet(question);
    destination where = say_placements(question);
    if (unmet) {
        conclude(question, "unmet",
                 where == DESTINATIONS
                     ? "waits, and this plan cannot place it"
                     : "waits, and this plan has room for only part of its workload");
    } else if (where != DESTINATIONS) {
        conclude(question, "placed", placed[where]);
        say_needs(question);
        if (where == ON_RUNNING && question->counts[WHY_SCHEDULER])
            why_say_once(question, WHY_FIX,
                         "If the scheduler still refuses it, it knows of a rule or a Pod that the "
                         "inputs lack: go by its message.");
    } else if (question->is_held) {
        conclude(question, "held", "is held, so this plan buys nothing for it");
    } else if (question->runs) {
        conclude(question, "running", "is not waiting for a node");
    } else {
        conclude(question, "none", "asks for nothing in this plan");
    }
}
