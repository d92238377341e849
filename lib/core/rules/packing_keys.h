/* The keys by which a packing is known from one round to the next. */
#ifndef SCALEPLAN_RULES_PACKING_KEYS_H
#define SCALEPLAN_RULES_PACKING_KEYS_H

#include "rules/work.h"

typedef struct sp_key {
    char text[17];
} sp_key;

/* Of what the shape asks for. Ids would not do, since default ones shift as lists change. */
sp_key sp_shape_key(const sp_work *work, size_t shape);
/* Of all that a plan depends on. Times count only as far as they have run out. */
sp_key sp_problem_key(const sp_cluster *cluster);

#endif
