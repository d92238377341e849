#include "pack/packer.h"

#include <string.h>

sp_packer *sp_packer_new(sp_arena *arena, sp_arena *scratch, const sp_instance *instance,
                         sp_callbacks *callbacks) {
    sp_packer *packer = SP_NEW(arena, sp_packer, 1);
    *packer = (sp_packer){
        .instance = instance,
        .arena = arena,
        .scratch = scratch,
        .callbacks = callbacks,
        .values = SP_NEW(arena, double, instance->item_count),
        .positions = SP_NEW(arena, size_t, instance->item_count),
        .tally = SP_NEW(arena, int64_t, instance->item_count),
    };
    sp_open_bin_init(&packer->open_bin, arena, instance);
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
    sp_callbacks *callbacks = packer->callbacks;
    if (callbacks->stop && !callbacks->stopped && work >= packer->next_poll) {
        packer->next_poll = work + SP_TICKS_BETWEEN_POLLS;
        callbacks->stopped = callbacks->stop(callbacks->stop_context);
    }
    return callbacks->stopped || work >= deadline;
}

/* Sizes go up by halves: 64, 96, 128, 192... */
static size_t size_of_class(size_t size_class) {
    return (size_t)(64 + 32 * (size_class & 1)) << (size_class / 2);
}

static size_t class_of(const sp_pattern *pattern) {
    size_t size_class = 0;
    while (size_of_class(size_class) <
           sp_pattern_size(pattern->entry_count, pattern->assignment_count))
        size_class++;
    return size_class;
}

sp_pattern *sp_pattern_keep(sp_packer *packer, const sp_pattern *pattern) {
    size_t size_class = class_of(pattern);
    void *memory = packer->spare_patterns[size_class];
    if (memory)
        memcpy((void *)&packer->spare_patterns[size_class], memory, sizeof memory);
    else
        memory = sp_arena_array(packer->arena, size_of_class(size_class), 1);
    return memcpy(memory, pattern,
                  sp_pattern_size(pattern->entry_count, pattern->assignment_count));
}

void sp_pattern_drop(sp_packer *packer, sp_pattern *pattern) {
    size_t size_class = class_of(pattern);
    memcpy(pattern, (void *)&packer->spare_patterns[size_class], sizeof(void *));
    packer->spare_patterns[size_class] = pattern;
}

double sp_pattern_value(const sp_pattern *pattern, const double *values) {
    double value = 0;
    for (size_t p = 0; p < pattern->entry_count; p++)
        value += values[pattern->entries[p].item] * (double)pattern->entries[p].count;
    return value;
}

uint64_t sp_pattern_fingerprint(const sp_pattern *pattern) {
    uint64_t fingerprint = 0;
    for (size_t p = 0; p < pattern->entry_count; p++)
        fingerprint +=
            sp_fingerprint(pattern->entries[p].item, (uint64_t)pattern->entries[p].count);
    return sp_fingerprint(pattern->bin, fingerprint);
}

bool sp_bin_holds_sparse(sp_packer *packer, size_t bin, size_t item) {
    const sp_instance *instance = packer->instance;
    const sp_item *shape = &instance->items[item];
    const sp_capacity *capacity = instance->bins[bin].capacity;
    for (size_t t = 0; t < shape->term_count; t++)
        if (shape->terms[t].amount >
            sp_capacity_sparse(instance, capacity, shape->terms[t].resource))
            return false;
    if (!shape->share_count ||
        (shape->share_count == 1 &&
         capacity->device_sets[shape->shares->device_set].whole >= shape->shares->copies))
        return true;
    return sp_open_bin_hold(&packer->open_bin, bin, &(sp_pattern_entry){item, 1}, 1) !=
           SP_DOES_NOT_FIT;
}
