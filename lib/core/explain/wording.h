/* Sentences, lists and figures, as the explanations write them. */
#ifndef SCALEPLAN_EXPLAIN_WORDING_H
#define SCALEPLAN_EXPLAIN_WORDING_H

#include "base/phrase.h"
#include "rules/host_classes.h"

/* The most names that a list shows. */
#define SP_SHOWN 3

/* Starts a sentence, after a space if there is one before it. */
__attribute__((format(printf, 2, 3))) void sp_say(sp_phrase *phrase, const char *format, ...);
/* What comes before the item `index` of `count`: "", ", ", or `last`, such as " and ". */
const char *sp_joint(size_t index, size_t count, const char *last);
/* "a, b or c", or "a, b, c or 4 more". */
void sp_say_texts(sp_phrase *phrase, sp_list texts, const char *last);
/* Types by name and nodes by id: "a, b and node n1". */
void sp_say_classes(sp_phrase *phrase, const sp_classes *classes, sp_set set);
void sp_say_condition(sp_phrase *phrase, const scaleplan_record *condition);
/* "node " before the name of a class that is no type, and else "". */
const char *sp_class_prefix(const sp_class *host_class);
const char *sp_plural(sp_wide count);

typedef enum sp_rounding {
    SP_ROUND_DOWN, /* for what there is */
    SP_ROUND_UP    /* for what is needed, so that a hint's figure is enough */
} sp_rounding;

bool sp_is_bytes(const char *resource);
/* A quantity that files accept: "2.5", or for bytes "16Gi". */
sp_number_text sp_quantity_text(const char *resource, sp_wide amount, sp_rounding rounding);
sp_number_text sp_count_text(sp_wide count);
/* Rounded up to four places. */
sp_number_text sp_price_text(sp_wide price);

#endif
