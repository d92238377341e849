/* What a Pod asks of a node, by the scheduler's arithmetic. */
#ifndef SCALEPLAN_K8S_PLAIN_REQUESTS_H
#define SCALEPLAN_K8S_PLAIN_REQUESTS_H

#include "text/tree.h"

#define PLAIN_MAX_REQUESTS 64
/* The longest name of a label or a resource that a problem holds. */
#define PLAIN_MAX_NAME 4096

typedef struct plain_request {
    const char *name; /* Kubernetes' own */
    double millis;    /* whole thousandths, so that sums are exact */
} plain_request;

typedef struct plain_requests {
    plain_request at[PLAIN_MAX_REQUESTS];
    size_t count;
} plain_requests;

/* `status` is NULL for a template. The names are borrowed from the trees. */
bool plain_sum_requests(const cJSON *spec, const cJSON *status, plain_requests *total,
                        txt_fault *fault);
/* False if there is no room for another name. */
bool plain_add_request(plain_requests *total, plain_request request);
/* Kubernetes takes larger amounts than a problem can hold. They are cut down, so that one Pod's
 * slip does not stop the plans of a whole cluster. */
double plain_largest_amount(void);
/* The scheduler counts CPU in thousandths, and rounds all else up to whole units. */
double plain_request_amount(const plain_request *request);
/* Whether an init container goes on running beside the others. */
bool plain_is_sidecar(const cJSON *container);
bool plain_read_quantity(const cJSON *entry, double *amount, txt_fault *fault);
/* False, with a fault, if `key` is there and holds something else. */
bool plain_expect_list(const cJSON *parent, const char *key, txt_fault *fault);
bool plain_expect_map(const cJSON *parent, const char *key, txt_fault *fault);

/* The resources that problems name otherwise than Kubernetes does; `theirs` is NULL in the last. */
typedef struct plain_alias {
    const char *theirs, *ours;
} plain_alias;
extern const plain_alias plain_aliases[];

/* Sets the resources of a demand or a workload to one Pod's requests, named CPU, memory, GPU and so
 * on. It adds neither the pod's own slot nor host ports. */
bool plain_set_requests(scaleplan_record *demand, const cJSON *pod, txt_fault *fault);

#endif
