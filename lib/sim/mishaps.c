/* When things go wrong: stock-outs, failed boots and interruptions. */
#include <math.h>

#include "sim/state.h"

/* SplitMix64's mixing function. */
double sim_chance(uint64_t key) {
    key *= 0x9e3779b97f4a7c15U;
    key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9U;
    key = (key ^ key >> 27) * 0x94d049bb133111ebU;
    return (double)((key ^ key >> 31) >> 11) * 0x1p-53;
}

/* The next of the run's own sequence. */
static double draw(scaleplan_sim *sim) {
    return sim_chance(((uint64_t)sim->settings.seed << 32) + ++sim->random);
}

bool sim_is_out_of_stock(const scaleplan_sim *sim, const sim_type *type) {
    for (size_t i = 0; i < sim->stock_out_count; i++) {
        const sim_stock_out *out = &sim->stock_outs[i];
        if (out->type == type && out->from_s <= sim->now_s && sim->now_s < out->until_s)
            return true;
    }
    /* Drawn from the time and not from the run's sequence, so runs that are compared share them. */
    uint64_t period = (uint64_t)(sim->now_s / sim->settings.stock_out_s);
    uint64_t key = ~((uint64_t)sim->settings.seed << 32) - ((uint64_t)(type - sim->types) << 47);
    return sim_chance(key - period) < sim->settings.stock_out_rate;
}

bool sim_boot_fails(scaleplan_sim *sim) {
    return draw(sim) < sim->settings.launch_failure_rate;
}

bool sim_expose_to_interruption(scaleplan_sim *sim, sim_node *node) {
    double rate = sim->settings.interruptions_per_hour / 3600;
    if (rate == 0 || !node->type->spot || node->phase == SIM_GONE ||
        scaleplan_record_flag(node->record, SCALEPLAN_FIELD_HEAD))
        return true;
    double time_s = sim->now_s - log(1 - draw(sim)) / rate;
    return sim_schedule(sim, nextafter(time_s, INFINITY), SIM_INTERRUPT, node);
}

static bool add_stock_out(scaleplan_sim *sim, const char *name, double from_s, double until_s) {
    const sim_type *type = sim_listed_type(sim, "stock-out", name);
    if (!type)
        return false;
    if (!(from_s <= until_s && until_s <= SIM_MAX_SECONDS))
        return sim_fail(sim, SCALEPLAN_ERROR_INVALID,
                        "stock-out: it must end, and not before it begins. For one that never "
                        "ends, give the type available: 0.");
    sim_stock_out *all =
        txt_grow(sim->stock_outs, &sim->stock_out_capacity, sim->stock_out_count, sizeof *all);
    if (!all)
        return sim_fail_memory(sim);
    sim->stock_outs = all;
    all[sim->stock_out_count++] = (sim_stock_out){type, from_s, until_s};
    return true;
}

scaleplan_status scaleplan_sim_stock_out(scaleplan_sim *sim, const char *type, double from_s,
                                         double until_s, scaleplan_error **error) {
    if (sim_usable(sim))
        add_stock_out(sim, type, from_s, until_s);
    return sim_conclude(sim, error);
}
