/* Puts values into records unchecked. Each call that fails leaves an error on the tree. */
#ifndef SCALEPLAN_PROBLEM_STORE_H
#define SCALEPLAN_PROBLEM_STORE_H

#include "problem/fields.h"
#include "problem/record.h"

/* Takes `error`, keeps it if it is the tree's first, and returns the status of the tree. */
scaleplan_status sp_store_fail(const scaleplan_record *record, scaleplan_error *error);
/* These return NULL without memory. */
void *sp_store_copy(const scaleplan_record *record, const void *bytes, size_t size);
const char *sp_store_text(const scaleplan_record *record, const char *text);
sp_value *sp_store_value(scaleplan_record *record, const sp_field *field);
/* Finds or adds `key` in a map; with a NULL key, appends to a list. */
sp_entry *sp_store_entry(scaleplan_record *record, const sp_field *field, const char *key);
scaleplan_record *sp_store_child(scaleplan_record *record, const sp_field *field);
/* Call after a gang's id has changed. */
void sp_store_rename_bundles(scaleplan_record *gang);

#endif
