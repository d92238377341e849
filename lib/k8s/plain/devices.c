#include "k8s/plain/devices.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "k8s/plain/cel.h"

/* Vendors' classes, for an input that lacks them or their slices. */
static const struct known_class {
    const char *name, *resource, *expression;
} known_classes[] = {
    {"gpu.nvidia.com", "nvidia.com/gpu",
     "device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'gpu'"},
    {"mig.nvidia.com", NULL,
     "device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'mig'"},
    {"gpu.amd.com", "amd.com/gpu", NULL},
};

typedef struct device_class {
    const char *name;
    const plain_object *object;      /* NULL if it is not in the input */
    const struct known_class *known; /* may be NULL */
} device_class;

static device_class find_class(plain_cluster *cluster, const char *name) {
    device_class class = {name, plain_find_object(cluster, "DeviceClass", NULL, name), NULL};
    for (size_t i = 0; i < K8S_COUNT(known_classes); i++)
        if (strcmp(name, known_classes[i].name) == 0)
            class.known = &known_classes[i];
    return class;
}

/* A selector that cannot be decided is taken to pass, and clears *is_exact. */
static bool passes(const cJSON *holder, const plain_device *device, bool *is_exact) {
    TXT_EACH(selector, txt_get(holder, "selectors")) {
        const char *expression = txt_text(txt_at(selector, "cel.expression"));
        plain_verdict verdict = expression
                                    ? plain_test_device(expression, device->driver, device->fields)
                                    : PLAIN_UNDECIDED;
        if (verdict == PLAIN_FAILS)
            return false;
        *is_exact &= verdict == PLAIN_PASSES;
    }
    return true;
}

/* A class is usually named after its driver. */
static bool is_of_class(const device_class *class, const plain_device *device, bool *is_exact) {
    if (class->object)
        return passes(class->object->spec, device, is_exact);
    if (class->known && class->known->expression)
        return plain_test_device(class->known->expression, device->driver, device->fields) ==
               PLAIN_PASSES;
    return strcmp(device->driver, class->name) == 0;
}

static void claim_for_class(plain_devices *devices, const device_class *class, const char *resource,
                            bool *is_exact) {
    for (size_t i = 0; i < plain_count(&devices->all); i++) {
        plain_device *device = plain_at(&devices->all, i);
        if (!device->resource && is_of_class(class, device, is_exact))
            device->resource = resource;
    }
}

static bool add_slice(plain_devices *devices, const cJSON *spec, const char *driver) {
    plain_cluster *cluster = devices->cluster;
    size_t node = txt_names_find(&cluster->nodes.names, txt_text(txt_get(spec, "nodeName")));
    if (node != TXT_NONE && !((plain_node *)plain_at(&cluster->nodes, node))->record)
        node = TXT_NONE;
    TXT_EACH(entry, txt_get(spec, "devices")) {
        const cJSON *fields = txt_get(entry, "basic") ? txt_get(entry, "basic") : entry;
        plain_device *device = plain_table_open(
            &devices->all, plain_key(cluster, driver, txt_text(txt_at(spec, "pool.name")),
                                     txt_text(txt_get(entry, "name"))));
        if (!device)
            return false;
        *device = (plain_device){driver, fields, node, NULL,
                                 txt_get(spec, "nodeName") &&
                                     !txt_first(txt_get(fields, "consumesCounters")) &&
                                     !txt_first(txt_get(fields, "taints")) &&
                                     !plain_is_true(txt_get(fields, "allowMultipleAllocations"))};
    }
    return true;
}

/* Only a pool's latest generation counts, so the first turn finds that. */
static bool read_slices(plain_devices *devices) {
    plain_cluster *cluster = devices->cluster;
    plain_table pools = {.entry_size = sizeof(double)};
    bool ok = true;
    for (int turn = 0; turn < 2; turn++)
        for (size_t i = 0; ok && i < plain_count(&cluster->kept); i++) {
            const plain_object *slice = plain_at(&cluster->kept, i);
            const char *driver = plain_filled(txt_get(slice->spec, "driver"));
            if (!driver || strcmp(slice->kind, "ResourceSlice") != 0)
                continue;
            double generation = 0;
            txt_number(txt_at(slice->spec, "pool.generation"), &generation);
            double *latest = plain_table_open(
                &pools, plain_key(cluster, driver, txt_text(txt_at(slice->spec, "pool.name")), ""));
            ok = latest &&
                 (turn == 0 || generation < *latest || add_slice(devices, slice->spec, driver));
            if (ok)
                *latest = fmax(*latest, generation);
        }
    plain_table_free(&pools);
    return ok;
}

static const char *extended_name(const device_class *class) {
    return class->object ? plain_filled(txt_get(class->object->spec, "extendedResourceName"))
                         : NULL;
}

bool plain_read_devices(plain_cluster *cluster, plain_devices *devices) {
    *devices = (plain_devices){.cluster = cluster,
                               .all.entry_size = sizeof(plain_device),
                               .filters.entry_size = sizeof(plain_filter)};
    if (!read_slices(devices))
        return false;
    for (size_t i = 0; i < plain_count(&cluster->kept); i++) {
        const plain_object *object = plain_at(&cluster->kept, i);
        device_class class = {object->name, object, NULL};
        bool is_exact = true;
        if (strcmp(object->kind, "DeviceClass") != 0 || !extended_name(&class))
            continue;
        claim_for_class(devices, &class, extended_name(&class), &is_exact);
        if (!is_exact)
            plain_notify_of(cluster, PLAIN_NOTICE_DEVICES, object,
                            "has a selector that is not understood, and is taken to pass.");
    }
    return true;
}

void plain_free_devices(plain_devices *devices) {
    plain_table_free(&devices->all);
    plain_table_free(&devices->filters);
    txt_names_free(&devices->assumed);
}

/* Of one Node's devices of a filter's resource. */
typedef struct tally {
    double accepted, refused;
} tally;

static bool accepts(const device_class *class, const cJSON *request, const plain_device *device,
                    bool *is_exact) {
    return is_of_class(class, device, is_exact) && passes(request, device, is_exact);
}

/* That of the devices that it accepts or, failing those, of its class. */
static const char *find_resource(const plain_devices *devices, const device_class *class,
                                 const cJSON *request, bool *is_exact) {
    const char *of_class = NULL;
    for (size_t i = 0; i < plain_count(&devices->all); i++) {
        const plain_device *device = plain_at(&devices->all, i);
        if (!is_of_class(class, device, is_exact))
            continue;
        if (passes(request, device, is_exact))
            return device->resource;
        of_class = device->resource;
    }
    return of_class;
}

static void count_devices(const plain_devices *devices, const device_class *class,
                          const cJSON *request, plain_filter *filter, tally *nodes) {
    for (size_t i = 0; i < plain_count(&devices->all); i++) {
        const plain_device *device = plain_at(&devices->all, i);
        bool counts = device->resource && strcmp(device->resource, filter->resource) == 0;
        bool accepted = accepts(class, request, device, &filter->is_exact);
        filter->is_exact &= !accepted || (counts && device->is_whole);
        if (counts && device->node != TXT_NONE)
            *(accepted ? &nodes[device->node].accepted : &nodes[device->node].refused) += 1;
    }
}

/* It reads as the reason in a hint: "selects nodes where it is true". */
static const char *name_label(plain_devices *devices, const device_class *class,
                              const cJSON *request) {
    txt_buffer *text = &devices->cluster->key;
    txt_truncate(text, 0);
    txt_printf(text, "(%.100s device", class->name);
    TXT_EACH(selector, text->size < PLAIN_MAX_NAME / 2 ? txt_get(request, "selectors") : NULL) {
        const char *expression = txt_text(txt_at(selector, "cel.expression"));
        if (expression && text->size < PLAIN_MAX_NAME / 2)
            txt_printf(text, ": %.200s", expression);
    }
    for (size_t i = 0; i < text->size; i++)
        if ((unsigned char)text->data[i] < ' ')
            text->data[i] = ' ';
    txt_printf(text, ") #%zu", plain_count(&devices->filters));
    return text->failed ? NULL : plain_keep_text(devices->cluster, text->data);
}

/* A Node with both accepted and refused devices is left out, since they count as one resource. So
 * is one whose devices a device plugin serves. */
static bool label_nodes(plain_devices *devices, const device_class *class, const cJSON *request,
                        plain_filter *filter, const tally *counts) {
    plain_cluster *cluster = devices->cluster;
    plain_node *nodes = cluster->nodes.entries;
    bool needs_label = txt_first(txt_get(request, "selectors")), is_first = true;
    for (size_t i = 0; i < plain_count(&cluster->nodes); i++) {
        needs_label |= counts[i].refused > 0 || (counts[i].accepted == 0 &&
                                                 k8s_amount(nodes[i].record, filter->resource) > 0);
        if (counts[i].accepted == 0)
            continue;
        filter->is_exact &= counts[i].refused == 0;
        filter->per_node =
            is_first || filter->per_node == counts[i].accepted ? counts[i].accepted : NAN;
        is_first = false;
    }
    if (needs_label && !(filter->label = name_label(devices, class, request)))
        return false;
    for (size_t i = 0; needs_label && i < plain_count(&cluster->nodes); i++)
        if (counts[i].accepted > 0 && counts[i].refused == 0)
            scaleplan_record_set_label(nodes[i].record, SCALEPLAN_FIELD_LABELS, filter->label,
                                       "true");
    return true;
}

static bool make_filter(plain_devices *devices, const device_class *class, const cJSON *request,
                        plain_filter *filter) {
    *filter = (plain_filter){.per_node = NAN, .is_exact = true};
    claim_for_class(devices, class, class->name, &filter->is_exact);
    filter->resource = find_resource(devices, class, request, &filter->is_exact);
    if (!filter->resource) {
        /* No slice has such a device, so only a type can offer one, and nothing says of what kind.
         */
        filter->resource = extended_name(class)                     ? extended_name(class)
                           : class->known && class->known->resource ? class->known->resource
                                                                    : class->name;
        filter->is_exact = !txt_first(txt_get(request, "selectors"));
        return true;
    }
    tally *counts = calloc(plain_count(&devices->cluster->nodes) + 1, sizeof *counts);
    if (counts)
        count_devices(devices, class, request, filter, counts);
    bool ok = counts && label_nodes(devices, class, request, filter, counts);
    free(counts);
    return ok;
}

const plain_filter *plain_filter_devices(plain_devices *devices, const cJSON *request,
                                         uint64_t tag) {
    plain_cluster *cluster = devices->cluster;
    device_class class = find_class(cluster, txt_text(txt_get(request, "deviceClassName")));
    txt_truncate(&cluster->key, 0);
    txt_put(&cluster->key, class.name);
    plain_put_tree(&cluster->key, txt_get(request, "selectors"));
    plain_filter *filter =
        cluster->key.failed ? NULL : plain_table_open(&devices->filters, cluster->key.data);
    if (!filter || filter->resource)
        return filter;
    if (!make_filter(devices, &class, request, filter))
        return NULL;
    if (!class.object && !k8s_among(&devices->assumed, class.name))
        plain_notify(cluster, PLAIN_NOTICE_NO_CLASS, tag, class.name,
                     "is a DeviceClass that is not in the input. Its devices are taken to be the "
                     "resource %s.",
                     filter->resource);
    return k8s_remember(&devices->assumed, class.name) ? filter : NULL;
}

const plain_device *plain_find_device(plain_devices *devices, const cJSON *result) {
    return plain_table_find(&devices->all,
                            plain_key(devices->cluster, txt_text(txt_get(result, "driver")),
                                      txt_text(txt_get(result, "pool")),
                                      txt_text(txt_get(result, "device"))));
}

/* What a Node's allocatable lists is served by a device plugin, and stands. */
bool plain_offer_devices(const plain_devices *devices) {
    plain_cluster *cluster = devices->cluster;
    plain_table served = {.entry_size = sizeof(double)};
    bool ok = true;
    for (size_t i = 0; ok && i < plain_count(&devices->all); i++) {
        const plain_device *device = plain_at(&devices->all, i);
        if (!device->resource || device->node == TXT_NONE ||
            strlen(device->resource) > PLAIN_MAX_NAME)
            continue;
        scaleplan_record *node = ((plain_node *)plain_at(&cluster->nodes, device->node))->record;
        double *count =
            plain_table_open(&served, plain_key(cluster, "", cluster->nodes.names.at[device->node],
                                                device->resource));
        ok = count && plain_keep_word(cluster, device->resource);
        if (ok && (*count > 0 || k8s_amount(node, device->resource) == 0))
            k8s_set(node, device->resource, ++*count);
    }
    plain_table_free(&served);
    return ok;
}
