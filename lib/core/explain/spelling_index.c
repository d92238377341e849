#include "explain/spelling_index.h"

#include "pack/tuning.h"

#include <string.h>

struct sp_spelling_index {
    int64_t work_left;
    sp_words classes[SP_WORD_CLASSES];
    sp_words *values; /* by label */
};

static struct sp_spelling_index *index_of(sp_explainer *explainer) {
    if (!explainer->spellings) {
        explainer->spellings = SP_NEW(explainer->arena, struct sp_spelling_index, 1);
        explainer->spellings->work_left = SP_SPELLING_STEPS;
        explainer->spellings->values =
            SP_NEW(explainer->arena, sp_words, explainer->classes->labels.count);
    }
    return explainer->spellings;
}

static void add_word(sp_arena *arena, sp_words *words, const char *text, const char *owner) {
    if (text && sp_names_put(arena, &words->index, text, words->list.count) == words->list.count)
        SP_PUSH(arena, words->list, (sp_word){text, owner});
}

static void add_words_of(sp_arena *arena, sp_words *words, sp_word_class kind, const sp_host *host,
                         const char *owner) {
    const scaleplan_record *record = host->node ? host->node : host->type;
    if (kind == SP_WORD_TYPE && !host->node)
        add_word(arena, words, owner, owner);
    if (kind == SP_WORD_ACCELERATOR)
        add_word(arena, words, host->accelerator, owner);
    sp_list labels = sp_record_list(record, SCALEPLAN_FIELD_LABELS);
    for (size_t i = 0; kind == SP_WORD_LABEL && i < labels.count; i++)
        add_word(arena, words, labels.at[i].key, owner);
    if (kind == SP_WORD_LABEL && host->accelerator)
        add_word(arena, words, SP_ACCELERATOR_LABEL, owner);
    const sp_list maps[] = {sp_record_list(record, SCALEPLAN_FIELD_RESOURCES),
                            host->replica_resources};
    for (size_t m = 0; kind == SP_WORD_RESOURCE && m < 2; m++)
        for (size_t i = 0; i < maps[m].count; i++)
            add_word(arena, words, maps[m].at[i].key, owner);
}

sp_words *sp_known_words(sp_explainer *explainer, sp_word_class kind) {
    sp_words *words = &index_of(explainer)->classes[kind];
    const sp_cluster *cluster = explainer->cluster;
    for (size_t rank = 0; !words->ready && rank < cluster->type_count; rank++) {
        const sp_type *type = &cluster->types[explainer->classes->by_price[rank]];
        add_words_of(explainer->arena, words, kind, &type->first_host, type->name);
    }
    for (size_t n = 0; !words->ready && n < cluster->node_count; n++)
        add_words_of(explainer->arena, words, kind, &cluster->nodes[n].host, cluster->nodes[n].id);
    words->ready = true;
    return words;
}

sp_words *sp_known_values(sp_explainer *explainer, const char *key) {
    const sp_classes *classes = explainer->classes;
    const sp_asked_label *label = sp_classes_label(classes, key);
    sp_words *words = &index_of(explainer)->values[label - classes->labels.at];
    for (size_t i = 0; !words->ready && i < label->values.count; i++)
        add_word(explainer->arena, words, label->values.at[i].text,
                 classes->list.at[sp_classes_cheapest(classes, label->values.at[i].classes)].name);
    words->ready = true;
    return words;
}

const sp_word *sp_words_find(const sp_words *words, const char *text) {
    size_t index = sp_names_find(&words->index, text);
    return index < words->list.count ? &words->list.at[index] : NULL;
}

/* Returns the count of words if none is near. */
static size_t search(const sp_words *words, const char *text) {
    size_t best = words->list.count;
    const char *best_text = "";
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < words->list.count; i++) {
        const char *known = words->list.at[i].text;
        size_t distance = scaleplan_spelling_distance(text, known);
        if (distance < least || (distance == least && strcmp(known, best_text) < 0)) {
            best = i;
            best_text = known;
            least = distance;
        }
    }
    return best;
}

const sp_word *sp_words_near(sp_explainer *explainer, sp_words *words, const char *text) {
    size_t index = sp_names_find(&words->index, text);
    if (index == SP_NONE)
        index = sp_names_find(&words->nearest, text);
    if (index == SP_NONE && explainer->spellings->work_left > 0) {
        size_t length = SP_MIN(strlen(text), 100) + 2;
        explainer->spellings->work_left -= (int64_t)(words->list.count * length * length);
        index = sp_names_put(explainer->arena, &words->nearest,
                             sp_arena_text(explainer->arena, text), search(words, text));
    }
    return index < words->list.count ? &words->list.at[index] : NULL;
}
