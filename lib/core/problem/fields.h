#ifndef SCALEPLAN_PROBLEM_FIELDS_H
#define SCALEPLAN_PROBLEM_FIELDS_H

#include <scaleplan/scaleplan.h>

#define SP_MOST_SECONDS 1e15

typedef struct sp_field {
    scaleplan_field key;
    scaleplan_form form;
    const char *name, *help;
    const char *const *choices;
    double minimum, maximum, fallback;
    scaleplan_kind child;
    bool has_fallback, required, may_be_empty;
} sp_field;

/* Ends with a field whose key is NONE. */
const sp_field *sp_fields_of(scaleplan_kind kind);
/* NULL if the kind has no such field. */
const sp_field *sp_field_find(scaleplan_kind kind, scaleplan_field key);

static inline bool sp_form_is_map(scaleplan_form form) {
    return form == SCALEPLAN_FORM_AMOUNTS || form == SCALEPLAN_FORM_COUNTS ||
           form == SCALEPLAN_FORM_LABELS;
}

/* Whether its values are held in an sp_list. */
static inline bool sp_form_is_list(scaleplan_form form) {
    return sp_form_is_map(form) || form == SCALEPLAN_FORM_TEXTS || form == SCALEPLAN_FORM_RECORD ||
           form == SCALEPLAN_FORM_RECORDS;
}

#endif
