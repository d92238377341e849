#include <string.h>

#include "io/encode.h"
#include "io/spellings.h"
#include "text/escape.h"
#include "text/names.h"

/* By scaleplan_operator. */
static const char *const test_names[] = {"in", "not", "exists", "exists", "gt", "lt"};
enum {
    TEST_COUNT = sizeof test_names / sizeof *test_names
};

static bool add_condition(io_decoder *decoder, scaleplan_record *term, const char *label,
                          scaleplan_operator test, const cJSON *operand, const io_path *path) {
    bool exists = true;
    if (test == SCALEPLAN_OPERATOR_EXISTS && !txt_flag(operand, &exists))
        return io_refuse_form(decoder, operand, path, "true or false");
    if (cJSON_IsNull(operand))
        return io_refuse_form(decoder, operand, path, "a value to compare the label with");
    scaleplan_record *condition = scaleplan_record_add(term, SCALEPLAN_FIELD_CONDITIONS);
    scaleplan_record_set_text(condition, SCALEPLAN_FIELD_KEY, label);
    scaleplan_record_set_number(condition, SCALEPLAN_FIELD_OPERATOR,
                                exists ? test : SCALEPLAN_OPERATOR_ABSENT);
    if (!io_accepted(decoder, term, operand))
        return false;
    scaleplan_field field =
        test >= SCALEPLAN_OPERATOR_GT ? SCALEPLAN_FIELD_NUMBER : SCALEPLAN_FIELD_VALUES;
    return test == SCALEPLAN_OPERATOR_EXISTS ||
           io_decode_field(decoder, condition, field, operand, path);
}

static bool decode_tests(io_decoder *decoder, scaleplan_record *term, const char *label,
                         const cJSON *tests, const io_path *path) {
    if (!txt_is_map(tests) || !tests->child)
        return io_refuse(decoder, tests, path, "names no test. Give in, not, exists, gt or lt.");
    TXT_EACH(entry, tests) {
        int test = 0;
        while (test < TEST_COUNT && strcmp(test_names[test], entry->string) != 0)
            test++;
        if (test == TEST_COUNT)
            return io_refuse(decoder, entry, path,
                             "unknown test \"%.80s\". Use in, not, exists, gt or lt, or write "
                             "{LABEL: VALUE}.",
                             entry->string);
        io_path step = {path, entry->string, 0};
        if (!add_condition(decoder, term, label, (scaleplan_operator)test, entry, &step))
            return false;
    }
    return true;
}

static bool decode_label(io_decoder *decoder, scaleplan_record *term, const cJSON *entry,
                         const io_path *path) {
    if (txt_is_map(entry))
        return decode_tests(decoder, term, entry->string, entry, path);
    if (!txt_is_map(txt_first(entry)))
        return add_condition(decoder, term, entry->string, SCALEPLAN_OPERATOR_IN, entry, path);
    TXT_EACH(tests, entry) {
        if (!decode_tests(decoder, term, entry->string, tests, path))
            return false;
    }
    return true;
}

static bool decode_term(io_decoder *decoder, scaleplan_record *demand, const cJSON *map,
                        const io_path *path) {
    if (!txt_is_map(map))
        return io_refuse_form(decoder, map, path, "a map such as {LABEL: VALUE}");
    scaleplan_record *term = scaleplan_record_add(demand, SCALEPLAN_FIELD_SELECTOR);
    if (!io_accepted(decoder, demand, map))
        return false;
    TXT_EACH(entry, map) {
        if (!decode_label(decoder, term, entry, &(io_path){path, entry->string, 0}))
            return false;
    }
    return true;
}

bool io_decode_selector(io_decoder *decoder, scaleplan_record *demand, const cJSON *item,
                        const io_path *path) {
    if (!txt_is_list(item))
        return decode_term(decoder, demand, item, path);
    io_path step = {path, NULL, 0};
    TXT_EACH(map, item) {
        if (!decode_term(decoder, demand, map, &step))
            return false;
        step.index++;
    }
    return true;
}

static const scaleplan_record *condition_at(const scaleplan_record *term, size_t index) {
    return scaleplan_record_at(term, SCALEPLAN_FIELD_CONDITIONS, index);
}

static const char *label_at(const scaleplan_record *term, size_t index) {
    const char *label = scaleplan_record_text(condition_at(term, index), SCALEPLAN_FIELD_KEY);
    return label ? label : "";
}

static int test_of(const scaleplan_record *condition) {
    return (int)scaleplan_record_number(condition, SCALEPLAN_FIELD_OPERATOR);
}

/* The next condition on the same label, or the count of conditions. */
static size_t next_alike(const scaleplan_record *term, size_t index) {
    const char *label = label_at(term, index);
    do
        index++;
    while (condition_at(term, index) && strcmp(label_at(term, index), label) != 0);
    return index;
}

static void encode_test(txt_buffer *json, const scaleplan_record *condition) {
    int test = test_of(condition);
    io_encode_key(json, test_names[test]);
    if (test == SCALEPLAN_OPERATOR_EXISTS || test == SCALEPLAN_OPERATOR_ABSENT)
        txt_put(json, test == SCALEPLAN_OPERATOR_EXISTS ? "true" : "false");
    else
        io_encode_field(json, condition,
                        test >= SCALEPLAN_OPERATOR_GT ? SCALEPLAN_FIELD_NUMBER
                                                      : SCALEPLAN_FIELD_VALUES);
}

/* All the conditions on one label. A map cannot hold one test twice, so those make a list. */
static void encode_label(txt_buffer *json, const scaleplan_record *term, size_t first) {
    unsigned seen = 0;
    bool repeats = false;
    for (size_t i = first; condition_at(term, i); i = next_alike(term, i)) {
        int test = test_of(condition_at(term, i));
        unsigned bit = 1U << (test == SCALEPLAN_OPERATOR_ABSENT ? SCALEPLAN_OPERATOR_EXISTS : test);
        repeats |= (seen & bit) != 0;
        seen |= bit;
    }
    const scaleplan_record *only = condition_at(term, first);
    if (seen == 1U << SCALEPLAN_OPERATOR_IN && !repeats) {
        if (scaleplan_record_count(only, SCALEPLAN_FIELD_VALUES) == 1)
            txt_put_json(json, scaleplan_record_text_at(only, SCALEPLAN_FIELD_VALUES, 0));
        else
            io_encode_field(json, only, SCALEPLAN_FIELD_VALUES);
        return;
    }
    txt_put(json, repeats ? "[{" : "{");
    for (size_t i = first; condition_at(term, i); i = next_alike(term, i)) {
        txt_put(json, repeats && i != first ? "}, {" : "");
        encode_test(json, condition_at(term, i));
    }
    txt_put(json, repeats ? "}]" : "}");
}

static void encode_term(txt_buffer *json, const scaleplan_record *term) {
    txt_names written = {0};
    txt_put(json, "{");
    for (size_t i = 0; condition_at(term, i); i++) {
        size_t fresh = written.count, number = txt_names_add(&written, label_at(term, i));
        json->failed |= number == TXT_NONE;
        if (number == fresh) {
            io_encode_key(json, label_at(term, i));
            encode_label(json, term, i);
        }
    }
    txt_put(json, "}");
    txt_names_free(&written);
}

void io_encode_selector(txt_buffer *json, const scaleplan_record *demand) {
    size_t count = scaleplan_record_count(demand, SCALEPLAN_FIELD_SELECTOR);
    txt_put(json, count == 1 ? "" : "[");
    for (size_t i = 0; i < count; i++) {
        txt_put(json, i ? ", " : "");
        encode_term(json, scaleplan_record_at(demand, SCALEPLAN_FIELD_SELECTOR, i));
    }
    txt_put(json, count == 1 ? "" : "]");
}
