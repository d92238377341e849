/* Which rules of spread and affinity select a piece of work, without trying each rule. */
#ifndef SCALEPLAN_PROBLEM_SELECTION_H
#define SCALEPLAN_PROBLEM_SELECTION_H

#include "problem/record.h"

#define SP_RULE_FIELD_COUNT 3

/* The lists of rules that work may have: spread, affinity, anti_affinity. */
static inline scaleplan_field sp_rule_field(size_t index) {
    return (scaleplan_field)(SCALEPLAN_FIELD_SPREAD + index);
}

typedef struct sp_selection_entry {
    const scaleplan_record *rule;
    size_t number;
    size_t last_search;
} sp_selection_entry;

/* Start it as {.arena}. */
typedef struct sp_selection {
    sp_arena *arena;
    SP_VECTOR(sp_selection_entry) entries;
    sp_names marks;                /* fingerprints of labels and ids, into `buckets` */
    SP_VECTOR(sp_indices) buckets; /* the entries that may select work with that mark */
    sp_indices unmarked;           /* those that may select any work */
    sp_indices found;
    size_t searches;
} sp_selection;

bool sp_rule_selects(const scaleplan_record *rule, const scaleplan_record *work);
void sp_selection_add(sp_selection *selection, const scaleplan_record *rule, size_t number);
/* The numbers of the rules that select it. They last until the next call. */
sp_indices sp_selection_find(sp_selection *selection, const scaleplan_record *work);

#endif
