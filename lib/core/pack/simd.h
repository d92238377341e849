/* Eight floats at a time. Each operation is exact, so all machines get the same bits. */
#ifndef SCALEPLAN_PACK_SIMD_H
#define SCALEPLAN_PACK_SIMD_H

#include <stdint.h>

#define SP_LANES 8

typedef float sp_floats __attribute__((vector_size(32), aligned(4), may_alias));
typedef int32_t sp_ints __attribute__((vector_size(32), aligned(4), may_alias));

#define SP_AT(array, index) (*(sp_floats *)&(array)[index])
#define SP_CHOOSE(mask, yes, no) (((mask) & (sp_ints)(yes)) | (~(mask) & (sp_ints)(no)))
#define SP_SWAPPED(type, v, by)                                                                    \
    ((type){(v)[0 ^ (by)], (v)[1 ^ (by)], (v)[2 ^ (by)], (v)[3 ^ (by)], (v)[4 ^ (by)],             \
            (v)[5 ^ (by)], (v)[6 ^ (by)], (v)[7 ^ (by)]})
#define SP_PADDED(count) (((count) + SP_LANES - 1) / SP_LANES * SP_LANES)

/* These take pointers, since how a vector is passed depends on the instruction set. */
#define SP_INLINE __attribute__((always_inline)) static inline

SP_INLINE float sp_lane_sum(const sp_floats *lanes) {
    sp_floats sum = *lanes + SP_SWAPPED(sp_floats, *lanes, 4);
    sum += SP_SWAPPED(sp_floats, sum, 2);
    return sum[0] + sum[1];
}

/* Floats that are not negative order as their bits do, so this serves for those too. */
SP_INLINE void sp_raise(sp_ints *most, const sp_ints *other) {
    sp_ints larger;
    for (int lane = 0; lane < SP_LANES; lane++)
        larger[lane] = (*other)[lane] > (*most)[lane] ? (*other)[lane] : (*most)[lane];
    *most = larger;
}

SP_INLINE int32_t sp_lane_most(const sp_ints *lanes) {
    sp_ints most = *lanes;
    sp_raise(&most, &SP_SWAPPED(sp_ints, most, 4));
    sp_raise(&most, &SP_SWAPPED(sp_ints, most, 2));
    return most[0] > most[1] ? most[0] : most[1];
}

#endif
