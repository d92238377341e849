/* What a column is, from its heading. */
#include <string.h>

#include "sheet/table.h"

/* "Duration (s)" is duration_s. */
static bool same_letters(const char *heading, const char *name) {
    for (;; heading++, name++) {
        heading += strspn(heading, " _-()[]");
        name += strspn(name, "_");
        if (!*name || *name == '|')
            return !*heading;
        if ((*heading >= 'A' && *heading <= 'Z' ? *heading - 'A' + 'a' : *heading) != *name)
            return false;
    }
}

bool sheet_heading_is(const char *heading, const char *names) {
    for (const char *name = names; !same_letters(heading, name); name++)
        if (!(name = strchr(name, '|')))
            return false;
    return true;
}

size_t sheet_column(const sheet_row *header, const char *names) {
    for (size_t column = 0; column < header->count; column++)
        if (sheet_heading_is(sheet_cell(header, column), names))
            return column;
    return SIZE_MAX;
}

const char *sheet_heading_resource(const char *heading, double *scale) {
    static const struct {
        const char *headings, *resource;
        double scale;
    } known[] = {
        {"cpu|cpus|vcpu|vcpus|cores|num_cpu|num_cpus|cpu_count", "CPU", 1},
        {"cpu_milli", "CPU", 0.001},
        {"gpu|gpus|num_gpu|num_gpus|gpu_count", "GPU", 1},
        {"memory|mem|ram", "memory", 1},
        {"memory_mib|mem_mib|ram_mib", "memory", 0x1p20},
        {"memory_gib|mem_gib|ram_gib", "memory", 0x1p30},
        {"memory_mb|mem_mb|ram_mb", "memory", 1e6},
        {"memory_gb|mem_gb|ram_gb", "memory", 1e9},
    };
    *scale = 1;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (sheet_heading_is(heading, known[i].headings)) {
            *scale = known[i].scale;
            return known[i].resource;
        }
    return heading;
}
