/* The devices of dynamic resource allocation (DRA), as resources and labels of their Nodes.
 *
 * Each device counts toward one resource: the extended resource of its class, or else the class's
 * own name. Where a request accepts only some Nodes' devices of that resource, those Nodes get a
 * label for it to select. */
#ifndef SCALEPLAN_K8S_PLAIN_DEVICES_H
#define SCALEPLAN_K8S_PLAIN_DEVICES_H

#include "k8s/plain/cluster.h"

typedef struct plain_device {
    const char *driver;
    const cJSON *fields;
    size_t node;          /* TXT_NONE unless it is of one Node of the input */
    const char *resource; /* NULL until a class has claimed it */
    bool is_whole;        /* neither shared, nor a partition, nor tainted */
} plain_device;

/* What a request's class and selectors amount to. */
typedef struct plain_filter {
    const char *resource, *label; /* the latter is NULL if every Node with the resource will do */
    double per_node; /* the devices that it accepts; NaN unless that is the same on all */
    bool is_exact;
} plain_filter;

typedef struct plain_devices {
    plain_cluster *cluster;
    plain_table all; /* by "driver pool/name" */
    plain_table filters;
    txt_names assumed; /* classes that were warned of */
} plain_devices;

/* Each is false or NULL without memory. Free the devices either way. */
bool plain_read_devices(plain_cluster *cluster, plain_devices *devices);
void plain_free_devices(plain_devices *devices);
/* `request` has the deviceClassName and selectors. The result is valid until the next call. */
const plain_filter *plain_filter_devices(plain_devices *devices, const cJSON *request,
                                         uint64_t tag);
/* The device that an entry of a claim's allocation names; NULL if no slice lists it. */
const plain_device *plain_find_device(plain_devices *devices, const cJSON *result);
/* Adds the devices to what their Nodes offer. Call it once all requests are filtered. */
bool plain_offer_devices(const plain_devices *devices);

#endif
