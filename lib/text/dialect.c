/* Where manifests and problem files are read differently. kubectl reads YAML 1.1 through go-yaml,
 * takes the last of a repeated key, and applies a merge key where it stands. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "text/cursor.h"
#include "text/number.h"
#include "text/parse.h"

static bool is_merge(const cJSON *entry) {
    return (entry->type & TXT_PLAIN_KEY) && strcmp(entry->string, "<<") == 0;
}

static bool names_kind(const cJSON *item, bool merged) {
    TXT_EACH(entry, item) {
        if (txt_is_map(item) ? is_merge(entry) && names_kind(entry, true)
                             : merged && names_kind(entry, false))
            return true;
    }
    return txt_get(item, "kind") || txt_get(item, "apiVersion");
}

bool txt_is_manifest(const cJSON *document) {
    return names_kind(document, false);
}

/* ---- Scalars ---- */

/* "true" or "false" for YAML 1.1's spellings of them; else NULL. */
static const char *flag_in(const char *text) {
    static const char *const words[] = {"y",  "n",   "Y",    "N",     "yes",  "no",   "Yes",
                                        "No", "YES", "NO",   "on",    "off",  "On",   "Off",
                                        "ON", "OFF", "True", "False", "TRUE", "FALSE"};
    for (size_t i = 0; strchr("yYnNoOTF", *text) && i < sizeof words / sizeof *words; i++)
        if (strcmp(text, words[i]) == 0)
            return i % 2 ? "false" : "true";
    return NULL;
}

static bool parse_integer(const char *text, double *number) {
    const char *digits = text + (*text == '-' || *text == '+');
    const char *prefix = digits[0] == '0' && digits[1] ? strchr("xXoObB", digits[1]) : NULL;
    int base = !prefix                 ? (digits[0] == '0' ? 8 : 10)
               : strchr("xX", *prefix) ? 16
               : strchr("oO", *prefix) ? 8
                                       : 2;
    digits += prefix ? 2 : 0;
    if (!*digits || digits[strspn(digits, "0123456789abcdefABCDEF")])
        return false;
    char *end = NULL;
    errno = 0;
    double size = (double)strtoull(digits, &end, base);
    *number = *text == '-' ? -size : size;
    return !*end && errno != ERANGE;
}

/* Whether kubectl takes the text for a number that a decimal reading would not give: 010, 0x1F,
 * 8_000. Other numbers keep their digits. */
static bool respell_number(const char *text, txt_digits *digits) {
    size_t size = 0;
    if (!*text || !strchr("+-.0123456789", *text) || strlen(text) >= sizeof digits->text)
        return false;
    for (const char *at = text; *at; at++)
        if (*at != '_')
            digits->text[size++] = *at;
    digits->text[size] = '\0';
    double number = 0, decimal = 0;
    if (!parse_integer(digits->text, &number) && !txt_parse_number(digits->text, &number))
        return false;
    *digits = txt_format_number(number);
    return !txt_parse_number(text, &decimal) || decimal != number;
}

static bool replace_text(char **text, const char *by, txt_fault *fault) {
    char *copy = txt_tree_text(by, strlen(by));
    if (!copy)
        return txt_fail_memory(fault);
    cJSON_free(*text);
    *text = copy;
    return true;
}

/* A key becomes the text of what it is taken for. A value that is a flag keeps its spelling, which
 * txt_flag knows. */
static bool settle_scalars(cJSON *item, txt_fault *fault) {
    txt_digits digits;
    if ((item->type & TXT_PLAIN_KEY) && item->string) {
        const char *key =
            respell_number(item->string, &digits) ? digits.text : flag_in(item->string);
        if (key && !replace_text(&item->string, key, fault))
            return false;
    }
    if (!cJSON_IsString(item) || txt_is_quoted(item))
        return true;
    if (flag_in(item->valuestring) && !item->valuestring[1])
        item->valuedouble = TXT_LETTER_FLAG;
    return !respell_number(item->valuestring, &digits) ||
           replace_text(&item->valuestring, digits.text, fault);
}

/* ---- Maps ---- */

static void move_entry(cJSON *entry, cJSON *from, cJSON *to) {
    cJSON_AddItemToArray(to, cJSON_DetachItemViaPointer(from, entry));
}

static void reverse(cJSON *map) {
    cJSON rest = {.child = map->child};
    for (map->child = NULL; rest.child;)
        move_entry(rest.child->prev, &rest, map);
}

static bool take_merged(cJSON *source, cJSON *ranked, txt_fault *fault) {
    if (!txt_is_map(source))
        return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(source),
                        "<< takes a map, or a list of maps.");
    while (source->child) {
        source->child->type |= TXT_MERGED;
        move_entry(source->child, source, ranked);
    }
    return true;
}

/* Moves the entries to `ranked` in their order, with the contents of merge keys in their place. */
static bool expand_merges(cJSON *map, cJSON *ranked, txt_fault *fault) {
    for (cJSON *entry = map->child, *next; entry; entry = next) {
        next = entry->next;
        if (!is_merge(entry)) {
            move_entry(entry, map, ranked);
        } else if (!cJSON_IsArray(entry)) {
            if (!take_merged(entry, ranked, fault))
                return false;
        } else {
            for (cJSON *source = entry->child; source; source = source->next)
                if (!take_merged(source, ranked, fault))
                    return false;
        }
    }
    cJSON_Delete(map->child);
    map->child = NULL;
    return true;
}

/* Moves the first entry of each key to the map, and marks it if it beats one of the map's own. */
static bool keep_first(cJSON *ranked, cJSON *map, txt_fault *fault) {
    txt_names keys = {0};
    cJSON **kept = (cJSON **)calloc((size_t)cJSON_GetArraySize(ranked) + 1, sizeof *kept);
    size_t number = kept ? 0 : TXT_NONE;
    for (cJSON *entry = ranked->child, *next; entry && number != TXT_NONE; entry = next) {
        next = entry->next;
        if ((number = txt_names_add(&keys, entry->string)) == TXT_NONE)
            break;
        if (!kept[number])
            move_entry(kept[number] = entry, ranked, map);
        else if (!(entry->type & TXT_MERGED))
            kept[number]->type |= kept[number]->type & TXT_MERGED ? TXT_OVERRIDES : TXT_REPEATS;
    }
    for (cJSON *entry = map->child; entry; entry = entry->next)
        entry->type &= ~TXT_MERGED;
    free((void *)kept);
    txt_names_free(&keys);
    return number != TXT_NONE || txt_fail_memory(fault);
}

/* By YAML's rule, a map's own keys come before all merged ones, and must differ. */
static bool put_merges_last(cJSON *map, txt_fault *fault) {
    cJSON merges = {0};
    for (cJSON *entry = map->child, *next; entry; entry = next) {
        next = entry->next;
        if (is_merge(entry))
            move_entry(entry, map, &merges);
    }
    bool distinct = txt_check_keys(map, fault);
    while (merges.child)
        move_entry(merges.child, &merges, map);
    return distinct;
}

static bool settle_map(cJSON *map, bool manifest, bool merges, txt_fault *fault) {
    if (!merges) {
        txt_fault repeat;
        if (txt_check_keys(map, manifest ? &repeat : fault))
            return true;
        if (!manifest)
            return false;
        if (repeat.status == SCALEPLAN_ERROR_MEMORY)
            return txt_fail_memory(fault);
    }
    if (manifest)
        reverse(map);
    else if (!put_merges_last(map, fault))
        return false;
    cJSON ranked = {0};
    bool settled = expand_merges(map, &ranked, fault) && keep_first(&ranked, map, fault);
    cJSON_Delete(ranked.child);
    if (manifest)
        reverse(map);
    return settled;
}

bool txt_settle(cJSON *item, bool manifest, txt_fault *fault) {
    if (!manifest && (item->type & TXT_HAD_NUL))
        return txt_fail(fault, SCALEPLAN_ERROR_INVALID, txt_line(item),
                        "text cannot hold a NUL character. Remove it.");
    if (manifest && cJSON_IsRaw(item))
        item->type |= TXT_OF_MANIFEST;
    bool merges = false;
    for (cJSON *entry = item->child; entry; entry = entry->next) {
        if (!txt_settle(entry, manifest, fault))
            return false;
        merges |= txt_is_map(item) && is_merge(entry);
    }
    return (!manifest || settle_scalars(item, fault)) &&
           (!txt_is_map(item) || settle_map(item, manifest, merges, fault));
}

/* ---- What was repeated ---- */

bool txt_each_repeat(const cJSON *item, txt_repeat_visitor *visit, void *context) {
    if (cJSON_IsRaw(item) && (item->type & TXT_HOLDS_REPEATS)) {
        txt_cursor cursor = txt_cursor_open(item);
        bool visited = true;
        for (const cJSON *entry; visited && (entry = txt_cursor_next(&cursor));)
            visited = txt_each_repeat(entry, visit, context);
        txt_cursor_close(&cursor);
        return visited && cursor.fault.status != SCALEPLAN_ERROR_MEMORY;
    }
    TXT_EACH(entry, item) {
        if (((entry->type & (TXT_REPEATS | TXT_OVERRIDES)) &&
             !visit(context, entry, !(entry->type & TXT_REPEATS))) ||
            !txt_each_repeat(entry, visit, context))
            return false;
    }
    return true;
}
