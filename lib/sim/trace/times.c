/* When a trace's jobs arrive, and for how long they run. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "sim/trace/table.h"
#include "text/date.h"

#define DIGITS "0123456789"
/* Times from this one on are Unix times, and not seconds since the run began. */
#define UNIX_TIMES 1e9
/* A spreadsheet keeps a date as the days since 1900. These are 2015 and 2050. */
#define FIRST_DAY 42000
#define LAST_DAY 55000

/* A date as a spreadsheet shows it, with the year last: 3/14/2025 9:00 PM, or 14.3.2025. */
typedef struct local_date {
    long first, second;
    char mark;
    const char *year; /* and all that follows */
} local_date;

static bool split_date(const char *text, local_date *date) {
    size_t first = strspn(text, DIGITS);
    if (first < 1 || first > 2 || !text[first] || !strchr("/.-", text[first]))
        return false;
    const char *next = text + first + 1;
    size_t second = strspn(next, DIGITS);
    if (second < 1 || second > 2 || next[second] != text[first])
        return false;
    *date = (local_date){strtol(text, NULL, 10), strtol(next, NULL, 10), text[first],
                         next + second + 1};
    return strspn(date->year, DIGITS) == 4;
}

static bool parse_date(const char *text, bool day_first, double *time_s) {
    local_date date;
    if (!split_date(text, &date))
        return txt_parse_date(text, time_s);
    const char *clock = date.year + 4 + (date.year[4] == ','), *half = strrchr(clock, ' ');
    bool am = half && strcasecmp(half, " AM") == 0, pm = half && strcasecmp(half, " PM") == 0;
    char iso[64];
    int size =
        snprintf(iso, sizeof iso, "%.4s-%ld-%ld%.*s", date.year,
                 day_first ? date.second : date.first, day_first ? date.first : date.second,
                 (int)(am || pm ? (size_t)(half - clock) : strnlen(clock, sizeof iso)), clock);
    long hour = strtol(clock, NULL, 10);
    if (size >= (int)sizeof iso || ((am || pm) && hour > 12) || !txt_parse_date(iso, time_s))
        return false;
    *time_s += (pm && hour < 12 ? 43200 : 0) - (am && hour == 12 ? 43200 : 0);
    return true;
}

/* One day past the twelfth settles it for the whole file, and dots go with the day first. */
static bool find_date_order(reader *in) {
    const role roles[] = {SUBMIT, SCHEDULED, DELETED};
    bool month_first = false;
    txt_fault doubt = {0};
    while (sheet_next(in->table))
        for (size_t i = 0; i < sizeof roles / sizeof *roles; i++) {
            local_date date;
            if (!split_date(cell(in, roles[i]), &date))
                continue;
            in->day_first |= date.first > 12 || date.mark == '.';
            month_first |= date.second > 12;
            if (!doubt.status)
                txt_fail(&doubt, SCALEPLAN_ERROR_INVALID, in->table->line,
                         "%.60s: '%.60s' is not a time that can be told: the dates could have the "
                         "day or the month first. Format the column as 2025-01-31 09:30:00.",
                         sheet_cell(&in->table->written, in->columns[roles[i]]),
                         cell(in, roles[i]));
        }
    sheet_rewind(in->table);
    if (doubt.status && in->day_first == month_first && !in->table->fault.status)
        in->table->fault = doubt;
    return !in->table->fault.status;
}

/* As a quantity, "5m" would be 5 milliseconds. */
static bool is_seconds(const char *text) {
    return sheet_looks_plain(text) || sheet_has_unit(text, SHEET_SECONDS);
}

static bool read_time(reader *in, role wanted, double *time_s) {
    const char *text = cell(in, wanted);
    if (parse_date(text, in->day_first, time_s))
        return true;
    if (!is_seconds(text))
        return sheet_refuse(in->table, in->columns[wanted],
                            "is not a time. Give seconds, or a date as 2025-01-31T09:30:00Z.");
    if (!sheet_number(in->table, in->columns[wanted], in->scales[wanted], time_s))
        return false;
    if (in->scales[wanted].unit == 0 && sheet_looks_plain(text) && *time_s < UNIX_TIMES)
        return sheet_refuse(in->table, in->columns[wanted],
                            "has no unit. End the heading in _s, _ms or _min, in the file or with "
                            "--column.");
    /* As seconds, these would be after the year 5000: they are milliseconds, or finer. */
    for (int finer = 0; finer < 3 && *time_s >= 100 * UNIX_TIMES; finer++)
        *time_s /= 1000;
    return true;
}

bool sim_find_origin(reader *in) {
    double earliest_s = INFINITY, latest_s = -INFINITY, time_s = 0;
    bool dated = false, fractions = false;
    if (!find_date_order(in))
        return false;
    while (sheet_next(in->table)) {
        if (!is_job(in))
            continue;
        if (!read_time(in, SUBMIT, &time_s))
            return false;
        bool is_date = parse_date(cell(in, SUBMIT), in->day_first, &(double){0});
        if (isfinite(earliest_s) && dated != is_date)
            return sheet_refuse(in->table, in->columns[SUBMIT],
                                "is unlike the rows above. Give all times as dates, or none.");
        dated = is_date;
        fractions |= time_s != floor(time_s);
        earliest_s = fmin(earliest_s, time_s);
        latest_s = fmax(latest_s, time_s);
    }
    if (!dated && fractions && in->scales[SUBMIT].unit == 1 && earliest_s > FIRST_DAY &&
        latest_s < fmin(LAST_DAY, earliest_s + 2 * 366))
        return txt_fail(&in->table->fault, SCALEPLAN_ERROR_INVALID, in->table->header_line,
                        "submit_s: these look like a spreadsheet's day numbers. Format the column "
                        "as 2025-01-31 09:30:00, or count seconds from the first job.");
    in->origin_s = dated || earliest_s >= UNIX_TIMES ? earliest_s - in->sim->now_s : 0;
    sheet_rewind(in->table);
    return in->table->fault.status == SCALEPLAN_OK;
}

/* H:MM:SS, or Slurm's D-HH:MM:SS. Only Slurm's 15:00 is minutes for certain. */
static bool parse_clock(const reader *in, const char *text, double *duration_s) {
    size_t digits = strspn(text, DIGITS);
    if (digits && digits < 6 && text[digits] == '-' &&
        txt_parse_clock(text + digits + 1, duration_s)) {
        *duration_s += 86400.0 * (double)strtol(text, NULL, 10);
        return true;
    }
    char padded[32];
    return txt_parse_clock(text, duration_s) ||
           (in->is_slurm && snprintf(padded, sizeof padded, "0:%s", text) < (int)sizeof padded &&
            txt_parse_clock(padded, duration_s));
}

/* In Alibaba's list, a pod that was never scheduled is taken to run for as long as it existed. */
static bool read_duration(reader *in, double *duration_s) {
    if (in->columns[DURATION] == SIZE_MAX) {
        double start_s = 0, end_s = 0;
        if (!read_time(in, DELETED, &end_s) ||
            !read_time(in, *cell(in, SCHEDULED) ? SCHEDULED : SUBMIT, &start_s))
            return false;
        *duration_s = end_s - start_s;
        return true;
    }
    const char *text = cell(in, DURATION);
    if (parse_clock(in, text, duration_s))
        return true;
    if (!is_seconds(text))
        return sheet_refuse(in->table, in->columns[DURATION],
                            "is not a duration. Give seconds, H:MM:SS or D-HH:MM:SS.");
    if (in->scales[DURATION].unit == 0 && sheet_looks_plain(text))
        return sheet_refuse(in->table, in->columns[DURATION],
                            "has no unit. Name the column duration_s, duration_ms or duration_min, "
                            "in the file or with --column.");
    return sheet_number(in->table, in->columns[DURATION], in->scales[DURATION], duration_s);
}

bool sim_read_times(reader *in, double *submit_s, double *duration_s) {
    if (!read_time(in, SUBMIT, submit_s) || !read_duration(in, duration_s))
        return false;
    *submit_s -= in->origin_s;
    return true;
}
