/* The nodes that a plan leaves, the work on them, and which rules select which work. */
#include "verify/topology.h"

#include <string.h>

static const scaleplan_field rule_fields[] = {
    [CHECK_SPREAD] = SCALEPLAN_FIELD_SPREAD,
    [CHECK_AFFINITY] = SCALEPLAN_FIELD_AFFINITY,
    [CHECK_ANTI_AFFINITY] = SCALEPLAN_FIELD_ANTI_AFFINITY,
};

static void read_sites(check_topology *topology) {
    sp_check *check = topology->check;
    for (size_t i = 0; i < check->node_count; i++) {
        const check_node *node = &check->nodes[i];
        SP_PUSH(check->arena, topology->sites,
                (check_site){sp_check_node_offer(node), NULL, node->id,
                             !node->terminated && !node->drained});
    }
    for (size_t i = 0; i < check->type_count; i++) {
        const check_type *type = &check->types[i];
        sp_wide replicas = type->launched + type->unlisted - type->cancelled;
        SP_PUSH(check->arena, topology->sites,
                (check_site){type->offer, NULL, NULL, replicas * type->hosts});
    }
    for (size_t i = 0; i < check->loads.count; i++) {
        const check_load *load = &check->loads.at[i];
        check_site site = {*load->offer, load, NULL, load->count};
        if (load->node) {
            topology->sites.at[load->node - check->nodes].load = load;
            continue;
        }
        size_t empty = check->node_count + (size_t)(load->type - check->types);
        topology->sites.at[empty].count -= load->count;
        SP_PUSH(check->arena, topology->sites, site);
    }
}

static void add_occupant(check_topology *topology, const check_site *site, record_ref record,
                         sp_wide copies, bool waiting) {
    check_occupant occupant = {.record = record,
                               .id = scaleplan_record_text(record, SCALEPLAN_FIELD_ID),
                               .site = site,
                               .copies = copies,
                               .waiting = waiting};
    if (copies > 0)
        SP_PUSH(topology->check->arena, topology->occupants, occupant);
}

static void add_occupants(check_topology *topology) {
    for (size_t s = 0; s < topology->sites.count; s++) {
        const check_site *site = &topology->sites.at[s];
        for (size_t i = 0; site->load && i < site->load->item_count; i++)
            add_occupant(topology, site, site->load->items[i].work->record,
                         site->load->items[i].copies, true);
    }
    for (size_t n = 0; n < topology->check->node_count; n++) {
        const check_node *node = &topology->check->nodes[n];
        sp_list workloads = sp_record_list(node->record, SCALEPLAN_FIELD_WORKLOADS);
        for (size_t i = 0; topology->sites.at[n].count && i < workloads.count; i++)
            add_occupant(topology, &topology->sites.at[n], workloads.at[i].record,
                         check_integer(workloads.at[i].record, SCALEPLAN_FIELD_COUNT, 1), false);
    }
}

/* ---- Rules that say the same share a counter ---- */

/* Of selector terms, their conditions, or tolerations. */
static uint64_t records_fingerprint(sp_list records) {
    uint64_t all = 0;
    for (size_t i = 0; i < records.count; i++) {
        uint64_t one = 0;
        for (const sp_value *value = records.at[i].record->values; value; value = value->next) {
            uint64_t content = 0;
            if (value->form == SCALEPLAN_FORM_RECORDS)
                content = records_fingerprint(value->list);
            else if (value->form == SCALEPLAN_FORM_TEXT)
                content = sp_text_fingerprint(value->text);
            else if (value->form == SCALEPLAN_FORM_TEXTS)
                for (size_t j = 0; j < value->list.count; j++)
                    content = sp_fingerprint(content, sp_text_fingerprint(value->list.at[j].text));
            else
                content = sp_hash(0, &value->number, sizeof value->number);
            one += sp_fingerprint(value->field, content);
        }
        all = sp_fingerprint(all, one);
    }
    return all;
}

static uint64_t work_fingerprint(const check_counter *counter) {
    sp_list rules = counter->selecting;
    uint64_t all = 0;
    for (size_t i = 0; i < rules.count; i++) {
        sp_list terms = sp_record_list(rules.at[i].record, SCALEPLAN_FIELD_SELECTOR);
        all += terms.count ? records_fingerprint(terms)
                           : sp_fingerprint(1, sp_text_fingerprint(counter->owner->id));
    }
    return all;
}

static uint64_t nodes_fingerprint(const check_counter *counter) {
    uint64_t all = sp_fingerprint(counter->kind, sp_text_fingerprint(counter->key));
    if (counter->kind != CHECK_SPREAD)
        return all;
    record_ref work = counter->owner->record;
    sp_list rules = sp_record_list(work, SCALEPLAN_FIELD_SPREAD);
    for (size_t i = 0; i < rules.count; i++)
        all += sp_text_fingerprint(check_text(rules.at[i].record, SCALEPLAN_FIELD_KEY));
    record_ref among = scaleplan_record_at(counter->rule, SCALEPLAN_FIELD_AMONG, 0);
    all = sp_fingerprint(
        all, records_fingerprint(sp_record_list(among ? among : work, SCALEPLAN_FIELD_SELECTOR)));
    if (!check_flag(among, SCALEPLAN_FIELD_TOLERATED))
        return all;
    return sp_fingerprint(all,
                          records_fingerprint(sp_record_list(work, SCALEPLAN_FIELD_TOLERATIONS)));
}

static bool selects(const check_counter *counter, const check_occupant *occupant) {
    if (counter->kind == CHECK_SPREAD && check_flag(occupant->record, SCALEPLAN_FIELD_TERMINATING))
        return false;
    sp_list rules = counter->selecting;
    for (size_t i = 0; i < rules.count; i++) {
        sp_list terms = sp_record_list(rules.at[i].record, SCALEPLAN_FIELD_SELECTOR);
        if (terms.count ? !sp_check_work_selected(occupant->record, terms)
                        : strcmp(occupant->id, counter->owner->id) != 0)
            return false;
    }
    return true;
}

static void read_rules(check_topology *topology, sp_names *known, check_occupant *occupant,
                       check_rule_kind kind) {
    sp_arena *arena = topology->check->arena;
    sp_list rules = sp_record_list(occupant->record, rule_fields[kind]);
    for (size_t i = 0; i < rules.count; i++) {
        record_ref rule = rules.at[i].record;
        check_counter counter = {
            .kind = kind,
            .key = check_text(rule, SCALEPLAN_FIELD_KEY),
            .owner = occupant,
            .rule = rule,
            .selecting = kind == CHECK_AFFINITY ? rules : (sp_list){.at = &rules.at[i], .count = 1},
            .for_waiting = occupant->waiting,
            .batch = SP_NONE};
        counter.nodes_fingerprint = nodes_fingerprint(&counter);
        size_t number = sp_fingerprints_put(
            arena, known, sp_fingerprint(counter.nodes_fingerprint, work_fingerprint(&counter)));
        if (number == topology->counters.count)
            SP_PUSH(arena, topology->counters, SP_COPY(arena, check_counter, &counter, 1));
        SP_PUSH(arena, occupant->rules,
                (check_rule){rule, topology->counters.at[number], selects(&counter, occupant)});
    }
}

/* ---- An index of occupants by id and by label, so that a rule tries only likely ones ---- */

typedef struct occupant_index {
    sp_arena *arena;
    sp_names numbers;
    SP_VECTOR(sp_indices) lists;
    sp_indices all;
} occupant_index;

/* A NULL key stands for the id. */
static sp_indices *occupants_with(occupant_index *index, const char *key, const char *value) {
    size_t number =
        sp_fingerprints_put(index->arena, &index->numbers,
                            sp_fingerprint(sp_text_fingerprint(key), sp_text_fingerprint(value)));
    if (number == index->lists.count)
        SP_PUSH(index->arena, index->lists, (sp_indices){0});
    return &index->lists.at[number];
}

static void index_occupant(occupant_index *index, const check_occupant *occupant, size_t number) {
    SP_PUSH(index->arena, index->all, number);
    sp_indices *list = occupants_with(index, NULL, occupant->id);
    SP_PUSH(index->arena, *list, number);
    sp_list labels = sp_record_list(occupant->record, SCALEPLAN_FIELD_LABELS);
    for (size_t i = 0; i < labels.count; i++) {
        list = occupants_with(index, labels.at[i].key, labels.at[i].text);
        SP_PUSH(index->arena, *list, number);
    }
}

/* The term's `in` condition that the fewest occupants meet, or NULL. */
static record_ref narrowest_condition(occupant_index *index, record_ref term) {
    sp_list conditions = sp_record_list(term, SCALEPLAN_FIELD_CONDITIONS);
    record_ref narrowest = NULL;
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < conditions.count; i++) {
        record_ref condition = conditions.at[i].record;
        if (check_integer(condition, SCALEPLAN_FIELD_OPERATOR, 0) != SCALEPLAN_OPERATOR_IN)
            continue;
        const char *key = check_text(condition, SCALEPLAN_FIELD_KEY);
        sp_list values = sp_record_list(condition, SCALEPLAN_FIELD_VALUES);
        size_t count = 0;
        for (size_t j = 0; j < values.count; j++)
            count += occupants_with(index, key, values.at[j].text)->count;
        if (count < fewest) {
            fewest = count;
            narrowest = condition;
        }
    }
    return narrowest;
}

static void try_occupants(check_topology *topology, check_counter *counter,
                          const sp_indices *list) {
    for (size_t i = 0; i < list->count; i++) {
        check_occupant *occupant = &topology->occupants.at[list->at[i]];
        if (!occupant->waiting && !counter->for_waiting)
            return;
        if (occupant->last_tried != counter && selects(counter, occupant))
            SP_PUSH(topology->check->arena, occupant->counted_by, counter);
        occupant->last_tried = counter;
    }
}

static void select_occupants(check_topology *topology, occupant_index *index,
                             check_counter *counter) {
    sp_list terms = sp_record_list(counter->rule, SCALEPLAN_FIELD_SELECTOR);
    if (terms.count == 0)
        try_occupants(topology, counter, occupants_with(index, NULL, counter->owner->id));
    for (size_t i = 0; i < terms.count; i++) {
        record_ref condition = narrowest_condition(index, terms.at[i].record);
        if (!condition) {
            try_occupants(topology, counter, &index->all);
            return;
        }
        const char *key = check_text(condition, SCALEPLAN_FIELD_KEY);
        sp_list values = sp_record_list(condition, SCALEPLAN_FIELD_VALUES);
        for (size_t j = 0; j < values.count; j++)
            try_occupants(topology, counter, occupants_with(index, key, values.at[j].text));
    }
}

void sp_check_read_occupants(check_topology *topology) {
    read_sites(topology);
    add_occupants(topology);
    sp_names known = {0};
    occupant_index index = {.arena = topology->check->arena};
    for (size_t i = 0; i < topology->occupants.count; i++) {
        check_occupant *occupant = &topology->occupants.at[i];
        if (occupant->waiting) {
            read_rules(topology, &known, occupant, CHECK_SPREAD);
            read_rules(topology, &known, occupant, CHECK_AFFINITY);
        }
        read_rules(topology, &known, occupant, CHECK_ANTI_AFFINITY);
        index_occupant(&index, occupant, i);
    }
    for (size_t i = 0; i < topology->counters.count; i++)
        select_occupants(topology, &index, topology->counters.at[i]);
}
