/* The life of work: it arrives, waits, runs, perhaps moves, and ends. */
#include <math.h>
#include <stdlib.h>

#include "sim/state.h"

static size_t copies_of(const scaleplan_record *demand) {
    return (size_t)scaleplan_record_number(demand, SCALEPLAN_FIELD_COUNT);
}

static size_t count_tasks(const scaleplan_record *work) {
    if (scaleplan_record_kind(work) != SCALEPLAN_KIND_GANG)
        return copies_of(work);
    size_t count = 0;
    for (size_t i = 0; i < scaleplan_record_count(work, SCALEPLAN_FIELD_BUNDLES); i++)
        count += copies_of(scaleplan_record_at(work, SCALEPLAN_FIELD_BUNDLES, i));
    return count;
}

static void add_tasks(sim_job *job, sim_shape *shape, size_t count, double duration_s) {
    while (count--)
        job->tasks[job->task_count++] = (sim_task){
            .job = job, .shape = shape, .left_s = duration_s, .start_s = NAN, .end_s = NAN};
}

static bool name_job(scaleplan_sim *sim, sim_job *job, const char *id) {
    size_t number = txt_names_add(&sim->job_ids, id ? id : "");
    if (number == TXT_NONE ||
        (number == sim->named_jobs.count && !sim_push(sim, &sim->named_jobs, NULL)))
        return sim_fail_memory(sim);
    job->id = sim->job_ids.at[number];
    job->namesake = sim->named_jobs.at[number];
    sim->named_jobs.at[number] = job;
    return true;
}

sim_job *sim_add_job(scaleplan_sim *sim, const scaleplan_record *work, const char *id,
                     double submit_s, double duration_s) {
    size_t count = count_tasks(work);
    if (count + sim->counts.tasks + sim->resident_tasks > SIM_MAX_TASKS ||
        sim->jobs.count == SIM_MAX_TASKS) {
        sim_fail(sim, SCALEPLAN_ERROR_LIMIT,
                 "count: a simulation holds at most %d copies of work. Simulate a part of it.",
                 SIM_MAX_TASKS);
        return NULL;
    }
    sim_shape *shape = sim_shape_of(sim, work);
    sim_job *job = shape ? sim_allocate(sim, 1, sizeof *job + count * sizeof(sim_task)) : NULL;
    if (!job || !sim_push(sim, &sim->jobs, job)) {
        free(job);
        return NULL;
    }
    job->index = sim->jobs.count - 1;
    job->shape = shape;
    job->submit_s = submit_s;
    job->duration_s = duration_s;
    if (!shape->is_gang)
        add_tasks(job, shape, count, duration_s);
    for (size_t i = 0; i < shape->bundle_count; i++) {
        sim_shape *bundle = sim->shapes.at[shape->index + 1 + i];
        bundle->tasks = job->tasks + job->task_count;
        add_tasks(job, bundle, copies_of(bundle->record), duration_s);
    }
    return name_job(sim, job, id) ? job : NULL;
}

bool sim_submit(scaleplan_sim *sim, const scaleplan_record *work, double submit_s,
                double duration_s) {
    scaleplan_kind kind = scaleplan_record_kind(work);
    if (!sim_check(sim, work))
        return false;
    if (kind != SCALEPLAN_KIND_DEMAND && kind != SCALEPLAN_KIND_WORKLOAD &&
        kind != SCALEPLAN_KIND_GANG)
        return sim_fail(sim, SCALEPLAN_ERROR_INVALID,
                        "a %s is not work. Submit a demand, a workload or a gang.",
                        scaleplan_kind_name(kind));
    if (scaleplan_record_flag(work, SCALEPLAN_FIELD_DAEMON))
        return sim_fail(sim, SCALEPLAN_ERROR_INVALID,
                        "daemon: a daemon is no job. Take its room off the node types instead.");
    if (!(submit_s >= sim->now_s && submit_s <= SIM_MAX_SECONDS))
        return sim_fail(sim, SCALEPLAN_ERROR_INVALID,
                        "submit_s: it is in the past, or over 1e12. Give seconds from the start.");
    if (!(duration_s >= 0) || (isfinite(duration_s) && duration_s > SIM_MAX_SECONDS))
        return sim_fail(sim, SCALEPLAN_ERROR_INVALID,
                        "duration_s: it is negative, or over 1e12. Give the seconds that it runs.");
    sim_job *job = sim_add_job(sim, work, scaleplan_record_text(work, SCALEPLAN_FIELD_ID), submit_s,
                               duration_s);
    if (!job)
        return false;
    sim->counts.tasks += job->task_count;
    return !job->task_count || sim_schedule(sim, submit_s, SIM_ARRIVE, job);
}

scaleplan_status scaleplan_sim_submit(scaleplan_sim *sim, const scaleplan_record *work,
                                      double submit_s, double duration_s, scaleplan_error **error) {
    if (sim_usable(sim))
        sim_submit(sim, work, submit_s, duration_s);
    return sim_conclude(sim, error);
}

bool sim_list_as_waiting(scaleplan_sim *sim, sim_shape *shape) {
    if (shape->listed)
        return true;
    shape->listed = true;
    shape->blocked = false;
    return sim_push(sim, &sim->waiting, shape);
}

void sim_forget_served(scaleplan_sim *sim) {
    size_t kept = 0;
    for (size_t i = 0; i < sim->waiting.count; i++) {
        sim_shape *shape = sim->waiting.at[i];
        shape->listed = !shape->hopeless && (shape->queue.count || shape->leaving);
        if (shape->listed)
            sim->waiting.at[kept++] = shape;
    }
    sim->waiting.count = kept;
}

bool sim_enqueue(scaleplan_sim *sim, sim_task *task, bool in_front) {
    sim_shape *shape = task->job->shape;
    if (shape->is_gang)
        task = task->job->tasks;
    if (!task->queued)
        sim_link_task(&shape->queue, task, SIM_IN_QUEUE, in_front);
    task->queued = true;
    if (shape->hopeless)
        return true;
    sim_request_round(sim, sim->now_s);
    return sim_list_as_waiting(sim, shape);
}

static void dequeue(sim_task *task) {
    if (task->queued)
        sim_unlink_task(&task->job->shape->queue, task, SIM_IN_QUEUE);
    task->queued = false;
}

bool sim_arrive(scaleplan_sim *sim, sim_job *job) {
    sim->active_s = sim->now_s;
    for (size_t i = 0; i < job->task_count; i++)
        if (!sim_enqueue(sim, &job->tasks[i], false))
            return false;
    return true;
}

bool sim_start(scaleplan_sim *sim, sim_task *task) {
    dequeue(task);
    task->job->shape->reason = NULL;
    sim_node *node = task->node;
    node->busy += !task->shape->daemon;
    sim->counts.starts++;
    task->work_s = sim->now_s;
    if (isnan(task->start_s)) {
        task->start_s = sim->now_s;
        sim->restless_rounds = 0;
    } else {
        task->work_s += sim->settings.restart_s;
    }
    sim_announce(sim, SCALEPLAN_SIM_STARTED, node, task);
    return isinf(task->left_s) || sim_schedule(sim, task->work_s + task->left_s, SIM_END, task);
}

static bool leave(scaleplan_sim *sim, sim_task *task, scaleplan_sim_event event) {
    sim_node *node = task->node;
    sim_give_room(task);
    sim->work_ahead -= isfinite(task->left_s) != 0;
    if (node->draining && !node->evicted && !task->shape->daemon)
        task->shape->leaving--;
    node->busy -= !task->shape->daemon;
    if (!node->busy)
        node->idle_since_s = sim->now_s;
    sim_announce(sim, event, node, task);
    return sim_freed(sim, node);
}

bool sim_stop(scaleplan_sim *sim, sim_task *task) {
    task->left_s = fmax(0, task->left_s - fmax(0, sim->now_s - task->work_s));
    return leave(sim, task, SCALEPLAN_SIM_STOPPED);
}

bool sim_start_next(scaleplan_sim *sim, sim_shape *shape, sim_node *node, const uint16_t *devices) {
    sim_task *task = shape->queue.first;
    sim->counts.moves += task->node != NULL;
    if (task->node && !sim_stop(sim, task))
        return false;
    sim_take_room(node, task, devices);
    return sim_start(sim, task);
}

bool sim_start_gang_if_whole(scaleplan_sim *sim, sim_job *gang) {
    sim_task *end = gang->tasks + gang->task_count;
    bool whole = true;
    for (const sim_task *task = gang->tasks; task < end; task++)
        whole &= task->node != NULL;
    for (sim_task *task = gang->tasks; task < end; task++) {
        if (whole && !sim_start(sim, task))
            return false;
        if (!whole && task->node)
            sim_give_room(task);
    }
    return true;
}

bool sim_finish(scaleplan_sim *sim, sim_task *task) {
    dequeue(task);
    task->end_s = sim->now_s;
    sim->counts.finished += !task->job->resident;
    sim->restless_rounds = 0;
    return leave(sim, task, SCALEPLAN_SIM_FINISHED);
}

static bool finish_named(scaleplan_sim *sim, const char *id) {
    size_t number = txt_names_find(&sim->job_ids, id), ended = 0;
    for (sim_job *job = number == TXT_NONE ? NULL : sim->named_jobs.at[number]; job;
         job = job->namesake)
        for (sim_task *task = job->tasks; task < job->tasks + job->task_count; task++) {
            ended += task->node != NULL;
            if (task->node && !sim_finish(sim, task))
                return false;
        }
    return ended ||
           sim_fail(sim, SCALEPLAN_ERROR_INVALID,
                    "no job '%s' is running. Finish a job only once it has started.", id ? id : "");
}

scaleplan_status scaleplan_sim_finish(scaleplan_sim *sim, const char *job,
                                      scaleplan_error **error) {
    if (sim_usable(sim))
        finish_named(sim, job);
    return sim_conclude(sim, error);
}
