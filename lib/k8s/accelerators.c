#include "k8s/accelerators.h"

#include <string.h>
#include <strings.h>

#include "k8s/records.h"

typedef struct alias {
    const char *word, *accelerator;
} alias;

/* Ray names an NVIDIA card by the word after its brand, so both sizes of A100 are "A100". */
static const char *const cards[] = {
    "A10",   "A10G",  "A100", "A16",  "A2",   "A30",  "A40",  "B200", "B300", "GB200",
    "GB300", "GH200", "H100", "H20",  "H200", "H800", "A800", "K80",  "L20",  "L4",
    "L40",   "L40S",  "M60",  "P100", "P4",   "P40",  "T4",   "T4G",  "V100"};

static const alias tpus[] = {
    {"tpu-v4-podslice", "TPU-V4"},
    {"tpu-v5-lite-device", "TPU-V5LITEPOD"},
    {"tpu-v5-lite-podslice", "TPU-V5LITEPOD"},
    {"tpu-v5p-slice", "TPU-V5P"},
    {"tpu-v6e-slice", "TPU-V6E"},
    {"tpu7x", "TPU-V7X"},
};

/* EC2's instance families. */
static const alias families[] = {
    {"g4dn", "T4"},   {"g5", "A10G"}, {"g5g", "T4G"},  {"g6", "L4"},     {"gr6", "L4"},
    {"g6e", "L40S"},  {"p2", "K80"},  {"p3", "V100"},  {"p3dn", "V100"}, {"p4d", "A100"},
    {"p4de", "A100"}, {"p5", "H100"}, {"p5e", "H200"}, {"p5en", "H200"}, {"p6-b200", "B200"},
};

static const char *const card_labels[] = {
    "cloud.google.com/gke-accelerator",    "k8s.amazonaws.com/accelerator",
    "eks.amazonaws.com/instance-gpu-name", "karpenter.k8s.aws/instance-gpu-name",
    "karpenter.azure.com/sku-gpu-name",    "nvidia.com/gpu.product"};

static const char *const family_labels[] = {
    "node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type",
    "karpenter.k8s.aws/instance-family", "eks.amazonaws.com/instance-family"};

static bool is_among(const char *key, const char *const *keys, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!strcmp(key, keys[i]))
            return true;
    return false;
}

static bool is_word(const char *text, size_t size, const char *word) {
    return strlen(word) == size && !strncasecmp(text, word, size);
}

static const char *find_alias(const char *text, size_t size, const alias *aliases, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (is_word(text, size, aliases[i].word))
            return aliases[i].accelerator;
    return NULL;
}

static const char *find_card(const char *text, size_t size) {
    for (size_t i = 0; i < K8S_COUNT(cards); i++)
        if (is_word(text, size, cards[i]))
            return cards[i];
    return NULL;
}

const char *k8s_accelerator_of_label(const char *key, const char *value) {
    if (!key || !value)
        return NULL;
    if (!strcmp(key, "cloud.google.com/gke-tpu-accelerator"))
        return find_alias(value, strlen(value), tpus, K8S_COUNT(tpus));
    if (is_among(key, family_labels, K8S_COUNT(family_labels)))
        return find_alias(value, strcspn(value, "."), families, K8S_COUNT(families));
    return is_among(key, card_labels, K8S_COUNT(card_labels)) ? k8s_accelerator_among(value) : NULL;
}

const char *k8s_accelerator_among(const char *words) {
    const char *card = NULL;
    for (size_t size; !card && *words; words += size + (words[size] != 0))
        card = find_card(words, size = strcspn(words, "-_. "));
    return card;
}

const char *k8s_accelerator_named(const char *name) {
    static const char *const brands[] = {"nvidia", "tesla"};
    for (size_t i = 0; i < K8S_COUNT(brands); i++) {
        size_t size = strcspn(name, "-_ ");
        if (name[size] && is_word(name, size, brands[i]))
            name += size + 1;
    }
    return find_card(name, strlen(name));
}

bool k8s_is_gpu(const char *resource) {
    size_t size = strlen(resource);
    if (size >= 3 && !strcmp(resource + size - 3, "gpu"))
        return true;
    static const char prefix[] = "nvidia.com/mig-", digits[] = "0123456789";
    if (strncmp(resource, prefix, sizeof prefix - 1))
        return false;
    const char *slices = resource + sizeof prefix - 1, *unit = slices + strspn(slices, digits);
    if (unit == slices || strncmp(unit, "g.", 2))
        return false;
    size = strspn(unit + 2, digits);
    return size && !strcmp(unit + 2 + size, "gb");
}

const char *k8s_device_of(const char *resource) {
    if (k8s_is_gpu(resource))
        return "GPU";
    if (!strcmp(resource, "google.com/tpu"))
        return "TPU";
    return strcmp(resource, "aws.amazon.com/neuroncore") ? NULL : "neuron_cores";
}

const char *k8s_accelerator_of_host(const scaleplan_record *type) {
    if (scaleplan_record_has(type, SCALEPLAN_FIELD_ACCELERATOR_TYPE))
        return scaleplan_record_text(type, SCALEPLAN_FIELD_ACCELERATOR_TYPE);
    K8S_EACH_RESOURCE(name, type) {
        if (k8s_accelerator_in(name) && k8s_amount(type, name) > 0)
            return k8s_accelerator_in(name);
    }
    size_t label = scaleplan_record_find(type, SCALEPLAN_FIELD_LABELS, "ray.io/accelerator-type");
    return scaleplan_record_text_at(type, SCALEPLAN_FIELD_LABELS, label);
}

const char *k8s_accelerator_in(const char *resource) {
    size_t size = strlen(K8S_ACCELERATOR_PREFIX);
    return strncmp(resource, K8S_ACCELERATOR_PREFIX, size) ? NULL : resource + size;
}

double k8s_chips_of(const char *topology) {
    double chips = 1, side = 0;
    for (;; topology++) {
        if (*topology >= '0' && *topology <= '9') {
            side = side * 10 + (*topology - '0');
            continue;
        }
        chips *= side;
        side = 0;
        if (*topology != 'x')
            return !*topology && chips < 1e9 ? chips : 0;
    }
}
