/* Gathers the lines of an answer, and writes them for people or as JSON. */
#include <ctype.h>
#include <string.h>

#include "io/view/table.h"
#include "io/why/question.h"
#include "text/escape.h"

static const char *const topics[WHY_TOPICS][2] = {
    [WHY_CAUSE] = {"cause", "Cause"},       [WHY_SCHEDULER] = {"scheduler", "Scheduler"},
    [WHY_PLAN] = {"plan", "Plan"},          [WHY_FIX] = {"fix", "Fix"},
    [WHY_RUNS] = {"runs", "Runs"},          [WHY_NODE] = {"type", "Type"},
    [WHY_WARNING] = {"warning", "Warning"},
};

static size_t shown(const why_question *question, why_topic topic) {
    return question->counts[topic] < WHY_MAX_LINES ? question->counts[topic] : WHY_MAX_LINES;
}

txt_buffer *why_say(why_question *question, why_topic topic, const char *code, const char *format,
                    ...) {
    why_line *line = &question->lines[topic][shown(question, topic)];
    question->counts[topic]++;
    line->code = code;
    txt_truncate(&line->text, 0);
    va_list arguments;
    va_start(arguments, format);
    txt_vprintf(&line->text, format, arguments);
    va_end(arguments);
    return &line->text;
}

void why_say_once(why_question *question, why_topic topic, const char *text) {
    for (size_t i = 0; text && i < shown(question, topic); i++)
        if (strcmp(txt_string(&question->lines[topic][i].text), text) == 0)
            return;
    if (text && *text)
        why_say(question, topic, NULL, "%s", text);
}

void why_note(why_question *question, txt_names *set, const char *name) {
    question->failed |= name && txt_names_add(set, name) == TXT_NONE;
}

void why_put_names(txt_buffer *text, const txt_names *names) {
    for (size_t i = 0; i < names->count && i < WHY_MAX_LINES; i++)
        txt_printf(text, "%s%s", !i ? "" : i + 1 == names->count ? " and " : ", ", names->at[i]);
    if (names->count > WHY_MAX_LINES)
        txt_printf(text, " and %zu more", names->count - WHY_MAX_LINES);
}

/* ---- Warnings ---- */

static bool continues_name(char letter) {
    return isalnum((unsigned char)letter) || letter == '-' || letter == '_' || letter == '/';
}

static bool mentions(const char *text, const char *name) {
    for (const char *at = text; *name && (at = strstr(at, name)); at++) {
        const char *end = at + strlen(name);
        if ((at == text || !(continues_name(at[-1]) || at[-1] == '.')) &&
            !continues_name(end[*end == '.']))
            return true;
    }
    return false;
}

static bool is_about_subject(const why_question *question, const char *message) {
    const txt_names *sets[] = {&question->aliases, &question->work};
    for (size_t set = 0; set < 2; set++)
        for (size_t i = 0; i < sets[set]->count; i++)
            if (mentions(message, sets[set]->at[i]))
                return true;
    return mentions(message, txt_string(&question->subject->id));
}

static void say_warnings(why_question *question) {
    size_t others = 0;
    VIEW_EACH(warning, question->survey.plan, SCALEPLAN_FIELD_WARNINGS) {
        const char *message = scaleplan_record_text(warning.at, SCALEPLAN_FIELD_MESSAGE);
        const char *code = scaleplan_record_text(warning.at, SCALEPLAN_FIELD_CODE);
        const char *hint = scaleplan_record_text(warning.at, SCALEPLAN_FIELD_HINT);
        if (!message || !code || !is_about_subject(question, message)) {
            others++;
        } else if (strcmp(code, "held") == 0 && !question->subject->is_node) {
            question->is_held = true;
            why_say(question, WHY_CAUSE, code, "%s", message);
            why_say_once(question, WHY_FIX, hint);
        } else {
            why_say(question, WHY_WARNING, code, "%s%s%s", message, hint && *hint ? " " : "",
                    hint ? hint : "");
        }
    }
    if (question->hold && !question->counts[WHY_CAUSE])
        why_say(question, WHY_CAUSE, "held", "It %s.", question->hold);
    if (others)
        why_say(question, WHY_WARNING, NULL,
                "`scaleplan plan` shows %zu %swarning%s, which may bear on this.", others,
                others < scaleplan_record_count(question->survey.plan, SCALEPLAN_FIELD_WARNINGS)
                    ? "other "
                    : "",
                others == 1 ? "" : "s");
}

/* ---- Writing ---- */

static void write_text(txt_buffer *page, const why_question *question, const char *sentence) {
    txt_buffer title = {0}, rows = {0};
    txt_put_terminal(&title, sentence);
    for (why_topic topic = 0; topic < WHY_TOPICS; topic++) {
        for (size_t i = 0; i < shown(question, topic); i++) {
            const why_line *line = &question->lines[topic][i];
            view_cell(&rows, i ? "" : topics[topic][1]);
            txt_put_terminal(&rows, txt_string(&line->text));
            txt_put(&rows, line->code ? " [" : "");
            txt_put_terminal(&rows, line->code);
            txt_put(&rows, line->code ? "]\n" : "\n");
        }
        if (question->counts[topic] > WHY_MAX_LINES)
            txt_printf(&rows, "\tand %zu more\n", question->counts[topic] - WHY_MAX_LINES);
    }
    if (!rows.size)
        txt_printf(page, "%s\n", txt_string(&title));
    view_section(page, txt_string(&title), &rows);
    page->failed |= title.failed;
    txt_buffer_free(&title);
}

static void put_member(txt_buffer *json, const char *before, const char *key, const char *value) {
    txt_printf(json, "%s\"%s\": ", before, key);
    txt_put_json(json, value);
}

static void write_json(txt_buffer *json, const why_question *question, const char *kind,
                       const char *sentence) {
    put_member(json, "{\n  ", "name", txt_string(&question->subject->id));
    put_member(json, ",\n  ", "kind", kind);
    put_member(json, ",\n  ", "state", question->state);
    put_member(json, ",\n  ", "answer", sentence);
    txt_put(json, ",\n  \"details\": [");
    size_t written = 0, left_out = 0;
    for (why_topic topic = 0; topic < WHY_TOPICS; topic++) {
        for (size_t i = 0; i < shown(question, topic); i++) {
            const why_line *line = &question->lines[topic][i];
            put_member(json, written++ ? ",\n    {" : "\n    {", "topic", topics[topic][0]);
            if (line->code)
                put_member(json, ", ", "code", line->code);
            put_member(json, ", ", "message", txt_string(&line->text));
            txt_put(json, "}");
        }
        left_out += question->counts[topic] - shown(question, topic);
    }
    txt_printf(json, "%s],\n  \"left_out\": %zu\n}\n", written ? "\n  " : "", left_out);
}

static void write_answer(txt_buffer *page, const why_question *question, bool as_json) {
    const why_subject *subject = question->subject;
    txt_buffer kind = {0}, sentence = {0};
    txt_append(&kind, subject->kind, subject->kind_size);
    txt_printf(&sentence, "%s %s %s.", txt_string(&kind), txt_string(&subject->id),
               question->answer);
    if (as_json)
        write_json(page, question, txt_string(&kind), txt_string(&sentence));
    else
        write_text(page, question, txt_string(&sentence));
    page->failed |= kind.failed || sentence.failed;
    txt_buffer_free(&kind);
    txt_buffer_free(&sentence);
}

/* Returns whether memory ran out at any point. */
static bool release(why_question *question) {
    bool failed = question->failed;
    for (why_topic topic = 0; topic < WHY_TOPICS; topic++) {
        for (size_t i = 0; i <= WHY_MAX_LINES; i++) {
            failed |= question->lines[topic][i].text.failed;
            txt_buffer_free(&question->lines[topic][i].text);
        }
    }
    for (size_t i = 0; i < WHY_MAX_CANDIDATES; i++)
        txt_buffer_free(&question->candidates[i].id);
    txt_buffer_free(&question->near);
    txt_names_free(&question->work);
    txt_names_free(&question->aliases);
    txt_names_free(&question->told);
    view_survey_free(&question->survey);
    return failed;
}

scaleplan_status why_answer(const why_source *source, const scaleplan_problem *problem,
                            const scaleplan_plan *plan, const char *name, bool as_json, char **text,
                            scaleplan_error **error) {
    *text = NULL;
    why_question question = {.name = name ? name : ""};
    txt_buffer page = {0};
    scaleplan_status status = scaleplan_record_status(scaleplan_plan_root(plan), error);
    if (status == SCALEPLAN_OK)
        status = view_survey_make(&question.survey, problem, plan, error);
    if (status == SCALEPLAN_OK)
        status = why_find_subject(&question, source, error);
    if (status == SCALEPLAN_OK) {
        if (source)
            source->describe(source->context, &question);
        say_warnings(&question);
        (question.subject->is_node ? why_node : why_work)(&question);
        write_answer(&page, &question, as_json);
    }
    page.failed |= release(&question);
    return status == SCALEPLAN_OK ? txt_deliver(&page, text, error) : status;
}
