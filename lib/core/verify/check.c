/* Findings, and the figures in them. */
#include "verify/check.h"

enum {
    MOST_FINDINGS = 1000
};

static void add_finding(sp_check *check, const char *code, const char *message) {
    scaleplan_record *finding = scaleplan_record_add(check->report, SCALEPLAN_FIELD_FINDINGS);
    scaleplan_record_set_text(finding, SCALEPLAN_FIELD_CODE, code);
    scaleplan_record_set_number(finding, SCALEPLAN_FIELD_SEVERITY, SCALEPLAN_SEVERITY_ERROR);
    scaleplan_record_set_text(finding, SCALEPLAN_FIELD_MESSAGE, message);
}

static bool has_room(sp_check *check) {
    if (check->findings++ == MOST_FINDINGS)
        add_finding(check, "too-many", "There are more findings than are shown.");
    return check->findings <= MOST_FINDINGS;
}

void sp_check_fault(sp_check *check, const char *code, const char *format, ...) {
    if (!has_room(check))
        return;
    sp_phrase message = {.arena = check->arena};
    va_list arguments;
    va_start(arguments, format);
    sp_phrase_add_list(&message, format, arguments);
    va_end(arguments);
    add_finding(check, code, message.text);
}

void sp_check_load_fault(sp_check *check, const check_load *load, const char *code,
                         const char *format, ...) {
    if (!has_room(check))
        return;
    sp_phrase message = {.arena = check->arena};
    sp_phrase_add(&message, "%s[%u]", load->floors ? "floor_placements" : "placements",
                  (unsigned)load->record->index);
    if (load->node)
        sp_phrase_add(&message, ", on node %s", load->node->id);
    else if (load->type)
        sp_phrase_add(&message, ", on a new %s", load->type->name);
    sp_phrase_add(&message, ": ");
    va_list arguments;
    va_start(arguments, format);
    sp_phrase_add_list(&message, format, arguments);
    va_end(arguments);
    add_finding(check, code, message.text);
}

sp_number_text sp_check_amount(sp_wide amount) {
    sp_number_text figure;
    sp_amount_format(amount, figure.text);
    return figure;
}

sp_number_text sp_check_count(sp_wide count) {
    return sp_check_amount(check_product(count, SP_UNIT));
}

sp_number_text sp_check_price(sp_wide price) {
    return sp_number(sp_price_to_number(price));
}
