/* One node being filled. Only the tray decides, exactly, what fits. */
#ifndef SCALEPLAN_PACK_TRAY_H
#define SCALEPLAN_PACK_TRAY_H

#include "pack/instance.h"

typedef struct sp_portion {
    size_t item;
    int64_t count;
} sp_portion;

/* `count` of one of an item's shares on one device: the pool's parts, then its whole devices. */
typedef struct sp_seat {
    uint32_t item, share, device, count;
} sp_seat;

/* What one node holds. Its seats follow its portions in memory. */
typedef struct sp_load {
    size_t bin;
    uint32_t portion_count, seat_count;
    int64_t free[SP_DENSE];
    sp_portion portions[];
} sp_load;

static inline sp_seat *sp_load_seats(const sp_load *load) {
    return (sp_seat *)(load->portions + load->portion_count);
}

static inline size_t sp_load_size(size_t portion_count, size_t seat_count) {
    return sizeof(sp_load) + portion_count * sizeof(sp_portion) + seat_count * sizeof(sp_seat);
}

typedef struct sp_devices {
    int64_t whole;
    SP_VECTOR(int64_t) free; /* on the room's parts, then on the whole devices that were opened */
} sp_devices;

typedef enum sp_verdict {
    SP_FITS,
    SP_DOES_NOT_FIT,
    SP_UNDECIDED
} sp_verdict;

typedef struct sp_tray {
    sp_arena *arena;
    const sp_instance *instance;
    size_t bin;
    const sp_room *room;
    int64_t free[SP_DENSE];
    SP_VECTOR(sp_portion) portions;
    SP_VECTOR(sp_seat) seats;
    size_t *portion_of; /* by item, plus 1 */
    int64_t *sparse_used;
    sp_devices *pools;
    SP_VECTOR(sp_portion) asked; /* this and the next two are scratch */
    SP_VECTOR(sp_seat) unseated;
    SP_VECTOR(char) saved;
    uint64_t ticks;
} sp_tray;

void sp_tray_init(sp_tray *tray, sp_arena *arena, const sp_instance *instance);
void sp_tray_open(sp_tray *tray, size_t bin);
/* Opens the load's bin with the load in it, but at most `most[item]` of each, if given. */
void sp_tray_reopen(sp_tray *tray, const sp_load *load, const int64_t *most);
/* How many more copies fit without moving a share, up to `most`. The bin must admit the item. For
 * a tangled item this is only an upper bound. */
int64_t sp_tray_room_for(const sp_tray *tray, size_t item, int64_t most);
/* Adds up to `most` copies, and returns how many. */
int64_t sp_tray_add(sp_tray *tray, size_t item, int64_t most);
/* Opens the bin with all of `portions` in it, searching for seats. The tray is spoilt unless they
 * fit. The bin must admit them. */
sp_verdict sp_tray_hold(sp_tray *tray, size_t bin, const sp_portion *portions, size_t count);
sp_load *sp_tray_load(const sp_tray *tray, sp_arena *arena);

/* ---- seats.c ---- */

/* How many of the share fit, counted in shares and not in copies of its item. */
int64_t sp_seats_free(const sp_tray *tray, const sp_share *share);
/* Seats so many, each on the fullest device that holds it. They must fit. */
void sp_seats_take(sp_tray *tray, size_t item, size_t share, int64_t count);
/* Seats every share of the tray's portions anew. */
sp_verdict sp_seats_arrange(sp_tray *tray);
void sp_seats_clear(sp_tray *tray);

#endif
