#include "base/amount.h"

#include <math.h>
#include <string.h>

#define EXACT_IN_DOUBLE ((sp_wide)1 << 53)
#define QUINTILLION ((sp_wide)1000000000000000000)
#define LARGEST_AMOUNT (QUINTILLION * 1000000000000 * SP_UNIT)

static double scaled_to_number(sp_wide scaled, int64_t unit) {
    if (scaled < EXACT_IN_DOUBLE && scaled > -EXACT_IN_DOUBLE)
        return (double)(int64_t)scaled / (double)unit;
    sp_wide whole = scaled / unit;
    return (double)whole + (double)(int64_t)(scaled % unit) / (double)unit;
}

double sp_amount_to_number(sp_wide amount) {
    return scaled_to_number(amount, SP_UNIT);
}

double sp_price_to_number(sp_wide price) {
    return scaled_to_number(price, SP_PRICE_UNIT);
}

static sp_wide nearest(double number, int64_t unit) {
    double whole = floor(number);
    sp_wide scaled = whole < 1e18 ? (int64_t)whole : (sp_wide)whole;
    return scaled * unit + (int64_t)floor((number - whole) * (double)unit + 0.5);
}

sp_wide sp_price_from_number(double price) {
    return nearest(price, SP_PRICE_UNIT);
}

/* Truncating number * SP_UNIT would lose a unit wherever the double lies just under its decimal. */
sp_wide sp_amount_from_number(double number) {
    sp_wide amount = nearest(number, SP_UNIT);
    if (number != floor(number) && sp_amount_to_number(amount) > number)
        amount--;
    return amount == 0 && number > 0 ? 1 : amount;
}

/* digits x 10^exponent. Digits past the 19th only move the exponent, so that Ei cannot overflow. */
typedef struct decimal {
    sp_wide digits;
    long exponent;
} decimal;

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static const char *read_decimal(const char *text, decimal *number) {
    bool after_point = false;
    bool any = false;
    for (; is_digit(*text) || (*text == '.' && !after_point); text++) {
        if (*text == '.') {
            after_point = true;
            continue;
        }
        any = true;
        if (number->digits < QUINTILLION * 10)
            number->digits = number->digits * 10 + (*text - '0');
        else
            number->exponent++;
        number->exponent -= after_point;
    }
    return any ? text : NULL;
}

static bool apply_exponent(const char *text, decimal *number) {
    bool negative = *text == '-';
    text += negative || *text == '+';
    long exponent = 0;
    const char *start = text;
    for (; is_digit(*text); text++)
        exponent = SP_MIN(exponent * 10 + (*text - '0'), 100000);
    number->exponent += negative ? -exponent : exponent;
    return text > start && !*text;
}

static bool apply_suffix(const char *suffix, decimal *number) {
    static const char binary[] = "KMGTPE";
    static const char metric[] = "num kMGTPE";
    if (!*suffix)
        return true;
    const char *power = strchr(binary, *suffix);
    if (power && strcmp(suffix + 1, "i") == 0) {
        number->digits <<= 10 * (power - binary + 1);
        return true;
    }
    power = *suffix == ' ' ? NULL : strchr(metric, *suffix);
    if (power && !suffix[1]) {
        number->exponent += 3 * (power - metric - 3);
        return true;
    }
    return (*suffix == 'e' || *suffix == 'E') && apply_exponent(suffix + 1, number);
}

const char *sp_amount_parse(const char *text, sp_wide *amount) {
    bool negative = *text == '-';
    decimal number = {.exponent = 4};
    const char *suffix = read_decimal(text + (negative || *text == '+'), &number);
    if (!suffix)
        return "is not a quantity. Write a number, or one with a unit, such as 500m or 16Gi";
    if (*suffix == ',')
        return "has a comma. Write a decimal point, and no separator between thousands";
    if (!apply_suffix(suffix, &number))
        return "has a unit that Kubernetes does not have. Use Ki, Mi, Gi or Ti (powers of 1,024), "
               "k, M, G or T (powers of 1,000) or m (thousandths), with no space before it";
    bool positive = number.digits > 0;
    if (negative && positive)
        return "is negative. Give an amount of 0 or more";
    for (; number.exponent < 0 && number.digits; number.exponent++)
        number.digits /= 10;
    for (; number.exponent > 0 && number.digits && number.digits < LARGEST_AMOUNT;
         number.exponent--)
        number.digits *= 10;
    *amount = SP_MAX(SP_MIN(number.digits, LARGEST_AMOUNT), (sp_wide)positive);
    return NULL;
}

char *sp_amount_format(sp_wide amount, char buffer[SCALEPLAN_QUANTITY_SIZE]) {
    char reversed[SCALEPLAN_QUANTITY_SIZE];
    size_t length = 0;
    sp_wide rest = amount < 0 ? -amount : amount;
    for (int place = -4; rest || place <= 0; place++, rest /= 10) {
        if (place == 0 && length)
            reversed[length++] = '.';
        if (place >= 0 || length || rest % 10)
            reversed[length++] = (char)('0' + (int)(rest % 10));
    }
    if (amount < 0)
        reversed[length++] = '-';
    for (size_t i = 0; i < length; i++)
        buffer[i] = reversed[length - 1 - i];
    buffer[length] = '\0';
    return buffer;
}
