#include "model/builder.h"

#include "pack/tuning.h"

uint64_t sp_label_domain(const sp_host *host, const char *label) {
    const char *value = sp_host_label(host, label);
    return value ? sp_text_fingerprint(value) | 2 : 0;
}

size_t sp_model_site(const sp_model *model, size_t bin) {
    return model->vocabulary->kind_sites.at[model->instance.bins[bin].capacity->kind];
}

static bool kind_admits(const sp_model *model, size_t kind, size_t rule) {
    const sp_shape *shape = model->vocabulary->rules.at[rule];
    const scaleplan_record *type = model->vocabulary->kinds.at[kind]->type;
    if (model->work->declines && type &&
        model->work->declines(model->work->declines_context, type->index,
                              (size_t)(shape - model->work->shapes)))
        return false;
    for (size_t m = 0; m < sp_shape_askers(shape); m++) {
        const sp_member *member = &model->work->members[shape->members[m]];
        if (!member->count && shape->composite)
            continue;
        if ((member->pin && !sp_pin_allows(member->pin, model->vocabulary->kind_sites.at[kind])) ||
            !sp_host_admits(model->vocabulary->kinds.at[kind], member->record))
            return false;
    }
    return true;
}

static bool admits(const void *context, size_t kind, size_t rule) {
    const sp_model *model = context;
    bool answer = kind_admits(model, kind, rule);
    if (model->vocabulary->admitted)
        model->vocabulary->admitted[kind * model->instance.rule_count + rule] = 1 + answer;
    return answer;
}

sp_model *sp_model_build(sp_arena *arena, sp_arena *scratch, const sp_supply *supply,
                         const sp_work *work, const bool *included) {
    sp_model *model = SP_NEW(arena, sp_model, 1);
    sp_vocabulary *vocabulary = SP_NEW(arena, sp_vocabulary, 1);
    *model = (sp_model){.arena = arena,
                        .scratch = scratch,
                        .rules = supply->rules,
                        .supply = supply,
                        .work = work,
                        .vocabulary = vocabulary};
    sp_model_add_items(model, included);
    sp_model_add_offers(model);
    sp_model_add_eligible(model);
    sp_instance *instance = &model->instance;
    instance->kind_count = vocabulary->kinds.count;
    instance->rule_count = vocabulary->rules.count;
    instance->admits = admits;
    instance->admits_context = model;
    if (instance->kind_count * instance->rule_count <= SP_MOST_MATCHES)
        instance->admitted = vocabulary->admitted =
            SP_NEW(arena, uint8_t, instance->kind_count * instance->rule_count);
    return model;
}
