/* Eight floats at a time. Each operation is exact, so all machines get the same bits. */
#ifndef SCALEPLAN_PACK_SIMD_H
#define SCALEPLAN_PACK_SIMD_H

#include <stdint.h>

#define SP_LANES 8

typedef float sp_floats __attribute__((vector_size(32), aligned(4), may_alias));
typedef int32_t sp_ints __attribute__((vector_size(32), aligned(4), may_alias));

#define SP_AT(array, index) (*(sp_floats *)&(array)[index])
#define SP_CHOOSE(mask, yes, no) (((mask) & (sp_ints)(yes)) | (~(mask) & (sp_ints)(no)))
#define SP_LANE_SUM(v)                                                                             \
    ((((v)[0] + (v)[1]) + ((v)[2] + (v)[3])) + (((v)[4] + (v)[5]) + ((v)[6] + (v)[7])))
#define SP_PADDED(count) (((count) + SP_LANES - 1) / SP_LANES * SP_LANES)

#endif
