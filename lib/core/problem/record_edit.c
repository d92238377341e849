/* The public setters: each checks its value against the field table, then stores it. */
#include "base/phrase.h"
#include "base/spelling.h"
#include "problem/error.h"
#include "problem/store.h"

#include <math.h>
#include <string.h>

#define FORM(name) (1U << SCALEPLAN_FORM_##name)
#define LONGEST_KEY 4096
#define MOST_LISTED_DEVICES 65536
#define REFUSE(record, field, key, ...)                                                            \
    sp_store_fail(record, sp_error_at(SCALEPLAN_ERROR_INVALID, record, field, key, __VA_ARGS__))

static scaleplan_status status_of(const scaleplan_record *record) {
    return scaleplan_record_status(record, NULL);
}

static const char *const setters[] = {
    [SCALEPLAN_FORM_TEXT] = "text. Use scaleplan_record_set_text",
    [SCALEPLAN_FORM_NUMBER] = "a number. Use scaleplan_record_set_number",
    [SCALEPLAN_FORM_INTEGER] = "a whole number. Use scaleplan_record_set_number",
    [SCALEPLAN_FORM_FLAG] = "a flag. Use scaleplan_record_set_flag",
    [SCALEPLAN_FORM_CHOICE] = "one of a few names. Use scaleplan_record_set_text",
    [SCALEPLAN_FORM_TEXTS] = "a list of text. Use scaleplan_record_set_text, once for each entry",
    [SCALEPLAN_FORM_AMOUNTS] = "amounts by name. Use scaleplan_record_set_amount",
    [SCALEPLAN_FORM_COUNTS] = "counts by name. Use scaleplan_record_set_amount",
    [SCALEPLAN_FORM_LABELS] = "labels. Use scaleplan_record_set_label",
    [SCALEPLAN_FORM_RECORD] = "a record. Use scaleplan_record_add, and set that record's fields",
    [SCALEPLAN_FORM_RECORDS] = "records. Use scaleplan_record_add, and set that record's fields",
};

/* Names a kind that has the field: one of the record's own children if it can. */
static void refuse_key(scaleplan_record *record, scaleplan_field key) {
    const char *kind = scaleplan_kind_name(record->kind);
    for (const sp_field *own = sp_fields_of(record->kind); own->key; own++) {
        if (!sp_field_find(own->child, key))
            continue;
        REFUSE(record, SCALEPLAN_FIELD_NONE, NULL,
               "a %s has no field \"%s\". Set it on the %s that scaleplan_record_add gives for "
               "\"%s\".",
               kind, scaleplan_field_name(own->child, key), scaleplan_kind_name(own->child),
               own->name);
        return;
    }
    scaleplan_kind other = SCALEPLAN_KIND_PROBLEM;
    while (scaleplan_kind_name(other) && !sp_field_find(other, key))
        other++;
    if (scaleplan_kind_name(other))
        REFUSE(record, SCALEPLAN_FIELD_NONE, NULL,
               "a %s has no field \"%s\", but a %s has. fields.h lists the kinds of each key.",
               kind, scaleplan_field_name(other, key), scaleplan_kind_name(other));
    else
        REFUSE(record, SCALEPLAN_FIELD_NONE, NULL,
               "%d is no SCALEPLAN_FIELD_ constant of this library, version %s. Check that the "
               "headers are not newer than it.",
               (int)key, scaleplan_version());
}

/* The field, if the record has it in one of `forms`. */
static const sp_field *field_in(scaleplan_record *record, scaleplan_field key, unsigned forms) {
    if (!record)
        return NULL;
    const sp_field *field = sp_field_find(record->kind, key);
    if (field && (forms >> field->form & 1))
        return field;
    if (field)
        REFUSE(record, key, NULL, "this field holds %s.", setters[field->form]);
    else
        refuse_key(record, key);
    return NULL;
}

static bool check_text(scaleplan_record *record, scaleplan_field field, const char *text,
                       bool may_be_empty) {
    if (!text || (!*text && !may_be_empty))
        REFUSE(record, field, NULL, "a name or text is empty. Give one, or leave it out.");
    else if (!sp_is_utf8(text))
        REFUSE(record, field, NULL, "the text is not UTF-8. Convert it.");
    else
        return true;
    return false;
}

static bool check_key(scaleplan_record *record, scaleplan_field field, const char *key) {
    if (!check_text(record, field, key, false))
        return false;
    /* A plan's keys are its problem's ids, which may be of any length. */
    if (strlen(key) <= LONGEST_KEY || record->tree->root->kind != SCALEPLAN_KIND_PROBLEM)
        return true;
    sp_store_fail(record, sp_error_at(SCALEPLAN_ERROR_LIMIT, record, field, NULL,
                                      "a name is longer than %d bytes. Shorten it.", LONGEST_KEY));
    return false;
}

static bool check_number(scaleplan_record *record, const sp_field *field, const char *key,
                         double number, const char *as_written) {
    bool whole = field->form == SCALEPLAN_FORM_INTEGER || field->form == SCALEPLAN_FORM_COUNTS;
    if (number >= field->minimum && number <= field->maximum && (!whole || number == floor(number)))
        return true;
    sp_number_text shown = sp_number(number);
    const char *text = as_written ? as_written : shown.text;
    if (field->key == SCALEPLAN_FIELD_VERSION)
        REFUSE(record, field->key, key,
               "this release reads version %s, not %s. Upgrade scaleplan, or correct the version.",
               sp_number(field->maximum).text, text);
    else if (number > field->maximum)
        sp_store_fail(record, sp_error_at(SCALEPLAN_ERROR_LIMIT, record, field->key, key,
                                          "%s is past the limit. Give at most %s.", text,
                                          sp_number(field->maximum).text));
    else if (number < field->minimum)
        REFUSE(record, field->key, key, "%s is too small. Give %s or more.", text,
               sp_number(field->minimum).text);
    else
        REFUSE(record, field->key, key, "%s is not a %snumber. Give one.", text,
               whole ? "whole " : "");
    return false;
}

static scaleplan_status store_number(scaleplan_record *record, const sp_field *field,
                                     double number) {
    sp_value *value = sp_store_value(record, field);
    if (value)
        value->number = number + 0.0; /* never -0 */
    return status_of(record);
}

static scaleplan_status refuse_choice(scaleplan_record *record, const sp_field *field,
                                      const char *given) {
    sp_phrase choices = {.arena = &record->tree->arena};
    for (const char *const *choice = field->choices; *choice; choice++)
        sp_phrase_add(&choices, "%s%s", choices.length ? ", " : "", *choice);
    if (choices.failed)
        return sp_store_fail(record, sp_error_memory());
    return REFUSE(record, field->key, NULL, "\"%s\" is not known. Use one of: %s.", given,
                  choices.text);
}

scaleplan_record *scaleplan_record_add(scaleplan_record *record, scaleplan_field field) {
    const sp_field *spec = field_in(record, field, FORM(RECORD) | FORM(RECORDS));
    if (!spec)
        return NULL;
    if (spec->form == SCALEPLAN_FORM_RECORD ||
        (double)sp_record_list(record, field).count < spec->maximum)
        return sp_store_child(record, spec);
    sp_store_fail(record,
                  sp_error_at(SCALEPLAN_ERROR_LIMIT, record, field, NULL,
                              "the list is past the limit of %s entries. Merge or split it.",
                              sp_number(spec->maximum).text));
    return NULL;
}

scaleplan_status scaleplan_record_set_text(scaleplan_record *record, scaleplan_field field,
                                           const char *text) {
    const sp_field *spec = field_in(record, field, FORM(TEXT) | FORM(TEXTS) | FORM(CHOICE));
    if (!spec || !check_text(record, field, text, spec->may_be_empty || spec->choices))
        return status_of(record);
    if (spec->choices) {
        for (int i = 0; spec->choices[i]; i++)
            if (sp_same_letters(text, spec->choices[i]))
                return store_number(record, spec, i);
        return refuse_choice(record, spec, text);
    }
    const char *copy = sp_store_text(record, text);
    if (copy && spec->form == SCALEPLAN_FORM_TEXTS) {
        sp_entry *entry = sp_store_entry(record, spec, NULL);
        if (entry)
            entry->text = copy;
    } else if (copy) {
        sp_value *value = sp_store_value(record, spec);
        if (value)
            value->text = copy;
    }
    if (field == SCALEPLAN_FIELD_ID)
        sp_store_rename_bundles(record);
    return status_of(record);
}

scaleplan_status scaleplan_record_set_number(scaleplan_record *record, scaleplan_field field,
                                             double number) {
    const sp_field *spec = field_in(record, field, FORM(NUMBER) | FORM(INTEGER) | FORM(CHOICE));
    if (!spec)
        return status_of(record);
    if (spec->choices) {
        for (int i = 0; spec->choices[i]; i++)
            if (number == i)
                return store_number(record, spec, i);
        return refuse_choice(record, spec, sp_number(number).text);
    }
    /* "No limit" reads as INFINITY, so it can be set that way too. */
    if (isinf(number) && number == spec->fallback)
        return scaleplan_record_clear(record, field);
    return check_number(record, spec, NULL, number, NULL) ? store_number(record, spec, number)
                                                          : status_of(record);
}

scaleplan_status scaleplan_record_set_flag(scaleplan_record *record, scaleplan_field field,
                                           bool flag) {
    const sp_field *spec = field_in(record, field, FORM(FLAG));
    return spec ? store_number(record, spec, flag) : status_of(record);
}

static scaleplan_status store_amount(scaleplan_record *record, const sp_field *field,
                                     const char *name, sp_wide amount,
                                     const sp_by_device *by_device) {
    sp_entry *entry = sp_store_entry(record, field, name);
    if (entry) {
        entry->amount = amount;
        entry->by_device = by_device;
    }
    return status_of(record);
}

scaleplan_status scaleplan_record_set_amount(scaleplan_record *record, scaleplan_field field,
                                             const char *key, double amount) {
    const sp_field *spec = field_in(record, field, FORM(AMOUNTS) | FORM(COUNTS));
    if (!spec || !check_key(record, field, key) || !check_number(record, spec, key, amount, NULL))
        return status_of(record);
    return store_amount(record, spec, key, sp_amount_from_number(amount), NULL);
}

scaleplan_status scaleplan_record_set_quantity(scaleplan_record *record, scaleplan_field field,
                                               const char *key, const char *quantity) {
    const sp_field *spec = field_in(record, field, FORM(AMOUNTS) | FORM(COUNTS));
    if (!spec || !check_key(record, field, key) || !check_text(record, field, quantity, true))
        return status_of(record);
    sp_wide amount = 0;
    const char *fault = sp_amount_parse(quantity, &amount);
    if (fault)
        return REFUSE(record, field, key, "\"%.*s\" %s.", sp_quoted_size(quantity), quantity,
                      fault);
    return check_number(record, spec, key, sp_amount_to_number(amount), quantity)
               ? store_amount(record, spec, key, amount, NULL)
               : status_of(record);
}

scaleplan_status scaleplan_quantity_parse(const char *quantity, double *amount,
                                          scaleplan_error **error) {
    sp_wide exact = 0;
    const char *text = quantity ? quantity : "";
    const char *fault = sp_amount_parse(text, &exact);
    if (amount)
        *amount = sp_amount_to_number(exact);
    return sp_error_give(fault
                             ? sp_error_at(SCALEPLAN_ERROR_INVALID, NULL, SCALEPLAN_FIELD_NONE,
                                           NULL, "\"%.*s\" %s.", sp_quoted_size(text), text, fault)
                             : NULL,
                         error);
}

scaleplan_status scaleplan_record_set_device_amounts(scaleplan_record *record,
                                                     scaleplan_field field, const char *key,
                                                     const double *amounts, size_t count) {
    const sp_field *spec = field_in(record, field, FORM(AMOUNTS));
    if (!spec || !check_key(record, field, key))
        return status_of(record);
    if (field != SCALEPLAN_FIELD_USED || count > MOST_LISTED_DEVICES || (count && !amounts))
        return REFUSE(record, field, key,
                      "only a node's used may list amounts, for at most %d devices. Give a total.",
                      MOST_LISTED_DEVICES);
    sp_by_device *list = sp_store_copy(record, NULL, sizeof *list + count * sizeof *amounts);
    sp_wide total = 0;
    for (size_t i = 0; list && i < count; i++) {
        if (!(amounts[i] >= 0 && amounts[i] <= 1))
            return REFUSE(record, field, key, "one device cannot have %s in use. Give 0 to 1.",
                          sp_number(amounts[i]).text);
        sp_wide amount = sp_amount_from_number(amounts[i]);
        list->amounts[list->count++] = sp_amount_to_number(amount);
        total += amount;
    }
    return store_amount(record, spec, key, total, count ? list : NULL);
}

scaleplan_status scaleplan_record_set_label(scaleplan_record *record, scaleplan_field field,
                                            const char *key, const char *value) {
    const sp_field *spec = field_in(record, field, FORM(LABELS));
    if (!spec || !check_key(record, field, key) || !check_text(record, field, value, true))
        return status_of(record);
    const char *copy = sp_store_text(record, value);
    sp_entry *entry = copy ? sp_store_entry(record, spec, key) : NULL;
    if (entry)
        entry->text = copy;
    return status_of(record);
}

scaleplan_status scaleplan_record_clear(scaleplan_record *record, scaleplan_field field) {
    if (!field_in(record, field, ~0U))
        return status_of(record);
    sp_value **link = &record->values;
    while (*link && (*link)->field != field)
        link = &(*link)->next;
    if (*link)
        *link = (*link)->next;
    if (field == SCALEPLAN_FIELD_ID)
        sp_store_rename_bundles(record);
    return status_of(record);
}

scaleplan_status scaleplan_record_set_empty(scaleplan_record *record, scaleplan_field field) {
    const sp_field *spec = field_in(
        record, field, FORM(TEXTS) | FORM(AMOUNTS) | FORM(COUNTS) | FORM(LABELS) | FORM(RECORDS));
    sp_value *value = spec ? sp_store_value(record, spec) : NULL;
    if (value)
        value->list = (sp_list){0};
    return status_of(record);
}

void scaleplan_record_set_tag(scaleplan_record *record, uint64_t tag) {
    if (record)
        record->tag = tag;
}
