#include "k8s/manifest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "text/number.h"

uint64_t k8s_tag(k8s_source source, const cJSON *item) {
    if (source.line)
        return io_tag_at(source.tag, source.line);
    return item ? io_tag_at(source.tag, txt_line(item)) : source.tag;
}

static bool fail_template(k8s_source source, const cJSON *item) {
    return io_fail(source.loader, k8s_tag(source, item),
                   "this is a Helm template that was not rendered. Render it first: "
                   "helm template RELEASE CHART | scaleplan plan -");
}

bool k8s_fail_field(k8s_source source, const cJSON *item, const char *expected) {
    const char *text = txt_text(item), *key = item && item->string ? item->string : "this entry";
    uint64_t tag = k8s_tag(source, item);
    if (text && strstr(text, "{{"))
        return fail_template(source, item);
    if (text && strlen(text) <= 80)
        return io_fail(source.loader, tag, "%s must be %s, but is \"%s\".", key, expected, text);
    const char *found = txt_is_map(item) ? "a map" : txt_is_list(item) ? "a list" : "empty";
    return io_fail(source.loader, tag, "%s must be %s, but is %s.", key, expected,
                   text ? "long text" : found);
}

/* Braces alone prove nothing: chat templates and Argo's parameters have them too. */
static bool has_helm_action(const char *text) {
    static const char *const starts[] = {".Values",   ".Release",   ".Chart",     "$.Values",
                                         "$.Release", "include \"", "template \""};
    for (const char *at = text; (at = strstr(at, "{{"));) {
        at += 2;
        at += strspn(at, "- ");
        for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
            if (!strncmp(at, starts[i], strlen(starts[i])))
                return true;
    }
    return false;
}

bool k8s_check_rendered(k8s_source source, const cJSON *item) {
    if (txt_text(item) && has_helm_action(txt_text(item)))
        return fail_template(source, item);
    TXT_EACH(child, item) {
        if (!k8s_check_rendered(source, child))
            return false;
    }
    return true;
}

static bool follow(k8s_source source, const cJSON *item, const char *path, const cJSON **found) {
    *found = NULL;
    while (item && *path) {
        if (!txt_is_map(item))
            return k8s_fail_field(source, item, "a map");
        char key[64] = "";
        size_t size = strcspn(path, ".");
        memcpy(key, path, size < sizeof key ? size : 0);
        item = txt_get(item, key);
        path += size + (path[size] == '.');
    }
    *found = item;
    return true;
}

bool k8s_read_map(k8s_source source, const cJSON *parent, const char *path, const cJSON **map) {
    return follow(source, parent, path, map) &&
           (!*map || txt_is_map(*map) || k8s_fail_field(source, *map, "a map"));
}

bool k8s_read_list(k8s_source source, const cJSON *parent, const char *path, const cJSON **list) {
    return follow(source, parent, path, list) &&
           (!*list || txt_is_list(*list) || k8s_fail_field(source, *list, "a list"));
}

static bool is_absent(const cJSON *item) {
    return !txt_text(item) && !txt_is_map(item) && !txt_is_list(item);
}

bool k8s_read_text(k8s_source source, const cJSON *item, const char **text) {
    if (txt_text(item))
        *text = txt_text(item);
    return txt_text(item) || is_absent(item) || k8s_fail_field(source, item, "text");
}

bool k8s_read_flag(k8s_source source, const cJSON *item, bool *flag) {
    return is_absent(item) || txt_flag(item, flag) || k8s_fail_field(source, item, "true or false");
}

bool k8s_read_quantity(k8s_source source, const cJSON *item, double *amount) {
    double value = 0;
    if (is_absent(item))
        return true;
    if (!txt_text(item) || scaleplan_quantity_parse(txt_text(item), &value, NULL) || value < 0)
        return k8s_fail_field(source, item, "an amount such as 2, 500m or 4Gi");
    *amount = value;
    return true;
}

bool k8s_read_whole(k8s_source source, const cJSON *item, double least, double *number) {
    double value = 0;
    if (is_absent(item))
        return true;
    if (!txt_number(item, &value) || value != floor(value))
        return k8s_fail_field(source, item, "a whole number");
    if (value < least || value > INT32_MAX)
        return io_fail(source.loader, k8s_tag(source, item),
                       "%s must be from %s to 2147483647, but is %s.",
                       item->string ? item->string : "this entry", txt_format_number(least).text,
                       txt_format_number(value).text);
    *number = value;
    return true;
}

bool k8s_read_embedded(k8s_source source, const cJSON *item, cJSON **documents, k8s_source *inner) {
    const char *text = "";
    *documents = NULL;
    if (!k8s_read_text(source, item, &text))
        return false;
    /* Only a literal YAML block has its own lines in the file. */
    int line = io_tag_line(k8s_tag(source, item));
    bool block = !source.line && txt_is_block(item);
    *inner = source;
    inner->line = block ? 0 : line;
    txt_fault fault = {0};
    *documents = txt_parse_yaml(text, strlen(text), line + 1, &fault);
    if (*documents)
        return true;
    fault.line = block ? fault.line : line;
    if (fault.status != SCALEPLAN_ERROR_INVALID || !item->string)
        return io_fail_fault(source.loader, k8s_tag(source, item), &fault);
    return io_fail(source.loader, io_tag_at(source.tag, fault.line ? fault.line : line), "%s: %s",
                   item->string, fault.message);
}

const cJSON *k8s_find(const cJSON *list, const char *key, const char *value) {
    TXT_EACH(entry, list) {
        if (txt_equals(txt_get(entry, key), value))
            return entry;
    }
    return NULL;
}

static bool is_same_scalar(const char *stated, const char *live) {
    double one, other;
    if (!live)
        return !*stated || !strcmp(stated, "false") || !strcmp(stated, "0");
    return !strcmp(stated, live) || (!scaleplan_quantity_parse(stated, &one, NULL) &&
                                     !scaleplan_quantity_parse(live, &other, NULL) && one == other);
}

bool k8s_is_applied(const cJSON *stated, const cJSON *live, bool lists_grow) {
    if (txt_text(stated))
        return is_same_scalar(txt_text(stated), txt_text(live));
    const cJSON *next = txt_is_list(stated) ? txt_first(live) : NULL;
    TXT_EACH(entry, stated) {
        if (!k8s_is_applied(entry, txt_is_map(stated) ? txt_get(live, entry->string) : next,
                            lists_grow))
            return false;
        next = next ? next->next : NULL;
    }
    return lists_grow || !next;
}
