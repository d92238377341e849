/* The keys of records, and what an unknown one was meant to be. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "io/decode.h"

scaleplan_field io_field_named(scaleplan_kind kind, const char *key) {
    scaleplan_field field;
    for (size_t i = 0; (field = scaleplan_kind_field_at(kind, i)); i++)
        if (strcmp(scaleplan_field_name(kind, field), key) == 0)
            break;
    return field;
}

/* How many letters two keys share at their start, if that is all of one of them: "maxReplicas" and
 * "max", "idleTimeout" and "idle_timeout_s". */
static size_t shared_stem(const char *typed, const char *known) {
    size_t shared = 0;
    for (;; typed++, known++, shared++) {
        typed += strspn(typed, "_-");
        known += strspn(known, "_");
        if (!*typed || !*known)
            return shared;
        if (tolower((unsigned char)*typed) != *known)
            return 0;
    }
}

static const char *nearest_key(scaleplan_kind kind, const char *key) {
    const char *misspelt = NULL, *stemmed = NULL;
    size_t least = SIZE_MAX, longest = 2;
    scaleplan_field field;
    for (size_t i = 0; (field = scaleplan_kind_field_at(kind, i)); i++) {
        const char *known = scaleplan_field_name(kind, field);
        size_t distance = scaleplan_spelling_distance(key, known), stem = shared_stem(key, known);
        if (distance < least) {
            least = distance;
            misspelt = known;
        }
        if (stem > longest) {
            longest = stem;
            stemmed = known;
        }
    }
    return misspelt ? misspelt : stemmed;
}

static bool is_resource(const char *key) {
    return strcasecmp(key, "CPU") == 0 || strcasecmp(key, "GPU") == 0 ||
           strcasecmp(key, "TPU") == 0 || strcasecmp(key, "memory") == 0;
}

static void advise(txt_buffer *advice, scaleplan_kind kind, const char *key) {
    const char *nearest = nearest_key(kind, key);
    if (kind == SCALEPLAN_KIND_PROBLEM && io_field_named(SCALEPLAN_KIND_POLICY, key)) {
        txt_put(advice, "Move it under policy.");
    } else if (kind == SCALEPLAN_KIND_PROBLEM && io_field_named(SCALEPLAN_KIND_PLAN, key)) {
        txt_put(advice, "This looks like a plan; give the problem here.");
    } else if (kind == SCALEPLAN_KIND_PROBLEM && strcmp(key, "apiVersion") == 0) {
        txt_put(advice, "A Kubernetes manifest needs a kind too.");
    } else if (kind != SCALEPLAN_KIND_PROBLEM && strcmp(key, "node_types") == 0) {
        txt_put(advice, "It belongs at the top of a problem.");
    } else if (is_resource(key) && scaleplan_field_form(kind, SCALEPLAN_FIELD_RESOURCES)) {
        txt_put(advice, "Move it under resources.");
    } else if (nearest) {
        txt_printf(advice, "Did you mean %s?", nearest);
    } else {
        scaleplan_field field;
        for (size_t i = 0; (field = scaleplan_kind_field_at(kind, i)); i++)
            txt_printf(advice, "%s %s", i ? "," : "Its keys are",
                       scaleplan_field_name(kind, field));
        txt_put(advice, ".");
    }
}

bool io_refuse_key(io_decoder *decoder, scaleplan_kind kind, const char *key, const cJSON *item,
                   const io_path *path) {
    txt_buffer advice = {0};
    advise(&advice, kind, key);
    if (!advice.failed)
        io_refuse(decoder, item, path, "unknown key \"%.80s\" in %s %s. %s", key,
                  strchr("aeiou", *scaleplan_kind_name(kind)) ? "an" : "a",
                  scaleplan_kind_name(kind), advice.data);
    txt_buffer_free(&advice);
    return false;
}
