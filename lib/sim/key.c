#include "sim/key.h"

#include "io/what_if/id_label.h"

#include <string.h>

static void put_text(txt_buffer *key, const char *text) {
    if (text)
        txt_printf(key, "%zu:%s", strlen(text), text);
}

static void put_field(txt_buffer *key, const scaleplan_record *record, scaleplan_field field) {
    scaleplan_form form = scaleplan_field_form(scaleplan_record_kind(record), field);
    txt_printf(key, "(%d=", (int)field);
    if (form == SCALEPLAN_FORM_TEXT)
        put_text(key, scaleplan_record_text(record, field));
    else if (form == SCALEPLAN_FORM_FLAG)
        txt_put(key, scaleplan_record_flag(record, field) ? "y" : "n");
    else if (form <= SCALEPLAN_FORM_CHOICE)
        txt_printf(key, "%a", scaleplan_record_number(record, field));
    for (size_t i = 0; i < scaleplan_record_count(record, field); i++) {
        char quantity[SCALEPLAN_QUANTITY_SIZE];
        put_text(key, scaleplan_record_key_at(record, field, i));
        put_text(key, scaleplan_record_text_at(record, field, i));
        if (form == SCALEPLAN_FORM_AMOUNTS)
            put_text(key, scaleplan_record_quantity_at(record, field, i, quantity));
        if (form == SCALEPLAN_FORM_RECORDS || form == SCALEPLAN_FORM_RECORD)
            sim_put_shape_key(key, scaleplan_record_at(record, field, i));
    }
}

void sim_put_shape_key(txt_buffer *key, const scaleplan_record *record) {
    scaleplan_kind kind = scaleplan_record_kind(record);
    /* max_per_node counts the copies of one id, as does a rule without a selector. */
    bool named =
        scaleplan_record_has(record, SCALEPLAN_FIELD_MAX_PER_NODE) || io_has_rule_by_id(record);
    txt_printf(key, "{%d", (int)kind);
    scaleplan_field field = SCALEPLAN_FIELD_NONE;
    for (size_t i = 0; (field = scaleplan_kind_field_at(kind, i)) != SCALEPLAN_FIELD_NONE; i++)
        if (scaleplan_record_has(record, field) && field != SCALEPLAN_FIELD_COUNT &&
            (named || field != SCALEPLAN_FIELD_ID))
            put_field(key, record, field);
    txt_put(key, "}");
}
