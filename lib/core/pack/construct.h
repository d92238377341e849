/* First packings, from nothing. */
#ifndef SCALEPLAN_PACK_CONSTRUCT_H
#define SCALEPLAN_PACK_CONSTRUCT_H

#include "pack/packing.h"

/* Closes each offer for which another is as good in every way and never runs out. */
void sp_close_dominated(sp_packer *packer, int64_t copies);
/* Sets packer->values to the least that each item's dominant share of an offer weighs. */
void sp_value_items(sp_packer *packer);
/* Packs all that `empty` wants, several times, each time with the values corrected by
 * what the items cost the time before. Improves `best` where it can; `trial` is scratch. */
void sp_construct(sp_packing *best, const sp_packing *empty, sp_packing *trial, const double *start,
                  int passes, sp_wide bound, uint64_t deadline);

#endif
