/* What a cloud's instance has, where a launcher's config leaves that to Ray: from a price list, or
 * else from the instance's name. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "k8s/ray/ray.h"
#include "text/number.h"

#define INSTANCE_LABEL "node.kubernetes.io/instance-type"
/* Ray keeps the rest of a node's memory for its object store. */
#define HEAP_SHARE 0.7

bool ray_take_price_list(ray_cluster *cluster, scaleplan_record *built) {
    if (!scaleplan_record_count(built, SCALEPLAN_FIELD_NODE_TYPES))
        return true;
    cluster->price_list = scaleplan_problem_new(NULL);
    return cluster->price_list &&
           !scaleplan_record_merge(scaleplan_problem_root(cluster->price_list), built) &&
           !scaleplan_record_clear(built, SCALEPLAN_FIELD_NODE_TYPES);
}

static const char *label_of(const scaleplan_record *row, const char *key) {
    return scaleplan_record_text_at(row, SCALEPLAN_FIELD_LABELS,
                                    scaleplan_record_find(row, SCALEPLAN_FIELD_LABELS, key));
}

/* Of an instance's rows: one that is bought in the same way, and of those the dearest. */
const scaleplan_record *ray_find_listed(const ray_cluster *cluster, const ray_group *group,
                                        const char *instance, bool spot) {
    const scaleplan_record *best = NULL;
    bool best_is_alike = false;
    K8S_EACH(row, scaleplan_problem_root(cluster->price_list), SCALEPLAN_FIELD_NODE_TYPES) {
        const char *name = scaleplan_record_text(row, SCALEPLAN_FIELD_NAME);
        const char *market = label_of(row, "karpenter.sh/capacity-type");
        if (name && !strcmp(name, group->name))
            return row;
        name = label_of(row, INSTANCE_LABEL) ? label_of(row, INSTANCE_LABEL) : name;
        if (!instance || !name || strcasecmp(name, instance))
            continue;
        bool alike = spot == (market && !strcmp(market, "spot"));
        if (!best || alike > best_is_alike ||
            (alike == best_is_alike && scaleplan_record_number(row, SCALEPLAN_FIELD_PRICE) >
                                           scaleplan_record_number(best, SCALEPLAN_FIELD_PRICE))) {
            best = row;
            best_is_alike = alike;
        }
    }
    return best;
}

/* GCP may give a type as a path. */
static const char *last_part(const cJSON *item) {
    const char *text = txt_text(item), *slash = text ? strrchr(text, '/') : NULL;
    return slash ? slash + 1 : text;
}

static const char *instance_of(const cJSON *config) {
    static const char *const paths[] = {"InstanceType", "machineType",
                                        "azure_arm_parameters.vmSize"};
    for (size_t i = 0; i < K8S_COUNT(paths); i++)
        if (txt_text(txt_at(config, paths[i])))
            return last_part(txt_at(config, paths[i]));
    return NULL;
}

static bool schedules_spot(const cJSON *scheduling) {
    bool preemptible = false;
    txt_flag(txt_get(scheduling, "preemptible"), &preemptible);
    return preemptible || txt_equals(txt_get(scheduling, "provisioningModel"), "SPOT");
}

/* GCP's `scheduling` is a map, which Ray's examples write as a list of maps. */
static bool is_spot(const cJSON *config) {
    const cJSON *scheduling = txt_get(config, "scheduling");
    TXT_EACH(entry, scheduling) {
        if (schedules_spot(entry))
            return true;
    }
    return schedules_spot(scheduling) ||
           txt_equals(txt_at(config, "InstanceMarketOptions.MarketType"), "spot") ||
           txt_equals(txt_at(config, "azure_arm_parameters.priority"), "Spot");
}

static void set_unless_stated(scaleplan_record *type, const char *name, double amount) {
    if (amount > 0 && !k8s_has(type, name))
        k8s_set(type, name, amount);
}

static void take_row(scaleplan_record *type, const scaleplan_record *row) {
    static const char *const counted[] = {"CPU", "GPU", "TPU", "neuron_cores", "HPU"};
    for (size_t i = 0; i < K8S_COUNT(counted); i++)
        set_unless_stated(type, counted[i], k8s_amount(row, counted[i]));
    set_unless_stated(type, "memory", floor(k8s_amount(row, "memory") * HEAP_SHARE));
}

/* EC2's large has 2 vCPUs, its xlarge 4, and its Nxlarge N times that. 0 for other sizes. */
static double ec2_cpus(const char *size) {
    size_t digits = strspn(size, "0123456789");
    if (strcmp(size + digits, "xlarge"))
        return strcmp(size, "large") ? 0 : 2;
    return 4 * (digits && digits < 4 ? (double)strtol(size, NULL, 10) : 1);
}

/* Of a family whose accelerator is known. */
static double ec2_gpus(const char *instance, double cpus) {
    static const struct {
        const char *prefix;
        double cpus, gpus; /* the first row that fits counts, and 0 fits any size */
    } rows[] = {{"g5g.", 64, 2}, {"g", 48, 4},   {"g", 96, 4},    {"g", 192, 8},
                {"g", 0, 1},     {"p2.", 4, 1},  {"p2.", 64, 16}, {"p3.", 8, 1},
                {"p3.", 32, 4},  {"p5.", 16, 1}, {"p", 0, 8}};
    for (size_t i = 0; cpus > 0 && i < K8S_COUNT(rows); i++)
        if (txt_starts_with(instance, rows[i].prefix) && (!rows[i].cpus || rows[i].cpus == cpus))
            return rows[i].gpus;
    return 0;
}

static bool may_have_devices(const char *instance) {
    static const char *const families[] = {"g",  "p",  "inf", "trn", "dl",
                                           "a2", "a3", "a4",  "ct",  "Standard_N"};
    for (size_t i = 0; instance && i < K8S_COUNT(families); i++)
        if (txt_starts_with(instance, families[i]))
            return true;
    return !instance;
}

static void take_ec2_name(ray_cluster *cluster, ray_group *group, const char *instance) {
    scaleplan_record *type = group->type;
    size_t before = scaleplan_record_count(type, SCALEPLAN_FIELD_RESOURCES);
    double cpus = strchr(instance, '.') ? ec2_cpus(strchr(instance, '.') + 1) : 0;
    set_unless_stated(type, "CPU", cpus);
    if (k8s_accelerator_of_label(INSTANCE_LABEL, instance))
        set_unless_stated(type, "GPU", ec2_gpus(instance, cpus));
    if (scaleplan_record_count(type, SCALEPLAN_FIELD_RESOURCES) == before)
        return;
    k8s_finding *finding =
        k8s_note(&cluster->findings, K8S_ASSUMED, group->head ? K8S_IF_UNMET : K8S_ON_EVERY_PLAN,
                 k8s_tag(cluster->source, group->spec), group->name);
    txt_printf(&finding->message, "Ray asks EC2 what %s has. By its name, node type %s gets CPU %s",
               instance, group->name, txt_format_number(k8s_amount(type, "CPU")).text);
    if (k8s_has(type, "GPU"))
        txt_printf(&finding->message, " and GPU %s",
                   txt_format_number(k8s_amount(type, "GPU")).text);
    txt_put(&finding->message, k8s_has(type, "memory") ? "." : ", and no memory is counted.");
    txt_printf(&finding->hint, "Add a price list with a row for %s.", instance);
}

/* GCP attaches GPUs to a machine, and Ray names a TPU's first host after its type. */
static bool take_gcp_devices(ray_cluster *cluster, ray_group *group, const cJSON *config) {
    const cJSON *guest = txt_first(txt_get(config, "guestAccelerators"));
    const char *kind = last_part(txt_get(guest, "acceleratorType"));
    ray_learn_accelerator(cluster, group, kind ? k8s_accelerator_among(kind) : NULL,
                          k8s_tag(cluster->source, guest), "attaches");
    if (!txt_text(txt_get(config, "acceleratorType")))
        return true;
    txt_buffer name = {0};
    txt_printf(&name, "TPU-%s-head", txt_text(txt_get(config, "acceleratorType")));
    bool ok = !name.failed;
    if (ok)
        set_unless_stated(group->type, name.data, 1);
    txt_buffer_free(&name);
    return ok;
}

static void note_unsized(ray_cluster *cluster, const ray_group *group, const char *instance) {
    k8s_finding *finding = k8s_note(&cluster->findings, K8S_NOT_MODELLED,
                                    group->head ? K8S_IF_UNMET : K8S_ON_EVERY_PLAN,
                                    k8s_tag(cluster->source, group->spec), group->name);
    txt_printf(&finding->message,
               "Node type %s states no CPU. Ray finds out what an instance has; this plan knows "
               "only what is written here.",
               group->name);
    txt_put(&finding->hint, "State all that it offers, as in: resources: {CPU: 4, GPU: 1}");
    if (instance)
        txt_printf(&finding->hint, ". Or add a price list with a row for %s.", instance);
}

/* Only on AWS does the launcher fill in what is not stated. Elsewhere a node has it once it runs,
 * but the autoscaler does not expect it. */
static void note_unexpected(ray_cluster *cluster, const ray_group *group, const char *name) {
    if (group->head || k8s_has(group->declared, name) || !k8s_has(group->type, name))
        return;
    k8s_finding *finding = k8s_note(&cluster->findings, K8S_AUTOSCALER_DISAGREES, K8S_IF_LAUNCHED,
                                    k8s_tag(cluster->source, group->spec), group->name);
    txt_printf(&finding->message,
               "Node type %s has %s %s, but does not state it, so Ray's autoscaler expects none.",
               group->name, name, txt_format_number(k8s_amount(group->type, name)).text);
    ray_put_declaration(&finding->hint, cluster, group, name, k8s_amount(group->type, name), NULL);
}

bool ray_fill_instance(ray_cluster *cluster, ray_group *group, bool sized) {
    const cJSON *config = txt_get(group->spec, "node_config");
    const char *instance = instance_of(config);
    bool is_ec2 = instance && txt_get(config, "InstanceType");
    double attached = 0;
    txt_number(txt_get(txt_first(txt_get(config, "guestAccelerators")), "acceleratorCount"),
               &attached);
    set_unless_stated(group->type, "GPU", attached);
    group->listed = ray_find_listed(cluster, group, instance, is_spot(config));
    if (group->listed)
        take_row(group->type, group->listed);
    else if (is_ec2 && !sized)
        take_ec2_name(cluster, group, instance);
    group->unsized = !ray_has_device(group->type) && may_have_devices(instance) &&
                     (instance || !k8s_has(group->type, "CPU"));
    if (!k8s_has(group->type, "CPU") && !sized)
        note_unsized(cluster, group, instance);
    const char *kind = group->listed ? k8s_accelerator_of_host(group->listed) : NULL;
    if (is_ec2) {
        kind = kind ? kind : k8s_accelerator_of_label(INSTANCE_LABEL, instance);
        if (kind && ray_has_device(group->type) && !k8s_accelerator_of_host(group->type))
            scaleplan_record_set_text(group->type, SCALEPLAN_FIELD_ACCELERATOR_TYPE, kind);
        return true;
    }
    note_unexpected(cluster, group, "CPU");
    note_unexpected(cluster, group, "GPU");
    ray_learn_accelerator(cluster, group, kind, k8s_tag(cluster->source, config),
                          "runs on instances with");
    return take_gcp_devices(cluster, group, config);
}

/* A pod may share its Node, so only a row of the group's own name gives its price. */
static const scaleplan_record *priced_row(const ray_cluster *cluster,
                                          const scaleplan_record *type) {
    const char *name = scaleplan_record_text(type, SCALEPLAN_FIELD_NAME);
    const ray_group *group = ray_find_group(cluster, name);
    const scaleplan_record *row = group ? group->listed : NULL;
    if (!row || !scaleplan_record_has(row, SCALEPLAN_FIELD_PRICE))
        return NULL;
    return !group->pod || !strcmp(name, scaleplan_record_text(row, SCALEPLAN_FIELD_NAME)) ? row
                                                                                          : NULL;
}

void ray_apply_price_list(ray_cluster *cluster, scaleplan_record *problem) {
    if (!cluster->price_list)
        return;
    K8S_EACH(type, problem, SCALEPLAN_FIELD_NODE_TYPES) {
        if (scaleplan_record_has(type, SCALEPLAN_FIELD_PRICE) || priced_row(cluster, type) ||
            scaleplan_record_number(type, SCALEPLAN_FIELD_MAX) == 0)
            continue;
        k8s_finding *finding = k8s_note(&cluster->findings, K8S_ASSUMED, K8S_ON_EVERY_PLAN,
                                        scaleplan_record_tag(type), NULL);
        const char *name = scaleplan_record_text(type, SCALEPLAN_FIELD_NAME);
        txt_printf(&finding->message,
                   "The price list does not say what a node of %s costs, so none of its prices "
                   "is used.",
                   name);
        txt_printf(&finding->hint, "Give each group its price in a file, as in: %s: 0.384", name);
        return;
    }
    K8S_EACH(type, problem, SCALEPLAN_FIELD_NODE_TYPES) {
        if (!scaleplan_record_has(type, SCALEPLAN_FIELD_PRICE) && priced_row(cluster, type))
            scaleplan_record_set_number(
                type, SCALEPLAN_FIELD_PRICE,
                scaleplan_record_number(priced_row(cluster, type), SCALEPLAN_FIELD_PRICE));
    }
}
