/* What is free on each of a host's devices. */
#ifndef SCALEPLAN_RULES_DEVICES_H
#define SCALEPLAN_RULES_DEVICES_H

#include "problem/host.h"

typedef struct sp_device_list {
    int64_t *free; /* by index */
    size_t count;
    /* The indices as the packer numbers them: the parts, the largest first, then whole devices. */
    size_t *order;
    size_t part_count, whole_count;
} sp_device_list;

/* With `emptied`, only daemons take room. */
sp_device_list sp_devices_of(sp_arena *arena, const sp_host *host, const char *resource,
                             bool emptied);

/* The copies of a workload that take room. */
static inline int64_t sp_workload_copies(const scaleplan_record *workload, bool emptied) {
    return emptied && !scaleplan_record_flag(workload, SCALEPLAN_FIELD_DAEMON)
               ? 0
               : sp_record_integer(workload, SCALEPLAN_FIELD_COUNT);
}

#endif
