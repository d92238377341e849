/* Lists the maximal patterns of a bin: those to which no copy that is left can be added. Every
 * other pattern is part of one, so an integer program needs no others. */
#ifndef SCALEPLAN_PACK_MAXIMAL_H
#define SCALEPLAN_PACK_MAXIMAL_H

#include "pack/packing.h"

typedef SP_VECTOR(sp_pattern *) sp_pattern_list;

/* Appends them, and perhaps a few that are not maximal, in the packer's scratch. Each pattern that
 * it looks at takes one of *steps. False if they ran out, or a fit could not be decided. */
bool sp_list_maximal(const sp_packing *packing, size_t bin, int64_t *steps, sp_pattern_list *list);

#endif
