#include "failing_malloc.h"

#include <cJSON.h>
#include <criterion/criterion.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The names that the linker's --wrap gives. */
void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_realloc(void *memory, size_t size) __asm__("__real_realloc");
void real_free(void *memory) __asm__("__real_free");
void *failing_malloc(size_t size) __asm__("__wrap_malloc");
void *failing_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *failing_realloc(void *memory, size_t size) __asm__("__wrap_realloc");
char *failing_strdup(const char *text) __asm__("__wrap_strdup");
char *failing_strndup(const char *text, size_t most) __asm__("__wrap_strndup");
void counted_free(void *memory) __asm__("__wrap_free");

static size_t made, failing;
static long live;

static bool refuses(void) {
    if (++made != failing)
        return false;
    errno = ENOMEM;
    return true;
}

void *failing_malloc(size_t size) {
    void *memory = refuses() ? NULL : real_malloc(size);
    live += memory != NULL;
    return memory;
}

void *failing_calloc(size_t count, size_t size) {
    void *memory = failing_malloc(count * size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void *failing_realloc(void *memory, size_t size) {
    if (!memory)
        return failing_malloc(size);
    return refuses() ? NULL : real_realloc(memory, size);
}

char *failing_strndup(const char *text, size_t most) {
    size_t size = strnlen(text, most);
    char *copy = failing_calloc(size + 1, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

char *failing_strdup(const char *text) {
    return failing_strndup(text, strlen(text));
}

void counted_free(void *memory) {
    live -= memory != NULL;
    real_free(memory);
}

size_t fail_each_allocation(scaleplan_status (*work)(const void *context, char **text),
                            const void *context) {
    cJSON_InitHooks(&(cJSON_Hooks){failing_malloc, counted_free});
    char *usual_text = NULL;
    made = failing = 0;
    scaleplan_status usual = work(context, &usual_text);
    size_t count = made;
    for (size_t turn = 1; turn <= count; turn++) {
        char *text = NULL;
        long before = live;
        made = 0;
        failing = turn;
        scaleplan_status status = work(context, &text);
        failing = 0;
        bool same = status == usual && !strcmp(text ? text : "", usual_text ? usual_text : "");
        cr_assert(status == SCALEPLAN_ERROR_MEMORY || same, "allocation %zu of %zu: status %d, %s",
                  turn, count, status, text ? text : "no text");
        counted_free(text);
        cr_assert(live == before, "allocation %zu of %zu: %ld leaked", turn, count, live - before);
    }
    counted_free(usual_text);
    return count;
}
