#include "rules/match.h"

#include "pack/tuning.h"
#include "rules/first_fit.h"

#include <string.h>

/* Empties the key, for a new one to be written. */
static sp_phrase *new_key(sp_matcher *matcher) {
    matcher->key.arena = matcher->classes->arena;
    matcher->key.length = 0;
    return &matcher->key;
}

/* The members of `candidates` that pass `test`, worked out once for each key. */
static sp_set remembered(sp_matcher *matcher, sp_set candidates, const scaleplan_record *rule,
                         bool (*test)(const sp_host *host, const scaleplan_record *rule)) {
    sp_arena *arena = matcher->classes->arena;
    size_t index = sp_names_find(&matcher->memo, matcher->key.text);
    if (index != SP_NONE)
        return matcher->remembered.at[index];
    sp_set passing = {0};
    SP_EACH_MEMBER (host_class, candidates)
        if (test(matcher->classes->list.at[host_class].host, rule))
            sp_set_append(arena, &passing, host_class);
    sp_names_put(arena, &matcher->memo, sp_arena_text(arena, matcher->key.text),
                 matcher->remembered.count);
    SP_PUSH(arena, matcher->remembered, passing);
    return passing;
}

static void apply_condition(sp_matcher *matcher, const scaleplan_record *condition, sp_set *into,
                            sp_set from) {
    sp_classes *classes = matcher->classes;
    const char *key = scaleplan_record_text(condition, SCALEPLAN_FIELD_KEY);
    int64_t test = sp_record_integer(condition, SCALEPLAN_FIELD_OPERATOR);
    sp_set named = sp_classes_labelled(classes, key, NULL);
    if (test == SCALEPLAN_OPERATOR_IN || test == SCALEPLAN_OPERATOR_NOT) {
        sp_list values = sp_record_list(condition, SCALEPLAN_FIELD_VALUES);
        matcher->condition.count = 0;
        for (size_t i = 0; i < values.count; i++)
            sp_set_unite(classes->arena, &matcher->condition,
                         sp_classes_labelled(classes, key, values.at[i].text));
        named = matcher->condition;
    } else if (test == SCALEPLAN_OPERATOR_GT || test == SCALEPLAN_OPERATOR_LT) {
        sp_phrase_add(new_key(matcher), "%d %a %s", (int)test,
                      scaleplan_record_number(condition, SCALEPLAN_FIELD_NUMBER), key);
        named = remembered(matcher, named, condition, sp_host_meets);
    }
    if (test == SCALEPLAN_OPERATOR_NOT || test == SCALEPLAN_OPERATOR_ABSENT)
        sp_set_subtract(classes->arena, into, from, named);
    else
        sp_set_intersect(classes->arena, into, from, named);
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
        sp_set_unite(matcher->classes->arena, &matcher->rule, passing);
    }
    return terms.count ? matcher->rule : among;
}

static sp_set with_accelerator(sp_matcher *matcher, const scaleplan_record *demand) {
    sp_classes *classes = matcher->classes;
    sp_list wanted = sp_record_list(demand, SCALEPLAN_FIELD_ACCELERATOR_TYPE);
    matcher->rule.count = 0;
    for (size_t i = 0; i < wanted.count; i++) {
        sp_phrase_add(new_key(matcher), SP_ACCELERATOR_PREFIX "%s", wanted.at[i].text);
        size_t resource = sp_names_find(&classes->resource_names, matcher->key.text);
        sp_set_unite(classes->arena, &matcher->rule, classes->resources.at[resource].classes);
    }
    return wanted.count ? matcher->rule : classes->all;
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
    sp_set repelling = matcher->classes->tainted;
    if (tolerations.count && sp_set_meets(among, repelling)) {
        sp_phrase *key = new_key(matcher);
        sp_phrase_add(key, "tolerates ");
        for (size_t i = 0; i < tolerations.count; i++) {
            add_to_key(key, scaleplan_record_text(tolerations.at[i].record, SCALEPLAN_FIELD_KEY));
            add_to_key(key, scaleplan_record_text(tolerations.at[i].record, SCALEPLAN_FIELD_VALUE));
        }
        repelling = remembered(matcher, repelling, demand, repels);
    }
    sp_set_subtract(matcher->classes->arena, &matcher->rule, among, repelling);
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
    const sp_classes *classes = matcher->classes;
    const sp_cluster *cluster = classes->cluster;
    const sp_replica *replica = &cluster->replicas[cluster->nodes[subject->anchor].replica];
    matcher->rule.count = 0;
    sp_set_insert(classes->arena, &matcher->rule, classes->of_node[subject->anchor]);
    for (size_t h = 0; subject->one_replica && h < replica->node_count; h++)
        sp_set_insert(classes->arena, &matcher->rule, classes->of_node[replica->nodes[h]]);
    return matcher->rule;
}

static void apply_rules(sp_matcher *matcher, const sp_subject *subject, const sp_request *request,
                        sp_set among, sp_set *into, bool lenient) {
    sp_classes *classes = matcher->classes;
    narrowing pass = {classes->arena, into, among, lenient, 0};
    if (sp_subject_is_pinned(subject))
        narrow(&pass, beside_anchor(matcher, subject));
    if (request->among)
        narrow(&pass, *request->among);
    if (subject->value)
        narrow(&pass, sp_classes_labelled(classes, subject->label, subject->value));
    /* A selector narrows most, but resources tell better which type was meant. */
    for (size_t i = 0; lenient && i < request->need_count; i++)
        narrow(&pass, classes->resources.at[request->needs[i].resource].classes);
    for (size_t d = 0; d < request->demands.count; d++) {
        if (sp_record_value(request->demands.at[d].record, SCALEPLAN_FIELD_ACCELERATOR_TYPE))
            narrow(&pass, with_accelerator(matcher, request->demands.at[d].record));
        narrow(&pass, selected(matcher, request->demands.at[d].record, pass.left));
    }
    for (size_t i = 0; !lenient && i < request->need_count; i++)
        narrow(&pass, classes->resources.at[request->needs[i].resource].classes);
    if (subject->label)
        narrow(&pass, sp_classes_labelled(classes, subject->label, NULL));
    for (size_t d = 0; classes->tainted.count && d < request->demands.count; d++)
        narrow(&pass, tolerated(matcher, request->demands.at[d].record, pass.left));
    if (pass.left.at != into->at)
        sp_set_intersect(classes->arena, into, pass.left, pass.left);
    if (among.at == classes->all.at)
        matcher->spent += pass.spent + into->count;
}

sp_set sp_match_scope(const sp_matcher *matcher) {
    const sp_classes *classes = matcher->classes;
    return matcher->spent < SP_MATCH_WORDS || !classes->types.count ? classes->all : classes->types;
}

void sp_match(sp_matcher *matcher, const sp_subject *subject, const sp_request *request,
              sp_set among, sp_set *into) {
    apply_rules(matcher, subject, request, among, into, false);
}

static void keep_large_enough(sp_classes *classes, const sp_request *request, sp_set *set) {
    for (size_t i = 0; set->count && i < request->need_count; i++)
        sp_classes_keep_at_least(classes, set, request->needs[i].resource,
                                 request->needs[i].amount);
}

void sp_match_keep_holders(sp_matcher *matcher, const sp_subject *subject,
                           const sp_request *request, sp_set *set) {
    sp_classes *classes = matcher->classes;
    sp_set *replicas = &matcher->rule;
    replicas->count = 0;
    if (request == subject->whole && subject->one_replica) {
        sp_set *candidates = &matcher->term;
        sp_set_intersect(classes->arena, candidates, *set, classes->multi_host);
        for (size_t p = 0; p < subject->part_count; p++)
            keep_large_enough(classes, &subject->parts[p], candidates);
        SP_EACH_MEMBER (host_class, *candidates)
            if (sp_first_fit_replicas(classes, &classes->list.at[host_class], subject->parts,
                                      subject->part_count) == 1)
                sp_set_append(classes->arena, replicas, host_class);
    }
    if (request == subject->whole && subject->crowded)
        set->count = 0;
    keep_large_enough(classes, request, set);
    sp_set_unite(classes->arena, set, *replicas);
}

size_t sp_match_nearest(sp_matcher *matcher, const sp_subject *subject, const sp_request *request,
                        sp_set among, sp_set *scratch) {
    sp_classes *classes = matcher->classes;
    apply_rules(matcher, subject, request, among, scratch, true);
    if (!sp_set_prefer(classes->arena, scratch, classes->launchable))
        sp_set_prefer(classes->arena, scratch, classes->types);
    if (request == subject->whole && subject->one_replica)
        sp_set_prefer(classes->arena, scratch, classes->multi_host);
    size_t lacking = SP_NONE;
    for (size_t i = 0; i < request->need_count; i++) {
        sp_need need = request->needs[i];
        sp_set_intersect(classes->arena, &matcher->rule, *scratch, *scratch);
        sp_classes_keep_at_least(classes, &matcher->rule, need.resource, need.amount);
        if (!sp_set_prefer(classes->arena, scratch, matcher->rule) && lacking == SP_NONE &&
            sp_set_meets(*scratch, classes->resources.at[need.resource].classes))
            lacking = need.resource;
    }
    size_t largest = lacking == SP_NONE ? SP_NONE : sp_classes_largest(classes, *scratch, lacking);
    return largest == SP_NONE ? sp_classes_cheapest(classes, *scratch) : largest;
}

scaleplan_unmet_reason sp_match_judge_among(sp_matcher *matcher, const sp_subject *subject,
                                            const sp_request *request, sp_set among,
                                            sp_set *scratch) {
    sp_match(matcher, subject, request, among, scratch);
    if (!scratch->count)
        return SCALEPLAN_UNMET_NO_MATCH;
    sp_match_keep_holders(matcher, subject, request, scratch);
    return scratch->count ? SP_MATCH_FITS : SCALEPLAN_UNMET_TOO_LARGE;
}

/* The types most often settle it, and there are far fewer of them than of nodes. */
scaleplan_unmet_reason sp_match_judge(sp_matcher *matcher, const sp_subject *subject,
                                      const sp_request *request, sp_set *scratch) {
    const sp_classes *classes = matcher->classes;
    bool beyond_any_node = false;
    for (size_t i = 0; i < request->need_count; i++) {
        int64_t most = classes->resources.at[request->needs[i].resource].most;
        if (!most)
            return SCALEPLAN_UNMET_UNKNOWN_RESOURCE;
        beyond_any_node |= request->needs[i].amount > most && !subject->one_replica;
    }
    scaleplan_unmet_reason reason =
        sp_match_judge_among(matcher, subject, request, classes->types, scratch);
    if (reason == SP_MATCH_FITS || (reason == SCALEPLAN_UNMET_TOO_LARGE && beyond_any_node) ||
        classes->only_types)
        return reason;
    return sp_match_judge_among(matcher, subject, request, classes->all, scratch);
}
