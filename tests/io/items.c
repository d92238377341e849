/* A deferred list, read item by item, against the same text read whole. */
#include <criterion/criterion.h>
#include <string.h>

#include "text/cursor.h"

static const char *const deferred[] = {"items", NULL};

static bool same_text(const char *one, const char *other) {
    return one && other ? strcmp(one, other) == 0 : one == other;
}

static bool same_tree(const cJSON *one, const cJSON *other) {
    if (!one || !other)
        return one == other;
    if (one->type != other->type || txt_line(one) != txt_line(other) ||
        !same_text(one->string, other->string) || !same_text(txt_text(one), txt_text(other)))
        return false;
    for (one = one->child, other = other->child; one && other; one = one->next, other = other->next)
        if (!same_tree(one, other))
            return false;
    return one == other;
}

/* Returns whether the text is valid. */
static bool compare(const char *text, size_t size) {
    txt_fault fault = {0};
    cJSON *whole = txt_parse_json(text, size, 1, NULL, &fault);
    cJSON *later = txt_parse_json(text, size, 1, deferred, &fault);
    const cJSON *expected = txt_first(txt_get(txt_first(whole), "items"));
    const cJSON *items = txt_get(txt_first(later), "items");
    txt_cursor cursor = txt_cursor_open(items);
    for (const cJSON *item; (item = txt_cursor_next(&cursor));) {
        cr_assert(!whole || same_tree(item, expected), "%s", text);
        expected = expected ? expected->next : NULL;
    }
    txt_cursor_close(&cursor);
    bool valid = whole;
    cr_assert(valid == (later && !cursor.fault.status), "%s", text);
    cr_assert(!valid || !txt_is_list(items) || !expected, "%s", text);
    cr_assert(!valid || txt_line(txt_get(txt_first(whole), "kind")) ==
                            txt_line(txt_get(txt_first(later), "kind")));
    cJSON_Delete(whole);
    cJSON_Delete(later);
    return valid;
}

Test(items, agree_whichever_byte_is_changed_or_dropped) {
    static const char sample[] =
        "{\"items\": [{\"a\": [1, -2.50, 3e2], \"b\": {}},\n {\"a\": [true, false, null, [], "
        "10.5],\r\n"
        "\"b\":\n{\"c\": \"a ] and a } in long text\", \"d\": \"\\\"\\\\\\n\\/\\u003c\xc3\xa9\"}},"
        "{\"\": \"\\u00e9\"}, 7, {\"padding\": \"so that the others are far from the end\"}],\n"
        "\"kind\": \"List\"}";
    char text[sizeof sample];
    size_t size = strlen(sample), valid = 0;
    cr_assert(compare(sample, size));
    for (size_t at = strlen("{\"items\": ["); at < size; at++) {
        for (const char *byte = "\"\\{}[],: \n0.-aeu"; *byte; byte++) {
            memcpy(text, sample, sizeof text);
            text[at] = *byte;
            valid += compare(text, size);
        }
        memcpy(text + at, sample + at + 1, size - at);
        valid += compare(text, size - 1);
    }
    cr_assert(valid > 1000);
}

Test(items, agree_when_long_or_deep) {
    static const struct {
        const char *first, *opening, *closing, *last;
        int count;
    } shapes[] = {
        {"[", "0,", "", "0]", 4090}, {"\"", "xy", "", "\"", 131040}, {"", "[", "]", "", 120}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        for (int count = shapes[i].count; count < shapes[i].count + 40; count++) {
            txt_buffer text = {0};
            txt_printf(&text, "{\"items\": [{\"a\": %s", shapes[i].first);
            for (int j = 0; j < 2 * count; j++)
                txt_put(&text, j < count ? shapes[i].opening : shapes[i].closing);
            txt_printf(&text, "%s}, \"%100s\"]}", shapes[i].last, "");
            cr_assert(compare(text.data, text.size) == (i < 2 || count + 3 <= TXT_MAX_DEPTH));
            txt_buffer_free(&text);
        }
    }
}

static const txt_member inner[] = {TXT_MEMBER("a", NULL), {0}};
static const txt_member wanted[] = {TXT_MEMBER("a", NULL), TXT_MEMBER("b", inner), {0}};

static void drop_unwanted(cJSON *map, const txt_member *members) {
    for (cJSON *entry = map && txt_is_map(map) ? map->child : NULL, *next; entry; entry = next) {
        next = entry->next;
        const txt_member *member = members;
        while (member->key && strcmp(member->key, entry->string) != 0)
            member++;
        if (!member->key) {
            cJSON_Delete(cJSON_DetachItemViaPointer(map, entry));
        } else if (member->inner) {
            drop_unwanted(entry, member->inner);
            for (cJSON *each = txt_is_list(entry) ? entry->child : NULL; each; each = each->next)
                drop_unwanted(each, member->inner);
        }
    }
}

static bool has_a(const cJSON *item) {
    return txt_get(item, "a");
}

/* Returns whether the text is valid. If it is not, the fault may be in what is left out. */
static bool compare_pruned(const char *text, size_t size) {
    txt_fault fault = {0};
    cJSON *whole = txt_parse_json(text, size, 1, NULL, &fault);
    cJSON *later = txt_parse_json(text, size, 1, deferred, &fault);
    const cJSON *list = txt_get(txt_first(whole), "items");
    cJSON *expected = list ? list->child : NULL;
    txt_cursor cursor = txt_cursor_open(txt_get(txt_first(later), "items"));
    cursor.wanted = wanted;
    cursor.suffices = has_a;
    for (const cJSON *item; (item = txt_cursor_next(&cursor));) {
        if (has_a(expected))
            drop_unwanted(expected, wanted);
        cr_assert(!whole || same_tree(item, expected), "%s", text);
        expected = expected ? expected->next : NULL;
    }
    txt_cursor_close(&cursor);
    bool valid = whole;
    cr_assert(!valid || (!cursor.fault.status && !expected), "%s", text);
    cJSON_Delete(whole);
    cJSON_Delete(later);
    return valid;
}

Test(items, keep_the_wanted_members_on_their_lines) {
    static const char sample[] =
        "{\"items\": [{\"x\": [1,\n{\"a\": \"}\\\"\"}],\n\"y\": 2\n,\"a\": {\"x\": 1.50},\r\n"
        "\"z\":\nnull, \"b\": [{\"x\": 1}, {}, 7, [{\"x\": 1}], {\"x\": \"\\\\\",\n\"a\": 2}],\n"
        "\"w\": {\n}\n},\n{\"x\": 1, \"b\": {\"x\": 1}},\n{\"b\":{\"x\":1,\"y\":2},\"a\":3}, 7]}";
    char text[sizeof sample];
    size_t size = strlen(sample), valid = 0;
    cr_assert(compare_pruned(sample, size));
    for (size_t at = strlen("{\"items\": ["); at < size; at++) {
        for (const char *byte = "\"{}[],: \n0ab"; *byte; byte++) {
            memcpy(text, sample, sizeof text);
            text[at] = *byte;
            valid += compare_pruned(text, size);
        }
        memcpy(text + at, sample + at + 1, size - at);
        valid += compare_pruned(text, size - 1);
    }
    cr_assert(valid > 300);
    static const char escaped[] = "{\"items\": [{\"a\": 1, \"\\u0062\": 2, \"x\": 3}]}";
    cr_assert(compare_pruned(escaped, strlen(escaped)));
}

Test(items, agree_wherever_an_escape_falls) {
    for (int shift = 0; shift < 140; shift++) {
        for (int count = 0; count < 70; count++) {
            txt_buffer text = {0};
            txt_printf(&text, "{\"items\": [{\"x\": [\n\"%*s", shift, "");
            for (int i = 0; i < count; i++)
                txt_put(&text, "\\");
            txt_printf(&text, "%s\",\n\"]}\"],\n\"a\": 1}],\n\"kind\": 1}", count % 2 ? "\"]" : "");
            cr_assert(compare(text.data, text.size) && compare_pruned(text.data, text.size));
            txt_buffer_free(&text);
        }
    }
}
