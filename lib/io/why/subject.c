/* Finds what a name means: [KIND/][NAMESPACE/]NAME. */
#include <string.h>
#include <strings.h>

#include "io/why/question.h"

static const char node_kind[] = "Node";

bool why_has_stem(const char *id, const char *stem) {
    return id && txt_starts_with(id, stem) && (!id[strlen(stem)] || id[strlen(stem)] == '#');
}

/* The rest of the name, if it begins with the kind as kubectl would take it; else NULL. */
static const char *after_kind(const char *name, const char *kind, size_t size) {
    static const char *const short_names[][2] = {
        {"po/", "Pod"},          {"no/", "Node"},      {"deploy/", "Deployment"},
        {"sts/", "StatefulSet"}, {"ds/", "DaemonSet"}, {"rs/", "ReplicaSet"},
        {"cj/", "CronJob"},
    };
    if (strncasecmp(name, kind, size) == 0) {
        const char *rest = name + size + (name[size] == 's');
        /* `kubectl get -o name` adds the API group. */
        if (*rest == '/' || (*rest == '.' && strchr(rest, '/')))
            return strchr(rest, '/') + 1;
    }
    for (size_t i = 0; i < sizeof short_names / sizeof *short_names; i++)
        if (txt_starts_with(name, short_names[i][0]) && strlen(short_names[i][1]) == size &&
            strncmp(kind, short_names[i][1], size) == 0)
            return name + strlen(short_names[i][0]);
    return NULL;
}

static void note_near(why_question *question, const char *id, const char *bare) {
    const char *slash = strrchr(question->name, '/');
    const char *typed = slash ? slash + 1 : question->name;
    size_t distance = scaleplan_spelling_distance(typed, bare);
    /* A name that only begins so, as a Pod's does with its controller's, is the last resort. */
    if (distance == SIZE_MAX && *typed && txt_starts_with(bare, typed))
        distance = SIZE_MAX / 2 + strlen(bare);
    if (distance >= question->near_distance)
        return;
    question->near_distance = distance;
    txt_truncate(&question->near, 0);
    txt_put(&question->near, id);
}

/* Work of one name is one subject, whatever its kinds: a LeaderWorkerSet and its StatefulSet. */
static void add_candidate(why_question *question, why_subject found, const char *id) {
    for (size_t i = 0; i < question->candidate_count; i++)
        if (question->candidates[i].is_node == found.is_node &&
            strcmp(txt_string(&question->candidates[i].id), id) == 0)
            return;
    if (question->candidate_count == WHY_MAX_CANDIDATES) {
        question->has_more = true;
        return;
    }
    why_subject *candidate = &question->candidates[question->candidate_count++];
    found.id = candidate->id;
    *candidate = found;
    txt_truncate(&candidate->id, 0);
    txt_put(&candidate->id, id);
    question->failed |= candidate->id.failed;
}

void why_offer(why_question *question, const char *kind, const char *id) {
    why_subject found = {kind, strcspn(kind, " "), .is_node = kind == node_kind};
    const char *slash = found.is_node ? NULL : strchr(id, '/'), *bare = slash ? slash + 1 : id;
    const char *name = question->name;
    if (strcmp(name, id) != 0) {
        const char *rest = after_kind(name, kind, found.kind_size);
        found.by_kind = rest;
        name = rest ? rest : name;
    }
    bool exact = strcmp(name, id) == 0;
    if (exact && !question->is_exact) {
        question->candidate_count = 0;
        question->has_more = false;
        question->is_exact = true;
    }
    if (exact || (!question->is_exact && strcmp(name, bare) == 0))
        add_candidate(question, found, id);
    else if (!question->candidate_count)
        note_near(question, id, bare);
}

bool why_is_subject(const why_question *question, const char *kind, const char *id) {
    const why_subject *subject = question->subject;
    return strcmp(id, txt_string(&subject->id)) == 0 &&
           (!subject->by_kind || (strcspn(kind, " ") == subject->kind_size &&
                                  strncmp(kind, subject->kind, subject->kind_size) == 0));
}

static void offer_work(why_question *question, const char *kind, const char *id, txt_buffer *stem) {
    if (!id)
        return;
    why_offer(question, kind, id);
    if (!strchr(id, '#'))
        return;
    txt_truncate(stem, 0);
    txt_append(stem, id, strcspn(id, "#"));
    why_offer(question, kind, txt_string(stem));
}

static void offer_problem(why_question *question) {
    const view_survey *survey = &question->survey;
    txt_buffer stem = {0};
    for (size_t i = 0; i < survey->work_ids.count; i++) {
        const view_work *work = &survey->work[i];
        bool is_gang = scaleplan_record_kind(work->record) == SCALEPLAN_KIND_GANG;
        if (!work->gang)
            offer_work(question,
                       is_gang       ? "Gang"
                       : work->floor ? "Floor"
                                     : "Demand",
                       survey->work_ids.at[i], &stem);
    }
    for (size_t i = 0; i < survey->node_ids.count; i++) {
        why_offer(question, node_kind, survey->node_ids.at[i]);
        VIEW_EACH(workload, survey->nodes[i].record, SCALEPLAN_FIELD_WORKLOADS) {
            offer_work(question, "Workload", scaleplan_record_text(workload.at, SCALEPLAN_FIELD_ID),
                       &stem);
        }
    }
    question->failed |= stem.failed;
    txt_buffer_free(&stem);
}

static scaleplan_status refuse_ambiguous(why_question *question, scaleplan_error **error) {
    txt_buffer list = {0};
    for (size_t i = 0; i < question->candidate_count; i++) {
        const why_subject *each = &question->candidates[i];
        txt_printf(&list, "%s%.*s/%s", i ? ", " : "", (int)each->kind_size, each->kind,
                   txt_string(&each->id));
    }
    scaleplan_status status =
        list.failed ? txt_no_memory(error)
                    : txt_error(error, SCALEPLAN_ERROR_INVALID,
                                "\"%.200s\" could be %s%s. Give one of those.", question->name,
                                list.data, question->has_more ? " or others" : "");
    txt_buffer_free(&list);
    return status;
}

scaleplan_status why_find_subject(why_question *question, const why_source *source,
                                  scaleplan_error **error) {
    question->near_distance = SIZE_MAX;
    if (source)
        source->offer(source->context, question);
    offer_problem(question);
    if (question->failed || question->near.failed)
        return txt_no_memory(error);
    if (question->candidate_count > 1)
        return refuse_ambiguous(question, error);
    if (!question->candidate_count)
        return txt_error(
            error, SCALEPLAN_ERROR_INVALID,
            "the inputs have no Pod, workload or node named \"%.200s\". %s%s%s", question->name,
            question->near.size ? "Did you mean " : "Give NAMESPACE/NAME, or the name of a node.",
            txt_string(&question->near), question->near.size ? "?" : "");
    question->subject = question->candidates;
    return SCALEPLAN_OK;
}
