/* Dates by arithmetic, since mktime and strptime follow the host's zone and locale. */
#include "text/date.h"

#include <string.h>

/* Each of these moves *text past what it reads. */
static bool take_digits(const char **text, size_t least, size_t most, int *number) {
    size_t count = 0;
    for (*number = 0; count < most && **text >= '0' && **text <= '9'; count++)
        *number = *number * 10 + (*(*text)++ - '0');
    return count >= least;
}

static bool take_any(const char **text, const char *marks) {
    bool found = **text && strchr(marks, **text);
    *text += found;
    return found;
}

static bool take_clock(const char **text, size_t hour_digits, bool needs_seconds, double *seconds) {
    int hour = 0, minute = 0, second = 0;
    if (!take_digits(text, 1, hour_digits, &hour) || !take_any(text, ":") ||
        !take_digits(text, 2, 2, &minute) ||
        (take_any(text, ":") ? !take_digits(text, 2, 2, &second) : needs_seconds))
        return false;
    double fraction = 0, unit = 1;
    if (take_any(text, ".,"))
        for (int digit = 0; take_digits(text, 1, 1, &digit);) {
            unit *= 10;
            fraction += digit / unit;
        }
    *seconds = hour * 3600.0 + minute * 60 + second + fraction;
    return minute < 60 && second <= 60;
}

static bool take_zone(const char **text, int *offset_s) {
    take_any(text, " ");
    if (strcmp(*text, "UTC") == 0)
        *text += strlen("UTC");
    int sign = **text == '-' ? -1 : 1, hour = 0, minute = 0;
    if (take_any(text, "Zz") || !take_any(text, "+-"))
        return true;
    bool ok = take_digits(text, 2, 2, &hour);
    if (take_any(text, ":") || **text)
        ok = ok && take_digits(text, 2, 2, &minute);
    *offset_s = sign * (hour * 3600 + minute * 60);
    return ok && hour < 24 && minute < 60;
}

static int days_since_1970(int year, int month, int day) {
    /* Years begin in March here, which puts the leap day last. */
    year -= month < 3;
    int day_of_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    return year * 365 + year / 4 - year / 100 + year / 400 + day_of_year - 719468;
}

bool txt_parse_date(const char *text, double *seconds) {
    int year = 0, month = 0, day = 0, offset_s = 0;
    double time_s = 0;
    if (!text || !take_digits(&text, 4, 4, &year) || !take_any(&text, "-/") ||
        !take_digits(&text, 1, 2, &month) || !take_any(&text, "-/") ||
        !take_digits(&text, 1, 2, &day) || year < 1 || month < 1 || month > 12 || day < 1)
        return false;
    if (take_any(&text, "Tt ") &&
        !(take_clock(&text, 2, false, &time_s) && take_zone(&text, &offset_s)))
        return false;
    int days = days_since_1970(year, month, day);
    if (*text || time_s > 86400 || days >= days_since_1970(year + month / 12, month % 12 + 1, 1))
        return false;
    *seconds = days * 86400.0 + time_s - offset_s;
    return true;
}

bool txt_parse_clock(const char *text, double *seconds) {
    double time_s = 0;
    if (!text || !take_clock(&text, 6, true, &time_s) || *text)
        return false;
    *seconds = time_s;
    return true;
}
