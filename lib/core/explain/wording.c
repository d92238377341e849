#include "explain/wording.h"

#include <string.h>

#define MEBIBYTE ((sp_wide)SP_UNIT << 20)
#define GIBIBYTE ((sp_wide)SP_UNIT << 30)
#define GIGABYTE ((sp_wide)SP_UNIT * 1000000000)

void sp_say(sp_phrase *phrase, const char *format, ...) {
    if (phrase->length && phrase->text[phrase->length - 1] != ' ')
        sp_phrase_add(phrase, " ");
    va_list arguments;
    va_start(arguments, format);
    sp_phrase_add_list(phrase, format, arguments);
    va_end(arguments);
}

const char *sp_joint(size_t index, size_t count, const char *last) {
    return !index ? "" : index + 1 == count ? last : ", ";
}

void sp_say_texts(sp_phrase *phrase, sp_list texts, const char *last) {
    for (size_t i = 0; i < SP_MIN(texts.count, SP_SHOWN); i++)
        sp_phrase_add(phrase, "%s%s", sp_joint(i, texts.count, last), texts.at[i].text);
    if (texts.count > SP_SHOWN)
        sp_phrase_add(phrase, "%s%zu more", last, texts.count - SP_SHOWN);
}

void sp_say_classes(sp_phrase *phrase, const sp_classes *classes, sp_set set) {
    size_t count = sp_set_size(set);
    for (size_t said = 0, rank = 0; said < SP_MIN(count, SP_SHOWN); rank++) {
        const sp_class *host_class = &classes->list.at[classes->by_price[rank]];
        if (sp_set_has(set, classes->by_price[rank]))
            sp_phrase_add(phrase, "%s%s%s", sp_joint(said++, count, " and "),
                          sp_class_prefix(host_class), host_class->name);
    }
    if (count > SP_SHOWN)
        sp_phrase_add(phrase, " and %zu more", count - SP_SHOWN);
}

void sp_say_condition(sp_phrase *phrase, const scaleplan_record *condition) {
    const char *key = scaleplan_record_text(condition, SCALEPLAN_FIELD_KEY);
    int64_t test = sp_record_integer(condition, SCALEPLAN_FIELD_OPERATOR);
    if (test == SCALEPLAN_OPERATOR_IN || test == SCALEPLAN_OPERATOR_NOT) {
        sp_list values = sp_record_list(condition, SCALEPLAN_FIELD_VALUES);
        sp_phrase_add(phrase, "%s %s ", key, test == SCALEPLAN_OPERATOR_IN ? "is" : "is not");
        sp_say_texts(phrase, values, " or ");
        if (!values.count)
            sp_phrase_add(phrase, "one of no values");
    } else if (test == SCALEPLAN_OPERATOR_EXISTS || test == SCALEPLAN_OPERATOR_ABSENT) {
        sp_phrase_add(phrase, "%s is %s", key, test == SCALEPLAN_OPERATOR_EXISTS ? "set" : "unset");
    } else {
        sp_phrase_add(phrase, "%s is %s %s", key, test == SCALEPLAN_OPERATOR_GT ? "above" : "below",
                      sp_number(scaleplan_record_number(condition, SCALEPLAN_FIELD_NUMBER)).text);
    }
}

const char *sp_class_prefix(const sp_class *host_class) {
    return host_class->host->node ? "node " : "";
}

const char *sp_plural(sp_wide count) {
    return count == 1 ? "" : "s";
}

bool sp_is_bytes(const char *resource) {
    return strcmp(resource, "memory") == 0 || strcmp(resource, "object_store_memory") == 0 ||
           strcmp(resource, "ephemeral-storage") == 0 ||
           strncmp(resource, "hugepages-", strlen("hugepages-")) == 0;
}

/* In hundredths of `unit`. */
static sp_number_text in_units(sp_wide amount, sp_wide unit, const char *suffix,
                               sp_rounding rounding) {
    sp_wide hundredth = unit / 100;
    sp_wide hundredths = (amount + (rounding == SP_ROUND_UP ? hundredth - 1 : 0)) / hundredth;
    sp_number_text figure;
    size_t length = strlen(sp_amount_format(hundredths * (SP_UNIT / 100), figure.text));
    memcpy(figure.text + length, suffix, strlen(suffix) + 1);
    return figure;
}

sp_number_text sp_quantity_text(const char *resource, sp_wide amount, sp_rounding rounding) {
    if (amount < MEBIBYTE || !sp_is_bytes(resource)) {
        sp_number_text figure;
        sp_amount_format(amount, figure.text);
        return figure;
    }
    /* Where a unit gives it exactly, that is most likely how it was typed. */
    if (amount >= GIBIBYTE && amount % (GIBIBYTE / 4) == 0)
        return in_units(amount, GIBIBYTE, "Gi", rounding);
    if (amount % GIGABYTE == 0)
        return in_units(amount, GIGABYTE, "G", rounding);
    if (amount < GIBIBYTE || (amount < 64 * GIBIBYTE && amount % MEBIBYTE == 0))
        return in_units(amount, MEBIBYTE, "Mi", rounding);
    return in_units(amount, GIBIBYTE, "Gi", rounding);
}

sp_number_text sp_count_text(sp_wide count) {
    return sp_quantity_text("", count * SP_UNIT, SP_ROUND_UP);
}

sp_number_text sp_price_text(sp_wide price) {
    sp_wide step = SP_PRICE_UNIT / SP_UNIT;
    return sp_quantity_text("", (price + step - 1) / step, SP_ROUND_UP);
}
