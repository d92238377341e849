#ifndef SCALEPLAN_PROBLEM_ERROR_H
#define SCALEPLAN_PROBLEM_ERROR_H

#include <scaleplan/scaleplan.h>

/* An error about a record's field, or one key of it. `field` may be NONE and `key` NULL. */
__attribute__((format(printf, 5, 6), returns_nonnull)) scaleplan_error *
sp_error_at(scaleplan_status status, const scaleplan_record *record, scaleplan_field field,
            const char *key, const char *format, ...);
scaleplan_error *sp_error_memory(void);
scaleplan_error *sp_error_copy(const scaleplan_error *error);
/* Hands `error` (NULL for success) to the caller of a public function, and returns its status. */
scaleplan_status sp_error_give(scaleplan_error *error, scaleplan_error **out);

#endif
