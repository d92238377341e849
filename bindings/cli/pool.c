/* cJSON makes and frees millions of small blocks for a large List, an item's worth at a time. Its
 * allocator is set for a whole process, so the library leaves it alone; this process is ours, and
 * has one thread. */
#include <cJSON.h>
#include <stdlib.h>

#include "cli.h"

typedef union slot {
    union slot *next;
    cJSON value;
} slot;

enum {
    SLOTS = 1 << 14
};

static slot slots[SLOTS], *released;
static size_t fresh;

static void *allocate(size_t size) {
    slot *taken = released;
    if (size > sizeof *taken)
        return malloc(size);
    if (!taken)
        return fresh < SLOTS ? &slots[fresh++] : malloc(size);
    released = taken->next;
    return taken;
}

static void release(void *memory) {
    if ((uintptr_t)memory - (uintptr_t)slots >= sizeof slots) {
        free(memory);
        return;
    }
    slot *given = memory;
    given->next = released;
    released = given;
}

void cli_pool_json(void) {
    cJSON_InitHooks(&(cJSON_Hooks){allocate, release});
}
