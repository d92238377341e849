/* What comes before the search: presolve.c, and first packings from value_correction.c. */
#ifndef SCALEPLAN_PACK_CONSTRUCT_H
#define SCALEPLAN_PACK_CONSTRUCT_H

#include "pack/packing.h"

/* Closes each offer that another dominates, when `copies` are to be packed. */
void sp_presolve(sp_instance *instance, sp_arena *scratch, int64_t copies);
/* Sets packer->values: for each item, its dominant share of an offer's weight, at the offer where
 * that is least. */
void sp_value_items(sp_packer *packer);
/* Packs what `empty` wants up to `passes` times, from the values `start`, and improves `best` where
 * it can. Values that come from duals need less correction. `trial` is scratch. */
void sp_construct(sp_packing *best, const sp_packing *empty, sp_packing *trial, const double *start,
                  bool from_duals, int passes, sp_wide bound, uint64_t deadline);

#endif
