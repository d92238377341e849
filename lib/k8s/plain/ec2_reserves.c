/* What an EC2 instance offers Pods, by the arithmetic of Karpenter's AWS provider. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "k8s/plain/groups.h"
#include "text/number.h"

#define GIB (1024 * PLAIN_MIB)

enum {
    CPU,
    MEMORY,
    DISK,
    RESERVED_COUNT
};

static const char *const resources[] = {"cpu", "memory", PLAIN_DISK};
static const char *const signals[] = {NULL, "memory.available", "nodefs.available"};

static bool is_family(const cJSON *spec, const char *family) {
    const char *stated = txt_text(txt_get(spec, "amiFamily"));
    TXT_EACH(term, stated ? NULL : txt_get(spec, "amiSelectorTerms")) {
        stated = stated ? stated : txt_text(txt_get(term, "alias"));
    }
    return stated && strncasecmp(stated, family, strlen(family)) == 0;
}

static bool read_threshold(k8s_source source, const cJSON *item, double *amount, double *percent) {
    const char *text = txt_text(item);
    if (!text || !strchr(text, '%'))
        return k8s_read_quantity(source, item, amount);
    if (!plain_parse_percent(text, percent))
        return k8s_fail_field(source, item, "a quantity or a percentage");
    /* 100% turns the threshold off. */
    *percent = *percent == 100 ? 0 : *percent;
    return true;
}

static bool read_kubelet(k8s_source source, const cJSON *kubelet, plain_ec2_class *class) {
    bool ok = k8s_read_whole(source, txt_get(kubelet, "maxPods"), 0, &class->max_pods) &&
              k8s_read_whole(source, txt_get(kubelet, "podsPerCore"), 0, &class->pods_per_core);
    for (size_t i = 0; ok && i < RESERVED_COUNT; i++) {
        class->kube_reserved[i] = class->evicts_at[i] = class->evicts_at_percent[i] = NAN;
        ok = k8s_read_quantity(source, txt_get(txt_get(kubelet, "kubeReserved"), resources[i]),
                               &class->kube_reserved[i]) &&
             k8s_read_quantity(source, txt_get(txt_get(kubelet, "systemReserved"), resources[i]),
                               &class->system_reserved[i]) &&
             (!signals[i] ||
              read_threshold(source, txt_get(txt_get(kubelet, "evictionHard"), signals[i]),
                             &class->evicts_at[i], &class->evicts_at_percent[i]));
    }
    return ok;
}

/* The volume that is marked as the root, or else the one on the device that holds Pods' data. */
static const cJSON *find_volume(const cJSON *spec, const plain_ec2_class *class) {
    const char *device = class->is_bottlerocket ? "/dev/xvdb"
                         : class->is_windows    ? "/dev/sda1"
                                                : "/dev/xvda";
    const cJSON *found = NULL;
    TXT_EACH(mapping, txt_get(spec, "blockDeviceMappings")) {
        bool is_root = false;
        if (txt_flag(txt_get(mapping, "rootVolume"), &is_root) && is_root)
            return mapping;
        if (is_family(spec, "Custom") || txt_equals(txt_get(mapping, "deviceName"), device))
            found = mapping;
    }
    return found;
}

bool plain_read_ec2_class(const plain_kept *class, const plain_kept *pool, plain_ec2_class *found) {
    const cJSON *spec = class ? txt_get(class->root, "spec") : NULL;
    *found = (plain_ec2_class){
        .is_bottlerocket = is_family(spec, "Bottlerocket"),
        .is_windows = is_family(spec, "Windows"),
        .uses_instance_store = txt_equals(txt_get(spec, "instanceStorePolicy"), "RAID0"),
        .max_pods = NAN,
    };
    found->disk = (found->is_windows ? 50 : 20) * GIB;
    /* Before v1, the kubelet's settings were the NodePool's. */
    const cJSON *older = txt_at(pool->root, "spec.template.spec.kubelet");
    k8s_source source = class ? class->source : pool->source;
    return read_kubelet(older ? pool->source : source, older ? older : txt_get(spec, "kubelet"),
                        found) &&
           k8s_read_quantity(source, txt_at(find_volume(spec, found), "ebs.volumeSize"),
                             &found->disk);
}

/* The Pods that an instance has addresses for. Most families go by their CPUs alone. */
static double usual_addresses(const char *instance, double cpus, double memory) {
    static const struct {
        const char *start;
        double most_cpus, most_gib, pods;
    } rows[] = {
        {"t", 2, 1, 4},
        {"t", 2, 2, 11},
        {"t", 2, 4, 17},
        {"t", 2, 8, 35},
        {"t2.", 8, INFINITY, 44},
        {"g4dn.12", 48, INFINITY, 234},
        {"g4dn.", 16, INFINITY, 29},
        {"g4dn.", 64, INFINITY, 58},
        {"p5.", INFINITY, INFINITY, 100},
        {"p5e", INFINITY, INFINITY, 198},
        {"p6", INFINITY, INFINITY, 198},
        {"", 1, INFINITY, 8},
        {"", 3, INFINITY, 29},
        {"", 15, INFINITY, 58},
        {"", 63, INFINITY, 234},
    };
    for (size_t i = 0; i < K8S_COUNT(rows); i++)
        if (txt_starts_with(instance, rows[i].start) && cpus <= rows[i].most_cpus &&
            memory <= rows[i].most_gib * GIB)
            return rows[i].pods;
    return 737;
}

/* 6% of the first core, 1% of the second, 0.5% of the next two, and 0.25% of the rest. */
static double reserved_cpu(double cpus) {
    double millis = 60 * fmin(cpus, 1) + 10 * fmin(fmax(cpus - 1, 0), 1) +
                    5 * fmin(fmax(cpus - 2, 0), 2) + 2.5 * fmax(cpus - 4, 0);
    return floor(millis) / 1000;
}

/* NaN for an instance store whose size the list does not give. */
static double disk_of(const plain_ec2_class *class, const scaleplan_record *type) {
    double gigabytes = NAN;
    if (!class->uses_instance_store)
        return class->disk;
    txt_parse_number(plain_label(type, "karpenter.k8s.aws/instance-local-nvme"), &gigabytes);
    return k8s_amount(type, PLAIN_DISK) > 0 ? k8s_amount(type, PLAIN_DISK) : gigabytes * 1e9;
}

static double or_else(double stated, double usual) {
    return isnan(stated) ? usual : stated;
}

void plain_reserve_ec2(const plain_cluster *cluster, const plain_ec2_class *class,
                       plain_type *type) {
    scaleplan_record *record = type->record;
    const char *arch = plain_label(record, PLAIN_ARCH_LABEL), *instance = plain_instance_of(record);
    double cpus = type->size.cpu, addresses = k8s_amount(record, "pods");
    bool reserves_by_addresses = !class->is_bottlerocket && !class->is_windows;
    if (addresses == 0) {
        addresses = usual_addresses(instance ? instance : "", cpus, type->size.memory);
        if (!class->is_windows && (isnan(class->max_pods) ||
                                   (reserves_by_addresses && isnan(class->kube_reserved[MEMORY]))))
            type->assumed |= 1U << PLAIN_ASSUMED_PODS;
    }
    double pods = or_else(class->max_pods, class->is_windows ? 110 : addresses);
    if (class->pods_per_core > 0 && !class->is_bottlerocket)
        pods = fmin(pods, class->pods_per_core * cpus);
    k8s_set(record, "pods", pods);

    /* Graviton keeps 64 MiB, and the hypervisor and the kernel about 7.5%. */
    double mib = type->size.memory / PLAIN_MIB - (arch && strcmp(arch, "arm64") == 0 ? 64 : 0);
    type->size.memory = fmax(0, mib - ceil(mib * 0.075)) * PLAIN_MIB;
    const double capacity[] = {cpus, type->size.memory, disk_of(class, record)};
    type->disk = fmin(or_else(capacity[DISK], 0), plain_largest_amount() - 1);
    const double kube[] = {reserved_cpu(cpus),
                           (255 + 11 * (reserves_by_addresses ? addresses : pods)) * PLAIN_MIB,
                           GIB};
    const double evicts_at[] = {0, 100 * PLAIN_MIB, ceil(capacity[DISK] / 10)};
    for (size_t i = 0; i < RESERVED_COUNT; i++) {
        double threshold = or_else(ceil(capacity[i] * class->evicts_at_percent[i] / 100),
                                   or_else(class->evicts_at[i], evicts_at[i]));
        double left = capacity[i] - or_else(class->kube_reserved[i], kube[i]) -
                      class->system_reserved[i] - threshold;
        if (!isnan(capacity[i]))
            k8s_set(record, plain_resource_name(cluster, resources[i]),
                    fmin(fmax(0, i == CPU ? round(left * 1e3) / 1e3 : floor(left)),
                         plain_largest_amount() - 1));
    }
}
