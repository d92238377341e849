/* The sentence for a rule that is in the way: the rule, the domains, and who is there. */
#include "explain/obstacles.h"
#include "explain/wording.h"

typedef struct writer {
    sp_explainer *explainer;
    sp_final_state *state;
    const sp_obstacle *obstacle;
    size_t tally;
    const sp_scope *scope;
    sp_phrase *message, *hint;
} writer;

static const sp_host *host_of(const sp_explainer *explainer, sp_final_node place) {
    return sp_host_at(explainer->cluster, (sp_host_id){place.node, place.type, true});
}

static const char *node_name(sp_explainer *explainer, sp_final_node place) {
    sp_phrase name = {.arena = explainer->arena};
    if (place.node != SP_NONE)
        sp_phrase_add(&name, "node %s", explainer->cluster->nodes[place.node].id);
    else
        sp_phrase_add(&name, "a new %s", explainer->cluster->types[place.type].name);
    return name.text;
}

const char *sp_domain_name(sp_explainer *explainer, size_t tally, sp_final_node place) {
    const sp_scope *scope = sp_tally_scope(explainer->final_state->topology, tally);
    return scope->by_node ? node_name(explainer, place)
                          : sp_host_label(host_of(explainer, place), scope->key);
}

/* "in zone=a, b or c", or "on node n1". */
static void say_domains(const writer *say, const char *const *names, size_t count,
                        const char *last) {
    if (say->scope->by_node)
        sp_phrase_add(say->message, "on ");
    else
        sp_phrase_add(say->message, "in %s=", say->scope->key);
    for (size_t d = 0; d < SP_MIN(count, SP_SHOWN); d++)
        sp_phrase_add(say->message, "%s%s", sp_joint(d, count, last), names[d]);
    if (count > SP_SHOWN)
        sp_phrase_add(say->message, "%sothers", last);
}

static const char *full_name(const writer *say, sp_final_node place) {
    sp_phrase name = {.arena = say->explainer->arena};
    sp_phrase_add(&name, "%s%s%s", say->scope->by_node ? "" : say->scope->key,
                  say->scope->by_node ? "" : "=",
                  sp_domain_name(say->explainer, say->tally, place));
    return name.text;
}

static int64_t count_at(const writer *say, sp_final_node place) {
    size_t domain = sp_counts_domain(say->state->counts, say->tally, place.where);
    return domain == SP_NONE ? -1 : sp_counts_count(say->state->counts, say->tally, domain);
}

/* The id of work on the node that the tally counts, or NULL. */
static const char *counted_on(const writer *say, sp_final_node place) {
    const sp_topology *topology = say->state->topology;
    for (size_t r = place.node == SP_NONE ? 0 : topology->first_resident[place.node];
         place.node != SP_NONE && r < topology->first_resident[place.node + 1]; r++)
        if (topology->residents.at[r].tally == say->tally)
            return scaleplan_record_text(topology->residents.at[r].workload, SCALEPLAN_FIELD_ID);
    for (size_t c = 0; place.placement && c < place.placement->copies.count; c++) {
        const sp_member *member =
            &say->explainer->rules->demands.members[place.placement->copies.at[c].member];
        if (member->profile && sp_profile_counts_in(member->profile, say->tally))
            return sp_member_name(member);
    }
    return NULL;
}

/* A node with such work: in the domain of `near`, or for NULL in any. */
static const sp_final_node *find_counted(const writer *say, const sp_final_node *near) {
    const sp_domain_counts *counts = say->state->counts;
    for (size_t s = 0; s < say->state->nodes.count && say->state->steps_left-- > 0; s++) {
        const sp_final_node *place = &say->state->nodes.at[s];
        size_t domain = sp_counts_domain(counts, say->tally, place->where);
        if (domain != SP_NONE &&
            (!near || domain == sp_counts_domain(counts, say->tally, near->where)) &&
            counted_on(say, *place))
            return place;
    }
    return NULL;
}

static void say_no_domain(const writer *say, const char *rule) {
    sp_final_node place = say->obstacle->example;
    const char *name = place.node == SP_NONE ? say->explainer->cluster->types[place.type].name
                                             : node_name(say->explainer, place);
    if (say->scope->by_node || sp_host_label(host_of(say->explainer, place), say->scope->key)) {
        sp_say(say->message,
               "Its spread over %s leaves out %s, which lacks another spread's key "
               "or is not in among.",
               say->scope->key, name);
        sp_say(say->hint, "Give %s the keys of all its spreads, or widen among.", name);
        return;
    }
    sp_say(say->message, "Its %s needs the label %s, which %s lacks.", rule, say->scope->key, name);
    sp_say(say->hint, "Give %s the label %s, or change the rule's key.", name, say->scope->key);
}

static void say_spread(const writer *say) {
    const sp_check *check = say->obstacle->check;
    int64_t least = sp_counts_least(say->state->counts, check);
    int64_t domains = sp_counts_domains(say->state->counts, say->tally);
    sp_say(say->message, "Its spread over %s, with max_skew %lld, allows no more ", say->scope->key,
           (long long)check->max_skew);
    say_domains(say, say->obstacle->names, say->obstacle->domains, " or ");
    if (domains < check->min_domains) {
        sp_phrase_add(say->message, " while there %s %lld domain%s, and min_domains is %lld.",
                      domains == 1 ? "is" : "are", (long long)domains, sp_plural(domains),
                      (long long)check->min_domains);
        sp_say(say->hint, "Add nodes with another value of %s, or lower min_domains to %lld.",
               say->scope->key, (long long)SP_MAX(domains, 1));
        return;
    }
    const sp_final_node *lowest = NULL;
    for (size_t s = 0; !lowest && s < say->state->nodes.count && say->state->steps_left-- > 0; s++)
        lowest = count_at(say, say->state->nodes.at[s]) == least ? &say->state->nodes.at[s] : NULL;
    /* With a gang's copies taken back, the least may be the very domain that they would fill. */
    bool other = lowest && count_at(say, say->obstacle->example) > least;
    const char *name = other ? full_name(say, *lowest) : "another domain";
    sp_phrase_add(say->message, " while %s has %lld.", name, (long long)least);
    sp_say(say->hint, "A copy %s %s would let more follow, and so would a larger max_skew.",
           say->scope->by_node ? "on" : "in", name);
}

static void say_selected(const writer *say) {
    const scaleplan_record *rule = say->state->topology->tallies.at[say->tally].rule;
    sp_list terms = sp_record_list(rule, SCALEPLAN_FIELD_SELECTOR);
    sp_list conditions =
        sp_record_list(terms.count ? terms.at->record : NULL, SCALEPLAN_FIELD_CONDITIONS);
    sp_phrase_add(say->message, "%s",
                  !terms.count       ? "work of its own id"
                  : conditions.count ? "work whose "
                                     : "any work");
    for (size_t c = 0; c < conditions.count; c++) {
        sp_phrase_add(say->message, "%s", sp_joint(c, conditions.count, " and "));
        sp_say_condition(say->message, conditions.at[c].record);
    }
}

static void say_affinity(const writer *say) {
    const sp_final_node *other = find_counted(say, NULL);
    sp_say(say->message, "Its affinity needs ");
    say_selected(say);
    sp_phrase_add(say->message, " %s the same %s", say->scope->by_node ? "on" : "in",
                  say->scope->key);
    if (other) {
        const char *name = full_name(say, *other);
        sp_phrase_add(say->message, ", as %s is %s %s.", counted_on(say, *other),
                      say->scope->by_node ? "on" : "in", name);
        if (!say->scope->by_node)
            sp_say(say->hint, "Give it room in %s.", name);
        sp_say(say->hint, "Run such work elsewhere too, or loosen the affinity.");
    } else if (sp_counts_total(say->state->counts, say->tally)) {
        sp_phrase_add(say->message, ".");
        sp_say(say->hint, "Run such work elsewhere too, or loosen the affinity.");
    } else {
        sp_phrase_add(say->message, ", and none that all its terms select runs or is planned.");
        sp_say(say->hint, "Start such work first, or check the affinity's selector.");
    }
}

static void say_anti_affinity(const writer *say, bool own) {
    const sp_final_node *other = find_counted(say, &say->obstacle->example);
    const char *who = other ? counted_on(say, *other) : "other work";
    if (own)
        sp_say(say->message, "Its anti_affinity allows none ");
    else
        sp_say(say->message, "The anti_affinity of %s allows none ", who);
    say_domains(say, say->obstacle->names, say->obstacle->domains, " or ");
    if (other)
        sp_phrase_add(say->message, ": %s is on %s", who, node_name(say->explainer, *other));
    else if (own && say->obstacle->check->counts_itself && say->state->steps_left > 0)
        sp_phrase_add(say->message, ", which its other copies would take");
    sp_phrase_add(say->message, ".");
    if (!say->scope->by_node)
        sp_say(say->hint, "Add nodes with another value of %s, or loosen %s anti_affinity.",
               say->scope->key, own ? "its" : "that");
    else if (!own)
        sp_say(say->hint, "Move %s, or loosen its anti_affinity.", who);
    else
        sp_say(say->hint, "Without its anti_affinity, it could share a node.");
}

static writer writer_for(sp_explainer *explainer, const sp_obstacle *obstacle) {
    sp_final_state *state = explainer->final_state;
    size_t tally = obstacle->check->tally;
    return (writer){explainer,
                    state,
                    obstacle,
                    tally,
                    sp_tally_scope(state->topology, tally),
                    &explainer->message,
                    &explainer->hint};
}

void sp_say_opened_domain(sp_explainer *explainer, const sp_obstacle *obstacle,
                          const sp_member *held, sp_final_node launch) {
    writer say = writer_for(explainer, obstacle);
    const char *who = sp_member_name(held), *where = say.scope->by_node ? "on" : "in";
    sp_say(say.message,
           "would hold other work back: %s would be an empty domain for the spread of %s over %s, "
           "whose max_skew is %lld, and which has %lld %s %s.",
           say.scope->by_node ? node_name(explainer, launch) : full_name(&say, launch), who,
           say.scope->key, (long long)obstacle->check->max_skew,
           (long long)count_at(&say, obstacle->example), where, full_name(&say, obstacle->example));
    sp_say(say.hint, "Plan again once %s is running, or loosen its spread.", who);
}

void sp_say_obstacle(sp_explainer *explainer, const sp_obstacle *obstacle) {
    writer say = writer_for(explainer, obstacle);
    sp_rule_kind kind = say.state->topology->tallies.at[say.tally].kind;
    if (!obstacle->domains)
        say_no_domain(&say, kind == SP_SPREAD ? "spread" : "affinity");
    else if (kind == SP_SPREAD)
        say_spread(&say);
    else if (kind == SP_AFFINITY)
        say_affinity(&say);
    else
        say_anti_affinity(&say, kind == SP_ANTI_AFFINITY);
}
