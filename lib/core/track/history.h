/* What the tracker learns for policy.adaptive, and the forecast that it makes of that. */
#ifndef SCALEPLAN_TRACK_HISTORY_H
#define SCALEPLAN_TRACK_HISTORY_H

#include "problem/cluster.h"

/* Fills the empty history `after` from `before`, which may be NULL, and from one more round. */
void sp_history_add(sp_arena *arena, const sp_cluster *cluster, const scaleplan_record *plan,
                    double now_s, const scaleplan_record *before, scaleplan_record *after);

/* Writes the forecast into the cluster's problem. Where spares take over from it,
 * policy.idle_timeout_s becomes 0. */
void sp_forecast(const scaleplan_record *history, double now_s, const sp_cluster *cluster);

/* The given boot time of a type, or else the one in `past`, its history, or else `usual_s`. */
double sp_boot_s(const scaleplan_record *policy, const scaleplan_record *type,
                 const scaleplan_record *past, double usual_s);
/* What is left now of the arrivals that the history holds. */
double sp_history_decay(const scaleplan_record *history, double now_s);

#endif
