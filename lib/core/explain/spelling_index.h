/* The names that the cluster knows, for telling what an unknown one was meant to be. */
#ifndef SCALEPLAN_EXPLAIN_SPELLING_INDEX_H
#define SCALEPLAN_EXPLAIN_SPELLING_INDEX_H

#include "explain/explainer.h"

typedef enum sp_word_class {
    SP_WORD_RESOURCE, /* as written on a type or node, even with an amount of 0 */
    SP_WORD_ACCELERATOR,
    SP_WORD_TYPE,
    SP_WORD_LABEL,
    SP_WORD_CLASSES
} sp_word_class;

typedef struct sp_word {
    const char *text;
    const char *owner; /* the cheapest type that has it, or else a node */
} sp_word;

typedef struct sp_words {
    SP_VECTOR(sp_word) list;
    sp_names index, nearest; /* both into `list`; the second remembers searches */
    bool ready;
} sp_words;

sp_words *sp_known_words(sp_explainer *explainer, sp_word_class kind);
/* The values of a label that unmet work names. */
sp_words *sp_known_values(sp_explainer *explainer, const char *key);
/* The word itself, or NULL. */
const sp_word *sp_words_find(const sp_words *words, const char *text);
/* The word itself or its nearest spelling, or NULL. Searches are limited, so that their time does
 * not grow as names times demands; past the work limit, only the word itself is found. */
const sp_word *sp_words_near(sp_explainer *explainer, sp_words *words, const char *text);

#endif
