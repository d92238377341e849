/* Durations and cron schedules, as Go's libraries read them. */
#ifndef SCALEPLAN_K8S_PLAIN_SCHEDULE_H
#define SCALEPLAN_K8S_PLAIN_SCHEDULE_H

#include <stdbool.h>

/* Text such as "1h30m". False, also for NULL, if it is none. */
bool plain_parse_duration(const char *text, double *seconds);
/* Whether the schedule, in UTC, fired within the last `duration_s`. False if it is none. */
bool plain_check_schedule(const char *text, double now_s, double duration_s, bool *has_fired);

#endif
