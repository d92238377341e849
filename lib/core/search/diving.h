#ifndef SCALEPLAN_SEARCH_DIVING_H
#define SCALEPLAN_SEARCH_DIVING_H

#include "bound/column_generation.h"

typedef struct sp_diving {
    sp_pricing pricing;
    double stride;  /* the fraction of the remaining nodes that one step rounds up */
    double noise;   /* in the choice of what to round */
    sp_score rival; /* it gives up once it cannot beat this */
} sp_diving;

/* Places what is left as the relaxation, which must be solved for it, suggests: fixes what is
 * whole, rounds the nearest fractions up, and solves again. False if it gave up. */
bool sp_dive(sp_packing *packing, sp_relaxation *relaxation, sp_diving diving);

#endif
