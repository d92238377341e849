/* How the simulated world behaves. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sheet/table.h"
#include "sim/state.h"
#include "text/number.h"

static bool set_name(scaleplan_sim *sim, const char *value) {
    return (sim->settings.name = sim_keep(sim, value)) != NULL;
}

static bool set_column(scaleplan_sim *sim, const char *value) {
    txt_fault fault = {0};
    if (!sheet_check_choices(value, &fault))
        return sim_fail(sim, fault.status, "%s", fault.message);
    return (sim->settings.column = sim_keep(sim, value)) != NULL;
}

static bool set_ideal(scaleplan_sim *sim, const char *value) {
    bool on = strcasecmp(value, "true") == 0;
    if (!on && strcasecmp(value, "false") != 0)
        return sim_fail(sim, SCALEPLAN_ERROR_INVALID,
                        "ideal: '%s' will not do. Give true or false.", value);
    sim->settings.ideal = on;
    return true;
}

static bool set_placer(scaleplan_sim *sim, const char *value) {
    static const char *const names[] = {"plan", "spread", "first-fit"};
    for (sim_placer placer = SIM_BY_PLAN; placer <= SIM_FIRST_FIT; placer++)
        if (strcasecmp(value, names[placer]) == 0) {
            sim->settings.placer = placer;
            return true;
        }
    return sim_fail(sim, SCALEPLAN_ERROR_INVALID,
                    "placer: '%s' is not a placer. Use plan, spread or first-fit.", value);
}

sim_type *sim_listed_type(scaleplan_sim *sim, const char *setting, const char *name) {
    size_t index = txt_names_find(&sim->type_names, name);
    if (index < sim->listed_type_count)
        return &sim->types[index];
    sim_fail(sim, SCALEPLAN_ERROR_INVALID,
             "%s: there is no node type '%s'. Name one of the problem's node_types.", setting,
             name ? name : "");
    return NULL;
}

static bool for_each_item(scaleplan_sim *sim, const char *list,
                          bool (*take)(scaleplan_sim *sim, char *item)) {
    char *copy = strdup(list), *rest = NULL;
    if (!copy)
        return sim_fail_memory(sim);
    bool ok = true;
    for (char *item = strtok_r(copy, ",", &rest); ok && item; item = strtok_r(NULL, ",", &rest))
        ok = take(sim, item + strspn(item, " "));
    free(copy);
    return ok;
}

static bool take_spot_type(scaleplan_sim *sim, char *name) {
    sim_type *type = sim_listed_type(sim, "spot_types", name);
    if (type)
        type->spot = true;
    return type != NULL;
}

static bool set_spot_types(scaleplan_sim *sim, const char *value) {
    for (size_t i = 0; i < sim->listed_type_count; i++)
        sim->types[i].spot = false;
    return for_each_item(sim, value, take_spot_type);
}

static bool take_renaming(scaleplan_sim *sim, char *item) {
    char *equals = strchr(item, '=');
    if (!equals || equals == item || !equals[1])
        return sim_fail(sim, SCALEPLAN_ERROR_INVALID,
                        "rename_accelerators: '%s' is not OLD=NEW. Write it as G2=A10G.", item);
    *equals = '\0';
    sim_list *names = &sim->settings.new_accelerators;
    size_t number = txt_names_add(&sim->settings.old_accelerators, item);
    const char *name = sim_keep(sim, equals + 1);
    if (number == TXT_NONE || !name || (number == names->count && !sim_push(sim, names, NULL)))
        return sim_fail_memory(sim);
    names->at[number] = (void *)name;
    return true;
}

static bool set_renamings(scaleplan_sim *sim, const char *value) {
    return for_each_item(sim, value, take_renaming);
}

const char *sim_accelerator_name(const scaleplan_sim *sim, const char *in_trace) {
    size_t number = txt_names_find(&sim->settings.old_accelerators, in_trace);
    return number == TXT_NONE ? in_trace : sim->settings.new_accelerators.at[number];
}

typedef struct setting_row {
    const char *name;
    bool (*set)(scaleplan_sim *sim, const char *value); /* or else it is a number: */
    size_t offset;
    double initial, least, most;
} setting_row;

#define NUMBER(name, initial, least, most)                                                         \
    { #name, NULL, offsetof(sim_settings, name), initial, least, most }

static const setting_row settings[] = {
    NUMBER(boot_s, 60, 0, 1e9),
    NUMBER(interval_s, 10, 0.001, 1e9),
    NUMBER(lag_s, 0, 0, 1e9),
    NUMBER(restart_s, 0, 0, 1e9),
    NUMBER(seed, 0, 0, UINT32_MAX),
    NUMBER(launch_failure_rate, 0, 0, 0.99),
    NUMBER(stock_out_rate, 0, 0, 0.99),
    NUMBER(stock_out_s, 600, 1, 1e9),
    NUMBER(interruptions_per_hour, 0, 0, 60),
    {.name = "spot_types", .set = set_spot_types},
    {.name = "placer", .set = set_placer},
    {.name = "rename_accelerators", .set = set_renamings},
    {.name = "name", .set = set_name},
    {.name = "column", .set = set_column},
    {.name = "ideal", .set = set_ideal},
};
#define SETTING_COUNT (sizeof settings / sizeof *settings)
/* The last two are about the input and the summary, so no sweep varies them. */
#define LISTED_COUNT (SETTING_COUNT - 2)

static double *number_of(scaleplan_sim *sim, const setting_row *which) {
    return (double *)((char *)&sim->settings + which->offset);
}

void sim_default_settings(scaleplan_sim *sim) {
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (!settings[i].set)
            *number_of(sim, &settings[i]) = settings[i].initial;
    if (scaleplan_record_number(sim->policy, SCALEPLAN_FIELD_SCHEDULER) ==
        SCALEPLAN_SCHEDULER_BLIND)
        sim->settings.placer = SIM_SPREAD;
}

const char *scaleplan_sim_setting_at(size_t index) {
    return index < LISTED_COUNT ? settings[index].name : NULL;
}

static bool set_number(scaleplan_sim *sim, const setting_row *which, const char *value) {
    double number = 0;
    if (!txt_parse_number(value, &number) || number < which->least || number > which->most)
        return sim_fail(sim, SCALEPLAN_ERROR_INVALID,
                        "%s: '%s' will not do. Give a number from %s to %s.", which->name, value,
                        txt_format_number(which->least).text, txt_format_number(which->most).text);
    if (which->offset == offsetof(sim_settings, seed) && number != floor(number))
        return sim_fail(sim, SCALEPLAN_ERROR_INVALID,
                        "seed: '%s' will not do. Give a whole number.", value);
    *number_of(sim, which) = number;
    return true;
}

static bool set(scaleplan_sim *sim, const char *name, const char *value) {
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (const setting_row *which = settings; which < settings + SETTING_COUNT; which++) {
        if (strcmp(name, which->name) == 0) {
            if (sim->started && which->set != set_name && which->set != set_ideal)
                return sim_fail(sim, SCALEPLAN_ERROR_INVALID,
                                "%s: the run has begun. Set it before the first step.", name);
            return which->set ? which->set(sim, value) : set_number(sim, which, value);
        }
        size_t distance = scaleplan_spelling_distance(name, which->name);
        if (distance < least) {
            least = distance;
            nearest = which->name;
        }
    }
    return sim_fail(sim, SCALEPLAN_ERROR_INVALID, "'%s' is not a setting. %s %s%s", name,
                    nearest ? "Did you mean" : "See", nearest ? nearest : "docs/simulator.md",
                    nearest ? "?" : ".");
}

scaleplan_status scaleplan_sim_set(scaleplan_sim *sim, const char *setting, const char *value,
                                   scaleplan_error **error) {
    if (sim_usable(sim))
        set(sim, setting ? setting : "", value ? value : "");
    return sim_conclude(sim, error);
}
