/* `scaleplan why`: one node or workload, as a problem and its plan show it. A reader that knows
 * more of it, such as its Pods, adds to the answer through a why_source. */
#ifndef SCALEPLAN_IO_WHY_QUESTION_H
#define SCALEPLAN_IO_WHY_QUESTION_H

#include "io/view/survey.h"

/* In the order that an answer shows them. */
typedef enum why_topic {
    WHY_CAUSE,
    WHY_SCHEDULER,
    WHY_PLAN,
    WHY_FIX,
    WHY_RUNS,
    WHY_NODE,
    WHY_WARNING,
    WHY_TOPICS
} why_topic;

enum {
    WHY_MAX_LINES = 8, /* of one topic; the rest are counted */
    WHY_MAX_CANDIDATES = 5
};

typedef struct why_line {
    const char *code; /* a reason or a warning's code; may be NULL */
    txt_buffer text;
} why_line;

/* Something that has the name that was asked about. */
typedef struct why_subject {
    const char *kind; /* need not end in a NUL */
    size_t kind_size;
    txt_buffer id;
    bool is_node;
    bool by_kind; /* the name gave its kind */
} why_subject;

typedef struct why_question {
    const char *name;
    view_survey survey;

    why_subject candidates[WHY_MAX_CANDIDATES], *subject;
    size_t candidate_count;
    bool is_exact, has_more; /* the candidates match with their namespaces; some were left out */
    txt_buffer near;         /* the nearest spelling, for a name that nothing has */
    size_t near_distance;

    txt_names work;    /* the ids in the problem of the subject's demands and gangs */
    txt_names aliases; /* other names by which a warning may speak of it */
    txt_names told;    /* a node's workloads of which a source has said why they stay */
    bool has_pods;     /* a source has listed its work and said where it runs */
    bool is_held, runs;
    const char *hold; /* what holds it, in words that follow "It", in case no warning says */

    /* A node's pool: its name, what it says of removals, and how to change that. */
    const char *pool, *pool_rule, *pool_fix;
    bool pool_forbids; /* the rule allows no such node to go now; else it only paces them */

    const char *state, *answer; /* a word for programs, and the words after the subject's name */
    why_line lines[WHY_TOPICS][WHY_MAX_LINES + 1];
    size_t counts[WHY_TOPICS];
    bool failed;
} why_question;

typedef struct why_source {
    const void *context;
    /* Calls why_offer for each name that it knows. */
    void (*offer)(const void *context, why_question *question);
    /* Adds what it knows of the subject, before the problem and the plan are looked at. */
    void (*describe)(const void *context, why_question *question);
} why_source;

/* As scaleplan_text_why and scaleplan_json_why. `source` may be NULL. */
scaleplan_status why_answer(const why_source *source, const scaleplan_problem *problem,
                            const scaleplan_plan *plan, const char *name, bool as_json, char **text,
                            scaleplan_error **error);

/* answer.c */
/* Adds a line, and returns its text for more to be added. */
txt_buffer *why_say(why_question *question, why_topic topic, const char *code, const char *format,
                    ...) TXT_PRINTF(4, 5);
/* The same, unless the topic has that very line. Empty text adds none. */
void why_say_once(why_question *question, why_topic topic, const char *text);
/* Adds a name, which may be NULL, to one of the question's sets. */
void why_note(why_question *question, txt_names *set, const char *name);
/* "a, b, c and 4 more" */
void why_put_names(txt_buffer *text, const txt_names *names);

/* subject.c */
/* `kind` ends at a space or a NUL, and outlives the question. */
void why_offer(why_question *question, const char *kind, const char *id);
/* Whether the subject is that one. */
bool why_is_subject(const why_question *question, const char *kind, const char *id);
/* Whether `id` is `stem`, or one of the ids that are made from it: "stem#2". */
bool why_has_stem(const char *id, const char *stem);
scaleplan_status why_find_subject(why_question *question, const why_source *source,
                                  scaleplan_error **error);

/* work.c and node.c */
void why_work(why_question *question);
void why_node(why_question *question);
/* Says which of those nodes, where the subject runs, the plan drains. */
void why_say_drains(why_question *question, const txt_names *nodes);

#endif
