#include "write/write.h"

static void set_if_given(scaleplan_record *record, scaleplan_field field, const char *text) {
    if (text)
        scaleplan_record_set_text(record, field, text);
}

void sp_write_choices(const sp_adaptive *adaptive, scaleplan_record *plan) {
    for (size_t i = 0; adaptive && i < adaptive->choices.count; i++) {
        const sp_choice *choice = &adaptive->choices.at[i];
        scaleplan_record *entry = scaleplan_record_add(plan, SCALEPLAN_FIELD_CHOICES);
        scaleplan_record_set_number(entry, SCALEPLAN_FIELD_REASON, choice->reason);
        set_if_given(entry, SCALEPLAN_FIELD_TYPE, choice->type);
        set_if_given(entry, SCALEPLAN_FIELD_NODE, choice->node);
        set_if_given(entry, SCALEPLAN_FIELD_ID, choice->id);
        scaleplan_record_set_text(entry, SCALEPLAN_FIELD_MESSAGE, choice->message);
    }
}
