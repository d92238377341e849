/* When a trace's jobs arrive, and for how long they run. */
#include <math.h>

#include "sim/trace/table.h"
#include "text/date.h"

/* Times from this one on are Unix times, and not seconds since the run began. */
#define UNIX_TIMES 1e9
/* A spreadsheet keeps a date as the days since 1900. These are 2015 and 2050. */
#define FIRST_DAY 42000
#define LAST_DAY 55000

/* Only plain numbers are seconds: as a quantity, "5m" would be 5 milliseconds. */
static bool read_time(reader *in, role wanted, double *time_s) {
    const char *text = cell(in, wanted);
    if (txt_parse_date(text, time_s))
        return true;
    if (!sheet_looks_plain(text))
        return sheet_refuse(in->table, in->columns[wanted],
                            "is not a time. Give seconds, or a date as 2025-01-31T09:30:00Z.");
    return sheet_number(in->table, in->columns[wanted], time_s);
}

bool sim_find_origin(reader *in) {
    double earliest_s = INFINITY, latest_s = -INFINITY, time_s = 0;
    bool dated = false, fractions = false;
    while (sheet_next(in->table)) {
        if (!read_time(in, SUBMIT, &time_s))
            return false;
        bool is_date = txt_parse_date(cell(in, SUBMIT), &(double){0});
        if (isfinite(earliest_s) && dated != is_date)
            return sheet_refuse(in->table, in->columns[SUBMIT],
                                "is unlike the rows above. Give all times as dates, or none.");
        dated = is_date;
        fractions |= time_s != floor(time_s);
        earliest_s = fmin(earliest_s, time_s);
        latest_s = fmax(latest_s, time_s);
    }
    if (!dated && fractions && earliest_s > FIRST_DAY &&
        latest_s < fmin(LAST_DAY, earliest_s + 2 * 366))
        return txt_fail(&in->table->fault, SCALEPLAN_ERROR_INVALID, in->table->header_line,
                        "submit_s: these look like a spreadsheet's day numbers. Format the column "
                        "as 2025-01-31 09:30:00, or count seconds from the first job.");
    in->origin_s = dated || earliest_s >= UNIX_TIMES ? earliest_s - in->sim->now_s : 0;
    sheet_rewind(in->table);
    return in->table->fault.status == SCALEPLAN_OK;
}

/* In Alibaba's list, a pod that was never scheduled is taken to run for as long as it existed. */
static bool read_duration(reader *in, double submit_s, double *duration_s) {
    if (in->columns[DURATION] == SIZE_MAX) {
        double start_s = submit_s, end_s = 0;
        if (!read_time(in, DELETED, &end_s) ||
            (*cell(in, SCHEDULED) && !read_time(in, SCHEDULED, &start_s)))
            return false;
        *duration_s = end_s - start_s;
        return true;
    }
    const char *text = cell(in, DURATION);
    if (txt_parse_clock(text, duration_s))
        return true;
    if (!sheet_looks_plain(text))
        return sheet_refuse(in->table, in->columns[DURATION],
                            "is not a duration. Give seconds, or H:MM:SS.");
    return sheet_number(in->table, in->columns[DURATION], duration_s);
}

bool sim_read_times(reader *in, double *submit_s, double *duration_s) {
    if (!read_time(in, SUBMIT, submit_s) || !read_duration(in, *submit_s, duration_s))
        return false;
    *submit_s -= in->origin_s;
    return true;
}
