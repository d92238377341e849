/* The rows of Slurm's sacct. Its amounts are a job's totals over all its nodes. */
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "sim/trace/table.h"
#include "text/number.h"

#define MOST_NODES 1e6

typedef struct allocation {
    double cpus, memory, gpus, nodes;
    double typed_gpus;
    char gpu_type[64]; /* empty if it has none, or several */
    int gpu_types;
} allocation;

static bool is_absent(const reader *in, role wanted) {
    return in->columns[wanted] != SIZE_MAX &&
           (!*cell(in, wanted) || sheet_heading_is(cell(in, wanted), "none|unknown"));
}

bool sim_is_slurm_job(reader *in) {
    if (strchr(cell(in, ID), '.'))
        return false;
    bool never_ran = is_absent(in, SCHEDULED) ||
                     (*cell(in, DURATION) && !strpbrk(cell(in, DURATION), "123456789"));
    bool endless = in->columns[DURATION] == SIZE_MAX && is_absent(in, DELETED);
    /* A failure stays in the simulation, where sim_read_trace_table finds it. */
    if (never_ran || endless)
        sim_note_ignored(in->sim, "jobs that ", never_ran ? "never ran" : "have not ended");
    return !never_ran && !endless;
}

/* Slurm's K, M, G, T and P are powers of 1024. `bare` is what a number with none counts. */
static bool parse_amount(const char *text, size_t size, double bare, double *amount) {
    static const char prefixes[] = "KMGTP";
    const char *prefix = size ? strchr(prefixes, text[size - 1]) : NULL;
    char digits[32] = "";
    size -= prefix != NULL;
    memcpy(digits, text, size < sizeof digits ? size : 0);
    if (!txt_parse_number(digits, amount) || *amount < 0)
        return false;
    *amount *= prefix ? pow(1024, (double)(prefix - prefixes + 1)) : bare;
    return true;
}

/* "gres/gpu=2", "gres/gpu:a100=2", or in the older GRES columns "gpu:2" and "gpu:a100:2". */
static bool take_gpus(allocation *job, const char *item, const char *end) {
    const char *count = end;
    while (count > item && !strchr(":=", count[-1]))
        count--;
    double gpus = 0;
    if (!parse_amount(count, (size_t)(end - count), 1, &gpus))
        return false;
    if (count - item == 1) {
        job->gpus = gpus;
        return true;
    }
    job->typed_gpus += gpus;
    snprintf(job->gpu_type, sizeof job->gpu_type, "%.*s",
             job->gpu_types++ ? 0 : (int)(count - item - 2), item + 1);
    return true;
}

static bool take_item(allocation *job, const char *item, const char *end) {
    const struct {
        const char *key;
        double *amount, bare;
    } keys[] = {{"cpu=", &job->cpus, 1}, {"mem=", &job->memory, 0x1p20}, {"node=", &job->nodes, 1}};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (txt_starts_with(item, keys[i].key)) {
            item += strlen(keys[i].key);
            return parse_amount(item, (size_t)(end - item), keys[i].bare, keys[i].amount);
        }
    item += txt_starts_with(item, "gres/") ? strlen("gres/") : 0;
    return !(txt_starts_with(item, "gpu=") || txt_starts_with(item, "gpu:")) ||
           take_gpus(job, item + strlen("gpu"), end);
}

static bool refuse(reader *in, role wanted) {
    return sheet_refuse(in->table, in->columns[wanted],
                        "is not as sacct writes it. Run " SIM_SACCT ".");
}

static bool read_list(reader *in, role wanted, allocation *job) {
    for (const char *item = cell(in, wanted); *item; item += *item == ',') {
        const char *end = item + strcspn(item, ",");
        if (!take_item(job, item, end))
            return refuse(in, wanted);
        item = end;
    }
    return true;
}

static bool read_count(reader *in, role wanted, double *count) {
    const char *text = cell(in, wanted);
    return !*text || parse_amount(text, strlen(text), 1, count) || refuse(in, wanted);
}

/* Before Slurm 21.08, ReqMem ends in c or n: for each CPU, or for each node. */
static bool read_memory(reader *in, allocation *job) {
    const char *text = cell(in, SLURM_MEMORY);
    size_t size = strlen(text);
    if (!size || job->memory > 0)
        return true;
    char per = text[size - 1];
    if (!parse_amount(text, size - (strchr("cn?", per) != NULL), 0x1p20, &job->memory))
        return refuse(in, SLURM_MEMORY);
    job->memory *= per == 'c' ? job->cpus : per == 'n' ? job->nodes : 1;
    return true;
}

static bool read_allocation(reader *in, allocation *job) {
    for (role each = ID; each < ROLE_COUNT; each++)
        if (*cell(in, each) && strchr(cell(in, each), '\0')[-1] == '+')
            return sheet_refuse(in->table, in->columns[each],
                                "is cut short. Run sacct with -P, which cuts nothing.");
    if (!read_count(in, SLURM_CPUS, &job->cpus) || !read_count(in, SLURM_NODES, &job->nodes) ||
        !read_list(in, SLURM_TRES, job) ||
        (job->gpus + job->typed_gpus == 0 && !read_list(in, SLURM_GRES, job)))
        return false;
    job->nodes = fmax(1, round(job->nodes));
    job->gpus = fmax(job->gpus, job->typed_gpus);
    return (job->nodes <= MOST_NODES ||
            refuse(in, *cell(in, SLURM_TRES) ? SLURM_TRES : SLURM_NODES)) &&
           read_memory(in, job);
}

/* A site names its GPUs as it likes, so a type counts only if the problem has it. */
static bool set_accelerator(reader *in, const allocation *job, scaleplan_record *demand) {
    const char *wanted = sim_accelerator_name(in->sim, job->gpu_type);
    for (size_t i = 0; *wanted && i < in->sim->listed_type_count; i++) {
        const char *name =
            scaleplan_record_text(in->sim->types[i].record, SCALEPLAN_FIELD_ACCELERATOR_TYPE);
        if (name && strcasecmp(name, wanted) == 0) {
            scaleplan_record_set_text(demand, SCALEPLAN_FIELD_ACCELERATOR_TYPE, name);
            return true;
        }
    }
    return !*wanted || sim_note_ignored(in->sim, "GPU type ", wanted);
}

static void set_amount(reader *in, scaleplan_record *demand, const char *resource, double amount) {
    const char *name = sim_offered_as(in->sim, resource);
    if (amount > 0)
        scaleplan_record_set_amount(demand, SCALEPLAN_FIELD_RESOURCES, name ? name : resource,
                                    amount);
}

bool sim_read_slurm_job(reader *in, double submit_s, double duration_s) {
    allocation job = {0};
    if (!read_allocation(in, &job))
        return false;
    scaleplan_problem *scratch = scaleplan_problem_new(NULL);
    scaleplan_record *work =
        scaleplan_record_add(scaleplan_problem_root(scratch),
                             job.nodes > 1 ? SCALEPLAN_FIELD_GANGS : SCALEPLAN_FIELD_DEMANDS);
    scaleplan_record *demand = work;
    scaleplan_record_set_text(work, SCALEPLAN_FIELD_ID, cell(in, ID));
    if (job.nodes > 1) {
        scaleplan_record_set_text(work, SCALEPLAN_FIELD_STRATEGY, "STRICT_SPREAD");
        demand = scaleplan_record_add(work, SCALEPLAN_FIELD_BUNDLES);
        scaleplan_record_set_number(demand, SCALEPLAN_FIELD_COUNT, job.nodes);
    }
    set_amount(in, demand, "CPU", ceil(job.cpus / job.nodes));
    set_amount(in, demand, "GPU", ceil(job.gpus / job.nodes));
    /* Slurm gives every job memory, whether or not the problem speaks of it. */
    bool has_memory = sim_offered_as(in->sim, "memory") != NULL;
    set_amount(in, demand, "memory", has_memory ? floor(job.memory / job.nodes) : 0);
    bool ok =
        (has_memory || job.memory == 0 || sim_note_ignored(in->sim, "requests for ", "memory")) &&
        set_accelerator(in, &job, demand) && sim_read_resources(in, demand) &&
        (demand ? sim_check(in->sim, demand) : sim_fail_memory(in->sim)) &&
        sim_submit(in->sim, work, submit_s, duration_s);
    scaleplan_problem_free(scratch);
    return ok;
}
