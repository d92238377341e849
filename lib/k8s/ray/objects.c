/* Keeps the Ray resources and configs of the inputs, and settles which cluster is meant. */
#include <string.h>

#include "k8s/ray/ray.h"

enum {
    MOST_LISTED = 12
};

static const char *text_or_empty(const cJSON *item) {
    return txt_text(item) ? txt_text(item) : "";
}

ray_kind ray_kind_of(const char *kind, const cJSON *object) {
    if (!kind && (txt_get(object, "available_node_types") || txt_at(object, "provider.type") ||
                  txt_get(object, "cluster_name")))
        return RAY_LAUNCHER;
    if (!kind)
        return txt_get(object, "applications") ? RAY_SERVE_CONFIG : ray_kind_of_part(object);
    if (strncmp(kind, "Ray", 3))
        return RAY_NONE;
    if (!strcmp(kind, "RayCluster"))
        return txt_at(object, "spec.podTypes") ? RAY_FIRST_OPERATOR : RAY_CLUSTER;
    if (!strcmp(kind, "RayService"))
        return RAY_SERVICE;
    /* Once it is applied, its RayJobs speak for it. */
    if (!strcmp(kind, "RayCronJob") && txt_at(object, "spec.jobTemplate"))
        return txt_at(object, "metadata.resourceVersion") ? RAY_NONE : RAY_JOB;
    return strcmp(kind, "RayJob") ? RAY_NONE : RAY_JOB;
}

static const char *key_of(txt_buffer *key, ray_kind kind, const char *space, const char *name) {
    txt_truncate(key, 0);
    txt_printf(key, "%d/%s/%s", (int)kind, space, name);
    return txt_string(key);
}

/* A RayCronJob is kept as the RayJob that it would make. NULL without memory. */
static cJSON *copy_object(const cJSON *object) {
    cJSON *copy = cJSON_Duplicate(object, true);
    cJSON *spec = cJSON_GetObjectItemCaseSensitive(copy, "spec");
    cJSON *template = cJSON_GetObjectItemCaseSensitive(spec, "jobTemplate");
    if (txt_is_map(template)) {
        cJSON *job_fields = template->child;
        template->child = NULL;
        cJSON_Delete(spec->child);
        spec->child = job_fields;
    }
    return copy;
}

/* The fragments of one input make one cluster, which has no name. */
static bool keep_fragment(ray_cluster *cluster, k8s_source source, const cJSON *fragment) {
    size_t count = cluster->object_keys.count, number = txt_names_add(&cluster->object_keys, "");
    if (number == TXT_NONE)
        return false;
    ray_object *kept = &cluster->objects[number];
    if (number == count)
        *kept = (ray_object){
            .kind = RAY_CLUSTER, .source = source, .name = "", .space = "", .is_fragment = true};
    if (io_tag_at(kept->source.tag, 0) != io_tag_at(source.tag, 0))
        return io_fail(
            source.loader, source.tag,
            "an earlier input is a part of a RayCluster too. Put the groups in one file.");
    kept->tree = ray_wrap_fragment(kept->tree, fragment);
    return kept->tree;
}

/* An object that is given twice is what the later input says. */
bool ray_keep_object(ray_cluster *cluster, k8s_source source, ray_kind kind, const cJSON *object) {
    if (kind == RAY_HELM_VALUES)
        return io_fail(source.loader, source.tag,
                       "these are a Helm chart's values, and the chart has the rest. Render it: "
                       "helm template RELEASE kuberay/ray-cluster -f %s | scaleplan plan -",
                       io_tag_file(source.loader, source.tag));
    if (!txt_at(object, "metadata.resourceVersion") && !k8s_check_rendered(source, object))
        return false;
    ray_object *objects = txt_grow(cluster->objects, &cluster->object_capacity,
                                   cluster->object_keys.count, sizeof *objects);
    if (!objects)
        return false;
    cluster->objects = objects;
    if (kind == RAY_FRAGMENT)
        return keep_fragment(cluster, source, object);
    ray_object kept = {.kind = kind, .source = source, .tree = copy_object(object)};
    kept.runs_elsewhere = kind == RAY_SERVE_CONFIG;
    kept.name =
        text_or_empty(txt_at(kept.tree, kind == RAY_LAUNCHER ? "cluster_name" : "metadata.name"));
    kept.space = text_or_empty(txt_at(kept.tree, "metadata.namespace"));
    txt_buffer key = {0};
    key_of(&key, kind, kept.space,
           kind == RAY_SERVE_CONFIG ? io_tag_file(source.loader, source.tag) : kept.name);
    size_t number =
        kept.tree && !key.failed ? txt_names_add(&cluster->object_keys, key.data) : TXT_NONE;
    txt_buffer_free(&key);
    if (number == TXT_NONE) {
        cJSON_Delete(kept.tree);
        return false;
    }
    cJSON_Delete(objects[number].tree);
    objects[number] = kept;
    return true;
}

/* A file on disk often leaves its namespace to kubectl. */
static ray_object *find(const ray_cluster *cluster, txt_buffer *key, ray_kind kind,
                        const char *space, const char *name) {
    const char *spaces[] = {space, *space ? "" : "default"};
    for (size_t i = 0; name && i < K8S_COUNT(spaces); i++) {
        size_t number = txt_names_find(&cluster->object_keys, key_of(key, kind, spaces[i], name));
        if (number != TXT_NONE)
            return &cluster->objects[number];
    }
    return NULL;
}

static const char *selected_name(const ray_object *job) {
    return txt_text(txt_get(txt_at(job->tree, "spec.clusterSelector"), "ray.io/cluster"));
}

/* The RayCluster that a service or a job says it runs on, or NULL. */
static const char *child_name(const ray_object *object) {
    static const char *const paths[] = {"status.activeServiceStatus.rayClusterName",
                                        "status.pendingServiceStatus.rayClusterName",
                                        "status.rayClusterName"};
    for (size_t i = 0; i < K8S_COUNT(paths); i++)
        if (*text_or_empty(txt_at(object->tree, paths[i])))
            return txt_text(txt_at(object->tree, paths[i]));
    return selected_name(object);
}

static const char *owner_name(const ray_object *child, const char *kind) {
    const cJSON *labels = txt_at(child->tree, "metadata.labels");
    if (txt_equals(txt_get(labels, "ray.io/originated-from-crd"), kind))
        return txt_text(txt_get(labels, "ray.io/originated-from-cr-name"));
    return txt_text(
        txt_get(k8s_find(txt_at(child->tree, "metadata.ownerReferences"), "kind", kind), "name"));
}

static void adopt(ray_object *owner, ray_object *child) {
    if (!owner || !child)
        return;
    owner->runs_elsewhere = true;
    if (!selected_name(owner))
        child->owner = owner;
}

bool ray_link_owners(ray_cluster *cluster) {
    txt_buffer key = {0};
    for (size_t i = 0; i < cluster->object_keys.count; i++) {
        ray_object *object = &cluster->objects[i];
        const char *space = object->space;
        if (object->kind == RAY_CLUSTER) {
            adopt(find(cluster, &key, RAY_SERVICE, space, owner_name(object, "RayService")),
                  object);
            adopt(find(cluster, &key, RAY_JOB, space, owner_name(object, "RayJob")), object);
        } else if (object->kind == RAY_SERVICE || object->kind == RAY_JOB) {
            adopt(object, find(cluster, &key, RAY_CLUSTER, space, child_name(object)));
        }
    }
    bool ok = !key.failed;
    txt_buffer_free(&key);
    return ok;
}

static const char *space_of(const ray_object *object) {
    return *object->space ? object->space : "default";
}

static bool is_called(const ray_object *object, const char *wanted) {
    const char *slash = strchr(wanted, '/');
    if (!slash)
        return !strcmp(wanted, object->name);
    size_t size = (size_t)(slash - wanted);
    return !strcmp(slash + 1, object->name) &&
           (!*object->space || (!strncmp(wanted, object->space, size) && !object->space[size]));
}

/* A service's name stands for its active cluster, though it has two during an upgrade. */
bool ray_is_wanted(const ray_object *object, const char *wanted) {
    if (object->runs_elsewhere)
        return false;
    if (!wanted || is_called(object, wanted))
        return true;
    const char *active = object->owner ? child_name(object->owner) : NULL;
    return object->owner && is_called(object->owner, wanted) &&
           (!active || !strcmp(active, object->name));
}

static bool refuse_choice(const ray_cluster *cluster, scaleplan_loader *loader, const char *wanted,
                          size_t matches) {
    txt_buffer names = {0};
    size_t listed = 0;
    for (size_t i = 0; i < cluster->object_keys.count; i++) {
        const ray_object *object = &cluster->objects[i];
        if (!ray_is_wanted(object, matches ? wanted : NULL) || listed++ >= MOST_LISTED)
            continue;
        txt_printf(&names, "%s%s/%s", listed > 1 ? ", " : "", space_of(object), object->name);
        if (object->owner)
            txt_printf(&names, " (of %s)", object->owner->name);
    }
    if (listed > MOST_LISTED)
        txt_printf(&names, " and %zu more", listed - MOST_LISTED);
    if (names.failed)
        io_fail_memory(loader);
    else if (matches)
        io_fail(
            loader, 0,
            "the inputs hold %zu Ray clusters: %s. Choose one with --cluster NAMESPACE/NAME, or "
            "plan the Nodes under them with --layer kubernetes.",
            matches, txt_string(&names));
    else
        io_fail(loader, 0, "--cluster %s names none of the Ray clusters in the inputs: %s.", wanted,
                listed ? txt_string(&names) : "there are none");
    txt_buffer_free(&names);
    return false;
}

const char *ray_spec_path(ray_kind kind) {
    if (kind == RAY_SERVICE)
        return "spec.rayClusterConfig";
    return kind == RAY_JOB ? "spec.rayClusterSpec" : kind == RAY_LAUNCHER ? "" : "spec";
}

static bool find_spec(ray_cluster *cluster) {
    const ray_object *chosen = cluster->chosen;
    const char *path = ray_spec_path(chosen->kind);
    cluster->source = chosen->source;
    if (!k8s_read_map(chosen->source, chosen->tree, path, &cluster->spec))
        return false;
    if (!cluster->spec && selected_name(chosen))
        return io_fail(chosen->source.loader, chosen->source.tag,
                       "this RayJob runs on the RayCluster %s, which is not among the inputs. Add "
                       "the output of `kubectl get raycluster,pods -o json`.",
                       selected_name(chosen));
    return cluster->spec || io_fail(chosen->source.loader, chosen->source.tag,
                                    "%s is missing, so there are no groups to plan for.", path);
}

bool ray_is_finished(const ray_object *job) {
    const cJSON *state = txt_at(job->tree, "status.jobDeploymentStatus");
    return txt_equals(state, "Complete") || txt_equals(state, "Failed") ||
           txt_equals(state, "ValidationFailed");
}

/* A namespace keeps its finished RayJobs long after their clusters have gone. */
static void pass_over_finished(ray_cluster *cluster) {
    ray_object *objects = cluster->objects;
    bool others = false;
    for (size_t i = 0; i < cluster->object_keys.count; i++)
        others = others || (!objects[i].runs_elsewhere && !ray_is_finished(&objects[i]));
    for (size_t i = 0; others && i < cluster->object_keys.count; i++)
        objects[i].runs_elsewhere = objects[i].runs_elsewhere || ray_is_finished(&objects[i]);
}

bool ray_choose(ray_cluster *cluster, scaleplan_loader *loader) {
    const char *wanted = io_option(loader, "cluster");
    if (!ray_link_owners(cluster))
        return false;
    if (!wanted)
        pass_over_finished(cluster);
    size_t matches = 0;
    for (size_t i = 0; i < cluster->object_keys.count; i++) {
        if (ray_is_wanted(&cluster->objects[i], wanted)) {
            cluster->chosen = &cluster->objects[i];
            matches++;
        }
    }
    if (!matches && !wanted)
        return true;
    return matches == 1 ? find_spec(cluster) : refuse_choice(cluster, loader, wanted, matches);
}

bool ray_runs_on_chosen(const ray_cluster *cluster, const ray_object *object) {
    const ray_object *chosen = cluster->chosen;
    const char *selected = selected_name(object);
    if (!chosen)
        return false;
    return object == chosen || object == chosen->owner ||
           (selected && !strcmp(selected, chosen->name) &&
            (!*object->space || !strcmp(object->space, space_of(chosen))));
}

const char *ray_live_name(const ray_cluster *cluster) {
    const ray_object *chosen = cluster->chosen;
    bool has_child = chosen->kind == RAY_SERVICE || chosen->kind == RAY_JOB;
    return has_child ? child_name(chosen) : chosen->name;
}
