/* Telling which kind of trace a file is. */
#include <stdio.h>
#include <string.h>

#include "sim/trace/readers.h"

#define MOST_IGNORED 200

bool sim_note_ignored(scaleplan_sim *sim, const char *what, const char *name) {
    char words[160];
    snprintf(words, sizeof words, "%s%s", what, name);
    return sim->ignored.count == MOST_IGNORED || txt_names_add(&sim->ignored, words) != TXT_NONE ||
           sim_fail_memory(sim);
}

static bool mentions(const txt_source *source, const char *word) {
    size_t length = strlen(word);
    for (size_t at = 0; at + length <= source->size; at++)
        if (source->text[at] == *word && memcmp(source->text + at, word, length) == 0)
            return true;
    return false;
}

static bool refuse_headings(scaleplan_sim *sim, const sheet_table *table) {
    txt_buffer seen = {0};
    sheet_list_headings(table, &seen);
    if (seen.failed)
        sim_fail_memory(sim);
    else
        sim_fail(sim, SCALEPLAN_ERROR_INVALID,
                 "no row names the columns submit_s and duration_s.%s Say which they are, as in "
                 "--column 'duration_s=HEADING'. A trace is a CSV file with those and a column for "
                 "each resource, a List of finished Pods, or the output of " SIM_SACCT ".",
                 txt_string(&seen));
    txt_buffer_free(&seen);
    return false;
}

static bool read_source(scaleplan_sim *sim, const char *name, const txt_source *source,
                        txt_fault *fault) {
    sheet_table table;
    bool is_table =
        sheet_open(&table, source->text, source->size, sim->settings.column, sim_is_trace_header);
    bool ok = is_table && sim_read_trace_table(sim, &table);
    *fault = table.fault;
    if (!is_table && fault->status == SCALEPLAN_OK)
        ok = mentions(source, "apiVersion") || mentions(source, "items")
                 ? sim_read_pods(sim, name, source, fault)
                 : refuse_headings(sim, &table);
    sheet_close(&table);
    return ok;
}

/* Puts the place of a job in front of the simulation's error about it. */
static void locate(scaleplan_sim *sim, const char *name, const txt_fault *fault) {
    scaleplan_error *cause = sim->error;
    char line[16] = "";
    if (fault->line)
        snprintf(line, sizeof line, ":%d", fault->line);
    if (cause)
        txt_error(&sim->error, scaleplan_error_status(cause), "%s%s: %s", name, line,
                  scaleplan_error_message(cause));
    else
        txt_fault_error(fault, name, &sim->error);
    scaleplan_error_free(cause);
}

scaleplan_status scaleplan_sim_read_trace(scaleplan_sim *sim, const char *name, const void *bytes,
                                          size_t size, scaleplan_error **error) {
    if (!sim_usable(sim))
        return sim_conclude(sim, error);
    txt_source source = {0};
    txt_fault fault = {0};
    name = name ? name : "trace";
    if (!txt_source_from_bytes(&source, size ? bytes : "", size, &fault) ||
        !read_source(sim, name, &source, &fault))
        locate(sim, name, &fault);
    txt_source_free(&source);
    return sim_conclude(sim, error);
}
