/* Proofs that no packing of what is wanted costs less. `empty` has nothing placed, and `ceiling`
 * is the cost of some packing of it. Costs are the offers'. */
#ifndef SCALEPLAN_PACK_BOUND_H
#define SCALEPLAN_PACK_BOUND_H

#include "pack/relaxation.h"

/* From the total of one resource. */
sp_wide sp_bound_by_totals(const sp_packing *empty, sp_wide ceiling);
/* From the relaxation's duals, however far it got. */
sp_wide sp_bound_by_duals(const sp_packing *empty, sp_wide ceiling, const sp_relaxation *relaxation,
                          sp_pricing pricing);

#endif
