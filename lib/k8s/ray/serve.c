/* A Serve config as work: which deployments there are, and how many replicas each has. */
#include <math.h>
#include <string.h>

#include "k8s/ray/ray.h"

typedef struct serve_reader {
    ray_cluster *cluster;
    scaleplan_record *built;
    k8s_source source;
    ray_ask ask;
    double capacity;      /* target_capacity, in percent */
    const char *app;      /* NULL in the older config */
    const cJSON *running; /* what the service's status says of the application */
    txt_buffer id;
    txt_names ids;
} serve_reader;

static k8s_finding *note_unread(serve_reader *reader, const cJSON *where) {
    return k8s_note(&reader->cluster->findings, K8S_NOT_MODELLED, K8S_ON_EVERY_PLAN,
                    k8s_tag(reader->source, where), NULL);
}

static bool read_range(k8s_source source, const cJSON *config, double *fewest, double *most) {
    return (!config || txt_is_map(config) || k8s_fail_field(source, config, "a map")) &&
           k8s_read_whole(source, ray_option(config, "min_replicas"), 0, fewest) &&
           k8s_read_whole(source, ray_option(config, "max_replicas"), 0, most);
}

static bool read_replicas(serve_reader *reader, const cJSON *deployment, double *replicas) {
    const cJSON *stated = ray_option(deployment, "num_replicas");
    const cJSON *config = ray_option(deployment, "autoscaling_config");
    bool automatic = txt_equals(stated, "auto");
    double fewest = 1, most = automatic ? 100 : 1;
    cJSON *documents = NULL;
    k8s_source inner = reader->source;
    bool ok = !txt_text(config) || k8s_read_embedded(reader->source, config, &documents, &inner);
    if (stated && !automatic && !txt_first(documents ? documents : config)) {
        ok = ok && k8s_read_whole(reader->source, stated, 0, &fewest);
        most = fewest;
    } else {
        ok = ok && read_range(inner, documents ? txt_first(documents) : config, &fewest, &most);
    }
    cJSON_Delete(documents);
    *replicas = reader->ask == RAY_ASK_MINIMUM ? fewest : fmax(fewest, most);
    return ok;
}

static bool begin_work(serve_reader *reader, const char *name, const cJSON *where, ray_work *work) {
    txt_truncate(&reader->id, 0);
    txt_printf(&reader->id, "%s%s%s", reader->app ? reader->app : "", reader->app ? "/" : "", name);
    /* A model's prefill and decode servers share its name. */
    if (k8s_among(&reader->ids, txt_string(&reader->id)))
        txt_printf(&reader->id, "-%zu", reader->ids.count + 1);
    *work = (ray_work){.source = reader->source, .id = txt_string(&reader->id), .ask = reader->ask};
    work->bundles = k8s_add(scaleplan_problem_root(reader->cluster->scratch), SCALEPLAN_FIELD_GANGS,
                            k8s_tag(reader->source, where));
    return k8s_remember(&reader->ids, work->id);
}

static bool end_work(serve_reader *reader, ray_work *work) {
    if (work->replicas > 0 && reader->capacity > 0)
        work->replicas = fmax(round(work->replicas * reader->capacity / 100), 1);
    else
        work->replicas = 0;
    if (work->ask == RAY_ASK_FLOOR &&
        scaleplan_record_number(work->bundles, SCALEPLAN_FIELD_STRATEGY) ==
            SCALEPLAN_STRATEGY_STRICT_SPREAD) {
        k8s_finding *finding =
            k8s_note(&reader->cluster->findings, K8S_NOT_MODELLED, K8S_ON_EVERY_PLAN,
                     scaleplan_record_tag(work->bundles), NULL);
        txt_printf(&finding->message,
                   "On a running cluster, the peak of %s is planned without its STRICT_SPREAD.",
                   work->id);
        txt_put(&finding->hint, "Plan the RayService alone to have it counted.");
    }
    return ray_add_work(reader->cluster, work, reader->built);
}

static bool read_per_node(serve_reader *reader, const cJSON *deployment, const ray_work *work) {
    const cJSON *stated = ray_option(deployment, "max_replicas_per_node");
    double most = 1;
    if (!stated)
        return true;
    if (!k8s_read_whole(reader->source, stated, 1, &most))
        return false;
    scaleplan_record *first = scaleplan_record_at(work->bundles, SCALEPLAN_FIELD_BUNDLES, 0);
    if (scaleplan_record_count(work->bundles, SCALEPLAN_FIELD_BUNDLES) == 1) {
        scaleplan_record_set_number(first, SCALEPLAN_FIELD_MAX_PER_NODE, most);
        return true;
    }
    k8s_finding *finding = note_unread(reader, stated);
    txt_printf(
        &finding->message,
        "max_replicas_per_node of %s is left out: Serve refuses it beside a placement group.",
        work->id);
    txt_put(&finding->hint, "Remove it.");
    return true;
}

/* Replicas that the service's status calls healthy already have their room. */
static bool is_served(const serve_reader *reader, const char *deployment) {
    const cJSON *status = txt_get(txt_get(reader->running, "serveDeploymentStatuses"), deployment);
    return status ? txt_equals(txt_get(status, "status"), "HEALTHY")
                  : txt_equals(txt_get(reader->running, "status"), "RUNNING");
}

static void check_fields(const serve_reader *reader, const cJSON *deployment) {
    static const char *const known[] = {"num_replicas",
                                        "autoscaling_config",
                                        "min_replicas",
                                        "max_replicas",
                                        "ray_actor_options",
                                        "num_cpus",
                                        "num_gpus",
                                        "memory",
                                        "resources",
                                        "accelerator_type",
                                        "max_replicas_per_node",
                                        "placement_group_bundles",
                                        "placement_group_strategy",
                                        NULL};
    ray_check_fields(reader->cluster, reader->source, deployment, known);
    ray_check_fields(reader->cluster, reader->source, ray_option(deployment, "ray_actor_options"),
                     known);
    ray_check_fields(reader->cluster, reader->source, ray_option(deployment, "autoscaling_config"),
                     known);
}

static void note_gangs(serve_reader *reader, const cJSON *deployment, const ray_work *work) {
    const cJSON *config = txt_get(deployment, "gang_scheduling_config");
    if (!config)
        return;
    k8s_finding *finding = note_unread(reader, config);
    txt_printf(&finding->message,
               "The replicas of %s are planned one by one, though Serve starts them in gangs.",
               work->id);
    txt_put(&finding->hint, "Ask about one gang with --gang.");
}

static void note_defaults(serve_reader *reader, const cJSON *deployment, const ray_work *work) {
    bool sized = ray_option(deployment, "ray_actor_options") ||
                 txt_first(txt_get(deployment, "placement_group_bundles"));
    bool counted =
        ray_option(deployment, "num_replicas") || ray_option(deployment, "autoscaling_config");
    if (sized && counted)
        return;
    k8s_finding *finding = note_unread(reader, deployment);
    txt_printf(&finding->message,
               "The %s of %s are set only in its code, if at all. This plan takes Serve's default, "
               "%s.",
               sized     ? "replicas"
               : counted ? "resources"
                         : "replicas and resources",
               work->id,
               sized     ? "one replica"
               : counted ? "1 CPU for each replica"
                         : "one replica of 1 CPU");
    txt_printf(&finding->hint, "State them in the config, as in: %s%s%s",
               counted ? "" : "num_replicas: 2", sized || counted ? "" : " and ",
               sized ? "" : "ray_actor_options: {num_cpus: 1, num_gpus: 1}");
}

static bool read_deployment(serve_reader *reader, const cJSON *deployment) {
    const char *name = "deployment";
    ray_work work;
    if (!k8s_read_text(reader->source, txt_get(deployment, "name"), &name) ||
        !begin_work(reader, name, deployment, &work) ||
        !read_replicas(reader, deployment, &work.replicas))
        return false;
    check_fields(reader, deployment);
    if (is_served(reader, name))
        return true;
    if (!ray_read_replica(&work, deployment))
        return false;
    note_defaults(reader, deployment, &work);
    note_gangs(reader, deployment, &work);
    return read_per_node(reader, deployment, &work) && end_work(reader, &work);
}

static bool read_model(serve_reader *reader, const cJSON *model) {
    if (txt_text(model)) {
        k8s_finding *finding = note_unread(reader, model);
        txt_printf(&finding->message, "The model in %s is not read, so its replicas are left out.",
                   txt_text(model));
        txt_put(&finding->hint, "Write its config here, in place of the file's name.");
        return true;
    }
    const char *name = "model";
    const cJSON *deployment;
    double ranks = 1;
    ray_work work;
    if (!k8s_read_map(reader->source, model, "deployment_config", &deployment) ||
        !k8s_read_text(reader->source, txt_at(model, "model_loading_config.model_id"), &name) ||
        !k8s_read_whole(reader->source, txt_at(model, "engine_kwargs.data_parallel_size"), 1,
                        &ranks) ||
        !begin_work(reader, name, model, &work) ||
        !read_replicas(reader, deployment, &work.replicas) ||
        !ray_read_model_replica(reader->cluster, &work, model) ||
        !read_per_node(reader, deployment, &work))
        return false;
    /* Each data-parallel rank is a replica of its own, on one node. */
    work.replicas *= ranks;
    if (ranks > 1)
        scaleplan_record_set_number(work.bundles, SCALEPLAN_FIELD_STRATEGY,
                                    SCALEPLAN_STRATEGY_STRICT_PACK);
    return is_served(reader, NULL) || end_work(reader, &work);
}

static bool read_application(serve_reader *reader, const cJSON *application) {
    static const char *const single_models[] = {"llm_config", "prefill_config", "decode_config"};
    const cJSON *deployments, *models, *arguments = txt_get(application, "args");
    size_t before = reader->ids.count + reader->cluster->findings.count;
    if (!k8s_read_list(reader->source, application, "deployments", &deployments) ||
        !k8s_read_list(reader->source, application, "args.llm_configs", &models))
        return false;
    TXT_EACH(deployment, deployments) {
        if (!read_deployment(reader, deployment))
            return false;
    }
    TXT_EACH(model, models) {
        if (!read_model(reader, model))
            return false;
    }
    for (size_t i = 0; i < K8S_COUNT(single_models); i++) {
        const cJSON *model = txt_get(arguments, single_models[i]);
        if (model && !read_model(reader, model))
            return false;
    }
    if (before == reader->ids.count + reader->cluster->findings.count && !is_served(reader, NULL)) {
        k8s_finding *finding = note_unread(reader, application);
        txt_printf(
            &finding->message,
            "The deployments of application %s and their resources are set only in its code, "
            "so this plan leaves them out.",
            reader->app ? reader->app : "default");
        txt_put(&finding->hint, "List them under deployments, as `serve build` does, or ask with "
                                "--demand or the output of `ray status -v`.");
    }
    return true;
}

static bool read_config(serve_reader *reader, const cJSON *config, const cJSON *statuses) {
    const cJSON *applications;
    if (!k8s_read_list(reader->source, config, "applications", &applications) ||
        !k8s_read_quantity(reader->source, txt_get(config, "target_capacity"), &reader->capacity))
        return false;
    if (!applications && (txt_get(config, "deployments") || ray_option(config, "import_path")))
        return read_application(reader, config);
    TXT_EACH(application, applications) {
        reader->app = "default";
        if (!k8s_read_text(reader->source, txt_get(application, "name"), &reader->app))
            return false;
        reader->running = txt_get(statuses, reader->app);
        if (!read_application(reader, application))
            return false;
    }
    return true;
}

bool ray_build_service(ray_cluster *cluster, const ray_object *service, ray_ask ask,
                       scaleplan_record *built) {
    serve_reader reader = {
        .cluster = cluster, .built = built, .source = service->source, .ask = ask, .capacity = 100};
    const cJSON *config = service->kind == RAY_SERVE_CONFIG
                              ? service->tree
                              : txt_at(service->tree, "spec.serveConfigV2");
    const cJSON *active = txt_at(service->tree, "status.activeServiceStatus");
    bool trusted = active && cluster->chosen && ask == RAY_ASK_MINIMUM && cluster->running &&
                   txt_equals(txt_get(active, "rayClusterName"), ray_live_name(cluster));
    cJSON *documents = NULL;
    bool ok =
        !txt_text(config) || k8s_read_embedded(service->source, config, &documents, &reader.source);
    config = documents ? txt_first(documents) : config;
    ok = ok && read_config(&reader, config ? config : txt_at(service->tree, "spec.serveConfig"),
                           trusted ? txt_get(active, "applicationStatuses") : NULL);
    ok = ok && !reader.id.failed;
    cJSON_Delete(documents);
    txt_buffer_free(&reader.id);
    txt_names_free(&reader.ids);
    return ok;
}
