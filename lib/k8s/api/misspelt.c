/* Findings about names that a type offers, or work asks for, and that look like slips. */
#include "k8s/api/state.h"
#include "k8s/spelling.h"

typedef struct linter {
    const ray_cluster *ray; /* NULL on other layers */
    const scaleplan_record *problem;
    k8s_vocabulary words;
    k8s_findings findings;
} linter;

static void check_offers(linter *lint, const scaleplan_record *type) {
    const char *type_name = scaleplan_record_text(type, SCALEPLAN_FIELD_NAME);
    const ray_group *group = lint->ray ? ray_find_group(lint->ray, type_name) : NULL;
    size_t noted = 0;
    K8S_EACH_RESOURCE(name, type) {
        const char *meant = k8s_meant_offer(&lint->words, name);
        /* A group may well declare both "A10G" and "accelerator_type:A10G". */
        if (!meant || k8s_has(type, meant) || noted++ >= RAY_MAX_NOTES)
            continue;
        bool declared = group && k8s_has(group->declared, name);
        uint64_t tag =
            declared ? k8s_tag(lint->ray->source, group->declaration) : scaleplan_record_tag(type);
        k8s_finding *finding =
            k8s_note(&lint->findings, K8S_RESOURCE_MISSPELT, K8S_IF_UNMET, tag, NULL);
        txt_printf(&finding->message, "%s offers %s, which is of no use to work that asks for %s.",
                   type_name, name, meant);
        if (declared)
            ray_put_renaming(&finding->hint, lint->ray, group, name, meant);
        else
            txt_printf(&finding->hint, "Rename it to %s.", meant);
    }
}

static void note_ask(linter *lint, const scaleplan_record *work, const char *id, const char *typed,
                     const char *meant) {
    k8s_finding *finding = k8s_note(&lint->findings, K8S_RESOURCE_MISSPELT, K8S_IF_UNMET,
                                    scaleplan_record_tag(work), NULL);
    txt_printf(&finding->message, "%s asks for %s, which looks like a misspelling of %s.", id,
               typed, meant);
    txt_printf(&finding->hint, "Ask for %s.", meant);
}

/* Each name is noted once, where it is first asked for. */
static bool check_asks(linter *lint, const scaleplan_record *parent, scaleplan_field list,
                       txt_names *seen) {
    bool ok = true;
    txt_buffer typed = {0};
    K8S_EACH(work, parent, list) {
        size_t resources = scaleplan_record_count(work, SCALEPLAN_FIELD_RESOURCES);
        size_t names = resources + scaleplan_record_count(work, SCALEPLAN_FIELD_ACCELERATOR_TYPE);
        for (size_t i = 0; i < names; i++) {
            txt_truncate(&typed, 0);
            txt_put(&typed, i < resources ? "" : K8S_ACCELERATOR_PREFIX);
            txt_put(&typed, i < resources
                                ? scaleplan_record_key_at(work, SCALEPLAN_FIELD_RESOURCES, i)
                                : scaleplan_record_text_at(work, SCALEPLAN_FIELD_ACCELERATOR_TYPE,
                                                           i - resources));
            if (k8s_among(seen, txt_string(&typed)))
                continue;
            ok = ok && k8s_remember(seen, txt_string(&typed));
            const char *meant = k8s_meant_ask(&lint->words, txt_string(&typed));
            if (meant)
                note_ask(lint, work, scaleplan_record_text(work, SCALEPLAN_FIELD_ID),
                         txt_string(&typed), meant);
        }
        ok = ok && check_asks(lint, work, SCALEPLAN_FIELD_BUNDLES, seen);
    }
    ok = ok && !typed.failed;
    txt_buffer_free(&typed);
    return ok;
}

static bool check_spelling(linter *lint) {
    if (!k8s_vocabulary_read(&lint->words, lint->problem))
        return false;
    K8S_EACH(type, lint->problem, SCALEPLAN_FIELD_NODE_TYPES) {
        check_offers(lint, type);
    }
    txt_names seen = {0};
    bool ok = check_asks(lint, lint->problem, SCALEPLAN_FIELD_DEMANDS, &seen) &&
              check_asks(lint, lint->problem, SCALEPLAN_FIELD_GANGS, &seen) &&
              check_asks(lint, lint->problem, SCALEPLAN_FIELD_FLOORS, &seen);
    txt_names_free(&seen);
    if (lint->ray)
        ray_check_accelerators(lint->ray, lint->problem, &lint->words, &lint->findings);
    return ok && !lint->words.text.failed;
}

bool k8s_add_misspellings(const ray_cluster *ray, const scaleplan_loader *loader,
                          const scaleplan_problem *problem, scaleplan_record *root) {
    linter lint = {.ray = ray, .problem = scaleplan_problem_root(problem)};
    bool ok = check_spelling(&lint) && k8s_findings_write(&lint.findings, loader, problem, root);
    k8s_vocabulary_free(&lint.words);
    k8s_findings_free(&lint.findings);
    return ok;
}
