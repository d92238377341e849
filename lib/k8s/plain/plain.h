/* Plain Kubernetes: Nodes, Pods and their controllers as a problem. The calls follow the hooks of
 * io_reader, and fail as those do. */
#ifndef SCALEPLAN_K8S_PLAIN_H
#define SCALEPLAN_K8S_PLAIN_H

#include "io/reader.h"
#include "text/cursor.h"

typedef struct plain_cluster plain_cluster;

/* NULL without memory. */
plain_cluster *plain_new(void);
void plain_free(plain_cluster *cluster);

/* Keeps what matters of one object, and skips kinds that it does not know. */
bool plain_read(plain_cluster *cluster, scaleplan_loader *loader, const io_input *input,
                const char *kind, const cJSON *object);
/* Whether it has read a Node, a Pod or a controller. */
bool plain_has_content(const plain_cluster *cluster);
bool plain_build(plain_cluster *cluster, const scaleplan_record *given, scaleplan_record *built);
/* Call it before plain_adjust. A failure sticks to the problem. */
void plain_offer_attachments(plain_cluster *cluster, scaleplan_problem *problem);
bool plain_adjust(plain_cluster *cluster, scaleplan_problem *problem);
/* Appends to a report's findings or a plan's warnings. False without memory. */
bool plain_add_findings(const plain_cluster *cluster, scaleplan_record *root);

/* Warns of what only the plan shows: running Pods that lost constraints when their Nodes were taken
 * out of the problem, and work that is placed without the rest of its gang. */
bool plain_check_plan(const plain_cluster *cluster, const scaleplan_record *problem,
                      scaleplan_record *plan);
/* Puts what the plan says of unmet Pods in Kubernetes' words. False without memory. */
bool plain_reword(const plain_cluster *cluster, scaleplan_record *plan);

/* The members of a Pod that plain_read looks at. */
extern const txt_member plain_pod_members[];
/* Whether those are enough for this Pod. */
bool plain_members_suffice(const cJSON *pod);
/* Call it once plain_read has had the cursor's item. Pods like that one may then come with a
 * `like`, and are for plain_read_like. Both are false without memory. */
bool plain_remember(plain_cluster *cluster, txt_cursor *cursor);
bool plain_read_like(plain_cluster *cluster, const io_input *input, size_t like,
                     const cJSON *varying);

#endif
