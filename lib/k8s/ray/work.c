/* Ray's actors, label selectors and placement groups as demands, gangs and floors. */
#include <math.h>
#include <string.h>

#include "k8s/ray/ray.h"

const cJSON *ray_option(const cJSON *map, const char *name) {
    char camel[64] = "";
    size_t size = 0;
    for (const char *at = name; *at && size + 1 < sizeof camel; at++) {
        if (*at != '_')
            camel[size++] = (char)(at > name && at[-1] == '_' ? *at - 'a' + 'A' : *at);
    }
    return txt_get(map, name) ? txt_get(map, name) : txt_get(map, camel);
}

/* A map, or text that holds one. */
static bool read_resources(k8s_source source, const cJSON *item, scaleplan_record *demand) {
    if (!txt_text(item))
        return ray_read_amounts(source, item, demand);
    cJSON *documents;
    k8s_source inner;
    bool ok = k8s_read_embedded(source, item, &documents, &inner) &&
              (!txt_first(documents) || txt_is_map(txt_first(documents)) ||
               k8s_fail_field(source, item, "JSON such as {\"Renderer\": 1}")) &&
              ray_read_amounts(inner, txt_first(documents), demand);
    cJSON_Delete(documents);
    return ok;
}

static bool read_amount(k8s_source source, const cJSON *item, double amount, const char *resource,
                        scaleplan_record *demand) {
    if (!k8s_read_quantity(source, item, &amount))
        return false;
    if (amount > 0)
        k8s_set(demand, resource, amount);
    return true;
}

/* "a", "!a", "in(a, b)" or "!in(a, b)". */
static bool read_condition(const char *key, const char *text, scaleplan_record *term) {
    scaleplan_record *condition = scaleplan_record_add(term, SCALEPLAN_FIELD_CONDITIONS);
    bool negated = *text == '!';
    text += negated;
    scaleplan_record_set_text(condition, SCALEPLAN_FIELD_KEY, key);
    scaleplan_record_set_number(condition, SCALEPLAN_FIELD_OPERATOR,
                                negated ? SCALEPLAN_OPERATOR_NOT : SCALEPLAN_OPERATOR_IN);
    if (strncmp(text, "in(", 3)) {
        scaleplan_record_set_text(condition, SCALEPLAN_FIELD_VALUES, text);
        return true;
    }
    txt_buffer value = {0};
    for (text += 3; *(text += strspn(text, ", )")); text += strcspn(text, ", )")) {
        txt_truncate(&value, 0);
        txt_append(&value, text, strcspn(text, ", )"));
        scaleplan_record_set_text(condition, SCALEPLAN_FIELD_VALUES, txt_string(&value));
    }
    bool ok = !value.failed;
    txt_buffer_free(&value);
    return ok;
}

bool ray_read_selector(k8s_source source, const cJSON *selector, scaleplan_record *demand) {
    if (!selector)
        return true;
    if (!txt_is_map(selector))
        return k8s_fail_field(source, selector, "a map of labels");
    scaleplan_record *term = scaleplan_record_add(demand, SCALEPLAN_FIELD_SELECTOR);
    TXT_EACH(label, selector) {
        const char *text = "";
        if (!k8s_read_text(source, label, &text) || !read_condition(label->string, text, term))
            return false;
    }
    return true;
}

bool ray_read_actor(k8s_source source, const cJSON *options, scaleplan_record *demand) {
    const char *accelerator = "";
    const cJSON *selector = txt_get(options, "label_selector"), *fallbacks;
    if (!k8s_read_list(source, options, "fallback_strategy", &fallbacks) ||
        !read_amount(source, ray_option(options, "num_cpus"), 1, "CPU", demand) ||
        !read_amount(source, ray_option(options, "num_gpus"), 0, "GPU", demand) ||
        !read_amount(source, txt_get(options, "memory"), 0, "memory", demand) ||
        !read_resources(source, txt_get(options, "resources"), demand) ||
        !k8s_read_text(source, ray_option(options, "accelerator_type"), &accelerator) ||
        !ray_read_selector(source, selector, demand))
        return false;
    if (*accelerator)
        scaleplan_record_set_text(demand, SCALEPLAN_FIELD_ACCELERATOR_TYPE, accelerator);
    TXT_EACH(fallback, selector ? fallbacks : NULL) {
        const cJSON *next = txt_get(fallback, "label_selector");
        if (!next)
            scaleplan_record_add(demand, SCALEPLAN_FIELD_SELECTOR);
        if (!ray_read_selector(source, next, demand))
            return false;
    }
    return true;
}

static void set_term(scaleplan_record *demand, const scaleplan_record *term) {
    scaleplan_record_clear(demand, SCALEPLAN_FIELD_SELECTOR);
    scaleplan_record_merge(scaleplan_record_add(demand, SCALEPLAN_FIELD_SELECTOR), term);
}

static bool is_feasible(const scaleplan_record *problem, const txt_names *types,
                        const scaleplan_record *demand) {
    K8S_EACH(type, problem, SCALEPLAN_FIELD_NODE_TYPES) {
        if (scaleplan_record_number(type, SCALEPLAN_FIELD_MAX) > 0 &&
            scaleplan_record_number(type, SCALEPLAN_FIELD_AVAILABLE) > 0 &&
            scaleplan_demand_fit(demand, type, NULL) == SCALEPLAN_FIT_YES)
            return true;
    }
    K8S_EACH(node, problem, SCALEPLAN_FIELD_NODES) {
        size_t type = txt_names_find(types, scaleplan_record_text(node, SCALEPLAN_FIELD_TYPE));
        if (k8s_state_of(node) <= SCALEPLAN_STATE_PENDING &&
            scaleplan_demand_fit(demand,
                                 scaleplan_record_at(problem, SCALEPLAN_FIELD_NODE_TYPES, type),
                                 node) == SCALEPLAN_FIT_YES)
            return true;
    }
    return false;
}

/* Where none can be met, all stay, so that the explanation covers them. */
static void choose_fallback(const ray_cluster *cluster, const scaleplan_record *problem,
                            const txt_names *types, scaleplan_record *demand) {
    scaleplan_record *all =
        k8s_add(scaleplan_problem_root(cluster->scratch), SCALEPLAN_FIELD_DEMANDS, 0);
    scaleplan_record_merge(all, demand);
    K8S_EACH(term, all, SCALEPLAN_FIELD_SELECTOR) {
        set_term(demand, term);
        if (is_feasible(problem, types, demand))
            return;
    }
    scaleplan_record_merge(demand, all);
}

bool ray_choose_fallbacks(const ray_cluster *cluster, scaleplan_record *problem) {
    static const scaleplan_field lists[] = {SCALEPLAN_FIELD_DEMANDS, SCALEPLAN_FIELD_FLOORS};
    txt_names types = {0};
    bool ok = k8s_index(&types, problem, SCALEPLAN_FIELD_NODE_TYPES, SCALEPLAN_FIELD_NAME);
    for (size_t i = 0; ok && cluster->with_fallbacks.count && i < K8S_COUNT(lists); i++) {
        K8S_EACH(demand, problem, lists[i]) {
            if (k8s_among(&cluster->with_fallbacks,
                          scaleplan_record_text(demand, SCALEPLAN_FIELD_ID)))
                choose_fallback(cluster, problem, &types, demand);
        }
    }
    txt_names_free(&types);
    return ok && !scaleplan_record_status(scaleplan_problem_root(cluster->scratch), NULL);
}

bool ray_build_job(ray_cluster *cluster, const ray_object *job, scaleplan_record *built) {
    const cJSON *spec = txt_get(job->tree, "spec");
    const char *state = txt_text(txt_at(job->tree, "status.jobStatus"));
    if (ray_is_finished(job) || (state && *state && strcmp(state, "PENDING")))
        return true;
    scaleplan_record *demand =
        k8s_add(scaleplan_problem_root(cluster->scratch), SCALEPLAN_FIELD_DEMANDS, job->source.tag);
    if (!read_amount(job->source, txt_get(spec, "entrypointNumCpus"), 0, "CPU", demand) ||
        !read_amount(job->source, txt_get(spec, "entrypointNumGpus"), 0, "GPU", demand) ||
        !read_resources(job->source, txt_get(spec, "entrypointResources"), demand))
        return false;
    /* An entrypoint that asks for nothing runs on the head. */
    if (!scaleplan_record_count(demand, SCALEPLAN_FIELD_RESOURCES))
        return true;
    txt_buffer id = {0};
    txt_printf(&id, "%s%sentrypoint", job->name, *job->name ? "/" : "");
    scaleplan_record_set_text(demand, SCALEPLAN_FIELD_ID, txt_string(&id));
    scaleplan_record_merge(scaleplan_record_add(built, SCALEPLAN_FIELD_DEMANDS), demand);
    bool ok = !id.failed;
    txt_buffer_free(&id);
    return ok;
}

bool ray_fail_bundles(scaleplan_loader *loader, uint64_t tag) {
    txt_fault fault = {0};
    txt_fail(&fault, SCALEPLAN_ERROR_LIMIT, 0,
             "the placement groups have more than %d bundles in all. Ask about fewer replicas.",
             RAY_MAX_BUNDLES);
    return io_fail_fault(loader, tag, &fault);
}

static double count_of(const scaleplan_record *bundle) {
    return scaleplan_record_number(bundle, SCALEPLAN_FIELD_COUNT);
}

static scaleplan_record *add_copy(const ray_work *work, const scaleplan_record *original,
                                  scaleplan_field list, size_t number, txt_buffer *id,
                                  scaleplan_record *built) {
    scaleplan_record *copy = scaleplan_record_add(built, list);
    scaleplan_record_merge(copy, original);
    txt_truncate(id, 0);
    txt_put(id, work->id);
    if (number)
        txt_printf(id, "#%zu", number);
    scaleplan_record_set_text(copy, SCALEPLAN_FIELD_ID, txt_string(id));
    return copy;
}

/* A floor is no gang: bundles that must share a node are added up, and the rest stand alone. */
static void add_floors(const ray_cluster *cluster, const ray_work *work, txt_buffer *id,
                       scaleplan_record *built) {
    double strategy = scaleplan_record_number(work->bundles, SCALEPLAN_FIELD_STRATEGY);
    scaleplan_record *whole = NULL;
    K8S_EACH(bundle, work->bundles, SCALEPLAN_FIELD_BUNDLES) {
        if (strategy != SCALEPLAN_STRATEGY_STRICT_PACK) {
            scaleplan_record_set_number(
                add_copy(work, bundle, SCALEPLAN_FIELD_FLOORS, bundle_index + 1, id, built),
                SCALEPLAN_FIELD_COUNT, count_of(bundle) * work->replicas);
            continue;
        }
        if (!whole) {
            whole = add_copy(work, bundle, SCALEPLAN_FIELD_FLOORS, 0, id, built);
            scaleplan_record_clear(whole, SCALEPLAN_FIELD_RESOURCES);
            scaleplan_record_set_number(whole, SCALEPLAN_FIELD_COUNT, work->replicas);
        }
        K8S_EACH_RESOURCE(name, bundle) {
            double sum = k8s_amount(whole, name) + k8s_amount(bundle, name) * count_of(bundle);
            /* More than one device must be whole, and 0.1 + 0.2 is not 0.3. */
            bool rounds_up = sum > 1 && scaleplan_problem_is_device(cluster->scratch, name);
            k8s_set(whole, name, rounds_up ? ceil(sum - 1e-6) : round(sum * 1e4) / 1e4);
        }
    }
}

bool ray_add_work(ray_cluster *cluster, const ray_work *work, scaleplan_record *built) {
    size_t bundles = scaleplan_record_count(work->bundles, SCALEPLAN_FIELD_BUNDLES);
    const scaleplan_record *first = scaleplan_record_at(work->bundles, SCALEPLAN_FIELD_BUNDLES, 0);
    bool as_floor = work->ask == RAY_ASK_FLOOR;
    txt_buffer id = {0};
    if (work->replicas == 0 || !first)
        return true;
    if (scaleplan_record_count(first, SCALEPLAN_FIELD_SELECTOR) > 1 &&
        !k8s_remember(&cluster->with_fallbacks, work->id))
        return false;
    if (bundles == 1 && count_of(first) == 1) {
        scaleplan_field list = as_floor ? SCALEPLAN_FIELD_FLOORS : SCALEPLAN_FIELD_DEMANDS;
        scaleplan_record_set_number(add_copy(work, first, list, 0, &id, built),
                                    SCALEPLAN_FIELD_COUNT, work->replicas);
    } else if (as_floor) {
        add_floors(cluster, work, &id, built);
    } else {
        if ((double)cluster->bundles + work->replicas * (double)bundles > RAY_MAX_BUNDLES)
            return ray_fail_bundles(work->source.loader, scaleplan_record_tag(work->bundles));
        cluster->bundles += (size_t)work->replicas * bundles;
        for (size_t i = 1; i <= (size_t)work->replicas; i++)
            add_copy(work, work->bundles, SCALEPLAN_FIELD_GANGS, work->replicas > 1 ? i : 0, &id,
                     built);
    }
    bool ok = !id.failed;
    txt_buffer_free(&id);
    return ok;
}
