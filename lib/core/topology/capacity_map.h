/* Where the work that topology concerns could go, on one supply. */
#ifndef SCALEPLAN_TOPOLOGY_CAPACITY_MAP_H
#define SCALEPLAN_TOPOLOGY_CAPACITY_MAP_H

#include "model/model.h"
#include "pack/packer.h"
#include "topology/counts.h"

/* Sites that are in the same domains of every label that a shape's profile looks at. */
typedef struct sp_cell {
    size_t site;   /* one that could hold a copy */
    size_t number; /* in `cell_of` */
    int64_t room;  /* no plan has more copies there */
} sp_cell;

typedef struct sp_reach {
    sp_pin allowed;           /* without the sites that running work rules out */
    const size_t *cell_of;    /* by site; NULL if its domain matters to no waiting work */
    uint64_t division;        /* a fingerprint of `cell_of` */
    SP_VECTOR(sp_cell) cells; /* those with free room first, then the cheapest */
} sp_reach;

typedef struct sp_capacity_map {
    sp_arena *arena;
    const sp_work *work; /* the demands, with no copies of what fits no node */
    const sp_topology *topology;
    sp_model *model; /* of all the shapes, so they are its items, and with no rule of topology */
    sp_packer *packer;
    size_t *bin_of;    /* by node; SP_NONE for one that takes no work, or is counted as coming */
    size_t *offer_of;  /* by type: its launches */
    const bool *stays; /* by node: no plan removes it, and it is not counted as coming */
    sp_domain_counts *surely,
        *possibly;         /* of the nodes that every plan has, and that some plan keeps */
    sp_reach *reaches;     /* by shape */
    sp_indices *shapes_of; /* by profile */
} sp_capacity_map;

/* The caller gives `stays` and the two counts, and this fills in the rest. */
void sp_capacity_map_build(sp_capacity_map *map, sp_arena *scratch, const sp_supply *supply,
                           sp_callbacks *callbacks);
/* How many copies of the shape an empty node of the bin holds, up to all. */
int64_t sp_capacity_map_fit(const sp_capacity_map *map, size_t bin, size_t shape);
/* Lifts, in a work's `levels`, each affinity that waiting work could meet. */
void sp_free_affinities(const sp_capacity_map *map, int64_t *levels);

#endif
