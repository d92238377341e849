/* What a run came to, and the ways to write it. */
#ifndef SCALEPLAN_SIM_REPORT_RESULTS_H
#define SCALEPLAN_SIM_REPORT_RESULTS_H

#include "sim/state.h"
#include "text/number.h"

typedef struct sim_bill {
    const sim_type *type;
    double cost, node_hours;
    size_t launches;
} sim_bill;

/* Copies of one shape that have arrived and not finished, for one reason. */
typedef struct sim_leftover {
    const char *id; /* of the first job among them */
    size_t count;
    const char *reason, *message, *hint;
} sim_leftover;

typedef struct sim_results {
    const scaleplan_sim *sim;
    double cost, node_hours;
    sim_ideal ideal; /* its cost is NaN unless it was asked for */
    double *waits;   /* of each copy that has started, rising */
    size_t wait_count;
    double wait_mean, wait_p50, wait_p99, wait_max;
    sim_bill *bills; /* of the types that had nodes, dearest first */
    size_t bill_count;
    sim_leftover *leftovers;
    size_t leftover_count;
} sim_results;

/* Up to the present. */
scaleplan_status sim_find_ideal(const scaleplan_sim *sim, sim_ideal *ideal,
                                scaleplan_error **error);
/* The bill as a multiple of the ideal, for people; a dash if there is none to divide by. */
txt_digits sim_format_ratio(const sim_results *run);
bool sim_any_ideal(const sim_results *runs, size_t count);
/* What shaped the figures and may not have been meant to: each sentence ends in `after`, and `put`
 * writes the user's text. */
void sim_put_notes(txt_buffer *out, const scaleplan_sim *sim,
                   void (*put)(txt_buffer *, const char *), const char *after);

typedef struct sim_figure {
    const char *name; /* NULL past the last */
    double value;
} sim_figure;

/* One that was not asked for is NaN. */
sim_figure sim_figure_at(const sim_results *results, size_t index);

void sim_write_text(txt_buffer *out, const sim_results *runs, size_t count);
void sim_write_json(txt_buffer *out, const sim_results *runs, size_t count);
void sim_write_html(txt_buffer *out, const sim_results *runs, size_t count);

#endif
