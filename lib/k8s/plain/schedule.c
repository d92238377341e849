#include "k8s/plain/schedule.h"

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "k8s/records.h"

enum {
    MINUTE,
    HOUR,
    DAY,
    MONTH,
    WEEKDAY,
    FIELD_COUNT
};

enum {
    DAY_S = 86400,
    /* Any schedule that fires at all does so within eight years. */
    MOST_DAYS = 8 * 366
};

static bool read_digits(const char **at, double *number) {
    const char *start = *at;
    for (*number = 0; **at >= '0' && **at <= '9'; ++*at)
        *number = *number * 10 + (**at - '0');
    return *at > start && *at - start < 12;
}

bool plain_parse_duration(const char *text, double *seconds) {
    static const char units[] = "smh";
    if (!text || !*text)
        return false;
    *seconds = 0;
    for (double number; *text && strcmp(text, "0") != 0; text++) {
        const char *unit = read_digits(&text, &number) && *text ? strchr(units, *text) : NULL;
        if (!unit)
            return false;
        *seconds += number * pow(60, (double)(unit - units));
    }
    return true;
}

static const struct {
    int least, most;
    const char *names; /* three letters each, from `least` on */
} fields[FIELD_COUNT] = {
    {0, 59, ""},
    {0, 23, ""},
    {1, 31, ""},
    {1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    {0, 6, "sunmontuewedthufrisat"},
};

static bool read_value(const char **at, int field, double *value) {
    const char *names = fields[field].names;
    for (size_t i = 0; names[3 * i]; i++)
        if (strncasecmp(*at, names + 3 * i, 3) == 0) {
            *at += 3;
            *value = fields[field].least + (double)i;
            return true;
        }
    return read_digits(at, value) && *value >= fields[field].least && *value <= fields[field].most;
}

/* One of *, A or A-B, perhaps with /STEP. */
static bool read_range(const char **at, int field, uint64_t *bits, bool *is_any) {
    double first = fields[field].least, last = fields[field].most, step = 1;
    bool is_star = **at == '*' || **at == '?';
    if (is_star)
        ++*at;
    else if (!read_value(at, field, &first))
        return false;
    if (!is_star && **at == '-') {
        ++*at;
        if (!read_value(at, field, &last))
            return false;
    } else if (!is_star && **at != '/') {
        last = first;
    }
    if (**at == '/') {
        ++*at;
        if (!read_digits(at, &step) || step < 1)
            return false;
    }
    for (int value = (int)first; value <= (int)last; value += (int)fmin(step, 64))
        *bits |= (uint64_t)1 << value;
    *is_any |= is_star && step == 1;
    return first <= last;
}

typedef struct schedule {
    uint64_t bits[FIELD_COUNT];
    bool is_any[FIELD_COUNT];
} schedule;

static bool parse(const char *at, schedule *found) {
    static const char *const shorthands[][2] = {
        {"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
        {"@weekly", "0 0 * * 0"},  {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
        {"@annually", "0 0 1 1 *"}};
    for (size_t i = 0; i < K8S_COUNT(shorthands); i++)
        if (strcmp(at, shorthands[i][0]) == 0)
            at = shorthands[i][1];
    for (int field = 0; field < FIELD_COUNT; field++) {
        at += strspn(at, " ");
        for (bool more = true; more; at += more) {
            if (!read_range(&at, field, &found->bits[field], &found->is_any[field]))
                return false;
            more = *at == ',';
        }
        if (*at && *at != ' ')
            return false;
    }
    return !at[strspn(at, " ")];
}

static bool has(const schedule *when, int field, int value) {
    return when->bits[field] >> value & 1;
}

/* Where both the day and the weekday are narrowed, either will do. */
static bool is_its_day(const schedule *when, double start_s) {
    time_t start = (time_t)start_s;
    struct tm date;
    if (!gmtime_r(&start, &date) || !has(when, MONTH, date.tm_mon + 1))
        return false;
    bool day = has(when, DAY, date.tm_mday), weekday = has(when, WEEKDAY, date.tm_wday);
    return when->is_any[DAY] || when->is_any[WEEKDAY] ? day && weekday : day || weekday;
}

bool plain_check_schedule(const char *text, double now_s, double duration_s, bool *has_fired) {
    schedule when = {0};
    if (!text || !parse(text, &when))
        return false;
    *has_fired = false;
    for (int back = 0; back <= MOST_DAYS && !*has_fired && fabs(now_s) < 1e15; back++) {
        double start_s = (floor(now_s / DAY_S) - back) * DAY_S;
        if (start_s + DAY_S <= now_s - duration_s)
            break;
        int minutes = is_its_day(&when, start_s) ? DAY_S / 60 : 0;
        for (int minute = 0; minute < minutes; minute++) {
            double at_s = start_s + 60.0 * minute;
            *has_fired |= has(&when, HOUR, minute / 60) && has(&when, MINUTE, minute % 60) &&
                          at_s > now_s - duration_s && at_s <= now_s;
        }
    }
    return true;
}
