/* The labels that Karpenter's AWS provider gives an instance, as far as its name and its row of a
 * price list settle them. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "k8s/accelerators.h"
#include "k8s/plain/groups.h"
#include "text/number.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"

/* MiB on each GPU, by family. */
static const struct {
    const char *family, *memory;
} gpu_memories[] = {
    {"g4ad", "8192"},      {"g4dn", "16384"}, {"g5", "22888"},  {"g5g", "16384"},
    {"g6", "22888"},       {"g6e", "45776"},  {"gr6", "22888"}, {"p3dn", "32768"},
    {"p4d", "40960"},      {"p4de", "81920"}, {"p5", "81920"},  {"p5e", "144384"},
    {"p5en", "144384"},    {"g7", "32768"},   {"g7e", "98304"}, {"p6-b200", "183359"},
    {"p6-b300", "275040"},
};

/* The families that came before Nitro. */
static const char *const xen_families[] = {"c1", "c3", "c4", "d2", "f1", "g2", "g3",  "g3s",
                                           "h1", "i2", "i3", "m1", "m2", "m3", "m4",  "p2",
                                           "p3", "r3", "r4", "t1", "t2", "x1", "x1e", NULL};

typedef struct labeller {
    const scaleplan_record *row;
    const char *prefix;
    plain_ec2_labels *labels;
} labeller;

/* In lower case, with hyphens for spaces. */
static void put_label(plain_ec2_labels *labels, const char *key, const char *value, size_t size) {
    char *text = labels->at[labels->count].value;
    if (size >= sizeof labels->at->value)
        return;
    for (size_t i = 0; i < size; i++) {
        bool is_capital = value[i] >= 'A' && value[i] <= 'Z';
        text[i] = (char)(value[i] == ' ' ? '-' : is_capital ? value[i] - 'A' + 'a' : value[i]);
    }
    text[size] = '\0';
    stpcpy(labels->at[labels->count++].key, key);
}

static void put(const labeller *it, const char *suffix, const char *value, size_t size) {
    char key[sizeof it->labels->at->key];
    stpcpy(stpcpy(stpcpy(key, it->prefix), "instance-"), suffix);
    put_label(it->labels, key, value, size);
}

static void put_text(const labeller *it, const char *suffix, const char *value) {
    put(it, suffix, value, strlen(value));
}

static void put_gpus(const labeller *it, const char *family, double count) {
    const char *model = k8s_accelerator_of_host(it->row);
    const char *card = model
                           ? k8s_accelerator_named(model)
                           : k8s_accelerator_of_label("karpenter.k8s.aws/instance-family", family);
    bool is_amd = strcmp(family, "g4ad") == 0, is_habana = strcmp(family, "dl1") == 0;
    put_text(it, "gpu-count", txt_format_number(count).text);
    put_text(it, "gpu-manufacturer", is_amd ? "amd" : is_habana ? "habana" : "nvidia");
    if (card || model)
        put_text(it, "gpu-name", card ? card : model);
    for (size_t i = 0; i < K8S_COUNT(gpu_memories); i++)
        if (strcmp(family, gpu_memories[i].family) == 0)
            put_text(it, "gpu-memory", gpu_memories[i].memory);
    it->labels->gpu_resource = is_amd ? "amd.com/gpu" : is_habana ? "habana.ai/gaudi" : NULL;
}

/* In "m7gd", the letters after the generation tell the processor. */
static void put_processor(const labeller *it, const char *family, const char *options) {
    const char *arch = plain_label(it->row, PLAIN_ARCH_LABEL);
    bool is_arm =
        arch ? strcmp(arch, "arm64") == 0 : options[0] == 'g' || strcmp(family, "a1") == 0;
    put_label(it->labels, PLAIN_ARCH_LABEL, is_arm ? "arm64" : "amd64", strlen("amd64"));
    static const char *const on_amd[] = {"g5", "g6",  "g6e",  "g6f", "gr6", "gr6f",
                                         "p5", "p5e", "inf2", "f2",  NULL};
    put_text(it, "cpu-manufacturer",
             is_arm                                                ? "aws"
             : options[0] == 'a' || plain_is_among(family, on_amd) ? "amd"
                                                                   : "intel");
}

void plain_label_ec2(const plain_cluster *cluster, const char *prefix, const scaleplan_record *row,
                     plain_ec2_labels *labels) {
    const labeller it = {row, prefix, labels};
    labels->count = 0;
    labels->gpu_resource = NULL;
    const char *name = plain_instance_of(row), *dot = name ? strchr(name, '.') : NULL;
    char family[32];
    if (!dot || (size_t)(dot - name) >= sizeof family)
        return;
    snprintf(family, sizeof family, "%.*s", (int)(dot - name), name);
    plain_size size = plain_size_of_type(cluster, row);
    put_text(&it, "family", family);
    put_text(&it, "size", dot + 1);
    put_text(&it, "cpu", txt_format_number(ceil(size.cpu)).text);
    put_text(&it, "memory", txt_format_number(round(size.memory / PLAIN_MIB)).text);
    if (size.gpus > 0)
        put_gpus(&it, family, size.gpus);

    /* The category, perhaps a part such as -6tb, the generation, and the options. */
    size_t letters = strspn(family, LETTERS);
    const char *generation = family + letters;
    if (*generation == '-' &&
        txt_starts_with(generation + 1 + strspn(generation + 1, DIGITS), "tb"))
        generation = strstr(generation, "tb") + 2;
    size_t digits = strspn(generation, DIGITS);
    if (!letters || !digits)
        return;
    put(&it, "category", family, letters);
    put(&it, "generation", generation, digits);
    put_processor(&it, family, generation + digits);
    put_text(&it, "capability-flex", strstr(family, "-flex") ? "true" : "false");
    put_text(&it, "hypervisor",
             txt_starts_with(dot + 1, "metal")      ? ""
             : plain_is_among(family, xen_families) ? "xen"
                                                    : "nitro");
    if (txt_starts_with(family, "inf") || txt_starts_with(family, "trn"))
        put_text(&it, "accelerator-manufacturer", "aws");
}
