/* Shapes become items; gang rules and max_per_node become sparse resources. */
#include "base/sort.h"
#include "model/builder.h"

#include <string.h>

#define MORE_THAN_ANY_HOST INT64_MAX

typedef struct builder {
    sp_model *model;
    sp_vocabulary *vocabulary;
    sp_names rule_fingerprints, labels;
    size_t *spread_of; /* by gang, plus 1 */
    sp_indices needed; /* resources */
    SP_VECTOR(sp_term) terms;
    SP_VECTOR(sp_share) shares;
} builder;

static void note_resources(builder *build, const sp_member *member) {
    for (const sp_need *need = member->needs; need < member->needs + member->need_count; need++) {
        sp_resource *resource = &build->vocabulary->resources[need->resource];
        if (!resource->askers++)
            SP_PUSH(build->model->arena, build->needed, need->resource);
        resource->shared |= build->model->rules->classes->resources.at[need->resource].device &&
                            need->amount < SP_UNIT;
    }
}

static const char *name_of(const builder *build, size_t index) {
    return build->model->rules->classes->resources.at[build->needed.at[index]].name;
}

static int by_askers(const void *context, size_t a, size_t b) {
    const builder *build = context;
    const sp_resource *resources = build->vocabulary->resources;
    int order =
        SP_ORDER(resources[build->needed.at[b]].askers, resources[build->needed.at[a]].askers);
    return order ? order : strcmp(name_of(build, a), name_of(build, b));
}

static size_t add_sparse(builder *build, int64_t usual_amount) {
    SP_PUSH(build->model->arena, build->vocabulary->sparse_default, usual_amount);
    return build->vocabulary->sparse_default.count - 1;
}

static void number_resources(builder *build) {
    sp_model *model = build->model;
    const size_t *order = sp_sorted(model->arena, build->needed.count, by_askers, build);
    model->device_set_names = SP_NEW(model->arena, const char *, build->needed.count);
    for (size_t k = 0; k < build->needed.count; k++) {
        sp_resource *resource = &build->vocabulary->resources[build->needed.at[order[k]]];
        resource->dense = k < SP_DENSE ? model->instance.dense_count++ : SP_NONE;
        resource->sparse = k < SP_DENSE ? SP_NONE : add_sparse(build, 0);
        resource->device_set = resource->shared ? model->instance.device_set_count++ : SP_NONE;
        if (resource->shared)
            model->device_set_names[resource->device_set] = name_of(build, order[k]);
    }
}

static int64_t saturated(sp_wide amount) {
    return (int64_t)SP_MIN(amount, MORE_THAN_ANY_HOST);
}

static void add_term(builder *build, size_t resource, sp_wide amount) {
    SP_PUSH(build->model->arena, build->terms, (sp_term){resource, saturated(amount)});
}

/* Terms and shares are sorted, so that the order of a map changes nothing. */
static void give_terms(builder *build, sp_item *item) {
    if (!build->terms.count)
        return;
    sp_arena *scratch = build->model->scratch;
    sp_mark mark = sp_arena_mark(scratch);
    const size_t *order = sp_sorted(scratch, build->terms.count, sp_term_order, build->terms.at);
    sp_term *terms = SP_NEW(build->model->arena, sp_term, build->terms.count);
    for (size_t k = 0; k < build->terms.count; k++) {
        sp_term term = build->terms.at[order[k]];
        if (k && terms[item->term_count - 1].resource == term.resource)
            term.amount = saturated((sp_wide)term.amount + terms[--item->term_count].amount);
        terms[item->term_count++] = term;
    }
    item->terms = terms;
    sp_arena_rewind(scratch, mark);
}

static void add_share(builder *build, sp_item *item, sp_share share) {
    SP_PUSH(build->model->arena, build->shares, share);
    sp_share *slot = &build->shares.at[build->shares.count - 1];
    for (; slot > build->shares.at && slot[-1].device_set > share.device_set; slot--)
        slot[0] = slot[-1];
    *slot = share;
    item->multi_share |= slot > build->shares.at && slot[-1].device_set == share.device_set;
}

static void add_needs(builder *build, sp_item *item, size_t index, int64_t copies) {
    const sp_member *member = &build->model->work->members[index];
    sp_vocabulary *vocabulary = build->vocabulary;
    for (size_t i = 0; i < member->need_count; i++) {
        int64_t amount = (int64_t)member->needs[i].amount;
        const sp_resource *resource = &vocabulary->resources[member->needs[i].resource];
        sp_wide total = (sp_wide)amount * copies;
        if (resource->dense != SP_NONE)
            item->need[resource->dense] = saturated(item->need[resource->dense] + total);
        else
            add_term(build, resource->sparse, total);
        item->rare |= resource->dense == SP_NONE;
        if (resource->shared)
            add_share(build, item,
                      (sp_share){resource->device_set, SP_MIN(amount, SP_UNIT),
                                 amount < SP_UNIT ? copies : saturated(total / SP_UNIT), index});
    }
    if (member->max_per_node == SP_UNLIMITED)
        return;
    size_t counter = sp_names_put(build->model->arena, &vocabulary->counters,
                                  sp_member_name(member), vocabulary->sparse_default.count);
    if (counter == vocabulary->sparse_default.count)
        add_sparse(build, member->max_per_node);
    add_term(build, counter, copies);
}

static void add_node_rules(builder *build, sp_item *item, const sp_profile *profile,
                           int64_t copies) {
    for (size_t c = 0; c < profile->checks.count; c++) {
        sp_term terms[2];
        for (size_t t = sp_model_node_terms(build->model, &profile->checks.at[c], terms); t--;) {
            add_term(build, terms[t].resource, (sp_wide)terms[t].amount * copies);
            item->rare |= !build->vocabulary->sparse_default.at[terms[t].resource];
        }
    }
}

void sp_model_set_on_node(sp_model *model, size_t node, sp_term amount) {
    sp_vocabulary *vocabulary = model->vocabulary;
    SP_PUSH(model->arena, vocabulary->overrides,
            (sp_override){amount, vocabulary->first_override[node]});
    vocabulary->first_override[node] = vocabulary->overrides.count;
}

static void set_on_node(builder *build, const char *id, size_t resource, int64_t amount) {
    size_t node = sp_names_find(&build->model->rules->cluster->node_ids, id);
    sp_model_set_on_node(build->model, node, (sp_term){resource, amount});
}

static void add_gang_rules(builder *build, sp_item *item, const sp_shape *shape) {
    sp_model *model = build->model;
    const sp_gang *gang = &model->work->gangs[shape->gang];
    sp_list placed = sp_record_list(gang->record, SCALEPLAN_FIELD_PLACED);
    if (gang->strategy == SCALEPLAN_STRATEGY_STRICT_SPREAD) {
        if (!build->spread_of[shape->gang]) {
            build->spread_of[shape->gang] = add_sparse(build, 1) + 1;
            for (size_t p = 0; p < placed.count; p++)
                set_on_node(build, placed.at[p].text, build->spread_of[shape->gang] - 1, 0);
        }
        add_term(build, build->spread_of[shape->gang] - 1, shape->composite ? gang->copies : 1);
    }
    /* A composite joins its placed bundles: each of their nodes has a resource that it needs. */
    for (size_t p = 0; shape->composite && p < placed.count; p++) {
        size_t pin = add_sparse(build, 0);
        set_on_node(build, placed.at[p].text, pin, 1);
        add_term(build, pin, 1);
        item->rare = true;
    }
    if (gang->label) {
        item->domain = SP_ANY_DOMAIN;
        item->domain_key =
            1 + sp_names_put(model->arena, &build->labels, gang->label, model->labels.count);
        if (item->domain_key > model->labels.count)
            SP_PUSH(model->arena, model->labels, gang->label);
    }
}

static void note_label_keys(builder *build, const scaleplan_record *demand) {
    sp_list terms = sp_record_list(demand, SCALEPLAN_FIELD_SELECTOR);
    for (size_t t = 0; t < terms.count; t++) {
        sp_list conditions = sp_record_list(terms.at[t].record, SCALEPLAN_FIELD_CONDITIONS);
        for (size_t c = 0; c < conditions.count; c++)
            sp_names_put(build->model->arena, &build->vocabulary->label_keys,
                         scaleplan_record_text(conditions.at[c].record, SCALEPLAN_FIELD_KEY), 0);
    }
}

static void add_item(builder *build, sp_item *item, const sp_shape *shape) {
    sp_model *model = build->model;
    uint64_t rule = 0;
    build->terms.count = build->shares.count = 0;
    for (size_t m = 0; m < sp_shape_askers(shape); m++) {
        const sp_member *member = &model->work->members[shape->members[m]];
        if (shape->composite && !member->count)
            continue;
        add_needs(build, item, shape->members[m], shape->composite ? member->count : 1);
        if (member->profile)
            add_node_rules(build, item, member->profile, shape->composite ? member->count : 1);
        note_label_keys(build, member->record);
        /* Even a member with no rule has one: it tolerates no taint. */
        rule += sp_fingerprint(member->pin ? member->pin->fingerprint : 0, member->rule);
    }
    if (shape->gang != SP_NONE)
        add_gang_rules(build, item, shape);
    if (model->work->declines)
        rule = sp_fingerprint(rule, (uint64_t)(shape - model->work->shapes));
    item->rule = sp_fingerprints_put(model->arena, &build->rule_fingerprints, rule);
    if (item->rule == build->vocabulary->rules.count)
        SP_PUSH(model->arena, build->vocabulary->rules, shape);
    give_terms(build, item);
    item->share_count = build->shares.count;
    item->shares = SP_COPY(model->arena, sp_share, build->shares.at, item->share_count);
}

void sp_model_add_items(sp_model *model, const bool *included) {
    const sp_work *work = model->work;
    sp_instance *instance = &model->instance;
    builder build = {
        .model = model,
        .vocabulary = model->vocabulary,
        .spread_of = SP_NEW(model->arena, size_t, work->gang_count),
    };
    build.vocabulary->resources =
        SP_NEW(model->arena, sp_resource, model->rules->classes->resources.count);
    build.vocabulary->kind_of = SP_NEW(model->arena, size_t, model->rules->classes->list.count);
    build.vocabulary->first_override =
        SP_NEW(model->arena, size_t, model->rules->cluster->node_count);
    model->item_of = SP_NEW(model->arena, size_t, work->shape_count);
    model->shape_of = SP_NEW(model->arena, size_t, work->shape_count);
    for (size_t s = 0; s < work->shape_count; s++) {
        model->item_of[s] = included[s] ? instance->item_count++ : SP_NONE;
        if (!included[s])
            continue;
        model->shape_of[model->item_of[s]] = s;
        for (size_t m = 0; m < sp_shape_askers(&work->shapes[s]); m++)
            note_resources(&build, &work->members[work->shapes[s].members[m]]);
    }
    number_resources(&build);
    instance->items = SP_NEW(model->arena, sp_item, instance->item_count);
    for (size_t i = 0; i < instance->item_count; i++)
        add_item(&build, &instance->items[i], &work->shapes[model->shape_of[i]]);
    sp_model_count_residents(model);
    instance->sparse_count = build.vocabulary->sparse_default.count;
    instance->sparse_default = build.vocabulary->sparse_default.at;
}
