/* Errors, memory and lists. */
#include <stdlib.h>

#include "sim/state.h"

bool sim_fail(scaleplan_sim *sim, scaleplan_status status, const char *format, ...) {
    if (sim->error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    txt_verror(&sim->error, status, format, arguments);
    va_end(arguments);
    return false;
}

bool sim_fail_memory(scaleplan_sim *sim) {
    if (!sim->error)
        txt_no_memory(&sim->error);
    return false;
}

bool sim_check(scaleplan_sim *sim, const scaleplan_record *record) {
    if (!record)
        return sim_fail_memory(sim);
    return scaleplan_record_status(record, sim->error ? NULL : &sim->error) == SCALEPLAN_OK;
}

scaleplan_status sim_conclude(scaleplan_sim *sim, scaleplan_error **error) {
    if (!sim)
        return txt_no_memory(error);
    if (!sim->error)
        return SCALEPLAN_OK;
    scaleplan_status status = scaleplan_error_status(sim->error);
    sim->broken |= status == SCALEPLAN_ERROR_MEMORY;
    if (error)
        *error = sim->error;
    else
        scaleplan_error_free(sim->error);
    sim->error = NULL;
    return status;
}

bool sim_usable(scaleplan_sim *sim) {
    if (sim && sim->broken)
        sim_fail(sim, SCALEPLAN_ERROR_INVALID, "the simulation has failed. Start a new one.");
    return sim && !sim->broken;
}

void *sim_allocate(scaleplan_sim *sim, size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        sim_fail_memory(sim);
    return memory;
}

bool sim_push(scaleplan_sim *sim, sim_list *list, void *item) {
    void **at = txt_grow(list->at, &list->capacity, list->count, sizeof *at);
    if (!at)
        return sim_fail_memory(sim);
    list->at = at;
    at[list->count++] = item;
    return true;
}

const char *sim_keep(scaleplan_sim *sim, const char *text) {
    size_t number = txt_names_add(&sim->texts, text ? text : "");
    if (number != TXT_NONE)
        return sim->texts.at[number];
    sim_fail_memory(sim);
    return NULL;
}

void sim_link_task(sim_tasks *tasks, sim_task *task, sim_link link, bool in_front) {
    sim_task *before = in_front ? NULL : tasks->last, *after = in_front ? tasks->first : NULL;
    task->links[link].before = before;
    task->links[link].after = after;
    *(before ? &before->links[link].after : &tasks->first) = task;
    *(after ? &after->links[link].before : &tasks->last) = task;
    tasks->count++;
}

void sim_unlink_task(sim_tasks *tasks, sim_task *task, sim_link link) {
    sim_task *before = task->links[link].before, *after = task->links[link].after;
    *(before ? &before->links[link].after : &tasks->first) = after;
    *(after ? &after->links[link].before : &tasks->last) = before;
    tasks->count--;
}
