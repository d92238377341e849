#include "explain/mismatch.h"

#include "base/spelling.h"
#include "explain/spelling_index.h"
#include "explain/wording.h"

#include <assert.h>
#include <string.h>

#define MOST_CAUSES 8

typedef struct report {
    sp_explainer *explainer;
    const sp_class *nearest;
    const char *prefix; /* of its name */
    sp_phrase *message, *hint;
    bool whole_gang;
    bool has_equals; /* others come as near, so a hint does not single it out */
    size_t causes;
} report;

/* Starts the sentence for one more cause, up to its verb, unless there are too many to read. */
static bool start_cause(report *out) {
    if (out->causes++ >= MOST_CAUSES)
        return false;
    if (out->causes > 1)
        sp_say(out->message, "It also");
    else if (out->whole_gang)
        sp_say(out->message, "has bundles that must stay together, and one");
    return true;
}

static const sp_word *near(report *out, sp_word_class kind, const char *text) {
    return sp_words_near(out->explainer, sp_known_words(out->explainer, kind), text);
}

static const sp_word *exactly(report *out, sp_word_class kind, const char *text) {
    return sp_words_find(sp_known_words(out->explainer, kind), text);
}

static void say_words(sp_phrase *phrase, const sp_words *words) {
    sp_entry shown[SP_SHOWN];
    for (size_t i = 0; i < SP_MIN(words->list.count, SP_SHOWN); i++)
        shown[i].text = words->list.at[i].text;
    sp_say_texts(phrase, (sp_list){.at = shown, .count = words->list.count}, " and ");
}

/* ---- Accelerators ---- */

/* A resource that was meant to declare the accelerator: its bare name, or a miswritten prefix. */
static const sp_word *misdeclared(report *out, const char *accelerator) {
    const sp_word *bare = near(out, SP_WORD_RESOURCE, accelerator);
    if (bare && sp_same_letters(bare->text, accelerator))
        return bare;
    const sp_word *word =
        near(out, SP_WORD_RESOURCE, sp_accelerator_resource(out->explainer->arena, accelerator));
    if (!word || sp_accelerator_in(word->text) || strlen(word->text) <= strlen(accelerator))
        return NULL;
    return sp_same_letters(word->text + strlen(word->text) - strlen(accelerator), accelerator)
               ? word
               : NULL;
}

/* Ends a sentence about accelerators that nothing has. */
static void say_unknown_accelerators(report *out, sp_list wanted) {
    assert(wanted.count);
    const sp_words *known = sp_known_words(out->explainer, SP_WORD_ACCELERATOR);
    sp_phrase_add(out->message, ", which no type or node declares");
    if (known->list.count) {
        sp_phrase_add(out->message, "; they have ");
        say_words(out->message, known);
    }
    sp_phrase_add(out->message, ".");
    for (size_t i = 0; i < SP_MIN(wanted.count, SP_SHOWN); i++) {
        const char *name = wanted.at[i].text;
        const sp_word *word = misdeclared(out, name);
        if (word) {
            sp_say(out->message, "%s has the resource %s, which does not declare one.", word->owner,
                   word->text);
            sp_say(out->hint, "On %s, rename %s to " SP_ACCELERATOR_PREFIX "%s.", word->owner,
                   word->text, name);
            return;
        }
    }
    const char *name = wanted.at[0].text;
    const sp_word *word = near(out, SP_WORD_ACCELERATOR, name);
    if (word)
        sp_say(out->hint, "Did you mean %s, which %s has?", word->text, word->owner);
    sp_say(out->hint, "%s " SP_ACCELERATOR_PREFIX "%s on a type that has that accelerator.",
           word ? "If not, declare" : "Declare", name);
}

static void say_accelerator(report *out, sp_list wanted) {
    if (!start_cause(out))
        return;
    sp_say(out->message, "needs the accelerator ");
    sp_say_texts(out->message, wanted, " or ");
    const sp_word *known = NULL;
    for (size_t i = 0; !known && i < wanted.count; i++)
        known = exactly(out, SP_WORD_ACCELERATOR, wanted.at[i].text);
    if (!known) {
        say_unknown_accelerators(out, wanted);
        return;
    }
    const char *own = out->nearest->host->accelerator;
    sp_phrase_add(out->message, ", which %s has, but %s%s has %s.", known->owner, out->prefix,
                  out->nearest->name, own ? own : "none");
    sp_say(out->hint, "Add a type like %s with the accelerator %s", out->nearest->name,
           known->text);
    if (own)
        sp_phrase_add(out->hint, ", or accept %s", own);
    sp_phrase_add(out->hint, ".");
}

/* ---- Resources ---- */

/* What Ray's options and Kubernetes call the built-in resources. */
static const char *usual_name(const char *name) {
    static const char *const aliases[][2] = {
        {"num_cpus", "CPU"},    {"num-cpus", "CPU"},       {"cpus", "CPU"},
        {"cores", "CPU"},       {"vcpu", "CPU"},           {"num_gpus", "GPU"},
        {"num-gpus", "GPU"},    {"gpus", "GPU"},           {"nvidia.com/gpu", "GPU"},
        {"amd.com/gpu", "GPU"}, {"google.com/tpu", "TPU"}, {"mem", "memory"},
        {"ram", "memory"},
    };
    for (size_t i = 0; i < sizeof aliases / sizeof *aliases; i++)
        if (sp_same_letters(name, aliases[i][0]))
            return aliases[i][1];
    return NULL;
}

static bool is_demand_field(const char *name) {
    scaleplan_field field = SCALEPLAN_FIELD_NONE;
    for (size_t i = 0; (field = scaleplan_kind_field_at(SCALEPLAN_KIND_DEMAND, i)); i++)
        if (strcmp(name, scaleplan_field_name(SCALEPLAN_KIND_DEMAND, field)) == 0)
            return true;
    return false;
}

/* CPU, GPU and TPU are a letter apart, and no one types one for another. */
static bool may_be_slip(const char *typed, const sp_word *word) {
    return word && (strlen(typed) > 3 || sp_same_letters(typed, word->text));
}

static void suggest_resource(report *out, const char *name, sp_wide amount) {
    sp_phrase *hint = out->hint;
    const char *usual = usual_name(name);
    const sp_word *word = NULL;
    if ((word = exactly(out, SP_WORD_RESOURCE, name)))
        sp_say(hint, "%s lists %s as 0, which is none: raise it to %s.", word->owner, name,
               sp_quantity_text(name, amount, SP_ROUND_UP).text);
    else if (usual)
        sp_say(hint, "Ask for %s: %s is not the resource's name.", usual, name);
    else if (is_demand_field(name))
        sp_say(hint, "%s is a field of a demand: move it out of resources.", name);
    else if (exactly(out, SP_WORD_ACCELERATOR, name))
        sp_say(hint, "%s is an accelerator: ask for it with accelerator_type.", name);
    else if (exactly(out, SP_WORD_LABEL, name))
        sp_say(hint, "%s is a label: ask for it with a selector.", name);
    else if (!exactly(out, SP_WORD_TYPE, name) &&
             may_be_slip(name, word = near(out, SP_WORD_RESOURCE, name)))
        sp_say(hint, "For %s, did you mean %s, which %s offers?", name, word->text, word->owner);
    else if (may_be_slip(name, word = near(out, SP_WORD_TYPE, name)))
        sp_say(hint, "%s is a node type, not a resource: drop %s, or select the type by a label.",
               word->text, name);
    else
        sp_say(hint, "Offer %s %s on a node type, or stop asking for it.", name,
               sp_quantity_text(name, amount, SP_ROUND_UP).text);
}

static void say_unknown_resources(report *out, const sp_request *request) {
    const sp_asked_resource *resources = out->explainer->classes->resources.at;
    const sp_need *plain[MOST_CAUSES];
    size_t count = 0;
    for (size_t i = 0; i < request->need_count; i++) {
        const sp_asked_resource *resource = &resources[request->needs[i].resource];
        sp_entry accelerator = {.text = sp_accelerator_in(resource->name)};
        if (resource->classes.count)
            continue;
        if (!accelerator.text) {
            if (count++ < MOST_CAUSES)
                plain[count - 1] = &request->needs[i];
        } else if (start_cause(out)) {
            sp_say(out->message, "needs %s", resource->name);
            say_unknown_accelerators(out, (sp_list){.at = &accelerator, .count = 1});
        }
    }
    if (!count || !start_cause(out))
        return;
    sp_say(out->message, "needs ");
    for (size_t i = 0; i < SP_MIN(count, MOST_CAUSES); i++) {
        const char *name = resources[plain[i]->resource].name;
        sp_phrase_add(out->message, "%s%s", sp_joint(i, count, " and "), name);
        suggest_resource(out, name, plain[i]->amount);
    }
    if (count > MOST_CAUSES)
        sp_phrase_add(out->message, " and %zu more", count - MOST_CAUSES);
    sp_phrase_add(out->message, ", which no type or node offers.");
}

/* " together with GPU and CPU": the resources that it asks for and the nearest class has. */
static void say_companions(report *out, const sp_request *request) {
    sp_entry shown[SP_SHOWN];
    size_t count = 0;
    for (size_t i = 0; i < request->need_count; i++)
        if (sp_class_amount(out->nearest, request->needs[i].resource) && count++ < SP_SHOWN)
            shown[count - 1].text =
                out->explainer->classes->resources.at[request->needs[i].resource].name;
    if (count) {
        sp_phrase_add(out->message, " together with ");
        sp_say_texts(out->message, (sp_list){.at = shown, .count = count}, " and ");
    }
}

static void say_missing_resource(report *out, const sp_request *request, sp_need need) {
    const sp_asked_resource *resource = &out->explainer->classes->resources.at[need.resource];
    if (!start_cause(out))
        return;
    sp_say(out->message, "needs %s", resource->name);
    say_companions(out, request);
    sp_phrase_add(out->message, ": %s%s has no %s, which is only on ", out->prefix,
                  out->nearest->name, resource->name);
    sp_say_classes(out->message, out->explainer->classes, resource->classes);
    sp_phrase_add(out->message, ".");
    sp_say(out->hint, "Offer %s %s on %s%s, or stop asking for it.", resource->name,
           sp_quantity_text(resource->name, need.amount, SP_ROUND_UP).text, out->prefix,
           out->nearest->name);
}

/* ---- Labels and taints ---- */

/* Ends a sentence with what the nearest class has of a label, and looks for a slip in its key. */
static bool say_label(report *out, const char *key) {
    const char *value = sp_host_label(out->nearest->host, key);
    if (value) {
        sp_phrase_add(out->message, ", and %s%s has %s=%s.", out->prefix, out->nearest->name, key,
                      value);
        return false;
    }
    if (sp_classes_labelled(out->explainer->classes, key, NULL).count) {
        sp_phrase_add(out->message, ", and %s%s has no such label.", out->prefix,
                      out->nearest->name);
        return false;
    }
    sp_phrase_add(out->message, ", and no type or node has that label.");
    const sp_word *word = near(out, SP_WORD_LABEL, key);
    if (word)
        sp_say(out->hint, "For %s, did you mean %s, which %s has?", key, word->text, word->owner);
    return word;
}

/* Whether the condition lists values of a label that is in use, and nothing has any of them. */
static bool wants_unknown_values(report *out, const scaleplan_record *condition, const char *key) {
    const sp_classes *classes = out->explainer->classes;
    sp_list values = sp_record_list(condition, SCALEPLAN_FIELD_VALUES);
    for (size_t i = 0; i < values.count; i++)
        if (sp_classes_labelled(classes, key, values.at[i].text).count)
            return false;
    return sp_record_integer(condition, SCALEPLAN_FIELD_OPERATOR) == SCALEPLAN_OPERATOR_IN &&
           sp_classes_labelled(classes, key, NULL).count;
}

static void say_unmet_condition(report *out, const scaleplan_record *condition) {
    const char *key = scaleplan_record_text(condition, SCALEPLAN_FIELD_KEY);
    if (!start_cause(out))
        return;
    sp_say(out->message, "selects nodes where ");
    sp_say_condition(out->message, condition);
    if (out->has_equals && wants_unknown_values(out, condition, key)) {
        sp_phrase_add(out->message, ", which no type or node has; they have ");
        say_words(out->message, sp_known_values(out->explainer, key));
        sp_phrase_add(out->message, ".");
    } else if (say_label(out, key)) {
        return;
    }
    const char *target = out->has_equals ? "a node type" : out->nearest->name;
    const char *prefix = out->has_equals ? "" : out->prefix;
    const char *wanted = scaleplan_record_text_at(condition, SCALEPLAN_FIELD_VALUES, 0);
    if (!wanted ||
        sp_record_integer(condition, SCALEPLAN_FIELD_OPERATOR) != SCALEPLAN_OPERATOR_IN) {
        sp_say(out->hint, "Loosen the selector on %s, or change that label on %s%s.", key, prefix,
               target);
        return;
    }
    const sp_word *word =
        sp_words_near(out->explainer, sp_known_values(out->explainer, key), wanted);
    bool slip = word && strcmp(word->text, wanted) != 0 && may_be_slip(wanted, word);
    if (slip)
        sp_say(out->hint, "Did you mean %s=%s, which %s has?", key, word->text, word->owner);
    if (out->has_equals)
        sp_say(out->hint, "%s a node type with %s=%s, or loosen the selector.",
               slip ? "If not, add" : "Add", key, wanted);
    else
        sp_say(out->hint, "%s %s%s with %s=%s, or loosen the selector.",
               slip ? "If not, label" : "Label", prefix, target, key, wanted);
}

static size_t count_unmet(const sp_host *host, sp_list conditions) {
    size_t count = 0;
    for (size_t c = 0; c < conditions.count; c++)
        count += !sp_host_meets(host, conditions.at[c].record);
    return count;
}

/* Speaks of the term that comes closest. */
static void say_selector(report *out, const scaleplan_record *demand) {
    const sp_host *host = out->nearest->host;
    sp_list terms = sp_record_list(demand, SCALEPLAN_FIELD_SELECTOR);
    sp_list closest = {0};
    size_t fewest = SIZE_MAX;
    for (size_t t = 0; t < terms.count; t++) {
        sp_list conditions = sp_record_list(terms.at[t].record, SCALEPLAN_FIELD_CONDITIONS);
        size_t unmet = count_unmet(host, conditions);
        if (unmet < fewest) {
            fewest = unmet;
            closest = conditions;
        }
    }
    for (size_t c = 0; c < closest.count; c++)
        if (!sp_host_meets(host, closest.at[c].record))
            say_unmet_condition(out, closest.at[c].record);
}

static void say_taints(report *out, const scaleplan_record *demand) {
    sp_list taints = out->nearest->host->taints;
    for (size_t i = 0; i < taints.count; i++) {
        sp_host with_one = {.taints = {.at = &taints.at[i], .count = 1}};
        const scaleplan_record *taint = sp_host_repels(&with_one, demand);
        if (!taint || !start_cause(out))
            continue;
        const char *key = scaleplan_record_text(taint, SCALEPLAN_FIELD_KEY);
        const char *value = scaleplan_record_text(taint, SCALEPLAN_FIELD_VALUE);
        bool valued = value && *value;
        sp_say(out->message, "does not tolerate the taint %s%s%s of %s%s.", key, valued ? "=" : "",
               valued ? value : "", out->prefix, out->nearest->name);
        sp_say(out->hint, "Add a toleration for %s%s%s.", key, valued ? "=" : "",
               valued ? value : "");
    }
}

/* ---- Gangs ---- */

static void say_domain(report *out, const sp_subject *subject) {
    const char *value = sp_host_label(out->nearest->host, subject->label);
    if ((value && (!subject->value || strcmp(value, subject->value) == 0)) || !start_cause(out))
        return;
    sp_say(out->message, "must stay within one %s", subject->label);
    if (!say_label(out, subject->label))
        sp_say(out->hint, "Give %s%s the label %s, or drop within.",
               out->has_equals ? "" : out->prefix,
               out->has_equals ? "a node type" : out->nearest->name, subject->label);
}

static void say_placed(report *out, const sp_subject *subject) {
    const char *id = out->explainer->cluster->nodes[subject->anchor].id;
    if (subject->whole)
        sp_say(out->message, "It must join its other bundles on node %s%s.", id,
               subject->one_replica ? " or its replica" : "");
    else if (subject->value)
        sp_say(out->message, "Its other bundles, on node %s, hold it to %s=%s.", id, subject->label,
               subject->value);
}

void sp_mismatch_say(sp_explainer *explainer, const sp_subject *subject, const sp_request *request,
                     const sp_class *nearest, bool has_equals) {
    report out = {.explainer = explainer,
                  .nearest = nearest,
                  .prefix = sp_class_prefix(nearest),
                  .message = &explainer->message,
                  .hint = &explainer->hint,
                  .whole_gang = request == subject->whole,
                  .has_equals = has_equals};
    const sp_asked_resource *resources = explainer->classes->resources.at;
    say_unknown_resources(&out, request);
    for (size_t i = 0; i < request->need_count; i++)
        if (resources[request->needs[i].resource].classes.count &&
            !sp_class_amount(nearest, request->needs[i].resource))
            say_missing_resource(&out, request, request->needs[i]);
    for (size_t d = 0; d < request->demands.count; d++) {
        const scaleplan_record *demand = request->demands.at[d].record;
        if (!sp_host_has_accelerator(nearest->host, demand))
            say_accelerator(&out, sp_record_list(demand, SCALEPLAN_FIELD_ACCELERATOR_TYPE));
        say_selector(&out, demand);
        say_taints(&out, demand);
    }
    if (subject->label)
        say_domain(&out, subject);
    if (out.causes > MOST_CAUSES)
        sp_say(out.message, "There are %zu more causes.", out.causes - MOST_CAUSES);
    if (subject->anchor != SP_NONE)
        say_placed(&out, subject);
}
