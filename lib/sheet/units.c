/* The units that headings and cells state. */
#include <string.h>

#include "sheet/table.h"
#include "text/names.h"

/* Clouds bill a month as a twelfth of a year. */
#define HOURS_IN_YEAR 8760.0

static const struct {
    sheet_measure measure;
    const char *names;
    double unit;
} units[] = {
    {SHEET_BYTES, "bytes", 1},
    {SHEET_BYTES, "kb", 1e3},
    {SHEET_BYTES, "mb", 1e6},
    {SHEET_BYTES, "gb", 1e9},
    {SHEET_BYTES, "tb", 1e12},
    {SHEET_BYTES, "kib|ki", 0x1p10},
    {SHEET_BYTES, "mib|mi", 0x1p20},
    {SHEET_BYTES, "gib|gi", 0x1p30},
    {SHEET_BYTES, "tib|ti", 0x1p40},
    {SHEET_COUNT, "vcpu|vcpus|cpu|cpus|core|cores|gpu|gpus|x", 1},
    {SHEET_COUNT, "milli|millicores", 1e-3},
    {SHEET_SECONDS, "ns", 1e-9},
    {SHEET_SECONDS, "us", 1e-6},
    {SHEET_SECONDS, "ms|millis|milliseconds", 1e-3},
    {SHEET_SECONDS, "s|sec|secs|second|seconds", 1},
    {SHEET_SECONDS, "min|mins|minute|minutes", 60},
    {SHEET_SECONDS, "h|hr|hrs|hour|hours", 3600},
    {SHEET_SECONDS, "d|day|days", 86400},
    {SHEET_PRICE, "secondly|pers|persec|persecond", 3600},
    {SHEET_PRICE, "minutely|permin|perminute", 60},
    {SHEET_PRICE, "hourly|perh|perhr|perhour", 1},
    {SHEET_PRICE, "daily|perday", 1 / 24.0},
    {SHEET_PRICE, "weekly|perweek", 1 / 168.0},
    {SHEET_PRICE, "monthly|permo|permonth", 12 / HOURS_IN_YEAR},
    {SHEET_PRICE, "annually|annual|yearly|peryr|peryear", 1 / HOURS_IN_YEAR},
};

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* A price is in any one currency, so its name says nothing. */
static size_t currency_at(const char *text) {
    static const char *const names[] = {"$", "€", "£", "usd", "eur", "gbp", "USD", "EUR", "GBP"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (txt_starts_with(text, names[i]))
            return strlen(names[i]);
    return 0;
}

bool sheet_unit(const char *text, sheet_measure measure, double *unit) {
    *unit = 0;
    char word[32] = "";
    size_t size = 0;
    bool currency = false;
    while (*text && size + sizeof "per" < sizeof word) {
        size_t skipped = measure == SHEET_PRICE ? currency_at(text) : 0;
        currency |= skipped > 0;
        /* A count may go on with a remark: "2 vCPUs for a 4h burst", "8X V100". */
        if (measure == SHEET_COUNT && size && *text == ' ')
            break;
        if (*text == '/') {
            memcpy(word + size, "per", sizeof "per");
            size += strlen("per");
        } else if (!skipped && !strchr(" _-()[]*,", *text)) {
            word[size++] = *text;
        }
        text += skipped ? skipped : 1;
    }
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (units[i].measure == measure && sheet_heading_is(word, units[i].names))
            *unit = units[i].unit;
    return *unit > 0 || (currency && !size);
}

double sheet_unit_in(const char *heading, sheet_measure measure) {
    double unit = 0;
    for (const char *at = heading; *at; at++) {
        bool begins_word =
            at == heading || !is_letter(at[-1]) || !is_letter(*at) || (at[-1] >= 'a' && *at < 'a');
        if (begins_word && sheet_unit(at, measure, &unit) && unit > 0)
            return unit;
    }
    /* "Monthly cost". */
    char first[16] = "";
    for (size_t i = 0; i + 1 < sizeof first && is_letter(heading[i]); i++)
        first[i] = heading[i];
    return measure == SHEET_PRICE && sheet_unit(first, measure, &unit) ? unit : 0;
}
