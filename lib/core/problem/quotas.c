/* Which types each quota covers. */
#include "base/sort.h"
#include "problem/checks.h"

#include <string.h>

static const char *name_of(const scaleplan_record *quota) {
    return scaleplan_record_text(quota, SCALEPLAN_FIELD_NAME);
}

static int by_name(const void *context, size_t a, size_t b) {
    const sp_entry *quotas = context;
    return strcmp(name_of(quotas[a].record), name_of(quotas[b].record));
}

static scaleplan_error *cover_types(sp_arena *arena, sp_cluster *cluster, size_t q) {
    const scaleplan_record *quota = cluster->quotas[q];
    const sp_value *named = sp_record_value(quota, SCALEPLAN_FIELD_TYPES);
    for (size_t i = 0; i < (named ? named->list.count : cluster->type_count); i++) {
        size_t t = named ? sp_names_find(&cluster->type_names, named->list.at[i].text) : i;
        if (named && t == SP_NONE) {
            const char *nearest = sp_nearest_type(cluster, named->list.at[i].text);
            return SP_INVALID(quota, TYPES, NULL, "there is no type \"%s\". %s%s%s",
                              named->list.at[i].text,
                              nearest ? "Did you mean \"" : "List it, or drop it here.",
                              nearest ? nearest : "", nearest ? "\"?" : "");
        }
        sp_type *type = &cluster->types[t];
        bool repeated = type->quotas.count && type->quotas.at[type->quotas.count - 1] == q;
        if (!repeated && sp_host_is_selected(&type->first_host, quota))
            SP_PUSH(arena, type->quotas, q);
    }
    return NULL;
}

scaleplan_error *sp_read_quotas(sp_arena *arena, sp_cluster *cluster) {
    sp_list list = sp_record_list(cluster->problem->tree.root, SCALEPLAN_FIELD_QUOTAS);
    const size_t *order = sp_sorted(arena, list.count, by_name, list.at);
    cluster->quotas = SP_NEW(arena, const scaleplan_record *, list.count);
    cluster->quota_count = list.count;
    scaleplan_error *error = NULL;
    for (size_t q = 0; q < list.count && !error; q++) {
        const scaleplan_record *quota = cluster->quotas[q] = list.at[order[q]].record;
        if (q && !by_name(list.at, order[q - 1], order[q]))
            return SP_INVALID(quota, NAME, NULL, "two quotas are named \"%s\". Rename one.",
                              name_of(quota));
        if (cluster->estimated && sp_record_value(quota, SCALEPLAN_FIELD_MAX_PRICE))
            return SP_INVALID(quota, MAX_PRICE, NULL,
                              "the types have no prices to hold it against. Give them prices.");
        error = cover_types(arena, cluster, q);
    }
    return error;
}
