/* What every search over one instance shares: memory, the count of work that stands in for a clock,
 * and a random generator with a fixed seed. */
#ifndef SCALEPLAN_PACK_PACKER_H
#define SCALEPLAN_PACK_PACKER_H

#include "pack/open_bin.h"

/* The hot loops also get an AVX2 build, which computes the same results. */
#if defined(__has_feature)
#if __has_feature(thread_sanitizer) || __has_feature(memory_sanitizer)
#define SCALEPLAN_NO_CLONES
#endif
#endif
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(SCALEPLAN_NO_CLONES) &&                  \
    !defined(__SANITIZE_THREAD__)
#define SP_HOT __attribute__((target_clones("avx2", "default")))
#else
#define SP_HOT
#endif

/* The caller's callbacks, for one solve. */
typedef struct sp_callbacks {
    bool (*stop)(void *context);
    void (*progress)(void *context, double cost, double bound);
    void *stop_context, *progress_context;
    bool stopped;
} sp_callbacks;

#define SP_SIZE_CLASSES 64

typedef struct sp_packer {
    const sp_instance *instance;
    sp_arena *arena;   /* lasts as long as the packer */
    sp_arena *scratch; /* each user rewinds it */
    sp_callbacks *callbacks;
    sp_open_bin open_bin;
    uint64_t ticks; /* work done, each about a nanosecond's */
    uint64_t next_poll;
    uint64_t random;
    double unit[SP_DENSE]; /* scales each dense resource to about 1 */
    double *values;        /* what each item is thought to cost, in the offers' weights */
    int64_t *tally;        /* by item: copies in a purchase that is being filled; else all 0 */
    size_t *positions;     /* scratch, as long as the items */
    void *spare_patterns[SP_SIZE_CLASSES]; /* free lists */
} sp_packer;

sp_packer *sp_packer_new(sp_arena *arena, sp_arena *scratch, const sp_instance *instance,
                         sp_callbacks *callbacks);
/* Whether the work has reached `deadline`, or the caller has asked to stop. */
bool sp_packer_spent(sp_packer *packer, uint64_t deadline);
/* A copy that lasts until it is dropped. */
sp_pattern *sp_pattern_keep(sp_packer *packer, const sp_pattern *pattern);
void sp_pattern_drop(sp_packer *packer, sp_pattern *pattern);
double sp_pattern_value(const sp_pattern *pattern, const double *values);
/* Equal for patterns with the same items in the same bin, whatever their order and devices. */
uint64_t sp_pattern_fingerprint(const sp_pattern *pattern);
bool sp_bin_holds_sparse(sp_packer *packer, size_t bin, size_t item);

/* False only if one copy surely does not fit the empty bin. */
static inline bool sp_bin_holds(sp_packer *packer, size_t bin, size_t item) {
    const sp_instance *instance = packer->instance;
    const sp_item *shape = &instance->items[item];
    return sp_dense_fits(instance, shape->need, instance->bins[bin].capacity->free) &&
           sp_bin_admits(instance, &instance->bins[bin], shape) &&
           (!(shape->term_count | shape->share_count) || sp_bin_holds_sparse(packer, bin, item));
}

/* The same for any of the offer's bins. */
static inline bool sp_offer_holds(sp_packer *packer, const sp_offer *offer, size_t item) {
    for (size_t b = 0; b < offer->bin_count; b++)
        if (sp_bin_holds(packer, offer->first_bin + b, item))
            return true;
    return false;
}

static inline uint64_t sp_packer_work(const sp_packer *packer) {
    return packer->ticks + packer->open_bin.ticks;
}

static inline uint64_t sp_random(sp_packer *packer) {
    packer->random += 0x9e3779b97f4a7c15U;
    return sp_scramble(packer->random);
}

static inline size_t sp_random_below(sp_packer *packer, size_t limit) {
    return (size_t)(((sp_random(packer) >> 32) * (uint64_t)limit) >> 32);
}

/* In [0, 1). */
static inline double sp_random_fraction(sp_packer *packer) {
    return (double)(int64_t)(sp_random(packer) >> 11) * 0x1p-53;
}

#endif
