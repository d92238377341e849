#include "bound/dual_feasible.h"

#include "pack/simd.h"

/* Their function u(k), k = parts - 1. Amounts that fit `whole` together have images that add up to
 * at most 1. `fraction` is amount / whole. */
static double rounded(int64_t amount, int64_t whole, double fraction, int parts) {
    int steps = (int)(fraction * parts + 1e-9);
    if (fraction * parts - steps > 1e-9)
        return (double)steps / (parts - 1);
    sp_wide over = (sp_wide)amount * parts - (sp_wide)whole * steps;
    return over ? (double)(steps - (over < 0)) / (parts - 1) : fraction;
}

static double rounded_share(int64_t amount, int parts) {
    return rounded(amount, SP_UNIT, (double)amount / SP_UNIT, parts);
}

double sp_rounded_devices(const sp_device_set *set, int parts) {
    double total = (double)set->whole;
    for (size_t d = 0; d < set->part_count; d++)
        total += 1 - rounded_share(SP_UNIT - set->parts[d], parts);
    return total;
}

double sp_rounded_shares(const sp_item *item, size_t set, int parts) {
    double total = 0;
    for (size_t s = 0; s < item->share_count; s++)
        if (item->shares[s].device_set == set)
            total += rounded_share(item->shares[s].amount, parts) * (double)item->shares[s].copies;
    return total;
}

typedef struct cut_builder {
    const sp_instance *instance;
    const sp_capacity *capacity;
    const sp_item **items;
    size_t count; /* of those */
    sp_cuts cuts;
} cut_builder;

static float *next_cut(const cut_builder *make) {
    return make->cuts.coefficients + make->cuts.cut_count * make->cuts.width;
}

/* A cut is kept if the items could violate it, and it is stronger than `plain` for some item. */
static bool keep_if_useful(cut_builder *make, const float *plain) {
    const float *coefficients = next_cut(make);
    bool higher = !plain;
    float total = 0;
    for (size_t i = 0; i < make->count; i++) {
        total += coefficients[i] / make->cuts.own[i];
        higher |= plain && coefficients[i] > plain[i] * 1.02F;
    }
    bool useful = higher && total > 1;
    make->cuts.cut_count += useful;
    return useful;
}

static void cut_resource(cut_builder *make, size_t d, int roundings) {
    int64_t whole = make->capacity->free[d];
    double scale = 1 / (double)SP_MAX(whole, 1);
    float *plain = next_cut(make);
    for (size_t i = 0; i < make->count; i++)
        plain[i] = (float)((double)make->items[i]->need[d] * scale);
    if (!keep_if_useful(make, NULL))
        return;
    for (int parts = 2; parts < 2 + roundings; parts++) {
        float *coefficients = next_cut(make);
        for (size_t i = 0; i < make->count; i++) {
            int64_t need = make->items[i]->need[d];
            coefficients[i] = (float)rounded(need, whole, (double)need * scale, parts);
        }
        keep_if_useful(make, plain);
    }
}

/* A single device needs none: its resource's cuts say the same. */
static void cut_devices(cut_builder *make, size_t p, int roundings) {
    const sp_device_set *set = &make->capacity->device_sets[p];
    for (int parts = 2; set->whole + (int64_t)set->part_count > 1 && parts < 2 + roundings;
         parts++) {
        double total = sp_rounded_devices(set, parts);
        for (size_t i = 0; i < make->count; i++)
            next_cut(make)[i] =
                total > 1e-9 ? (float)(sp_rounded_shares(make->items[i], p, parts) / total) : 0;
        keep_if_useful(make, NULL);
    }
}

/* Its offer's rows go with the first bin. */
static void add_rows(cut_builder *make, size_t bin, sp_capacity_rows rows, size_t first_row) {
    const sp_bin *host = &make->instance->bins[bin];
    sp_cuts *cuts = &make->cuts;
    for (size_t r = 0; r < rows.count && bin == sp_offer_of(make->instance, bin)->first_bin; r++) {
        double share = sp_capacity_row_share(make->instance, &rows.at[r], host->offer);
        if (share == 0)
            continue;
        cuts->items[cuts->count] = (uint32_t)(first_row + r);
        cuts->own[cuts->count++] = (float)((double)host->per_purchase / SP_MAX(share, 1e-6));
    }
}

/* A node that one item fills so far that no member of the row fits beside it does not count for the
 * row. Such items are lifted into the row's own cut, at `position`. */
static void lift_row(cut_builder *make, const sp_capacity_row *row, size_t position) {
    for (size_t d = 0; d < make->instance->dense_count; d++) {
        int64_t whole = make->capacity->free[d];
        int64_t too_much = SP_MAX(whole - row->least[d], whole / 2);
        float *coefficients = next_cut(make);
        bool any = false;
        for (size_t i = 0; i < make->count; i++) {
            bool excludes =
                make->items[i]->need[d] > too_much && !row->members[make->cuts.items[i]];
            coefficients[i] = excludes;
            any |= excludes;
        }
        if (any) {
            coefficients[position] = make->cuts.own[position];
            make->cuts.cut_count++;
            return;
        }
    }
}

sp_cuts sp_cuts_of(const sp_packing *packing, size_t bin, sp_capacity_rows rows, int roundings) {
    sp_packer *packer = packing->packer;
    const sp_instance *instance = packer->instance;
    cut_builder make = {.instance = instance, .capacity = instance->bins[bin].capacity};
    sp_cuts *cuts = &make.cuts;
    size_t *positions = packer->positions;
    for (size_t i = 0; i < packing->open_count; i++)
        if (sp_bin_holds(packer, bin, packing->open[i]))
            positions[make.count++] = i;
    cuts->items = SP_NEW(packer->scratch, uint32_t, SP_PADDED(make.count + rows.count));
    cuts->own = SP_NEW(packer->scratch, float, SP_PADDED(make.count + rows.count));
    make.items = SP_NEW(packer->scratch, const sp_item *, make.count);
    sp_open_bin_reset(&packer->open_bin, bin);
    for (size_t i = 0; i < make.count; i++) {
        size_t item = packing->open[positions[i]];
        make.items[i] = &instance->items[item];
        int64_t most = sp_open_bin_fit_count(&packer->open_bin, item, packing->left[item]);
        cuts->items[i] = (uint32_t)positions[i];
        cuts->own[i] = (float)(1 / (double)SP_MAX(most, 1));
    }
    cuts->count = make.count;
    add_rows(&make, bin, rows, packing->open_count);
    cuts->width = SP_PADDED(cuts->count);
    for (size_t i = cuts->count; i < cuts->width; i++)
        cuts->items[i] = (uint32_t)(packing->open_count + rows.count);
    size_t device_sets = SP_MIN(instance->device_set_count, 2);
    size_t most = instance->dense_count +
                  (instance->dense_count + device_sets) * (size_t)roundings + cuts->count -
                  make.count;
    cuts->coefficients = SP_NEW(packer->scratch, float, most * cuts->width);
    for (size_t d = 0; d < instance->dense_count; d++)
        cut_resource(&make, d, roundings);
    for (size_t p = 0; p < device_sets; p++)
        cut_devices(&make, p, roundings);
    bool is_single = sp_offer_is_single(instance, sp_offer_of(instance, bin));
    for (size_t i = make.count; is_single && i < cuts->count; i++)
        lift_row(&make, &rows.at[cuts->items[i] - packing->open_count], i);
    sp_arena_shorten(packer->scratch, cuts->coefficients,
                     cuts->cut_count * cuts->width * sizeof(float));
    packer->ticks += 4 * packing->open_count + cuts->count * (15 + 3 * most);
    return *cuts;
}
