/* Default ids follow from a record's place, so joined inputs may already use them. */
#include "io/join.h"

typedef bool visitor(txt_names *taken, scaleplan_record *work);

static bool visit_list(txt_names *taken, const scaleplan_record *parent, scaleplan_field list,
                       visitor *visit) {
    scaleplan_record *work;
    for (size_t i = 0; (work = scaleplan_record_at(parent, list, i)); i++)
        if (!visit(taken, work) || !visit_list(taken, work, SCALEPLAN_FIELD_BUNDLES, visit))
            return false;
    return true;
}

static bool visit_work(txt_names *taken, const scaleplan_record *root, visitor *visit) {
    return visit_list(taken, root, SCALEPLAN_FIELD_DEMANDS, visit) &&
           visit_list(taken, root, SCALEPLAN_FIELD_GANGS, visit) &&
           visit_list(taken, root, SCALEPLAN_FIELD_FLOORS, visit);
}

static bool reserve_given(txt_names *taken, scaleplan_record *work) {
    return !scaleplan_record_has(work, SCALEPLAN_FIELD_ID) ||
           txt_names_add(taken, scaleplan_record_text(work, SCALEPLAN_FIELD_ID)) != TXT_NONE;
}

/* No default id has a dash and a number at its end, so the new id is no other record's default. */
static bool rename_if_taken(txt_names *taken, scaleplan_record *work) {
    const char *usual = scaleplan_record_text(work, SCALEPLAN_FIELD_ID);
    if (scaleplan_record_has(work, SCALEPLAN_FIELD_ID) || txt_names_find(taken, usual) == TXT_NONE)
        return true;
    txt_buffer id = {0};
    size_t suffix = 2;
    do {
        txt_truncate(&id, 0);
        txt_printf(&id, "%s-%zu", usual, suffix++);
    } while (!id.failed && txt_names_find(taken, id.data) != TXT_NONE);
    bool renamed = !id.failed;
    if (renamed)
        scaleplan_record_set_text(work, SCALEPLAN_FIELD_ID, id.data);
    txt_buffer_free(&id);
    return renamed;
}

bool io_settle_ids(scaleplan_record *root) {
    txt_names taken = {0};
    bool settled = visit_work(&taken, root, reserve_given) &&
                   (!taken.count || visit_work(&taken, root, rename_if_taken));
    txt_names_free(&taken);
    return settled;
}
