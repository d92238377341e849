/* Short spellings of the record calls, for tests that make many of them. */
#ifndef SCALEPLAN_TESTS_FIELDS_H
#define SCALEPLAN_TESTS_FIELDS_H

#include <scaleplan/scaleplan.h>

#define ADD(record, field) scaleplan_record_add(record, SCALEPLAN_FIELD_##field)
#define CLEAR(record, field) scaleplan_record_clear(record, SCALEPLAN_FIELD_##field)
#define SET_TEXT(record, field, text)                                                              \
    scaleplan_record_set_text(record, SCALEPLAN_FIELD_##field, text)
#define SET_NUMBER(record, field, number)                                                          \
    scaleplan_record_set_number(record, SCALEPLAN_FIELD_##field, (double)(number))
#define SET_FLAG(record, field) scaleplan_record_set_flag(record, SCALEPLAN_FIELD_##field, true)
#define SET_AMOUNT(record, field, key, amount)                                                     \
    scaleplan_record_set_amount(record, SCALEPLAN_FIELD_##field, key, (double)(amount))
#define SET_LABEL(record, key, value)                                                              \
    scaleplan_record_set_label(record, SCALEPLAN_FIELD_LABELS, key, value)

#define HAS(record, field) scaleplan_record_has(record, SCALEPLAN_FIELD_##field)
#define TEXT(record, field) scaleplan_record_text(record, SCALEPLAN_FIELD_##field)
#define NUMBER(record, field) scaleplan_record_number(record, SCALEPLAN_FIELD_##field)
#define FLAG(record, field) scaleplan_record_flag(record, SCALEPLAN_FIELD_##field)
#define COUNT(record, field) scaleplan_record_count(record, SCALEPLAN_FIELD_##field)
#define AT(record, field, index) scaleplan_record_at(record, SCALEPLAN_FIELD_##field, index)
#define AMOUNT(record, field, key) amount_of(record, SCALEPLAN_FIELD_##field, key)

static inline double amount_of(const scaleplan_record *record, scaleplan_field field,
                               const char *key) {
    return scaleplan_record_amount_at(record, field, scaleplan_record_find(record, field, key));
}

#endif
