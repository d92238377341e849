#include "io/what_if/id_label.h"

#include "text/names.h"

#define ID_LABEL "scaleplan/id"

static scaleplan_record *rule_by_id(const scaleplan_record *work) {
    static const scaleplan_field lists[] = {SCALEPLAN_FIELD_SPREAD, SCALEPLAN_FIELD_AFFINITY,
                                            SCALEPLAN_FIELD_ANTI_AFFINITY};
    scaleplan_record *rule;
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++)
        for (size_t i = 0; (rule = scaleplan_record_at(work, lists[list], i)); i++)
            if (scaleplan_record_count(rule, SCALEPLAN_FIELD_SELECTOR) == 0)
                return rule;
    return NULL;
}

bool io_has_rule_by_id(const scaleplan_record *work) {
    return rule_by_id(work) != NULL;
}

void io_label_with_id(scaleplan_record *work) {
    const char *id = scaleplan_record_text(work, SCALEPLAN_FIELD_ID);
    scaleplan_record_set_label(work, SCALEPLAN_FIELD_LABELS, ID_LABEL, id);
    scaleplan_record *rule;
    while (scaleplan_record_status(work, NULL) == SCALEPLAN_OK && (rule = rule_by_id(work))) {
        scaleplan_record *condition = scaleplan_record_add(
            scaleplan_record_add(rule, SCALEPLAN_FIELD_SELECTOR), SCALEPLAN_FIELD_CONDITIONS);
        scaleplan_record_set_text(condition, SCALEPLAN_FIELD_KEY, ID_LABEL);
        scaleplan_record_set_text(condition, SCALEPLAN_FIELD_VALUES, id);
    }
}

/* Collects the ids, or with `labelling` labels the work that has one of them. */
static bool visit(scaleplan_record *record, txt_names *ids, bool labelling) {
    static const scaleplan_field lists[] = {SCALEPLAN_FIELD_DEMANDS, SCALEPLAN_FIELD_GANGS,
                                            SCALEPLAN_FIELD_BUNDLES, SCALEPLAN_FIELD_NODES,
                                            SCALEPLAN_FIELD_WORKLOADS};
    scaleplan_kind kind = scaleplan_record_kind(record);
    if (kind != SCALEPLAN_KIND_DEMAND && kind != SCALEPLAN_KIND_WORKLOAD) {
        for (size_t list = 0; list < sizeof lists / sizeof *lists; list++)
            for (size_t i = 0; i < scaleplan_record_count(record, lists[list]); i++)
                if (!visit(scaleplan_record_at(record, lists[list], i), ids, labelling))
                    return false;
        return true;
    }
    const char *id = scaleplan_record_text(record, SCALEPLAN_FIELD_ID);
    const char *kept =
        scaleplan_record_text_at(record, SCALEPLAN_FIELD_LABELS,
                                 scaleplan_record_find(record, SCALEPLAN_FIELD_LABELS, ID_LABEL));
    if (!labelling)
        return !(kept || io_has_rule_by_id(record)) ||
               txt_names_add(ids, kept ? kept : id) != TXT_NONE;
    if (!kept && txt_names_find(ids, id) != TXT_NONE)
        io_label_with_id(record);
    return true;
}

bool io_label_with_ids(scaleplan_record *problem) {
    txt_names ids = {0};
    bool ok = visit(problem, &ids, false) && (!ids.count || visit(problem, &ids, true));
    txt_names_free(&ids);
    return ok;
}
