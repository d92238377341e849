/* Warnings of all that affects scheduling and that the plan leaves out, holds back or assumes. */
#ifndef SCALEPLAN_K8S_PLAIN_FINDINGS_H
#define SCALEPLAN_K8S_PLAIN_FINDINGS_H

#include "k8s/plain/object.h"

/* A gap affects scheduling, but a problem cannot express it. findings.c has the words for each. */
typedef enum plain_gap {
    PLAIN_GAP_DAEMONS,
    PLAIN_GAP_VOLUMES,
    PLAIN_GAP_CLAIMS,
    PLAIN_GAP_SCHEDULER,
    PLAIN_GAP_GANG,
    PLAIN_GAP_RUNTIME,
    PLAIN_GAP_HOST_IP,
    PLAIN_GAP_PORTS,
    PLAIN_GAP_TOLERATION,
    PLAIN_GAP_ADMISSION,
    PLAIN_GAP_DEVICE_TAINT,
    PLAIN_GAP_ROLLOUT,
    PLAIN_GAP_UNSTATED,
    PLAIN_GAP_KIND,
    PLAIN_GAP_MEMBERS,
    /* From here on, a default stands in for what the input lacks. */
    PLAIN_GAP_PRIORITY,
    PLAIN_GAP_NO_CLAIM,
    PLAIN_GAP_NO_VOLUME,
    PLAIN_GAP_NO_CLASS,
    PLAIN_GAP_IMMEDIATE,
    PLAIN_GAP_COUNT
} plain_gap;

/* The other subjects of warnings. findings.c has the code and the hint of each. */
typedef enum plain_notice {
    PLAIN_NOTICE_QUEUED = PLAIN_GAP_COUNT,
    PLAIN_NOTICE_QUORUM,
    PLAIN_NOTICE_NO_CLAIM,
    PLAIN_NOTICE_NO_LISTING,
    PLAIN_NOTICE_VOLUME,
    PLAIN_NOTICE_NO_SPACES,
    PLAIN_NOTICE_NO_CSI_NODE,
    PLAIN_NOTICE_NO_DAEMON_SET,
    PLAIN_NOTICE_ATTACH_LIMIT,
    PLAIN_NOTICE_NO_PODS,
    PLAIN_NOTICE_NO_ROOM,
    PLAIN_NOTICE_ELSEWHERE,
    PLAIN_NOTICE_ROLLOUT,
    PLAIN_NOTICE_REQUESTED,
    PLAIN_NOTICE_NO_GROUP,
    PLAIN_NOTICE_NO_CLASS,
    PLAIN_NOTICE_NO_RUNTIME,
    PLAIN_NOTICE_SPARK_CONF,
    PLAIN_NOTICE_ODD,
    PLAIN_NOTICE_SCALER,
    PLAIN_NOTICE_NO_TARGET,
    PLAIN_NOTICE_NO_TEMPLATE,
    PLAIN_NOTICE_DEVICES,
    PLAIN_SUBJECT_COUNT
} plain_notice;

/* The warnings of one subject. Past the first few, one more lists the names of the rest. */
typedef struct plain_tally {
    size_t count;
    txt_buffer names;
} plain_tally;

/* A not-modelled warning that stands alone. */
void plain_warn(plain_cluster *cluster, uint64_t tag, const char *hint, const char *format, ...)
    TXT_PRINTF(4, 5);
/* The message is `name`, a space, and the rest. */
void plain_notify(plain_cluster *cluster, plain_notice notice, uint64_t tag, const char *name,
                  const char *format, ...) TXT_PRINTF(5, 6);
/* The same, named as "Kind namespace/name". */
void plain_notify_of(plain_cluster *cluster, plain_notice notice, const plain_object *object,
                     const char *format, ...) TXT_PRINTF(4, 5);
/* `gaps` has a bit for each plain_gap. */
void plain_warn_of_gaps(plain_cluster *cluster, uint64_t tag, const char *name, unsigned gaps);
/* Words that follow "has", and words that follow a workload's name. */
const char *plain_gap_in_words(plain_gap gap);
const char *plain_hold_in_words(plain_hold hold);
/* The last of the warnings, once the problem is whole. */
void plain_warn_of_work(plain_cluster *cluster, const scaleplan_record *root);

#endif
