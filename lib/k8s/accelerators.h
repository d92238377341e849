/* What devices and accelerators are called in Kubernetes, and in Ray. */
#ifndef SCALEPLAN_K8S_ACCELERATORS_H
#define SCALEPLAN_K8S_ACCELERATORS_H

#include <scaleplan/scaleplan.h>

#define K8S_ACCELERATOR_PREFIX "accelerator_type:"

/* The accelerator that a type or a node names in any of the three ways, or NULL. */
const char *k8s_accelerator_of_host(const scaleplan_record *type);
/* X for the resource "accelerator_type:X", else NULL. */
const char *k8s_accelerator_in(const char *resource);
/* Ray's accelerator_type, such as "A10G", that a well-known node label stands for; else NULL. */
const char *k8s_accelerator_of_label(const char *key, const char *value);
/* The accelerator that `name` spells, letter case and a vendor's prefix aside; else NULL. */
const char *k8s_accelerator_named(const char *name);
/* The first accelerator that is one of the words of a name, such as "gpu-t4-spot"; else NULL. */
const char *k8s_accelerator_among(const char *words);

/* Whether KubeRay counts the extended resource as a GPU: NVIDIA's MIG slices too. */
bool k8s_is_gpu(const char *resource);
/* "GPU", "TPU" or "neuron_cores" for an extended resource that is one; else NULL. */
const char *k8s_device_of(const char *resource);
/* The chips of a TPU topology such as "2x2x4"; 0 if it is none. */
double k8s_chips_of(const char *topology);

#endif
