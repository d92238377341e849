/* Fails one allocation of the code that is linked with failing_malloc_dep, or of cJSON. */
#ifndef SCALEPLAN_TESTS_FAILING_MALLOC_H
#define SCALEPLAN_TESTS_FAILING_MALLOC_H

#include <scaleplan/scaleplan.h>

/* Runs `work` with its first allocation failing, then its second, until none is left. Each time it
 * must report SCALEPLAN_ERROR_MEMORY or end as it does unhindered, with the same `*text` (which is
 * freed), and must leak nothing. Returns how many allocations it makes. */
size_t fail_each_allocation(scaleplan_status (*work)(const void *context, char **text),
                            const void *context);

#endif
