/* The packer's terms: items go into bins, bins come with offers, and rows limit the offers. */
#ifndef SCALEPLAN_PACK_INSTANCE_H
#define SCALEPLAN_PACK_INSTANCE_H

#include "base/amount.h"
#include "base/names.h"

/* The most asked-for resources are dense; the rest, and per-node counters, are sparse terms. */
#define SP_DENSE 8
/* A domain is a non-zero number. Key 0 is the bin's own; other keys index the room's. */
#define SP_ANY_DOMAIN 1
#define SP_ENDLESS ((int64_t)1 << 60)

typedef struct sp_term {
    size_t resource;
    int64_t amount;
} sp_term;

/* `copies` parts of one pool of devices, each on a single device. Whole devices have SP_UNIT. */
typedef struct sp_share {
    size_t device_set;
    int64_t amount, copies;
    size_t owner; /* the model's, handed back with each seat */
} sp_share;

/* Some offers, in their order; NULL for all. */
typedef struct sp_eligible {
    const size_t *offers;
    size_t count;
} sp_eligible;

typedef struct sp_item {
    int64_t need[SP_DENSE];
    const sp_term *terms;
    const sp_share *shares;
    size_t term_count, share_count;
    size_t rule;          /* for sp_instance.admits */
    sp_eligible eligible; /* it need not be tried on other offers */
    size_t domain_key;
    uint64_t domain;  /* 0 for anywhere */
    bool rare;        /* it needs a sparse resource that rooms lack unless they list it */
    bool multi_share; /* it has several shares in one pool */
    bool optional;    /* placed after all that are not, and as often as possible */
} sp_item;

typedef struct sp_device_set {
    int64_t whole;
    const int64_t *parts; /* what is free on each other device */
    size_t part_count;
} sp_device_set;

typedef struct sp_capacity {
    int64_t free[SP_DENSE];
    const sp_term *terms; /* by resource */
    size_t term_count;
    const sp_device_set *device_sets;
    const uint64_t *domains;
    size_t kind; /* for sp_instance.admits */
} sp_capacity;

typedef struct sp_bin {
    const sp_capacity *capacity;
    size_t offer;
    int64_t per_purchase;
    uint64_t domain;
} sp_bin;

typedef struct sp_charge {
    size_t row;
    sp_wide amount;
} sp_charge;

typedef struct sp_offer {
    size_t first_bin, bin_count;
    const sp_charge *charges; /* the first counts its purchases */
    size_t charge_count;
    sp_wide cost;  /* what the search minimises */
    double weight; /* what the greedy takes it to cost; with 0, it is simply filled */
    double worth;  /* of a weightless one that was a launch: such are filled best value first */
    int tier;      /* the greedy uses lower tiers up first */
    bool closed;
    bool may_overdraw; /* lenient rows, as long as only such offers are charged to them */
} sp_offer;

typedef struct sp_row {
    sp_wide capacity;
    bool lenient;
    bool unproven; /* another plan might have had more capacity, so the bound ignores it */
} sp_row;

typedef struct sp_instance {
    sp_item *items;
    sp_bin *bins;
    sp_offer *offers;
    sp_row *rows;
    size_t item_count, bin_count, offer_count, row_count;
    size_t most_bins, most_offers, most_rows; /* room for those that are added while packing */
    size_t dense_count, sparse_count, device_set_count, kind_count, rule_count;
    const int64_t *sparse_default; /* what a room has of a sparse resource that it does not list */

    bool (*admits)(const void *context, size_t kind, size_t rule);
    const void *admits_context;
    uint8_t *admitted; /* its answers, plus 1, by kind and rule; NULL where they are too many */
} sp_instance;

/* Whether the item may go there, amounts aside. */
static inline bool sp_bin_admits(const sp_instance *instance, const sp_bin *bin,
                                 const sp_item *item) {
    if (item->domain) {
        uint64_t domain = item->domain_key ? bin->capacity->domains[item->domain_key] : bin->domain;
        if (item->domain == SP_ANY_DOMAIN ? !domain && item->domain_key : item->domain != domain)
            return false;
    }
    if (!instance->admitted)
        return instance->admits(instance->admits_context, bin->capacity->kind, item->rule);
    uint8_t *known = &instance->admitted[bin->capacity->kind * instance->rule_count + item->rule];
    if (!*known)
        *known = 1 + instance->admits(instance->admits_context, bin->capacity->kind, item->rule);
    return *known == 2;
}

static inline bool sp_dense_fits(const sp_instance *instance, const int64_t *need,
                                 const int64_t *free) {
    for (size_t d = 0; d < instance->dense_count; d++)
        if (need[d] > free[d])
            return false;
    return true;
}

static inline int64_t sp_capacity_sparse(const sp_instance *instance, const sp_capacity *capacity,
                                         size_t resource) {
    size_t low = 0;
    for (size_t high = capacity->term_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (capacity->terms[middle].resource < resource)
            low = middle + 1;
        else
            high = middle;
    }
    return low < capacity->term_count && capacity->terms[low].resource == resource
               ? capacity->terms[low].amount
               : instance->sparse_default[resource];
}

/* Relaxations take an offer that may overdraw a row not to be charged to it. */
static inline bool sp_row_binds_offer(const sp_instance *instance, const sp_offer *offer,
                                      size_t row) {
    return !(instance->rows[row].lenient && offer->may_overdraw);
}

/* What a purchase ought to hold, in the items' values. */
static inline double sp_offer_size(const sp_offer *offer) {
    return offer->weight > 0 ? offer->weight : offer->worth;
}

static inline bool sp_offer_is_single(const sp_instance *instance, const sp_offer *offer) {
    return offer->bin_count == 1 && instance->bins[offer->first_bin].per_purchase == 1;
}

#endif
