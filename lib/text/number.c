#include "text/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "text/c_locale.h"

bool txt_parse_number(const char *text, double *number) {
    /* strtod would also take "nan", "inf" and hexadecimal. */
    if (!text || text[strspn(text, "0123456789+-.eE \t")])
        return false;
    char *end = NULL;
    locale_t former = txt_enter_c_locale();
    double parsed = strtod(text, &end);
    txt_leave_c_locale(former);
    if (end == text || end[strspn(end, " \t")] || !isfinite(parsed))
        return false;
    *number = parsed;
    return true;
}

txt_digits txt_format_number(double number) {
    txt_digits digits = {"null"};
    if (fabs(number) < 9e18 && number == trunc(number)) {
        snprintf(digits.text, sizeof digits.text, "%lld", (long long)number);
    } else if (isfinite(number)) {
        locale_t former = txt_enter_c_locale();
        for (int precision = 15; precision <= 17; precision++) {
            snprintf(digits.text, sizeof digits.text, "%.*g", precision, number);
            if (strtod(digits.text, NULL) == number)
                break;
        }
        txt_leave_c_locale(former);
    }
    return digits;
}

txt_digits txt_format_fixed(double number, int decimals) {
    if (!(fabs(number) < 1e30))
        return txt_format_number(number);
    txt_digits digits;
    locale_t former = txt_enter_c_locale();
    snprintf(digits.text, sizeof digits.text, "%.*f", decimals, number);
    txt_leave_c_locale(former);
    if (digits.text[0] == '-' && !strpbrk(digits.text, "123456789"))
        memmove(digits.text, digits.text + 1, strlen(digits.text));
    return digits;
}

txt_digits txt_format_rounded(double number, int decimals) {
    txt_digits digits = txt_format_fixed(number, decimals);
    if (strchr(digits.text, '.') && !strchr(digits.text, 'e')) {
        char *last = digits.text + strlen(digits.text) - 1;
        while (*last == '0')
            *last-- = '\0';
        if (*last == '.')
            *last = '\0';
    }
    return digits;
}

txt_digits txt_format_money(double money) {
    int decimals = 2;
    while (decimals < 9 && fabs(money) * pow(10, decimals) < 10)
        decimals++;
    txt_digits digits = txt_format_rounded(money, decimals);
    const char *point = strchr(digits.text, '.');
    return point && strlen(point) > 2 ? digits : txt_format_fixed(money, 2);
}

txt_digits txt_format_amount(const char *resource, double amount) {
    static const char units[][3] = {"Mi", "Gi", "Ti", "Pi", "Ei"};
    bool in_bytes =
        strstr(resource, "memory") || strstr(resource, "storage") || strstr(resource, "hugepages");
    if (!in_bytes || amount < 0x1p20)
        return txt_format_rounded(amount, 4);
    int unit = 0;
    while (unit < 4 && amount >= ldexp(1, 30 + 10 * unit))
        unit++;
    txt_digits digits = txt_format_rounded(ldexp(amount, -20 - 10 * unit), 2);
    memcpy(digits.text + strlen(digits.text), units[unit], sizeof *units);
    return digits;
}
