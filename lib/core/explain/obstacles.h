/* For unmet work that would fit a node: which rules of topology are in its way. */
#ifndef SCALEPLAN_EXPLAIN_OBSTACLES_H
#define SCALEPLAN_EXPLAIN_OBSTACLES_H

#include "explain/explainer.h"
#include "topology/counts.h"

/* A node once the plan is carried out; or, with no placement and no node, one more of a type. */
typedef struct sp_final_node {
    sp_location where;
    size_t node, type;
    const sp_placement *placement; /* or NULL */
} sp_final_node;

/* The cluster as the plan leaves it. */
typedef struct sp_final_state {
    const sp_topology *topology;
    sp_domain_counts *counts;
    SP_VECTOR(sp_final_node) nodes;
    size_t next_host;
    int64_t steps_left;
} sp_final_state;

/* A check, and the places where it stops a copy. */
typedef struct sp_obstacle {
    const sp_check *check;
    sp_final_node example; /* in a domain, unless none is */
    const char *names[3];  /* of the first domains */
    size_t domains;        /* how many there are, counted only a little past those */
} sp_obstacle;

/* obstacles.c. Keeps the subject's requests to the domains that its rules allow. If they allow no
 * launch, it writes the message and the hint, sets *reason and returns true. Otherwise *aside is
 * what to add to the words on limits, in two parts for the message and the hint, or NULL. */
bool sp_obstacles_explain(sp_explainer *explainer, sp_subject *subject,
                          scaleplan_unmet_reason *reason, const char *aside[2]);

/* For a subject that no limit or rule of its own stops: says whose spread would be held back by a
 * launch for it. False if there is none. */
bool sp_obstacles_say_held_back(sp_explainer *explainer, const sp_subject *subject);

/* obstacle_wording.c */
/* `obstacle` is a spread of `held`, with a node that has its copies as the example. */
void sp_say_opened_domain(sp_explainer *explainer, const sp_obstacle *obstacle,
                          const sp_member *held, sp_final_node launch);
const char *sp_domain_name(sp_explainer *explainer, size_t tally, sp_final_node place);
void sp_say_obstacle(sp_explainer *explainer, const sp_obstacle *obstacle);

#endif
