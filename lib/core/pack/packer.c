#include "pack/packer.h"

#include <string.h>

#define TICKS_BETWEEN_POLLS 100000

sp_packer *sp_packer_new(sp_arena *arena, sp_arena *scratch, sp_instance *instance,
                         sp_watch *watch) {
    sp_packer *packer = SP_NEW(arena, sp_packer, 1);
    *packer = (sp_packer){
        .instance = instance,
        .arena = arena,
        .scratch = scratch,
        .watch = watch,
        .values = SP_NEW(arena, double, instance->item_count),
        .positions = SP_NEW(arena, size_t, instance->item_count),
        .tally = SP_NEW(arena, int64_t, instance->item_count),
    };
    sp_tray_init(&packer->tray, arena, instance);
    for (size_t d = 0; d < instance->dense_count; d++) {
        int64_t largest = 1;
        for (size_t i = 0; i < instance->item_count; i++)
            largest = SP_MAX(largest, instance->items[i].need[d]);
        packer->unit[d] = 1 / (double)largest;
    }
    return packer;
}

bool sp_packer_spent(sp_packer *packer, uint64_t deadline) {
    uint64_t work = sp_packer_work(packer);
    sp_watch *watch = packer->watch;
    if (watch->stop && !watch->stopped && work >= packer->next_poll) {
        packer->next_poll = work + TICKS_BETWEEN_POLLS;
        watch->stopped = watch->stop(watch->stop_context);
    }
    return watch->stopped || work >= deadline;
}

/* Sizes go up by halves: 64, 96, 128, 192... */
static size_t size_of_class(size_t size_class) {
    return (size_t)(64 + 32 * (size_class & 1)) << (size_class / 2);
}

static size_t class_of(const sp_load *load) {
    size_t size_class = 0;
    while (size_of_class(size_class) < sp_load_size(load->portion_count, load->seat_count))
        size_class++;
    return size_class;
}

sp_load *sp_load_keep(sp_packer *packer, const sp_load *load) {
    size_t size_class = class_of(load);
    void *memory = packer->spare_loads[size_class];
    if (memory)
        memcpy((void *)&packer->spare_loads[size_class], memory, sizeof memory);
    else
        memory = sp_arena_array(packer->arena, size_of_class(size_class), 1);
    return memcpy(memory, load, sp_load_size(load->portion_count, load->seat_count));
}

void sp_load_drop(sp_packer *packer, sp_load *load) {
    size_t size_class = class_of(load);
    memcpy(load, (void *)&packer->spare_loads[size_class], sizeof(void *));
    packer->spare_loads[size_class] = load;
}

double sp_load_value(const sp_load *load, const double *values) {
    double value = 0;
    for (size_t p = 0; p < load->portion_count; p++)
        value += values[load->portions[p].item] * (double)load->portions[p].count;
    return value;
}

uint64_t sp_load_print(const sp_load *load) {
    uint64_t print = 0;
    for (size_t p = 0; p < load->portion_count; p++)
        print += sp_print(load->portions[p].item, (uint64_t)load->portions[p].count);
    return sp_print(load->bin, print);
}

bool sp_bin_holds_sparse(sp_packer *packer, size_t bin, size_t item) {
    const sp_instance *instance = packer->instance;
    const sp_item *shape = &instance->items[item];
    const sp_room *room = instance->bins[bin].room;
    for (size_t t = 0; t < shape->term_count; t++)
        if (shape->terms[t].amount > sp_room_sparse(instance, room, shape->terms[t].resource))
            return false;
    if (!shape->share_count || (shape->share_count == 1 &&
                                room->pools[shape->shares->pool].whole >= shape->shares->copies))
        return true;
    return sp_tray_hold(&packer->tray, bin, &(sp_portion){item, 1}, 1) != SP_DOES_NOT_FIT;
}
