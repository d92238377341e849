/* What one replica of a Serve deployment, or of a model in llm_configs, needs. */
#include <math.h>
#include <string.h>

#include "k8s/ray/ray.h"

static scaleplan_record *add_bundle(const ray_work *work) {
    return k8s_add(work->bundles, SCALEPLAN_FIELD_BUNDLES, scaleplan_record_tag(work->bundles));
}

static bool read_strategy(k8s_source source, const cJSON *strategy, const ray_work *work) {
    const char *name;
    for (size_t i = 0;
         (name = scaleplan_field_choice(SCALEPLAN_KIND_GANG, SCALEPLAN_FIELD_STRATEGY, i)); i++) {
        if (txt_equals(strategy, name)) {
            scaleplan_record_set_text(work->bundles, SCALEPLAN_FIELD_STRATEGY, name);
            return true;
        }
    }
    return !strategy ||
           k8s_fail_field(source, strategy, "PACK, SPREAD, STRICT_PACK or STRICT_SPREAD");
}

/* One selector stands for all bundles; otherwise each has its own. */
static bool read_bundles(k8s_source source, const cJSON *bundles, const cJSON *selectors,
                         const ray_work *work) {
    const cJSON *selector = txt_first(selectors);
    bool shared = selector && !selector->next;
    TXT_EACH(amounts, bundles) {
        scaleplan_record *bundle = add_bundle(work);
        if (!ray_read_amounts(source, amounts, bundle) ||
            !ray_read_selector(source, selector, bundle))
            return false;
        selector = selector && !shared ? selector->next : selector;
    }
    return true;
}

static void ask_for_accelerator(scaleplan_record *bundle, const char *accelerator) {
    if (accelerator && *accelerator &&
        !scaleplan_record_has(bundle, SCALEPLAN_FIELD_ACCELERATOR_TYPE))
        scaleplan_record_set_text(bundle, SCALEPLAN_FIELD_ACCELERATOR_TYPE, accelerator);
}

bool ray_read_replica(const ray_work *work, const cJSON *deployment) {
    k8s_source source = work->source;
    const cJSON *options = ray_option(deployment, "ray_actor_options"), *bundles, *selectors;
    if (!k8s_read_list(source, deployment, "placement_group_bundles", &bundles) ||
        !k8s_read_list(source, deployment, "placement_group_bundle_label_selector", &selectors))
        return false;
    if (!txt_first(bundles))
        return ray_read_actor(source, options, add_bundle(work));
    if (!read_bundles(source, bundles, selectors, work))
        return false;
    /* The replica's actor runs inside the first bundle. */
    ask_for_accelerator(scaleplan_record_at(work->bundles, SCALEPLAN_FIELD_BUNDLES, 0),
                        txt_text(txt_get(options, "accelerator_type")));
    return read_strategy(source, txt_get(deployment, "placement_group_strategy"), work);
}

/* A bundle for each of tensor times pipeline parallelism: by default, of one `device`. The first
 * stands apart, since the server's actor joins it. */
static bool add_workers(const ray_work *work, const cJSON *model, const char *device) {
    const cJSON *engine = txt_get(model, "engine_kwargs");
    const cJSON *stated = txt_at(model, "placement_group_config.bundle_per_worker");
    stated = stated ? stated : txt_get(model, "resources_per_bundle");
    double tensor = 1, pipeline = 1;
    if (!k8s_read_whole(work->source, txt_get(engine, "tensor_parallel_size"), 1, &tensor) ||
        !k8s_read_whole(work->source, txt_get(engine, "pipeline_parallel_size"), 1, &pipeline))
        return false;
    const double counts[] = {1, tensor * pipeline - 1};
    for (size_t i = 0; i < K8S_COUNT(counts) && counts[i] > 0; i++) {
        scaleplan_record *bundle = add_bundle(work);
        scaleplan_record_set_number(bundle, SCALEPLAN_FIELD_COUNT, counts[i]);
        if (!ray_read_amounts(work->source, stated, bundle))
            return false;
        if (!txt_first(stated))
            k8s_set(bundle, device, 1);
    }
    return true;
}

static bool add_server(const ray_cluster *cluster, const ray_work *work, const cJSON *model) {
    scaleplan_record *first = scaleplan_record_at(work->bundles, SCALEPLAN_FIELD_BUNDLES, 0);
    scaleplan_record *actor = k8s_add(scaleplan_problem_root(cluster->scratch),
                                      SCALEPLAN_FIELD_DEMANDS, scaleplan_record_tag(first));
    if (!ray_read_actor(work->source, txt_at(model, "deployment_config.ray_actor_options"), actor))
        return false;
    K8S_EACH_RESOURCE(name, actor) {
        k8s_set(first, name,
                round((k8s_amount(first, name) + k8s_amount(actor, name)) * 1e4) / 1e4);
    }
    return true;
}

bool ray_read_model_replica(const ray_cluster *cluster, const ray_work *work, const cJSON *model) {
    k8s_source source = work->source;
    const cJSON *bundles;
    const char *accelerator = "";
    bool use_cpu = false;
    if (!k8s_read_list(source, model, "placement_group_config.bundles", &bundles) ||
        !k8s_read_flag(source, txt_get(model, "use_cpu"), &use_cpu) ||
        !k8s_read_text(source, txt_get(model, "accelerator_type"), &accelerator) ||
        !read_strategy(source, txt_at(model, "placement_group_config.strategy"), work))
        return false;
    const char *device = use_cpu ? "CPU" : strncmp(accelerator, "TPU", 3) ? "GPU" : "TPU";
    if (!(txt_first(bundles) ? read_bundles(source, bundles, NULL, work)
                             : add_workers(work, model, device)))
        return false;
    K8S_EACH(bundle, use_cpu ? NULL : work->bundles, SCALEPLAN_FIELD_BUNDLES) {
        ask_for_accelerator(bundle, strcmp(accelerator, "A10") ? accelerator : "A10G");
    }
    /* A model that names a TPU topology runs on one slice. */
    if (txt_at(model, "accelerator_config.topology"))
        scaleplan_record_set_text(work->bundles, SCALEPLAN_FIELD_WITHIN, "replica");
    return add_server(cluster, work, model);
}
