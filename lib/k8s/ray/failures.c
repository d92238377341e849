/* The "Recent failures" of `ray status`. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "k8s/ray/ray.h"
#include "text/date.h"
#include "text/number.h"

#define ATTEMPT "(latest_attempt: "

enum {
    DAY_S = 86400,
    HOLD_S = 1800, /* as long as Ray's v1 autoscaler remembers a failed launch */
    SKEW_S = 60    /* the title's time is taken before the failures are */
};

double ray_time_of_day(const char *text) {
    char clock[sizeof "HH:MM:SS"] = "";
    double seconds = NAN;
    memcpy(clock, text, strnlen(text, sizeof clock - 1));
    txt_parse_clock(clock, &seconds);
    return seconds;
}

/* A failure has a time of day, and no date. */
static double age_of(const char *attempt, double clock) {
    double age_s = clock - ray_time_of_day(attempt + strlen(ATTEMPT));
    return isnan(age_s) ? 0 : age_s < -SKEW_S ? age_s + DAY_S : fmax(age_s, 0);
}

/* "GROUP: CAUSE (latest_attempt: 11:59:50) - TEXT", "GROUP: NodeTerminated (ip: ADDRESS)", or in
 * the oldest releases "ADDRESS: GROUP". TEXT may run on for lines. */
bool ray_read_failure(ray_summary *summary, uint64_t tag, char *line, double clock) {
    char *colon = strstr(line, ": ");
    if (!colon)
        return true;
    *colon = '\0';
    const char *group = line, *quote = colon + 2, *attempt = strstr(quote, ATTEMPT);
    if (strchr(line, '.') && !line[strspn(line, "0123456789.")]) {
        group = quote;
        quote = line;
    } else if (!attempt && !strstr(quote, " (ip: ") && !strstr(quote, " (instance_id: ")) {
        return true;
    }
    ray_failure *all = txt_grow(summary->failures, &summary->failure_capacity,
                                summary->failed_groups.count, sizeof *all);
    if (!all)
        return false;
    summary->failures = all;
    size_t number = txt_names_add(&summary->failed_groups, group);
    if (number == TXT_NONE)
        return false;
    ray_failure *kept = &all[number];
    double age_s = attempt ? age_of(attempt, clock) : 0;
    if (kept->tag && (!attempt || (kept->of_launch && kept->age_s <= age_s)))
        return true;
    txt_truncate(&kept->quote, 0);
    txt_printf(&kept->quote, "%.600s", quote);
    *kept = (ray_failure){kept->quote, tag, age_s, attempt};
    return !kept->quote.failed;
}

void ray_free_failures(ray_summary *summary) {
    for (size_t i = 0; i < summary->failed_groups.count; i++)
        txt_buffer_free(&summary->failures[i].quote);
    free(summary->failures);
    txt_names_free(&summary->failed_groups);
}

static void note_failure(ray_cluster *cluster, size_t number, bool holds) {
    const ray_failure *failure = &cluster->summary.failures[number];
    const char *group = cluster->summary.failed_groups.at[number];
    k8s_bearing bearing = holds                   ? K8S_ON_EVERY_PLAN
                          : cluster->status_alone ? K8S_IF_UNMET
                                                  : K8S_IF_AWAITED;
    k8s_finding *finding =
        k8s_note(&cluster->findings, K8S_LAUNCH_FAILED, bearing, failure->tag, group);
    if (!failure->of_launch) {
        txt_printf(&finding->message, "A node of %s has ended. Ray says: %s", group,
                   failure->quote.data);
        txt_put(&finding->hint, "Ray lists nodes that it removed as idle too. If new ones keep "
                                "ending, see why: ray list nodes --detail --filter state=DEAD");
        return;
    }
    txt_printf(&finding->message, "A launch of %s failed", group);
    if (failure->age_s >= 120)
        txt_printf(&finding->message, " %s minutes before this status",
                   txt_format_number(round(failure->age_s / 60)).text);
    txt_printf(&finding->message, "%s. Ray says: %s", holds ? ", so the plan launches none" : "",
               failure->quote.data);
    txt_put(&finding->hint, strstr(failure->quote.data, ") - ")
                                ? "Mend that cause, or add a type like it."
                                : "`ray status -v` gives the provider's own words.");
    if (holds)
        txt_printf(&finding->hint,
                   " To plan as if it had passed, add: --set node_types.%s.available=N", group);
}

void ray_apply_failures(ray_cluster *cluster, scaleplan_record *problem) {
    const ray_summary *summary = &cluster->summary;
    for (size_t i = 0; cluster->status_alone && i < summary->failed_groups.count; i++)
        note_failure(cluster, i, false);
    K8S_EACH(type, cluster->status_alone ? NULL : problem, SCALEPLAN_FIELD_NODE_TYPES) {
        size_t number = txt_names_find(&summary->failed_groups,
                                       scaleplan_record_text(type, SCALEPLAN_FIELD_NAME));
        if (number == TXT_NONE)
            continue;
        const ray_failure *failure = &summary->failures[number];
        bool holds = failure->of_launch && failure->age_s <= HOLD_S &&
                     !scaleplan_record_has(type, SCALEPLAN_FIELD_AVAILABLE);
        if (holds)
            scaleplan_record_set_number(type, SCALEPLAN_FIELD_AVAILABLE, 0);
        note_failure(cluster, number, holds);
    }
}
