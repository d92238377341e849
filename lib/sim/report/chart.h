/* Charts as inline SVG. Series take their colours from the page's classes c0, c1 and so on. */
#ifndef SCALEPLAN_SIM_REPORT_CHART_H
#define SCALEPLAN_SIM_REPORT_CHART_H

#include "text/buffer.h"

#define SIM_SLICES 360
#define SIM_COLOURS 8

/* The mean of something over each equal slice of a run. */
typedef struct sim_series {
    const char *name;
    double at[SIM_SLICES + 1];
    bool outline; /* drawn as a line of its own, not stacked on the series before it */
} sim_series;

/* While a series is being built, `at` holds the steps between its slices. */
void sim_series_add(sim_series *series, double duration_s, double from_s, double until_s,
                    double amount);
void sim_series_finish(sim_series *series);

typedef struct sim_point {
    const char *name;
    double x, y;
} sim_point;

void sim_chart_over_time(txt_buffer *out, const char *title, const sim_series *series, size_t count,
                         double duration_s);
/* Each point's `name` and `y`. */
void sim_chart_bars(txt_buffer *out, const char *title, const sim_point *bars, size_t count);
/* The points are numbered from 1; `x` is in seconds. */
void sim_chart_points(txt_buffer *out, const char *title, const sim_point *points, size_t count);

#endif
