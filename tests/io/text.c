#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "text/cursor.h"
#include "text/escape.h"
#include "text/names.h"
#include "text/number.h"

static cJSON *parse(const char *name, const char *text, txt_fault *fault) {
    static const char *const deferred[] = {"items", NULL};
    return txt_is_json(name, text, strlen(text))
               ? txt_parse_json(text, strlen(text), 1, deferred, fault)
               : txt_parse_yaml(text, strlen(text), 1, fault);
}

static void refused(const char *text, int line, const char *words) {
    txt_fault fault;
    cr_assert_null(parse("x", text, &fault), "%s", text);
    cr_assert(fault.line == line && strstr(fault.message, words), "%s: line %d: %s", text,
              fault.line, fault.message);
}

Test(tree, both_formats_know_their_lines_and_digits) {
    static const char *const texts[] = {
        "{\"a\": \"x\\\\\\\"{\\\\\",\r\n \"b\": {\"c\": [\n1,\n 9007199254740993]},\n\"d\": null}",
        "a: x\\\"{\\\r\nb: {c: [\n 1,\n 9007199254740993]}\nd:\n"};
    for (int i = 0; i < 2; i++) {
        txt_fault fault;
        cJSON *documents = parse("x", texts[i], &fault);
        cr_assert(documents, "%s", fault.message);
        const cJSON *root = documents->child, *large = txt_first(txt_at(root, "b.c"))->next;
        cr_assert(txt_equals(txt_get(root, "a"), "x\\\"{\\"));
        cr_assert(txt_line(txt_get(root, "b")) == 2 && txt_line(large) == 4);
        cr_assert_str_eq(txt_text(large), "9007199254740993");
        cr_assert(!txt_get(root, "d") && !txt_get(root, "A") && !txt_at(root, "a.b"));
        cJSON_Delete(documents);
    }
}

Test(tree, yaml_scalars_are_text_until_asked) {
    txt_fault fault;
    cJSON *documents = parse("x", "a: no\nb: 010\nc: 'null'\nd: |\n  x\nnull: !!str ~\n", &fault);
    const cJSON *root = txt_first(documents);
    bool flag = true;
    double number = 0;
    cr_assert(txt_equals(txt_get(root, "a"), "no") && txt_flag(txt_get(root, "a"), &flag) && !flag);
    cr_assert(txt_equals(txt_get(root, "b"), "010") && txt_number(txt_get(root, "b"), &number));
    cr_assert(number == 10 && !txt_number(txt_get(root, "a"), &number));
    cr_assert(txt_is_quoted(txt_get(root, "c")) && !txt_is_quoted(txt_get(root, "b")));
    cr_assert(txt_is_block(txt_get(root, "d")) && !txt_is_block(txt_get(root, "c")));
    cr_assert(txt_equals(txt_get(root, "null"), "~"));
    cJSON_Delete(documents);
}

Test(tree, own_keys_beat_merged_ones_and_earlier_maps_later_ones) {
    txt_fault fault;
    cJSON *documents = parse(
        "x", "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3, '<<': 4}\nd: *a",
        &fault);
    const cJSON *root = txt_first(documents);
    cr_assert(txt_equals(txt_at(root, "c.x"), "3") && txt_equals(txt_at(root, "c.y"), "1"));
    cr_assert(txt_equals(txt_at(root, "c.z"), "2") && txt_equals(txt_at(root, "c.<<"), "4"));
    cr_assert(txt_equals(txt_at(root, "d.y"), "1") && txt_line(txt_get(root, "d")) == 4);
    cJSON_Delete(documents);
}

Test(tree, what_the_libraries_let_through_is_refused) {
    refused("{\"a\": {\"b\": 1,\n\"b\": 2}}", 2, "\"b\" is repeated");
    refused("{\"a\": 1,\n\"\\u0061\": 2}", 2, "\"a\" is repeated");
    refused("a: 1\n'a': 2", 2, "\"a\" is repeated");
    refused("{\"a\": 1}\nmore", 2, "trailing text");
    refused("{\"a\":\n\"x\\u0000y\"}", 2, "\\u0000");
    refused("{\"a\": \"\\users\"}", 1, "double the backslash");
    refused("a: \"x\\0y\"", 1, "NUL");
    refused("{\"a\": \xef\xbb\xbf[1]}", 1, "not valid JSON");
}

Test(tree, syntax_errors_say_where) {
    refused("{\"a\": [1,\n2,\n]}", 3, "near `]}`");
    refused("{\"a\": 1\n\"b\": 2}", 2, "near `\"b\": 2}`");
    refused("{\"a\" 1}", 1, "near `1}`");
    refused("{\"a\": 1,\n}", 2, "extra comma");
    refused("{\"a\":\n[{\"b\": \"cut", 2, "cut short");
    refused("{\"a\": 1", 1, "cut short");
    refused("{\"items\": [{}, {", 1, "cut short");
    refused("a:\n\tb: 1", 2, "tabs");
    refused("a: [1\nb: 2", 2, "begins on line 1");
    refused("a: 1\nb: \x01", 2, "control characters");
    refused("a: *b", 1, "&b");
    refused("a: &a [*a]", 1, "no finished anchor");
    refused("<<: 1", 1, "takes a map");
    refused("[a]: 1", 1, "a key must be text");
}

Test(tree, a_repeat_among_many_keys_is_found) {
    txt_buffer text = {0};
    for (int i = 0; i < 500; i++)
        txt_printf(&text, "k%d: 1\n", i);
    txt_put(&text, "k77: 2\n");
    refused(text.data, 501, "\"k77\" is repeated");
    txt_buffer_free(&text);
}

Test(tree, aliases_cannot_add_depth) {
    txt_buffer text = {0};
    txt_put(&text, "- &n0 []\n");
    for (int i = 1; i < 200; i++)
        txt_printf(&text, "- &n%d [*n%d]\n", i, i - 1);
    refused(text.data, TXT_MAX_DEPTH + 1, "levels deep");
    txt_buffer_free(&text);
}

Test(cursor, reads_a_deferred_list_whose_kind_comes_last) {
    txt_fault fault;
    cJSON *documents =
        parse("x", "{\"items\": [{\"n\": \"]\"},\n{\"n\": 2}\n], \"kind\": \"List\"}", &fault);
    const cJSON *root = txt_first(documents), *items = txt_get(root, "items");
    cr_assert(txt_equals(txt_get(root, "kind"), "List") && txt_line(txt_get(root, "kind")) == 3);
    cr_assert(txt_is_list(items) && !txt_first(items) && !txt_text(items));
    txt_cursor cursor = txt_cursor_open(items);
    cr_assert(txt_equals(txt_get(txt_cursor_next(&cursor), "n"), "]"));
    cr_assert(txt_line(txt_cursor_next(&cursor)) == 2);
    cr_assert(!txt_cursor_next(&cursor) && !txt_cursor_next(&cursor) && !cursor.fault.status);
    txt_cursor_close(&cursor);
    cJSON_Delete(documents);
}

Test(cursor, stops_at_a_fault) {
    static const char *const texts[] = {"{\"items\": [1,\n]}", "{\"items\": [1\n2]}",
                                        "{\"items\": [1\n}}",
                                        "{\"items\": [1,\n{\"a\":1,\"a\":1}]}"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        txt_fault fault;
        cJSON *documents = parse("x", texts[i], &fault);
        txt_cursor cursor = txt_cursor_open(txt_get(txt_first(documents), "items"));
        cr_assert(txt_cursor_next(&cursor) && !txt_cursor_next(&cursor), "%s", texts[i]);
        cr_assert(cursor.fault.status == SCALEPLAN_ERROR_INVALID && cursor.fault.line == 2);
        txt_cursor_close(&cursor);
        cJSON_Delete(documents);
    }
}

Test(source, only_utf8_passes) {
    static const char *const bad[] = {"\xc0\xaf",     "\xed\xa0\x80", "\xf4\x90\x80\x80",
                                      "\xe2\x82",     "\x80",         "caf\xe9 noir",
                                      "\xe0\x80\x80", "\xff\xfe\x41"};
    txt_source source;
    txt_fault fault;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        cr_assert(!txt_source_from_bytes(&source, bad[i], strlen(bad[i]), &fault), "%zu", i);
        cr_assert(strstr(fault.message, "Save it as UTF-8"));
        txt_source_free(&source);
    }
    cr_assert(!txt_source_from_bytes(&source, "line one\nand\0 two", 17, &fault) &&
              fault.line == 2);
    cr_assert(txt_source_from_bytes(&source, "\xfe\xff\xd8\x3d\xde\x80", 6, &fault));
    cr_assert(source.size == 4 && memcmp(source.text, "🚀", 4) == 0);
    txt_source_free(&source);
}

static void escapes(void (*put)(txt_buffer *, const char *), const char *expected) {
    static const char reorders[] = {'\xe2', '\x80', '\xae', 0};
    txt_buffer text = {0};
    put(&text, "<é \"&'\\\n\x1b\xc2\x9b\xff>");
    put(&text, reorders);
    cr_assert_str_eq(txt_string(&text), expected);
    txt_buffer_free(&text);
}

Test(escape, text_stays_text) {
    escapes(txt_put_json, "\"\\u003cé \\\"&'\\\\\\n\\u001b\\u009b\\ufffd>\"\"\\u202e\"");
    escapes(txt_put_terminal, "<é \"&'\\\\x0a\\x1b\\u009b\\xff>\\u202e");
    escapes(txt_put_html, "&lt;é &quot;&amp;&#39;\\\\x0a\\x1b\\u009b\\xff&gt;\\u202e");
    cr_assert(txt_width("aé日本", strlen("aé日本")) == 6);
}

Test(number, is_written_briefly_and_read_strictly) {
    cr_assert_str_eq(txt_format_number(0.1 + 0.2).text, "0.30000000000000004");
    cr_assert_str_eq(txt_format_number(2.012).text, "2.012");
    cr_assert_str_eq(txt_format_number(-0.0).text, "0");
    cr_assert_str_eq(txt_format_number(9e15).text, "9000000000000000");
    cr_assert_str_eq(txt_format_fixed(-0.001, 2).text, "0.00");
    cr_assert_str_eq(txt_format_rounded(100, 2).text, "100");
    cr_assert_str_eq(txt_format_amount("memory", 15000 * 0x1p20).text, "14.65Gi");
    cr_assert_str_eq(txt_format_amount("CPU", 0x1p20).text, "1048576");
    static const char *const bad[] = {"", " ", "nan", "inf", "0x10", "1,5", "1e999", "1 2", "1e"};
    double number = 7;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        cr_assert(!txt_parse_number(bad[i], &number) && number == 7, "%s", bad[i]);
    cr_assert(txt_parse_number(" -1.5e2 ", &number) && number == -150);
}

Test(names, keep_their_numbers_as_the_table_grows) {
    txt_names names = {0};
    cr_assert(txt_names_find(&names, "0") == TXT_NONE);
    for (size_t round = 0; round < 2; round++)
        for (size_t i = 0; i < 1000; i++)
            cr_assert(txt_names_add(&names, txt_format_number((double)i).text) == i);
    cr_assert(txt_names_find(&names, "1000") == TXT_NONE && txt_names_find(&names, "999") == 999);
    txt_names_free(&names);
}
