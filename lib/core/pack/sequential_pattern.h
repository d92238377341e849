/* Greedy construction, and the repacking that follows it. */
#ifndef SCALEPLAN_PACK_SEQUENTIAL_PATTERN_H
#define SCALEPLAN_PACK_SEQUENTIAL_PATTERN_H

#include "pack/packing.h"

typedef struct sp_heuristic {
    const double *values; /* by item */
    float size_bias;      /* see sp_candidates */
    double price_noise;   /* each offer's weight is off by up to this fraction */
    size_t most_tried;    /* groups to top up before buying, from a random one on; 0 for all */
    bool by_limits;       /* weigh offers by what they take of the rows, not by their price */
    sp_eligible only;     /* no other offer is tried; most_tried then counts for each offer */
} sp_heuristic;

/* Places what is left: on nodes in use, then on the offers of the best value for money.
 * If it tried all nodes, no further copy fits afterwards. */
void sp_greedy(sp_packing *packing, sp_heuristic style);

/* Moves the patterns from `first_group` on to cheaper offers that hold them. */
void sp_downsize(sp_packing *packing, size_t first_group);

#endif
