/* Which domain of each scope a host is in. */
#include "rules/topology.h"

#include "problem/selection.h"

#include <string.h>

static bool names_node(const char *key) {
    return strcmp(key, "node") == 0;
}

void sp_topology_name_labels(sp_classes *classes, const scaleplan_record *work) {
    for (size_t f = 0; f < SP_RULE_FIELD_COUNT; f++) {
        sp_list rules = sp_record_list(work, sp_rule_field(f));
        for (size_t r = 0; r < rules.count; r++) {
            const char *key = scaleplan_record_text(rules.at[r].record, SCALEPLAN_FIELD_KEY);
            sp_list among = sp_record_list(rules.at[r].record, SCALEPLAN_FIELD_AMONG);
            if (!names_node(key))
                sp_classes_name_label(classes, key);
            if (among.count)
                sp_classes_name_selector(classes, among.at->record);
        }
    }
}

/* It needs the keys of all the work's spreads, not just of this one. */
static bool takes_part(const sp_host *host, const scaleplan_record *spread) {
    const scaleplan_record *work = spread->parent;
    sp_list spreads = sp_record_list(work, SCALEPLAN_FIELD_SPREAD);
    for (size_t s = 0; s < spreads.count; s++) {
        const char *key = scaleplan_record_text(spreads.at[s].record, SCALEPLAN_FIELD_KEY);
        if (!names_node(key) && !sp_host_label(host, key))
            return false;
    }
    const scaleplan_record *among = scaleplan_record_at(spread, SCALEPLAN_FIELD_AMONG, 0);
    if (!among)
        return sp_host_is_selected(host, work);
    return sp_host_is_selected(host, among) &&
           !(scaleplan_record_flag(among, SCALEPLAN_FIELD_TOLERATED) && sp_host_repels(host, work));
}

/* NULL if the host is in no domain. */
static const char *domain_name(const sp_scope *scope, const sp_host *host) {
    if (!scope->used || (scope->spread && !takes_part(host, scope->spread)))
        return NULL;
    return scope->by_node ? "" : sp_host_label(host, scope->key);
}

void sp_topology_find_sites(sp_arena *arena, sp_topology *topology) {
    const sp_classes *classes = topology->classes;
    sp_names sites = {0};
    topology->site_of = SP_NEW(arena, size_t, classes->list.count);
    for (size_t rank = 0; rank < classes->list.count; rank++) {
        size_t host_class = classes->by_price[rank];
        uint64_t fingerprint = 0;
        for (size_t s = 0; s < topology->scopes.count; s++) {
            const char *name =
                domain_name(&topology->scopes.at[s], classes->list.at[host_class].host);
            fingerprint = sp_fingerprint(fingerprint, name ? 1 + sp_text_fingerprint(name) : 0);
        }
        topology->site_of[host_class] = sp_fingerprints_put(arena, &sites, fingerprint);
        if (topology->site_of[host_class] == topology->site_examples.count)
            SP_PUSH(arena, topology->site_examples, host_class);
    }
    for (size_t s = 0; s < topology->scopes.count; s++) {
        sp_scope *scope = &topology->scopes.at[s];
        sp_names domains = {0};
        scope->domain_of = SP_NEW(arena, size_t, topology->site_examples.count);
        for (size_t site = 0; site < topology->site_examples.count; site++) {
            const char *name = domain_name(scope, sp_site_host(topology, site));
            scope->domain_of[site] =
                name ? sp_names_put(arena, &domains, name, domains.count) : SP_NONE;
        }
        scope->domain_count = domains.count;
    }
}
