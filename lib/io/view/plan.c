/* A plan, and a report, for people. */
#include <string.h>

#include <scaleplan/io.h>

#include "io/view/sections.h"
#include "io/view/table.h"
#include "text/escape.h"

/* Whether it tells of work that does not start, and so belongs with what is unmet. */
static bool is_held(const scaleplan_record *warning) {
    static const char *const codes[] = {"held", "pod-stuck", "pending-with-room"};
    const char *code = scaleplan_record_text(warning, SCALEPLAN_FIELD_CODE);
    for (size_t i = 0; code && i < sizeof codes / sizeof *codes; i++)
        if (strcmp(code, codes[i]) == 0)
            return true;
    return scaleplan_record_number(warning, SCALEPLAN_FIELD_SEVERITY) == SCALEPLAN_SEVERITY_ERROR;
}

/* Those of held work, or all the others. */
static void put_warnings(txt_buffer *page, const view_survey *survey, bool held) {
    txt_buffer rows = {0};
    size_t count = 0;
    VIEW_EACH(warning, survey->plan, SCALEPLAN_FIELD_WARNINGS) {
        if (is_held(warning.at) == held && ++count <= VIEW_MAX_ROWS)
            view_finding(&rows, warning.at);
    }
    view_more(&rows, count, "-o json");
    view_section(page, held ? "Held up" : "Warnings", &rows);
}

static void put_clause(txt_buffer *clauses, double count, const char *noun, const char *state) {
    if (!(count > 0))
        return;
    txt_put(clauses, clauses->size ? ", " : "");
    view_count(clauses, count, noun);
    txt_printf(clauses, " %s %s", count == 1 ? "is" : "are", state);
}

/* "Nothing to do" is said only of a cluster at rest, of which nothing is in doubt. */
static void put_no_actions(txt_buffer *page, const view_survey *survey) {
    double nodes[VIEW_STATES] = {0};
    for (size_t i = 0; i < survey->type_names.count; i++) {
        nodes[SCALEPLAN_STATE_PENDING] += survey->types[i].ordered;
        for (int state = 0; state < VIEW_STATES; state++)
            nodes[state] += survey->types[i].nodes[state];
    }
    txt_buffer clauses = {0};
    put_clause(&clauses, nodes[SCALEPLAN_STATE_FAILED], "failed node", "stuck");
    put_clause(&clauses, nodes[SCALEPLAN_STATE_PENDING], "node", "still pending");
    put_clause(&clauses, nodes[SCALEPLAN_STATE_DRAINING], "node", "still draining");
    put_clause(&clauses, (double)scaleplan_record_count(survey->plan, SCALEPLAN_FIELD_UNMET),
               "demand", "unmet");
    size_t warnings = scaleplan_record_count(survey->plan, SCALEPLAN_FIELD_WARNINGS);
    if (warnings)
        txt_printf(&clauses, "%ssee the warning%s", clauses.size ? "; also " : "",
                   warnings == 1 ? "" : "s");
    txt_put(page, page->size ? "\n" : "");
    if (clauses.size)
        txt_printf(page, "Nothing to launch or remove, but %s.\n", clauses.data);
    else if (scaleplan_record_count(survey->plan, SCALEPLAN_FIELD_PLACEMENTS))
        txt_put(page, "Nothing to do: the waiting work fits on the running nodes.\n");
    else
        txt_put(page, "Nothing to do.\n");
    page->failed |= clauses.failed;
    txt_buffer_free(&clauses);
}

static void put_unmet(txt_buffer *page, const view_survey *survey) {
    txt_buffer rows = {0};
    VIEW_EACH(unmet, survey->plan, SCALEPLAN_FIELD_UNMET) {
        if (unmet.index == VIEW_MAX_ROWS)
            break;
        const char *hint = scaleplan_record_text(unmet.at, SCALEPLAN_FIELD_HINT);
        txt_put_terminal(&rows, scaleplan_record_text(unmet.at, SCALEPLAN_FIELD_ID));
        txt_printf(
            &rows, " ×%s\t",
            txt_format_number(scaleplan_record_number(unmet.at, SCALEPLAN_FIELD_COUNT)).text);
        txt_put_terminal(&rows, scaleplan_record_text(unmet.at, SCALEPLAN_FIELD_MESSAGE));
        if (scaleplan_record_has(unmet.at, SCALEPLAN_FIELD_REASON))
            txt_printf(&rows, " [%s]", scaleplan_record_text(unmet.at, SCALEPLAN_FIELD_REASON));
        txt_put(&rows, hint && *hint ? "\n\t" : "");
        txt_put_terminal(&rows, hint);
        txt_put(&rows, "\n");
    }
    view_more(&rows, scaleplan_record_count(survey->plan, SCALEPLAN_FIELD_UNMET), "-o json");
    view_section(page, "Unmet", &rows);
}

static void put_stuck(txt_buffer *page, const view_survey *survey) {
    txt_buffer rows = {0};
    size_t count = 0;
    for (size_t i = 0; i < survey->node_ids.count; i++) {
        const view_node *node = &survey->nodes[i];
        if (node->state != SCALEPLAN_STATE_FAILED || node->leaves || ++count > VIEW_MAX_ROWS)
            continue;
        const char *message = scaleplan_record_text(node->record, SCALEPLAN_FIELD_MESSAGE);
        view_cell(&rows, survey->node_ids.at[i]);
        view_cell(&rows, survey->type_names.at[node->type]);
        txt_put(&rows, message && *message ? "failed: " : "failed");
        txt_put_terminal(&rows, message);
        txt_put(&rows, "\n");
    }
    view_more(&rows, count, "`scaleplan convert`");
    if (count)
        txt_put(&rows, "A failed node counts against the limits until it is repaired or deleted, "
                       "or idle_s shows it empty.\n");
    view_section(page, "Stuck", &rows);
}

static void put_choices(txt_buffer *page, const view_survey *survey) {
    txt_buffer rows = {0};
    VIEW_EACH(choice, survey->plan, SCALEPLAN_FIELD_CHOICES) {
        if (choice.index == VIEW_MAX_ROWS)
            break;
        txt_put_terminal(&rows, scaleplan_record_text(choice.at, SCALEPLAN_FIELD_MESSAGE));
        if (scaleplan_record_has(choice.at, SCALEPLAN_FIELD_REASON))
            txt_printf(&rows, " [%s]", scaleplan_record_text(choice.at, SCALEPLAN_FIELD_REASON));
        txt_put(&rows, "\n");
    }
    view_more(&rows, scaleplan_record_count(survey->plan, SCALEPLAN_FIELD_CHOICES), "-o json");
    view_section(page, "For the bill over time", &rows);
}

/* A NodePool that forbids removals reaches the planner as a quota of its name, with a max_terminate
 * of 0. Its owner never wrote that, so it is not the cause to show. Returns the name, or NULL. */
static const char *closed_pool(const view_survey *survey, const view_node *node) {
    const scaleplan_record *quota = node ? view_removal_quota(survey, node) : NULL;
    if (!quota || scaleplan_record_number(quota, SCALEPLAN_FIELD_MAX_TERMINATE) > 0)
        return NULL;
    const scaleplan_record *type = survey->types[node->type].record;
    const char *pool = scaleplan_record_text_at(
        type, SCALEPLAN_FIELD_LABELS,
        scaleplan_record_find(type, SCALEPLAN_FIELD_LABELS, "karpenter.sh/nodepool"));
    const char *name = scaleplan_record_text(quota, SCALEPLAN_FIELD_NAME);
    return pool && name && strcmp(pool, name) == 0 ? pool : NULL;
}

static bool has_reason(const scaleplan_record *entry, int reason) {
    return scaleplan_record_number(entry, SCALEPLAN_FIELD_REASON) == reason;
}

static void put_closed_pool(txt_buffer *rows, const char *lead, const char *pool) {
    txt_printf(rows, "%s NodePool ", lead);
    txt_put_terminal(rows, pool);
    txt_put(rows, " lets no Node go, by its consolidateAfter, budgets or replicas");
}

static void put_not_drained(txt_buffer *page, const view_survey *survey) {
    txt_buffer rows = {0};
    VIEW_EACH(entry, survey->plan, SCALEPLAN_FIELD_NOT_DRAINED) {
        if (entry.index == VIEW_MAX_ROWS)
            break;
        const view_node *node = view_node_of(survey, entry.at, SCALEPLAN_FIELD_NODE);
        view_cell(&rows, scaleplan_record_text(entry.at, SCALEPLAN_FIELD_NODE));
        if (node) {
            view_cell(&rows, survey->type_names.at[node->type]);
            txt_printf(&rows, "%s/h\t", view_money(survey->types[node->type].price).text);
        }
        const char *pool =
            has_reason(entry.at, SCALEPLAN_NOT_DRAINED_BUDGET) ? closed_pool(survey, node) : NULL;
        if (pool)
            put_closed_pool(&rows, "Its", pool);
        txt_put_terminal(&rows,
                         pool ? "." : scaleplan_record_text(entry.at, SCALEPLAN_FIELD_MESSAGE));
        if (scaleplan_record_has(entry.at, SCALEPLAN_FIELD_REASON))
            txt_printf(&rows, " [%s]", scaleplan_record_text(entry.at, SCALEPLAN_FIELD_REASON));
        txt_put(&rows, "\n");
    }
    view_more(&rows, scaleplan_record_count(survey->plan, SCALEPLAN_FIELD_NOT_DRAINED), "-o json");
    txt_put(&rows, rows.size ? "`scaleplan why NODE` says more of each.\n" : "");
    view_section(page, "Under-used, but not drained", &rows);
}

const char *view_kept_words(const scaleplan_record *kept) {
    /* By scaleplan_kept_reason. */
    static const char *const why[] = {
        "it is the head",
        "it is protected",
        "another host of its replica stays",
        "waiting work will use it",
        "its type is at its min",
        "a floor needs it",
        "its idle timeout has not run out",
        "no idle_timeout_s is set",
        "max_terminate leaves it for a later plan",
        "it is a spare, for the work that is expected",
    };
    const size_t known = sizeof why / sizeof *why;
    double reason = scaleplan_record_number(kept, SCALEPLAN_FIELD_REASON);
    return reason < (double)known ? why[(size_t)reason] : "of the policy";
}

static void put_kept(txt_buffer *page, const view_survey *survey) {
    txt_buffer rows = {0};
    bool any_closed = false;
    VIEW_EACH(kept, survey->plan, SCALEPLAN_FIELD_KEPT) {
        if (kept.index == VIEW_MAX_ROWS)
            break;
        const view_node *node = view_node_of(survey, kept.at, SCALEPLAN_FIELD_NODE);
        view_cell(&rows, scaleplan_record_text(kept.at, SCALEPLAN_FIELD_NODE));
        view_cell(&rows, node ? survey->type_names.at[node->type] : "");
        const char *pool =
            has_reason(kept.at, SCALEPLAN_KEPT_DEFERRED) ? closed_pool(survey, node) : NULL;
        any_closed |= pool != NULL;
        if (pool)
            put_closed_pool(&rows, "its", pool);
        if (scaleplan_record_has(kept.at, SCALEPLAN_FIELD_REASON))
            txt_printf(&rows, "%s [%s]", pool ? "" : view_kept_words(kept.at),
                       scaleplan_record_text(kept.at, SCALEPLAN_FIELD_REASON));
        txt_put(&rows, "\n");
    }
    view_more(&rows, scaleplan_record_count(survey->plan, SCALEPLAN_FIELD_KEPT), "-o json");
    txt_put(&rows, any_closed ? "`scaleplan why NODE` names the rule, and its fix.\n" : "");
    if (scaleplan_record_has(survey->plan, SCALEPLAN_FIELD_NEXT_CHANGE_S))
        txt_printf(
            &rows,
            scaleplan_record_count(survey->plan, SCALEPLAN_FIELD_CHOICES)
                ? "Plan again in %s.\n"
                : "The next idle timeout runs out in %s.\n",
            view_duration(scaleplan_record_number(survey->plan, SCALEPLAN_FIELD_NEXT_CHANGE_S))
                .text);
    view_section(page, "Idle, but kept", &rows);
}

scaleplan_status scaleplan_text_plan(const scaleplan_problem *problem, const scaleplan_plan *plan,
                                     char **text, scaleplan_error **error) {
    *text = NULL;
    view_survey survey = {0};
    scaleplan_status status = scaleplan_record_status(scaleplan_plan_root(plan), error);
    if (status == SCALEPLAN_OK)
        status = view_survey_make(&survey, problem, plan, error);
    if (status == SCALEPLAN_OK) {
        txt_buffer page = {0};
        put_unmet(&page, &survey);
        put_warnings(&page, &survey, true);
        put_stuck(&page, &survey);
        bool acts = view_actions(&page, &survey);
        if (!acts)
            put_no_actions(&page, &survey);
        put_warnings(&page, &survey, false);
        put_not_drained(&page, &survey);
        put_choices(&page, &survey);
        if (acts || scaleplan_record_count(survey.plan, SCALEPLAN_FIELD_PLACEMENTS))
            view_fill(&page, &survey);
        put_kept(&page, &survey);
        status = txt_deliver(&page, text, error);
    }
    view_survey_free(&survey);
    return status;
}

scaleplan_status scaleplan_text_report(const scaleplan_report *report, char **text,
                                       scaleplan_error **error) {
    *text = NULL;
    const scaleplan_record *root = scaleplan_report_root(report);
    scaleplan_status status = scaleplan_record_status(root, error);
    if (status != SCALEPLAN_OK)
        return status;
    txt_buffer page = {0};
    VIEW_EACH(finding, root, SCALEPLAN_FIELD_FINDINGS) {
        view_finding(&page, finding.at);
    }
    return txt_deliver(&page, text, error);
}
