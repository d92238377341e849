/* Names of resources and of fields that are near misses. */
#ifndef SCALEPLAN_K8S_SPELLING_H
#define SCALEPLAN_K8S_SPELLING_H

#include "k8s/records.h"
#include "text/buffer.h"

/* The resources of a problem; an accelerator counts as "accelerator_type:X". Start from {0}. */
typedef struct k8s_vocabulary {
    txt_names offered, asked;
    txt_names missing; /* the first few that are asked for and not offered */
    txt_buffer text;
} k8s_vocabulary;

/* False without memory. Free it either way. */
bool k8s_vocabulary_read(k8s_vocabulary *words, const scaleplan_record *problem);
void k8s_vocabulary_free(k8s_vocabulary *words);

/* What a type was probably meant to offer in place of `name`, or NULL if that looks right. The text
 * lasts until the next call. */
const char *k8s_meant_offer(k8s_vocabulary *words, const char *name);
/* The same for a name that work asks for. */
const char *k8s_meant_ask(k8s_vocabulary *words, const char *name);

/* The one of `known`, which ends in NULL, that a key is a near miss for; else NULL. */
const char *k8s_meant_key(const char *key, const char *const *known);

#endif
