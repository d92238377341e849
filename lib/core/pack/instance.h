/* The problem that the packer solves: vector bin packing with several kinds of bin, and side
 * constraints. An item is a request with a number of copies. A bin is a kind of node. An offer is
 * what can be bought: one or more bins at a cost. A row limits a weighted sum of purchases. */
#ifndef SCALEPLAN_PACK_INSTANCE_H
#define SCALEPLAN_PACK_INSTANCE_H

#include "base/amount.h"
#include "base/names.h"
#include "pack/tuning.h"

#include <assert.h>

/* The most asked-for resources are dense; the rest, and per-node counters, are sparse terms. */
#define SP_DENSE 8
/* Topology domains are numbers other than 0. This one means any, so long as the bin has one. */
#define SP_ANY_DOMAIN 1
#define SP_ENDLESS ((int64_t)1 << 60)

/* In an item, an amount of 0 keeps it from every node on which another item uses the resource. */
typedef struct sp_term {
    size_t resource;
    int64_t amount;
} sp_term;

/* `copies` parts of a set of devices, each on a single device. A whole device is SP_UNIT. */
typedef struct sp_share {
    size_t device_set;
    int64_t amount, copies;
    size_t owner; /* for the caller: who asked for it */
} sp_share;

/* Offers by rising index; NULL for all. */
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
    sp_eligible eligible; /* no other offer could hold it */
    size_t domain_key;    /* 0 for sp_bin.domain, else an index into sp_capacity.domains */
    uint64_t domain;      /* 0 for anywhere */
    bool rare;            /* it needs a sparse resource that most bins lack */
    bool multi_share;     /* it has several shares of one set of devices */
    bool optional;        /* placed after all that are not, and as often as possible */
} sp_item;

typedef struct sp_device_set {
    int64_t whole;        /* unused devices */
    const int64_t *parts; /* what is free on each device that is partly used */
    size_t part_count;
} sp_device_set;

/* What an empty bin has free. */
typedef struct sp_capacity {
    int64_t free[SP_DENSE];
    const sp_term *terms; /* sorted by resource */
    size_t term_count;
    const sp_device_set *device_sets;
    const uint64_t *domains;
    size_t kind; /* for sp_instance.admits */
} sp_capacity;

typedef struct sp_bin {
    const sp_capacity *capacity;
    size_t offer;
    int64_t per_purchase; /* nodes of this bin that come with one purchase */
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
    double weight; /* the cost as the greedy sees it; with 0, it is filled before all else */
    double worth;  /* for an offer that is paid for already: what it cost */
    int tier;      /* the greedy uses lower tiers up first */
    bool closed;
    bool may_overdraw; /* it may exceed a lenient row while only such offers are charged to it */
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
    size_t most_bins, most_offers, most_rows; /* the arrays' sizes: callers add offers */
    size_t dense_count, sparse_count, device_set_count, kind_count, rule_count;
    const int64_t *sparse_default; /* by sparse resource, for capacities that do not list it */

    bool (*admits)(const void *context, size_t kind, size_t rule);
    const void *admits_context;
    const uint8_t *admitted; /* its answers plus 1, by kind and rule; 0 if not known; or NULL */
} sp_instance;

static inline bool sp_kind_admits(const sp_instance *instance, size_t kind, size_t rule) {
    uint8_t known = instance->admitted ? instance->admitted[kind * instance->rule_count + rule] : 0;
    return known ? known == 2 : instance->admits(instance->admits_context, kind, rule);
}

/* Whether the item may go there, amounts aside. */
static inline bool sp_bin_admits(const sp_instance *instance, const sp_bin *bin,
                                 const sp_item *item) {
    if (item->domain) {
        uint64_t domain = item->domain_key ? bin->capacity->domains[item->domain_key] : bin->domain;
        if (item->domain == SP_ANY_DOMAIN ? !domain && item->domain_key : item->domain != domain)
            return false;
    }
    return sp_kind_admits(instance, bin->capacity->kind, item->rule);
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

/* Bounds leave out a charge that the offer may overdraw, which only relaxes the problem. */
static inline bool sp_row_binds_offer(const sp_instance *instance, const sp_offer *offer,
                                      size_t row) {
    return !(instance->rows[row].lenient && offer->may_overdraw);
}

/* The value of items that would make a purchase worth its price. */
static inline double sp_offer_size(const sp_offer *offer) {
    return offer->weight > 0 ? offer->weight : offer->worth;
}

static inline const sp_offer *sp_offer_of(const sp_instance *instance, size_t bin) {
    return &instance->offers[instance->bins[bin].offer];
}

static inline bool sp_offer_is_single(const sp_instance *instance, const sp_offer *offer) {
    return offer->bin_count == 1 && instance->bins[offer->first_bin].per_purchase == 1;
}

#endif
