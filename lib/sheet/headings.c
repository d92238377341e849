/* What a column is, from its heading. */
#include <string.h>
#include <strings.h>

#include "sheet/table.h"

#define SPACING " _-()[]*"

/* What follows the name in the heading, or NULL. "Duration (s)" is duration_s. */
static const char *after_name(const char *heading, const char *name) {
    for (;; heading++, name++) {
        heading += strspn(heading, SPACING);
        name += strspn(name, "_");
        if (!*name || *name == '|')
            return heading;
        if ((*heading >= 'A' && *heading <= 'Z' ? *heading - 'A' + 'a' : *heading) != *name)
            return NULL;
    }
}

bool sheet_heading_measures(const char *heading, const char *names, sheet_scale *scale) {
    scale->unit = 0;
    for (const char *name = names;; name++) {
        const char *rest = after_name(heading, name);
        if (rest && (!*rest || (scale->measure && sheet_unit(rest, scale->measure, &scale->unit))))
            return true;
        if (!(name = strchr(name, '|')))
            return false;
    }
}

bool sheet_heading_is(const char *heading, const char *names) {
    return sheet_heading_measures(heading, names, &(sheet_scale){SHEET_NO_UNIT, 0});
}

bool sheet_mentions(const char *text, const char *word) {
    for (; *text; text++)
        if (strncasecmp(text, word, strlen(word)) == 0)
            return true;
    return false;
}

size_t sheet_column(const sheet_row *header, const char *names, sheet_measure measure) {
    size_t found = SIZE_MAX;
    for (size_t column = 0; column < header->count; column++)
        if ((found == SIZE_MAX || header->chosen[column]) &&
            sheet_heading_measures(sheet_cell(header, column), names, &(sheet_scale){measure, 0}))
            found = column;
    return found;
}

const char *sheet_heading_resource(const char *heading, sheet_scale *scale) {
    static const struct {
        const char *headings, *resource;
        sheet_measure measure;
        double unit;
    } known[] = {
        {"cpu|cpus|vcpu|vcpus|cores|num_cpu|num_cpus|cpu_count", "CPU", SHEET_COUNT, 0},
        {"cpu_milli", "CPU", SHEET_COUNT, 1e-3},
        {"pods|max_pods", "pods", SHEET_COUNT, 0},
        {"gpu|gpus|num_gpu|num_gpus|gpu_count|accelerator_count", "GPU", SHEET_COUNT, 0},
        {"memory|mem|ram|instance_memory", "memory", SHEET_BYTES, 0},
        {"ephemeral_storage", "ephemeral-storage", SHEET_BYTES, 0},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        *scale = (sheet_scale){known[i].measure, known[i].unit};
        if (scale->measure == SHEET_BYTES
                ? sheet_heading_measures(heading, known[i].headings, scale)
                : sheet_heading_is(heading, known[i].headings))
            return known[i].resource;
    }
    *scale = (sheet_scale){SHEET_NO_UNIT, 0};
    const char *slash = strchr(heading, '/');
    bool extended =
        slash && memchr(heading, '.', (size_t)(slash - heading)) && !strchr(heading, ' ');
    return extended || sheet_heading_is(heading, "pods|tpu|npu|hpu|neuron_cores") ? heading : NULL;
}

void sheet_keep_written_unit(const sheet_table *table, size_t column, sheet_scale *scale) {
    if (column < table->header.count && table->header.chosen[column] && scale->unit == 0)
        scale->unit = sheet_unit_in(sheet_cell(&table->written, column), scale->measure);
}
