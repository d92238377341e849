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

bool plain_is_ec2_label(const char *suffix) {
    static const char *const always[] = {"instance-gpu-name",
                                         "instance-gpu-count",
                                         "instance-gpu-manufacturer",
                                         "instance-gpu-memory",
                                         "instance-accelerator-manufacturer",
                                         NULL};
    return plain_is_among(suffix, always);
}

typedef struct labeller {
    scaleplan_record *machine;
    const char *prefix;
} labeller;

/* A column of the list has the last word. */
static void put(const labeller *it, const char *suffix, const char *value, size_t size) {
    char key[96], text[64];
    snprintf(key, sizeof key, "%sinstance-%s", it->prefix, suffix);
    if (size >= sizeof text || plain_label(it->machine, key))
        return;
    for (size_t i = 0; i < size; i++)
        text[i] = (char)(value[i] == ' '                      ? '-'
                         : value[i] >= 'A' && value[i] <= 'Z' ? value[i] + 'a' - 'A'
                                                              : value[i]);
    text[size] = '\0';
    scaleplan_record_set_label(it->machine, SCALEPLAN_FIELD_LABELS, key, text);
}

static void put_text(const labeller *it, const char *suffix, const char *value) {
    put(it, suffix, value, strlen(value));
}

static void put_gpus(const plain_cluster *cluster, const labeller *it, const char *family,
                     double count) {
    const char *model = k8s_accelerator_of_host(it->machine);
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
    /* A list counts every maker's cards as GPUs, but a Pod asks for one maker's. */
    if (is_amd || is_habana) {
        k8s_set(it->machine, plain_resource_name(cluster, "nvidia.com/gpu"), 0);
        k8s_set(it->machine,
                plain_resource_name(cluster, is_amd ? "amd.com/gpu" : "habana.ai/gaudi"), count);
    }
}

/* In "m7gd", the letters after the generation tell the processor. */
static void put_processor(const labeller *it, const char *family, const char *options) {
    const char *arch = plain_label(it->machine, PLAIN_ARCH_LABEL);
    bool is_arm =
        arch ? strcmp(arch, "arm64") == 0 : options[0] == 'g' || strcmp(family, "a1") == 0;
    if (!arch)
        scaleplan_record_set_label(it->machine, SCALEPLAN_FIELD_LABELS, PLAIN_ARCH_LABEL,
                                   is_arm ? "arm64" : "amd64");
    static const char *const on_amd[] = {"g5", "g6",  "g6e",  "g6f", "gr6", "gr6f",
                                         "p5", "p5e", "inf2", "f2",  NULL};
    put_text(it, "cpu-manufacturer",
             is_arm                                                ? "aws"
             : options[0] == 'a' || plain_is_among(family, on_amd) ? "amd"
                                                                   : "intel");
}

void plain_label_ec2(const plain_cluster *cluster, const char *prefix, scaleplan_record *machine) {
    const labeller it = {machine, prefix};
    const char *name = plain_instance_of(machine), *dot = name ? strchr(name, '.') : NULL;
    char family[32];
    if (!dot || (size_t)(dot - name) >= sizeof family)
        return;
    snprintf(family, sizeof family, "%.*s", (int)(dot - name), name);
    plain_size size = plain_size_of_type(cluster, machine);
    put_text(&it, "family", family);
    put_text(&it, "size", dot + 1);
    put_text(&it, "cpu", txt_format_number(ceil(size.cpu)).text);
    put_text(&it, "memory", txt_format_number(round(size.memory / PLAIN_MIB)).text);
    if (size.gpus > 0)
        put_gpus(cluster, &it, family, size.gpus);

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
