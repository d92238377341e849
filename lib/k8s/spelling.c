#include "k8s/spelling.h"

#include <string.h>
#include <strings.h>

#include "k8s/accelerators.h"

/* Each name is compared with all the missing ones. */
enum {
    MOST_MISSING = 32
};

static const char *const built_in[] = {"CPU", "GPU", "TPU", "NPU", "HPU", "memory", "neuron_cores"};

/* "accelerator_type:X". It lasts until `words` is next used. */
static const char *accelerator_resource(k8s_vocabulary *words, const char *accelerator) {
    txt_truncate(&words->text, 0);
    txt_printf(&words->text, K8S_ACCELERATOR_PREFIX "%s", accelerator);
    return txt_string(&words->text);
}

static bool add_offers(k8s_vocabulary *words, const scaleplan_record *problem,
                       scaleplan_field list) {
    bool ok = true;
    K8S_EACH(host, problem, list) {
        K8S_EACH_RESOURCE(name, host) {
            ok = ok && (!(k8s_amount(host, name) > 0) || k8s_remember(&words->offered, name));
        }
        for (size_t i = 0; i < scaleplan_record_count(host, SCALEPLAN_FIELD_REPLICA_RESOURCES); i++)
            ok = ok &&
                 k8s_remember(&words->offered,
                              scaleplan_record_key_at(host, SCALEPLAN_FIELD_REPLICA_RESOURCES, i));
        if (k8s_accelerator_of_host(host))
            ok = ok && k8s_remember(&words->offered,
                                    accelerator_resource(words, k8s_accelerator_of_host(host)));
    }
    return ok;
}

static bool add_ask(k8s_vocabulary *words, const char *name) {
    return k8s_remember(&words->asked, name) &&
           (k8s_among(&words->offered, name) || words->missing.count >= MOST_MISSING ||
            k8s_remember(&words->missing, name));
}

static bool add_asks(k8s_vocabulary *words, const scaleplan_record *parent, scaleplan_field list) {
    bool ok = true;
    K8S_EACH(work, parent, list) {
        K8S_EACH_RESOURCE(name, work) {
            ok = ok && (!(k8s_amount(work, name) > 0) || add_ask(words, name));
        }
        for (size_t i = 0; i < scaleplan_record_count(work, SCALEPLAN_FIELD_ACCELERATOR_TYPE);
             i++) {
            const char *name = scaleplan_record_text_at(work, SCALEPLAN_FIELD_ACCELERATOR_TYPE, i);
            ok = ok && add_ask(words, accelerator_resource(words, name));
        }
        ok = ok && add_asks(words, work, SCALEPLAN_FIELD_BUNDLES);
    }
    return ok;
}

bool k8s_vocabulary_read(k8s_vocabulary *words, const scaleplan_record *problem) {
    return add_offers(words, problem, SCALEPLAN_FIELD_NODE_TYPES) &&
           add_offers(words, problem, SCALEPLAN_FIELD_NODES) &&
           add_asks(words, problem, SCALEPLAN_FIELD_DEMANDS) &&
           add_asks(words, problem, SCALEPLAN_FIELD_GANGS) &&
           add_asks(words, problem, SCALEPLAN_FIELD_FLOORS) && !words->text.failed;
}

void k8s_vocabulary_free(k8s_vocabulary *words) {
    txt_names_free(&words->offered);
    txt_names_free(&words->asked);
    txt_names_free(&words->missing);
    txt_buffer_free(&words->text);
}

/* "gpu", "GPUs", "num_gpus" and "Memory" name a built-in resource, as that itself does. */
static const char *built_in_like(const char *name) {
    if (!strncasecmp(name, "num_", 4) || !strncasecmp(name, "num-", 4))
        name += 4;
    for (size_t i = 0; i < K8S_COUNT(built_in); i++) {
        size_t size = strlen(built_in[i]);
        if (size > 3 ? scaleplan_spelling_distance(name, built_in[i]) <= 1
                     : !strncasecmp(name, built_in[i], size) &&
                           (!name[size] || !strcasecmp(name + size, "s")))
            return built_in[i];
    }
    return NULL;
}

/* The part after a prefix that is "accelerator_type:" or close to it; else NULL. */
static const char *after_prefix(const char *name) {
    char prefix[24] = "";
    size_t size = strcspn(name, ":=");
    if (!name[size] || size >= sizeof prefix)
        return NULL;
    memcpy(prefix, name, size);
    bool close = !strcasecmp(prefix, "accelerator") ||
                 scaleplan_spelling_distance(prefix, "accelerator_type") <= 2;
    return close ? name + size + 1 + strspn(name + size + 1, " ") : NULL;
}

/* The right spelling of a name that stands for a built-in resource or an accelerator; else NULL. */
static const char *proper_name(k8s_vocabulary *words, const char *name) {
    if (built_in_like(name))
        return built_in_like(name);
    const char *accelerator = after_prefix(name);
    const char *known = k8s_accelerator_named(accelerator ? accelerator : name);
    return known || accelerator ? accelerator_resource(words, known ? known : accelerator) : NULL;
}

/* Names that differ in a digit, as A10G and A100 or slice-4 and slice-8 do, are meant to. */
static bool is_slip(const char *typed, const char *known) {
    static const char digits[] = "0123456789";
    if (k8s_accelerator_in(typed) && k8s_accelerator_in(known))
        return !strcasecmp(typed, known);
    for (const char *one = typed, *other = known;; one++, other++) {
        one += strcspn(one, digits);
        other += strcspn(other, digits);
        if (*one != *other)
            return false;
        if (!*one)
            break;
    }
    return !built_in_like(known) && scaleplan_spelling_distance(typed, known) != SIZE_MAX;
}

const char *k8s_meant_offer(k8s_vocabulary *words, const char *name) {
    if (k8s_among(&words->asked, name))
        return NULL;
    const char *proper = proper_name(words, name);
    if (proper && strcmp(proper, name))
        return proper;
    for (size_t i = 0; i < words->missing.count; i++) {
        const char *missing = words->missing.at[i];
        if (k8s_accelerator_in(missing) && !strcasecmp(k8s_accelerator_in(missing), name))
            return missing;
        if (!proper && is_slip(name, missing))
            return missing;
    }
    return NULL;
}

const char *k8s_meant_ask(k8s_vocabulary *words, const char *name) {
    if (k8s_among(&words->offered, name))
        return NULL;
    const char *proper = k8s_is_gpu(name) ? "GPU" : proper_name(words, name);
    return proper && strcmp(proper, name) ? proper : NULL;
}

const char *k8s_meant_key(const char *key, const char *const *known) {
    const char *nearest = NULL;
    for (size_t least = 3; key && *known; known++) {
        size_t distance = scaleplan_spelling_distance(key, *known);
        if (!strcmp(key, *known))
            return NULL;
        if (distance < least) {
            least = distance;
            nearest = *known;
        }
    }
    return nearest;
}
