/* Where a group names its custom resources: reading that, and writing it as it should be. */
#include <math.h>
#include <string.h>

#include "k8s/ray/ray.h"
#include "text/escape.h"
#include "text/number.h"

bool ray_read_amounts(k8s_source source, const cJSON *map, scaleplan_record *record) {
    if (map && !txt_is_map(map))
        return k8s_fail_field(source, map, "a map of resources to amounts");
    TXT_EACH(entry, map) {
        double amount = 0;
        if (!k8s_read_quantity(source, entry, &amount))
            return false;
        k8s_set(record, entry->string, amount);
    }
    return true;
}

/* The three ways in which the resources string is read. */
typedef enum reading {
    AS_AUTOSCALER, /* drops the first and last character and each backslash; wants JSON */
    AS_OPERATOR,   /* trims quotes; wants JSON */
    AS_MEANT       /* does both, and takes Python's and YAML's spellings too */
} reading;

/* The list of one map, or NULL. Sets *no_memory if that is why. */
static cJSON *parse_string(const char *text, reading how, bool *no_memory) {
    static const char quotes[] = "'\"` \t\r\n\\";
    size_t first = 0, end = strlen(text);
    if (how == AS_AUTOSCALER && end >= 2)
        first = 1, end--;
    while (how != AS_AUTOSCALER && first < end && strchr(quotes, text[first]))
        first++;
    while (how != AS_AUTOSCALER && first < end && strchr(quotes, text[end - 1]))
        end--;
    txt_buffer inner = {0};
    for (size_t i = first; i < end; i++) {
        if (how == AS_OPERATOR || text[i] != '\\')
            txt_append(&inner, &text[i], 1);
    }
    txt_fault fault = {0};
    cJSON *documents = txt_parse_json(txt_string(&inner), inner.size, 1, NULL, &fault);
    if (!documents && how == AS_MEANT && fault.status != SCALEPLAN_ERROR_MEMORY)
        documents = txt_parse_yaml(txt_string(&inner), inner.size, 1, &fault);
    *no_memory = *no_memory || inner.failed || fault.status == SCALEPLAN_ERROR_MEMORY;
    txt_buffer_free(&inner);
    if (txt_is_map(txt_first(documents)) && !txt_first(documents)->next)
        return documents;
    cJSON_Delete(documents);
    return NULL;
}

/* Whether the text is read as a map of numbers that are written with only those characters. */
static bool accepts(const char *text, reading how, const char *characters, bool *no_memory) {
    cJSON *documents = parse_string(text, how, no_memory);
    bool accepted = documents;
    TXT_EACH(entry, txt_first(documents)) {
        const char *amount = txt_text(entry);
        if (!amount || txt_is_quoted(entry) || amount[strspn(amount, characters)])
            accepted = false;
    }
    cJSON_Delete(documents);
    return accepted;
}

static void copy_amounts(const cJSON *map, scaleplan_record *declared) {
    TXT_EACH(entry, map) {
        double amount = 0;
        if (*entry->string && txt_text(entry) &&
            !scaleplan_quantity_parse(txt_text(entry), &amount, NULL) && amount >= 0)
            k8s_set(declared, entry->string, amount);
    }
}

static void note_quoting(ray_cluster *cluster, const ray_group *group, const char *cause) {
    k8s_finding *finding = k8s_note(&cluster->findings, K8S_RESOURCES_QUOTING, K8S_ON_EVERY_PLAN,
                                    k8s_tag(cluster->source, group->declaration), group->name);
    txt_printf(&finding->message,
               "Ray's autoscaler cannot parse the resources of group %s, and then scales no group "
               "at all: %s.",
               group->name, cause);
    bool understood = scaleplan_record_count(group->declared, SCALEPLAN_FIELD_RESOURCES);
    ray_put_declaration(&finding->hint, cluster, group, understood ? NULL : "NAME", 1, NULL);
}

static bool read_string(ray_cluster *cluster, ray_group *group, bool *detects) {
    static const char any_number[] = "0123456789.eE+-";
    const char *text = txt_text(group->declaration);
    if (!text) {
        copy_amounts(txt_is_map(group->declaration) ? group->declaration : NULL, group->declared);
        note_quoting(cluster, group, "like all of rayStartParams, it must be text");
        return true;
    }
    bool no_memory = false;
    cJSON *meant = parse_string(text, AS_MEANT, &no_memory);
    copy_amounts(txt_first(meant), group->declared);
    cJSON_Delete(meant);
    if (accepts(text, AS_AUTOSCALER, "0123456789", &no_memory))
        *detects = accepts(text, AS_OPERATOR, any_number, &no_memory);
    else if (accepts(text, AS_AUTOSCALER, any_number, &no_memory))
        note_quoting(cluster, group, "each amount must be a whole number, with no decimal point");
    else
        note_quoting(cluster, group,
                     "the value must be JSON with whole numbers, inside a second pair of quotes");
    return !no_memory;
}

bool ray_read_declaration(ray_cluster *cluster, ray_group *group, bool *detects) {
    const cJSON *own, *parameters;
    *detects = true;
    if (!k8s_read_map(cluster->source, group->spec, "resources", &own) ||
        !k8s_read_map(cluster->source, group->spec, "rayStartParams", &parameters))
        return false;
    group->top_level = txt_first(own);
    group->declaration = group->top_level ? own : txt_get(parameters, "resources");
    if (group->top_level)
        return ray_read_amounts(cluster->source, own, group->declared);
    return !group->declaration || read_string(cluster, group, detects);
}

enum {
    LONGEST_KEPT = 1024 /* well within what a record takes as a name */
};

typedef struct map_writer {
    txt_buffer text;
    bool quoted_amounts, whole_amounts;
} map_writer;

static void put_entry(map_writer *map, const char *name, double amount) {
    const char *quote = map->quoted_amounts ? "\"" : "";
    txt_put(&map->text, map->text.size ? ", " : "");
    txt_put_json(&map->text, name);
    txt_printf(&map->text, ": %s%s%s", quote,
               txt_format_number(map->whole_amounts ? ceil(amount) : amount).text, quote);
}

/* The shell that starts Ray sees the string in single quotes, and Ray drops its backslashes. */
static bool fits_in_string(const txt_buffer *entries) {
    return !strpbrk(txt_string(entries), "'\\");
}

static void put_entries(map_writer *map, const ray_group *group, const char *name, double amount) {
    txt_truncate(&map->text, 0);
    K8S_EACH_RESOURCE(own, group->declared) {
        if (!k8s_has(group->dropped, own) && !k8s_has(group->added, own))
            put_entry(map, own, k8s_amount(group->declared, own));
    }
    K8S_EACH_RESOURCE(own, group->added) {
        if (!k8s_has(group->dropped, own))
            put_entry(map, own, k8s_amount(group->added, own));
    }
    if (name && !k8s_has(group->added, name))
        put_entry(map, name, amount);
}

void ray_put_declaration(txt_buffer *out, const ray_cluster *cluster, const ray_group *group,
                         const char *name, double amount, const char *wrong) {
    bool older = !ray_is_kuberay(cluster);
    const char *article = group->name ? "" : "the ",
               *which = group->name ? group->name : "that has it";
    if (name && *name && strlen(name) <= LONGEST_KEPT && group->added)
        k8s_set(group->added, name, fmax(amount, k8s_amount(group->added, name)));
    if (wrong && group->dropped)
        k8s_set(group->dropped, wrong, 1);
    map_writer map = {.whole_amounts = !older};
    put_entries(&map, group, name, amount);
    if (older) {
        txt_printf(out, "In %snode type %s, write: %s: {%s}", article, which,
                   cluster->chosen->kind == RAY_LAUNCHER ? "resources" : "rayResources",
                   txt_string(&map.text));
    } else if (group->top_level || !fits_in_string(&map.text)) {
        map.quoted_amounts = true;
        put_entries(&map, group, name, amount);
        txt_printf(out, "In %sgroup %s, beside its template, write: resources: {%s}", article,
                   which, txt_string(&map.text));
    } else {
        txt_printf(out, "In the rayStartParams of %sgroup %s, write: resources: \"'{", article,
                   which);
        for (const char *at = txt_string(&map.text); *at; at++) {
            txt_put(out, *at == '"' ? "\\" : "");
            txt_append(out, at, 1);
        }
        txt_put(out, "}'\"");
    }
    out->failed = out->failed || map.text.failed ||
                  scaleplan_record_status(scaleplan_problem_root(cluster->scratch), NULL);
    txt_buffer_free(&map.text);
}

/* The group whose declaration a hint ends in, and in *start where that begins; else NULL. */
static const ray_group *declared_in(const ray_cluster *cluster, const char *hint, txt_buffer *name,
                                    const char **start) {
    static const char *const forms[][2] = {
        {"In node type ", ", write: r"},
        {"In group ", ", beside its template, write: resources: "},
        {"In the rayStartParams of group ", ", write: resources: "}};
    for (size_t i = 0; hint && i < K8S_COUNT(forms); i++) {
        *start = strstr(hint, forms[i][0]);
        const char *first = *start ? *start + strlen(forms[i][0]) : NULL;
        const char *end = first ? strstr(first, forms[i][1]) : NULL;
        if (!end)
            continue;
        txt_truncate(name, 0);
        txt_append(name, first, (size_t)(end - first));
        return ray_find_group(cluster, txt_string(name));
    }
    return NULL;
}

bool ray_merge_declarations(const ray_cluster *cluster, scaleplan_record *root,
                            scaleplan_field list, bool once) {
    txt_buffer name = {0}, text = {0};
    txt_names given = {0};
    bool ok = true;
    K8S_EACH(entry, root, list) {
        const char *hint = scaleplan_record_text(entry, SCALEPLAN_FIELD_HINT), *start;
        const ray_group *group = declared_in(cluster, hint, &name, &start);
        if (!group)
            continue;
        txt_truncate(&text, 0);
        txt_append(&text, hint, (size_t)(start - hint));
        if (once && k8s_among(&given, group->name))
            txt_printf(&text, "The resources that another hint gives for %s cover this too.",
                       group->name);
        else
            ray_put_declaration(&text, cluster, group, NULL, 0, NULL);
        ok = ok && k8s_remember(&given, group->name);
        scaleplan_record_set_text(entry, SCALEPLAN_FIELD_HINT, txt_string(&text));
    }
    ok = ok && !name.failed && !text.failed && !scaleplan_record_status(root, NULL);
    txt_buffer_free(&name);
    txt_buffer_free(&text);
    txt_names_free(&given);
    return ok;
}

void ray_put_renaming(txt_buffer *out, const ray_cluster *cluster, const ray_group *group,
                      const char *wrong, const char *name) {
    double amount = k8s_amount(group->declared, wrong);
    if (group->top_level || !ray_is_kuberay(cluster) || !ray_parameter_of(name)) {
        ray_put_declaration(out, cluster, group, name, amount, wrong);
        return;
    }
    k8s_set(group->dropped, wrong, 1);
    txt_printf(out, "Remove it, and in the rayStartParams of group %s, write: %s: \"%s\"",
               group->name, ray_parameter_of(name), txt_format_number(ceil(amount)).text);
}

void ray_put_accelerator(txt_buffer *out, const ray_cluster *cluster, const ray_group *group,
                         const char *accelerator) {
    txt_buffer name = {0};
    txt_printf(&name, K8S_ACCELERATOR_PREFIX "%s", accelerator);
    ray_put_declaration(out, cluster, group, txt_string(&name), 1, NULL);
    out->failed = out->failed || name.failed;
    txt_buffer_free(&name);
}
