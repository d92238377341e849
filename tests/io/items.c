/* A deferred list, read item by item, against the same text read whole. */
#include <criterion/criterion.h>
#include <string.h>

#include "text/tree.h"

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
