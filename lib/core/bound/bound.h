/* Proofs that no packing of what is wanted costs less. `empty` has nothing placed, and `ceiling`
 * is the cost of some packing of it. Costs are the offers'. */
#ifndef SCALEPLAN_BOUND_BOUND_H
#define SCALEPLAN_BOUND_BOUND_H

#include "pack/packing.h"

/* By offer, whether it holds any open item. It is in the packer's scratch. */
const bool *sp_offers_of_use(const sp_packing *empty);
/* What one purchase has of a dense resource. */
double sp_offer_total(const sp_instance *instance, const sp_offer *offer, size_t d);
/* How often a packing that costs no more than the ceiling could buy the offer. */
double sp_most_purchases(const sp_packing *empty, const sp_offer *offer, sp_wide ceiling);
/* From the total of one resource. */
double sp_bound_by_totals(const sp_packing *empty, sp_wide ceiling);

/* Prices, in the offers' costs, that prove a bound however they were found. */
typedef struct sp_duals {
    double *items; /* by item */
    double *rows;  /* by row, for each unit of a charge; not negative */
    double *bins;  /* by bin: no load is worth more at the items' prices */
} sp_duals;

/* Without bins. They last as long as the packer. */
sp_duals sp_duals_new(sp_packer *packer);
double sp_bound_by_duals(const sp_packing *empty, sp_wide ceiling, sp_duals duals);

#endif
