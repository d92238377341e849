/* The hot loop: which of the waiting items fit a room, and how well. */
#ifndef SCALEPLAN_PACK_CANDIDATES_H
#define SCALEPLAN_PACK_CANDIDATES_H

#include "pack/packing.h"

#define SP_SHELF_MASKS 32

/* Some of a packing's open items, laid out by resource. */
typedef struct sp_candidates {
    sp_packing *packing;
    size_t *items;
    size_t count, width; /* the width is padded to whole vectors */
    size_t live;
    float *needs;  /* by dense resource, then item */
    float *values; /* 0 once none is left */
    float *scores; /* scratch: the values that one bin admits */
    float least[SP_DENSE];
    /* By value over (share of the room + this): small picks the densest, large the dearest. */
    float size_bias;
    size_t *particular; /* positions whose items are rare or have a domain */
    size_t particular_count;
    struct {
        size_t kind; /* plus 1 */
        float *admitted;
    } masks[SP_SHELF_MASKS];
} sp_candidates;

/* It lives in the packer's scratch, and takes the array of items over. */
void sp_candidates_init(sp_candidates *candidates, sp_packing *packing, size_t *items, size_t count,
                        const double *values, float size_bias);
/* Places the load, and passes over the items that it uses up from then on. */
void sp_candidates_place(sp_candidates *candidates, const sp_pattern *pattern, int64_t count);
/* False if nothing on the shelf fits so much room. */
bool sp_candidates_may_fit(const sp_candidates *candidates, const int64_t *free);
/* Adds to the packer's open tray, of each item no more than is left less packer->tally. Returns
 * the value added. */
double sp_candidates_fill(sp_candidates *candidates);

#endif
