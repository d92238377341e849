/* Hands each object of the inputs to the layer that it belongs to. */
#include <string.h>
#include <strings.h>

#include "k8s/api/state.h"
#include "k8s/plain/plain.h"

static void release(void *opaque) {
    k8s_state *state = opaque;
    ray_free(&state->ray);
    plain_free(state->plain);
}

static bool is_word(const char *option, const char *word) {
    return option && !strcasecmp(option, word);
}

static bool check_end(scaleplan_loader *loader, const char *name) {
    const char *end = io_option(loader, name);
    return !end || is_word(end, "min") || is_word(end, "max") ||
           io_fail(loader, 0, "--%s must be min or max, not \"%s\".", name, end);
}

static bool read_options(k8s_state *state, scaleplan_loader *loader) {
    const char *layer = io_option(loader, "layer");
    if (!check_end(loader, "serve-replicas") || !check_end(loader, "replicas"))
        return false;
    if (layer && !is_word(layer, "ray") && !is_word(layer, "kubernetes"))
        return io_fail(loader, 0, "--layer must be ray or kubernetes, not \"%s\".", layer);
    if (layer || io_option(loader, "cluster"))
        state->layer = is_word(layer, "kubernetes") ? K8S_LAYER_KUBERNETES : K8S_LAYER_RAY;
    return true;
}

static bool read_status(void *opaque, scaleplan_loader *loader, const io_input *input) {
    k8s_state *state = opaque;
    if (!read_options(state, loader))
        return false;
    if (state->layer == K8S_LAYER_KUBERNETES)
        return true;
    state->layer = K8S_LAYER_RAY;
    return ray_read_status(&state->ray, loader, input);
}

static bool claims_document(const cJSON *document) {
    return txt_get(document, "kind") || txt_get(document, "apiVersion") ||
           ray_kind_of(NULL, document) != RAY_NONE;
}

static bool read_plain(k8s_state *state, scaleplan_loader *loader, const io_input *input,
                       const char *kind, const cJSON *object) {
    if (!state->plain)
        state->plain = plain_new();
    return state->plain && plain_read(state->plain, loader, input, kind, object);
}

static bool read_object(k8s_state *state, scaleplan_loader *loader, const io_input *input,
                        const char *kind, const cJSON *object);

static bool is_plain_in_pod_list(const cJSON *item) {
    const cJSON *kind = txt_get(item, "kind");
    return (!kind || txt_equals(kind, "Pod")) && !ray_cluster_of(item) &&
           plain_members_suffice(item);
}

/* Of a Pod that is like an earlier one, only what varies is there, and that is not its kind. */
static bool is_plain_pod(const cJSON *item) {
    return (txt_get(txt_get(item, "metadata"), "name") || txt_get(item, "kind")) &&
           is_plain_in_pod_list(item);
}

/* The items of a typed list, such as the API server's PodList, leave their kind to it. */
static bool read_list(k8s_state *state, scaleplan_loader *loader, const io_input *input,
                      const char *kind, const cJSON *items) {
    k8s_source source = {loader, io_tag(input, txt_line(items)), 0};
    if (items && !txt_is_list(items))
        return k8s_fail_field(source, items, "a list");
    char item_kind[64] = "";
    size_t size = strlen(kind) - strlen("List");
    memcpy(item_kind, kind, size < sizeof item_kind ? size : 0);
    txt_cursor cursor = txt_cursor_open(items);
    cursor.wanted = !*item_kind || !strcmp(item_kind, "Pod") ? plain_pod_members : NULL;
    cursor.suffices = *item_kind ? is_plain_in_pod_list : is_plain_pod;
    bool ok = true;
    for (const cJSON *item; ok && (item = txt_cursor_next(&cursor));) {
        if (cursor.like != TXT_NONE)
            ok = plain_read_like(state->plain, input, cursor.like, item);
        else if (!txt_is_map(item))
            ok = k8s_fail_field(source, item, "a Kubernetes object");
        else
            ok = read_object(state, loader, input, *item_kind ? item_kind : NULL, item) &&
                 (!state->plain || plain_remember(state->plain, &cursor));
    }
    txt_cursor_close(&cursor);
    return ok && (!cursor.fault.status || io_fail_fault(loader, source.tag, &cursor.fault));
}

/* Unknown kinds are skipped, so one that is a slip would lose a whole object in silence. */
static bool check_kind(k8s_source source, const char *kind, const cJSON *object) {
    static const char *const known[] = {
        "Pod",       "Node",       "List",       "Job",    "Deployment", "StatefulSet",
        "DaemonSet", "RayCluster", "RayService", "RayJob", "ReplicaSet", "PodDisruptionBudget"};
    const char *version = txt_text(txt_get(object, "apiVersion"));
    bool is_custom = version && strchr(version, '.');
    for (size_t i = 0; i < K8S_COUNT(known) && strcmp(kind, known[i]); i++) {
        bool of_ray = !strncmp(known[i], "Ray", 3) && !strncasecmp(kind, "Ray", 3);
        if (!strcasecmp(kind, known[i]) ||
            ((of_ray || !is_custom) && scaleplan_spelling_distance(kind, known[i]) <= 1))
            return io_fail(source.loader, k8s_tag(source, txt_get(object, "kind")),
                           "there is no kind \"%s\". Did you mean %s?", kind, known[i]);
    }
    const char *at = kind;
    while (*at > ' ' && *at < 0x7f)
        at++;
    if (*at || at == kind)
        return io_fail(source.loader, k8s_tag(source, txt_get(object, "kind")),
                       "\"%.80s\" is no kind. Write it in ASCII letters, with no spaces.", kind);
    return true;
}

static bool is_list(const char *kind) {
    size_t size = strlen(kind);
    return size >= 4 && !strcmp(kind + size - 4, "List");
}

static bool read_object(k8s_state *state, scaleplan_loader *loader, const io_input *input,
                        const char *kind, const cJSON *object) {
    k8s_source source = {loader, io_tag(input, txt_line(object)), 0};
    if (!k8s_read_text(source, txt_get(object, "kind"), &kind))
        return false;
    ray_kind ray = ray_kind_of(kind, object);
    if (ray != RAY_NONE) {
        if (state->layer == K8S_LAYER_OPEN)
            state->layer = K8S_LAYER_RAY;
        return ray_keep_object(&state->ray, source, ray, object);
    }
    if (!kind)
        return io_fail(loader, source.tag, "this object has no kind. Add one, such as RayCluster.");
    if (!check_kind(source, kind, object))
        return false;
    if (is_list(kind) && !read_list(state, loader, input, kind, txt_get(object, "items")))
        return false;
    if (state->layer != K8S_LAYER_KUBERNETES && !strcmp(kind, "Pod") &&
        !ray_keep_pod(&state->ray, source, object))
        return false;
    if (!state->first_node && !strcmp(kind, "Node"))
        state->first_node = source.tag;
    return state->layer == K8S_LAYER_RAY || read_plain(state, loader, input, kind, object);
}

static bool read_document(void *state, scaleplan_loader *loader, const io_input *input,
                          const cJSON *document) {
    return read_options(state, loader) && read_object(state, loader, input, NULL, document);
}

static bool build_ray(k8s_state *state, scaleplan_loader *loader, const scaleplan_record *given,
                      scaleplan_record *built) {
    if (!state->ray.object_keys.count && !state->ray.status)
        return io_fail(loader, 0,
                       "--layer ray and --cluster need a RayCluster, RayService or RayJob, and the "
                       "inputs hold none. Add one, or plan Nodes with --layer kubernetes.");
    if (state->first_node && !io_option(loader, "layer")) {
        k8s_finding *finding = k8s_note(&state->ray.findings, K8S_NOT_MODELLED, K8S_IF_SCALED,
                                        state->first_node, NULL);
        txt_put(
            &finding->message,
            "This plan is of Ray's pods. It does not ask whether the Nodes have room for them.");
        txt_put(&finding->hint,
                "Plan the Nodes with --layer kubernetes, or confirm with --layer ray.");
    }
    /* Text cut short by a lack of memory must not be blamed on the input. */
    return ray_build(&state->ray, loader, given, built) || io_fail_memory(loader);
}

/* Ray clusters that are yet to be applied are what-ifs, as Deployments are. */
static bool read_footprints(k8s_state *state, scaleplan_loader *loader) {
    bool ok = ray_link_owners(&state->ray);
    for (size_t i = 0; ok && i < state->ray.object_keys.count; i++) {
        const ray_object *object = &state->ray.objects[i];
        io_input input = {.name = io_tag_file(loader, object->source.tag),
                          .number = (uint32_t)(object->source.tag >> 32)};
        cJSON *deployments = ray_footprint(&state->ray, object, io_option(loader, "cluster"));
        ok = deployments;
        TXT_EACH(deployment, deployments) {
            ok = ok && read_plain(state, loader, &input, "Deployment", deployment);
        }
        cJSON_Delete(deployments);
    }
    return ok;
}

static bool build(void *opaque, scaleplan_loader *loader, const scaleplan_record *given,
                  scaleplan_record *built) {
    k8s_state *state = opaque;
    if (state->layer == K8S_LAYER_RAY)
        return build_ray(state, loader, given, built);
    state->layer = K8S_LAYER_KUBERNETES;
    if (!read_footprints(state, loader))
        return false;
    if (state->plain && plain_has_content(state->plain))
        return plain_build(state->plain, given, built);
    plain_free(state->plain);
    state->plain = NULL;
    return scaleplan_record_has(given, SCALEPLAN_FIELD_NODE_TYPES) ||
           scaleplan_record_has(built, SCALEPLAN_FIELD_NODE_TYPES) ||
           io_fail(loader, 0, "the manifests hold nothing to plan: no %sNode, Pod or workload.",
                   io_option(loader, "layer") ? "" : "RayCluster, RayService, RayJob, ");
}

static bool adjust(void *opaque, scaleplan_loader *loader, scaleplan_problem *problem) {
    (void)loader;
    k8s_state *state = opaque;
    if (state->layer == K8S_LAYER_RAY)
        return ray_adjust(&state->ray, scaleplan_problem_root(problem));
    if (state->plain)
        plain_offer_attachments(state->plain, problem);
    return !state->plain || plain_adjust(state->plain, problem);
}

static bool annotate(void *opaque, scaleplan_loader *loader, const scaleplan_problem *problem,
                     scaleplan_plan *plan) {
    k8s_state *state = opaque;
    scaleplan_record *root = scaleplan_plan_root(plan);
    const scaleplan_record *solved = scaleplan_problem_root(problem);
    if (!k8s_add_findings(state, loader, problem, root))
        return false;
    if (state->layer == K8S_LAYER_RAY)
        return ray_reword(&state->ray, solved, root);
    return !state->plain ||
           (plain_check_plan(state->plain, solved, root) && plain_reword(state->plain, root));
}

static const char *const options[] = {"cluster",  "layer",  "serve-replicas", "now",
                                      "replicas", "queued", "split-pools",    NULL};

const io_reader k8s_reader = {
    .state_size = sizeof(k8s_state),
    .release = release,
    .options = options,
    .claims_text = ray_is_status,
    .read_text = read_status,
    .claims_document = claims_document,
    .read_document = read_document,
    .build = build,
    .adjust = adjust,
    .annotate = annotate,
};
