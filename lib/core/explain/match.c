#include "explain/match.h"

#include "explain/first_fit.h"

#include <string.h>

#define RATION 2000000

/* Empties the key, for a new one to be written. */
static sp_phrase *new_key(sp_matcher *matcher) {
    matcher->key.arena = matcher->offers->arena;
    matcher->key.length = 0;
    return &matcher->key;
}

/* The members of `candidates` that pass `test`, worked out once for each key. */
static sp_set remembered(sp_matcher *matcher, sp_set candidates, const scaleplan_record *rule,
                         bool (*test)(const sp_host *host, const scaleplan_record *rule)) {
    sp_arena *arena = matcher->offers->arena;
    size_t index = sp_names_find(&matcher->memo, matcher->key.text);
    if (index != SP_NONE)
        return matcher->remembered.at[index];
    sp_set passing = {0};
    SP_EACH_MEMBER (offer, candidates)
        if (test(matcher->offers->list.at[offer].host, rule))
            sp_set_append(arena, &passing, offer);
    sp_names_put(arena, &matcher->memo, sp_arena_text(arena, matcher->key.text),
                 matcher->remembered.count);
    SP_PUSH(arena, matcher->remembered, passing);
    return passing;
}

static void apply_condition(sp_matcher *matcher, const scaleplan_record *condition, sp_set *into,
                            sp_set from) {
    sp_offerings *offers = matcher->offers;
    const char *key = scaleplan_record_text(condition, SCALEPLAN_FIELD_KEY);
    int64_t test = sp_record_integer(condition, SCALEPLAN_FIELD_OPERATOR);
    sp_set named = sp_offerings_labelled(offers, key, NULL);
    if (test == SCALEPLAN_OPERATOR_IN || test == SCALEPLAN_OPERATOR_NOT) {
        sp_list values = sp_record_list(condition, SCALEPLAN_FIELD_VALUES);
        matcher->condition.count = 0;
        for (size_t i = 0; i < values.count; i++)
            sp_set_unite(offers->arena, &matcher->condition,
                         sp_offerings_labelled(offers, key, values.at[i].text));
        named = matcher->condition;
    } else if (test == SCALEPLAN_OPERATOR_GT || test == SCALEPLAN_OPERATOR_LT) {
        sp_phrase_add(new_key(matcher), "%d %a %s", (int)test,
                      scaleplan_record_number(condition, SCALEPLAN_FIELD_NUMBER), key);
        named = remembered(matcher, named, condition, sp_host_meets);
    }
    if (test == SCALEPLAN_OPERATOR_NOT || test == SCALEPLAN_OPERATOR_ABSENT)
        sp_set_subtract(offers->arena, into, from, named);
    else
        sp_set_intersect(offers->arena, into, from, named);
}

static sp_set selected(sp_matcher *matcher, const scaleplan_record *demand, sp_set among) {
    sp_list terms = sp_record_list(demand, SCALEPLAN_FIELD_SELECTOR);
    matcher->rule.count = 0;
    for (size_t t = 0; t < terms.count; t++) {
        sp_list conditions = sp_record_list(terms.at[t].record, SCALEPLAN_FIELD_CONDITIONS);
        sp_set passing = among;
        for (size_t c = 0; c < conditions.count; c++) {
            apply_condition(matcher, conditions.at[c].record, &matcher->term, passing);
            passing = matcher->term;
        }
        sp_set_unite(matcher->offers->arena, &matcher->rule, passing);
    }
    return terms.count ? matcher->rule : among;
}

static sp_set with_accelerator(sp_matcher *matcher, const scaleplan_record *demand) {
    sp_offerings *offers = matcher->offers;
    sp_list wanted = sp_record_list(demand, SCALEPLAN_FIELD_ACCELERATOR_TYPE);
    matcher->rule.count = 0;
    for (size_t i = 0; i < wanted.count; i++) {
        sp_phrase_add(new_key(matcher), SP_ACCELERATOR_PREFIX "%s", wanted.at[i].text);
        size_t resource = sp_names_find(&offers->resource_names, matcher->key.text);
        sp_set_unite(offers->arena, &matcher->rule, offers->resources.at[resource].offers);
    }
    return wanted.count ? matcher->rule : offers->all;
}

static bool repels(const sp_host *host, const scaleplan_record *demand) {
    return sp_host_repels(host, demand) != NULL;
}

static void add_to_key(sp_phrase *key, const char *text) {
    if (text)
        sp_phrase_add(key, "%zu:%s", strlen(text), text);
    else
        sp_phrase_add(key, "*");
}

static sp_set tolerated(sp_matcher *matcher, const scaleplan_record *demand, sp_set among) {
    sp_list tolerations = sp_record_list(demand, SCALEPLAN_FIELD_TOLERATIONS);
    sp_set repelling = matcher->offers->tainted;
    if (tolerations.count && sp_set_meets(among, repelling)) {
        sp_phrase *key = new_key(matcher);
        sp_phrase_add(key, "tolerates ");
        for (size_t i = 0; i < tolerations.count; i++) {
            add_to_key(key, scaleplan_record_text(tolerations.at[i].record, SCALEPLAN_FIELD_KEY));
            add_to_key(key, scaleplan_record_text(tolerations.at[i].record, SCALEPLAN_FIELD_VALUE));
        }
        repelling = remembered(matcher, repelling, demand, repels);
    }
    sp_set_subtract(matcher->offers->arena, &matcher->rule, among, repelling);
    return matcher->rule;
}

/* Applies rules one by one. A lenient pass skips each rule that would leave nothing. */
typedef struct narrowing {
    sp_arena *arena;
    sp_set *into;
    sp_set left; /* `*into`, or at first the set to search, which is never copied for nothing */
    bool lenient;
    size_t spent;
} narrowing;

static void narrow(narrowing *pass, sp_set allowed) {
    if (allowed.at == pass->left.at || (pass->lenient && !sp_set_meets(pass->left, allowed)))
        return;
    sp_set_intersect(pass->arena, pass->into, pass->left, allowed);
    pass->left = *pass->into;
    pass->spent += pass->left.count;
}

static sp_set beside_anchor(sp_matcher *matcher, const sp_subject *subject) {
    const sp_offerings *offers = matcher->offers;
    const sp_cluster *cluster = offers->cluster;
    const sp_replica *replica = &cluster->replicas[cluster->nodes[subject->anchor].replica];
    matcher->rule.count = 0;
    sp_set_insert(offers->arena, &matcher->rule, offers->of_node[subject->anchor]);
    for (size_t h = 0; subject->one_replica && h < replica->node_count; h++)
        sp_set_insert(offers->arena, &matcher->rule, offers->of_node[replica->nodes[h]]);
    return matcher->rule;
}

static void apply_rules(sp_matcher *matcher, const sp_subject *subject, const sp_ask *ask,
                        sp_set among, sp_set *into, bool lenient) {
    sp_offerings *offers = matcher->offers;
    narrowing pass = {offers->arena, into, among, lenient, 0};
    if (sp_subject_is_pinned(subject))
        narrow(&pass, beside_anchor(matcher, subject));
    if (subject->value)
        narrow(&pass, sp_offerings_labelled(offers, subject->label, subject->value));
    /* A selector narrows most, but resources tell better which type was meant. */
    for (size_t i = 0; lenient && i < ask->need_count; i++)
        narrow(&pass, offers->resources.at[ask->needs[i].resource].offers);
    for (size_t d = 0; d < ask->demands.count; d++) {
        if (sp_record_value(ask->demands.at[d].record, SCALEPLAN_FIELD_ACCELERATOR_TYPE))
            narrow(&pass, with_accelerator(matcher, ask->demands.at[d].record));
        narrow(&pass, selected(matcher, ask->demands.at[d].record, pass.left));
    }
    for (size_t i = 0; !lenient && i < ask->need_count; i++)
        narrow(&pass, offers->resources.at[ask->needs[i].resource].offers);
    if (subject->label)
        narrow(&pass, sp_offerings_labelled(offers, subject->label, NULL));
    for (size_t d = 0; offers->tainted.count && d < ask->demands.count; d++)
        narrow(&pass, tolerated(matcher, ask->demands.at[d].record, pass.left));
    if (pass.left.at != into->at)
        sp_set_intersect(offers->arena, into, pass.left, pass.left);
    if (among.at == offers->all.at)
        matcher->spent += pass.spent + into->count;
}

sp_set sp_match_scope(const sp_matcher *matcher) {
    const sp_offerings *offers = matcher->offers;
    return matcher->spent < RATION || !offers->types.count ? offers->all : offers->types;
}

void sp_match(sp_matcher *matcher, const sp_subject *subject, const sp_ask *ask, sp_set among,
              sp_set *into) {
    apply_rules(matcher, subject, ask, among, into, false);
}

static void keep_large_enough(sp_offerings *offers, const sp_ask *ask, sp_set *set) {
    for (size_t i = 0; set->count && i < ask->need_count; i++)
        sp_offerings_keep_at_least(offers, set, ask->needs[i].resource, ask->needs[i].amount);
}

void sp_match_keep_holders(sp_matcher *matcher, const sp_subject *subject, const sp_ask *ask,
                           sp_set *set) {
    sp_offerings *offers = matcher->offers;
    sp_set *replicas = &matcher->rule;
    replicas->count = 0;
    if (ask == subject->whole && subject->one_replica) {
        sp_set *candidates = &matcher->term;
        sp_set_intersect(offers->arena, candidates, *set, offers->multi_host);
        for (size_t p = 0; p < subject->part_count; p++)
            keep_large_enough(offers, &subject->parts[p], candidates);
        SP_EACH_MEMBER (offer, *candidates)
            if (sp_first_fit_replicas(offers, &offers->list.at[offer], subject->parts,
                                      subject->part_count) == 1)
                sp_set_append(offers->arena, replicas, offer);
    }
    if (ask == subject->whole && subject->crowded)
        set->count = 0;
    keep_large_enough(offers, ask, set);
    sp_set_unite(offers->arena, set, *replicas);
}

size_t sp_match_nearest(sp_matcher *matcher, const sp_subject *subject, const sp_ask *ask,
                        sp_set among, sp_set *scratch) {
    sp_offerings *offers = matcher->offers;
    apply_rules(matcher, subject, ask, among, scratch, true);
    if (!sp_set_prefer(offers->arena, scratch, offers->launchable))
        sp_set_prefer(offers->arena, scratch, offers->types);
    if (ask == subject->whole && subject->one_replica)
        sp_set_prefer(offers->arena, scratch, offers->multi_host);
    size_t lacking = SP_NONE;
    for (size_t i = 0; i < ask->need_count; i++) {
        sp_need need = ask->needs[i];
        sp_set_intersect(offers->arena, &matcher->rule, *scratch, *scratch);
        sp_offerings_keep_at_least(offers, &matcher->rule, need.resource, need.amount);
        if (!sp_set_prefer(offers->arena, scratch, matcher->rule) && lacking == SP_NONE &&
            sp_set_meets(*scratch, offers->resources.at[need.resource].offers))
            lacking = need.resource;
    }
    size_t largest = lacking == SP_NONE ? SP_NONE : sp_offerings_largest(offers, *scratch, lacking);
    return largest == SP_NONE ? sp_offerings_cheapest(offers, *scratch) : largest;
}

scaleplan_unmet_reason sp_match_judge_among(sp_matcher *matcher, const sp_subject *subject,
                                            const sp_ask *ask, sp_set among, sp_set *scratch) {
    sp_match(matcher, subject, ask, among, scratch);
    if (!scratch->count)
        return SCALEPLAN_UNMET_NO_MATCH;
    sp_match_keep_holders(matcher, subject, ask, scratch);
    return scratch->count ? SP_MATCH_FITS : SCALEPLAN_UNMET_TOO_LARGE;
}

/* The types most often settle it, and there are far fewer of them than of nodes. */
scaleplan_unmet_reason sp_match_judge(sp_matcher *matcher, const sp_subject *subject,
                                      const sp_ask *ask, sp_set *scratch) {
    const sp_offerings *offers = matcher->offers;
    bool beyond_any_node = false;
    for (size_t i = 0; i < ask->need_count; i++) {
        int64_t most = offers->resources.at[ask->needs[i].resource].most;
        if (!most)
            return SCALEPLAN_UNMET_UNKNOWN_RESOURCE;
        beyond_any_node |= ask->needs[i].amount > most && !subject->one_replica;
    }
    scaleplan_unmet_reason reason =
        sp_match_judge_among(matcher, subject, ask, offers->types, scratch);
    if (reason == SP_MATCH_FITS || (reason == SCALEPLAN_UNMET_TOO_LARGE && beyond_any_node) ||
        offers->only_types)
        return reason;
    return sp_match_judge_among(matcher, subject, ask, offers->all, scratch);
}
