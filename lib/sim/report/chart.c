#include "sim/report/chart.h"

#include <math.h>

#include "text/escape.h"
#include "text/number.h"

/* The plot within the picture, whose size is 560 by 240. */
#define LEFT 56
#define RIGHT 540
#define TOP 16
#define BOTTOM 214

typedef struct axis {
    double low, high, step;
} axis;

static void step_at(sim_series *series, double position, double amount) {
    double slice = floor(position);
    if (slice >= SIM_SLICES)
        return;
    series->at[(size_t)slice] += amount * (1 - (position - slice));
    series->at[(size_t)slice + 1] += amount * (position - slice);
}

void sim_series_add(sim_series *series, double duration_s, double from_s, double until_s,
                    double amount) {
    if (!(duration_s > 0 && until_s > from_s))
        return;
    step_at(series, from_s / duration_s * SIM_SLICES, amount);
    step_at(series, until_s / duration_s * SIM_SLICES, -amount);
}

void sim_series_finish(sim_series *series) {
    double level = 0;
    for (size_t i = 0; i < SIM_SLICES; i++)
        series->at[i] = fmax(0, level += series->at[i]);
}

/* About four steps of 1, 2 or 5 times a power of ten, which take in `low` and `high`. */
static axis axis_over(double low, double high) {
    double span = high - low > 1e-9 * fmax(1, high) ? high - low : fmax(1, high / 10);
    double power = pow(10, floor(log10(span / 4))), ratio = span / 4 / power;
    double step = power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
    low = floor(low / step) * step;
    return (axis){low, fmax(low + step, ceil(high / step - 1e-9) * step), step};
}

static txt_digits x_of(axis scale, double value) {
    return txt_format_rounded(
        LEFT + (value - scale.low) / (scale.high - scale.low) * (RIGHT - LEFT), 1);
}

static txt_digits y_of(axis scale, double value) {
    return txt_format_rounded(
        BOTTOM - (value - scale.low) / (scale.high - scale.low) * (BOTTOM - TOP), 1);
}

static int count_steps(axis scale) {
    return (int)floor((scale.high - scale.low) / scale.step + 1e-6);
}

static void open_chart(txt_buffer *out, const char *title, axis y) {
    txt_put(out, "<figure><figcaption>");
    txt_put_html(out, title);
    txt_put(out, "</figcaption><svg viewBox='0 0 560 240' role='img' aria-label=\"");
    txt_put_html(out, title);
    txt_put(out, "\">");
    bool millions = y.step >= 1e6;
    for (int i = 0; i <= count_steps(y); i++) {
        double value = y.low + i * y.step;
        txt_printf(out,
                   "<path class='grid' d='M%d %sH%d'/><text x='%d' y='%s' dy='4' "
                   "text-anchor='end'>%s%s</text>",
                   LEFT, y_of(y, value).text, RIGHT, LEFT - 6, y_of(y, value).text,
                   txt_format_rounded(millions ? value / 1e6 : value, 4).text, millions ? "M" : "");
    }
}

static void put_x_labels(txt_buffer *out, axis x, const char *unit) {
    for (int i = 0; i <= count_steps(x); i++)
        txt_printf(out, "<text x='%s' y='%d' text-anchor='middle'>%s %s</text>",
                   x_of(x, x.low + i * x.step).text, BOTTOM + 18,
                   txt_format_rounded(x.low + i * x.step, 3).text, unit);
}

static void put_time_labels(txt_buffer *out, double duration_s) {
    bool days = duration_s > 3 * 86400, hours = duration_s > 3 * 3600, minutes = duration_s > 300;
    double span = duration_s / (days ? 86400 : hours ? 3600 : minutes ? 60 : 1);
    axis x = {0, span > 0 ? span : 1, axis_over(0, span * 0.7).step};
    put_x_labels(out, x, days ? "d" : hours ? "h" : minutes ? "min" : "s");
}

static double height_at(const sim_series *series, size_t index, size_t slice) {
    double height = series[index].at[slice];
    for (size_t below = 0; below < index && !series[index].outline; below++)
        height += series[below].outline ? 0 : series[below].at[slice];
    return height;
}

static void put_series(txt_buffer *out, const sim_series *series, size_t index, axis y) {
    axis x = {0, SIM_SLICES, 1};
    txt_printf(out, "<path class='%s c%zu' d='M%d %s", series[index].outline ? "line" : "area",
               index, LEFT, y_of(y, series[index].outline ? height_at(series, index, 0) : 0).text);
    for (size_t slice = 0; slice < SIM_SLICES; slice++) {
        double height = height_at(series, index, slice);
        if (slice + 1 == SIM_SLICES || height != height_at(series, index, slice + 1))
            txt_printf(out, "V%sH%s", y_of(y, height).text, x_of(x, (double)slice + 1).text);
    }
    if (!series[index].outline)
        txt_printf(out, "V%dZ", BOTTOM);
    txt_put(out, "'><title>");
    txt_put_html(out, series[index].name);
    txt_put(out, "</title></path>");
}

void sim_chart_over_time(txt_buffer *out, const char *title, const sim_series *series, size_t count,
                         double duration_s) {
    double highest = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t slice = 0; slice < SIM_SLICES; slice++)
            highest = fmax(highest, height_at(series, i, slice));
    axis y = axis_over(0, highest);
    open_chart(out, title, y);
    put_time_labels(out, duration_s);
    /* Each area reaches down to the axis, and is covered by those under it in the stack. */
    for (size_t i = count; i-- > 0;)
        if (!series[i].outline)
            put_series(out, series, i, y);
    for (size_t i = 0; i < count; i++)
        if (series[i].outline)
            put_series(out, series, i, y);
    txt_put(out, "</svg><ul class='key'>");
    for (size_t i = 0; i < count; i++) {
        txt_printf(out, "<li class='c%zu'>", i);
        txt_put_html(out, series[i].name);
        txt_put(out, "</li>");
    }
    txt_put(out, "</ul></figure>\n");
}

void sim_chart_bars(txt_buffer *out, const char *title, const sim_point *bars, size_t count) {
    double highest = 4;
    for (size_t i = 0; i < count; i++)
        highest = fmax(highest, bars[i].y);
    axis x = {0, (double)count, 1}, y = axis_over(0, highest);
    open_chart(out, title, y);
    for (size_t i = 0; i < count; i++) {
        txt_digits middle = x_of(x, (double)i + 0.5), top = y_of(y, bars[i].y);
        txt_printf(out, "<path class='area c0' d='M%s %dV%sH%sV%dZ'/>",
                   x_of(x, (double)i + 0.1).text, BOTTOM, top.text, x_of(x, (double)i + 0.9).text,
                   BOTTOM);
        txt_printf(out, "<text class='value' x='%s' y='%s' dy='-4' text-anchor='middle'>%s</text>",
                   middle.text, top.text, txt_format_number(bars[i].y).text);
        txt_printf(out, "<text x='%s' y='%d' text-anchor='middle'>", middle.text, BOTTOM + 18);
        txt_put_html(out, bars[i].name);
        txt_put(out, "</text>");
    }
    txt_put(out, "</svg></figure>\n");
}

void sim_chart_points(txt_buffer *out, const char *title, const sim_point *points, size_t count) {
    sim_point least = points[0], most = points[0];
    for (size_t i = 1; i < count; i++) {
        least = (sim_point){NULL, fmin(least.x, points[i].x), fmin(least.y, points[i].y)};
        most = (sim_point){NULL, fmax(most.x, points[i].x), fmax(most.y, points[i].y)};
    }
    axis x = axis_over(least.x, most.x), y = axis_over(least.y, most.y);
    open_chart(out, title, y);
    put_x_labels(out, x, "s");
    for (size_t i = 0; i < count; i++) {
        txt_digits across = x_of(x, points[i].x), up = y_of(y, points[i].y);
        txt_put(out, "<g class='point'><title>");
        txt_put_html(out, points[i].name);
        txt_printf(out,
                   "</title><circle class='area c0' cx='%s' cy='%s' r='9'/>"
                   "<text x='%s' y='%s' dy='4' text-anchor='middle'>%zu</text></g>",
                   across.text, up.text, across.text, up.text, i + 1);
    }
    txt_put(out, "</svg></figure>\n");
}
