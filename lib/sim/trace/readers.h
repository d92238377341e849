/* The readers of traces. Each returns false with a fault, or with an error in the simulation about
 * the job on the fault's line. */
#ifndef SCALEPLAN_SIM_TRACE_READERS_H
#define SCALEPLAN_SIM_TRACE_READERS_H

#include "sheet/table.h"
#include "sim/state.h"

#define SIM_SACCT "`sacct -P -X -o JobID,Submit,Elapsed,AllocTRES`"

/* For the summary, as in ("column ", "team"). */
bool sim_note_ignored(scaleplan_sim *sim, const char *what, const char *name);
bool sim_is_trace_header(const sheet_row *row);
bool sim_read_trace_table(scaleplan_sim *sim, sheet_table *table);
bool sim_read_pods(scaleplan_sim *sim, const char *name, const txt_source *source,
                   txt_fault *fault);

#endif
