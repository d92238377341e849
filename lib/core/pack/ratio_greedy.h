/* The greedy's hot loop: fills one node from a batch of candidate items, always with the one of
 * most value for its largest share of the residual capacity. This is the usual ratio greedy for a
 * multidimensional knapsack, with the ratios recomputed as the node fills. */
#ifndef SCALEPLAN_PACK_RATIO_GREEDY_H
#define SCALEPLAN_PACK_RATIO_GREEDY_H

#include "pack/packing.h"

/* Some of a packing's open items, laid out by resource. */
typedef struct sp_candidates {
    sp_packing *packing;
    size_t *items;
    size_t count, width;   /* the width is padded to whole vectors */
    size_t live;           /* items with copies left */
    float *needs;          /* by dense resource, then item */
    float *values;         /* 0 once none is left */
    float *scores;         /* scratch: the values that one bin admits */
    float least[SP_DENSE]; /* the smallest need of each resource */
    /* Items rank by value / (share of the residual capacity + this). A small bias picks the best
     * value for its size, and a large one the most valuable. */
    float size_bias;
    size_t *rare; /* positions of the rare items */
    size_t rare_count;
    bool confined;   /* some item has a domain */
    size_t last_key; /* the largest domain_key of those */
    size_t mask_count;
    struct {
        uint64_t key; /* of the bins that it is for; 0 for none */
        float *admitted;
    } masks[SP_KIND_MASKS];
} sp_candidates;

/* It lives in the packer's scratch, and takes the array of items over. */
void sp_candidates_init(sp_candidates *batch, sp_packing *packing, size_t *items, size_t count,
                        const double *values, float size_bias);
/* Places the pattern, and drops from the batch the items that it uses up. */
void sp_candidates_place(sp_candidates *batch, const sp_pattern *pattern, int64_t count);
/* False if no item of the batch fits this residual capacity. */
bool sp_candidates_may_fit(const sp_candidates *batch, const int64_t *free);
/* Adds to the packer's open bin, of each item no more than is left less packer->tally. Returns the
 * value added. */
double sp_candidates_fill(sp_candidates *batch);

#endif
