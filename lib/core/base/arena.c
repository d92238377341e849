#include "base/arena.h"

#include "base/amount.h"

#include <stdlib.h>
#include <string.h>

#define ALIGNMENT 16
/* A test build gives each allocation a block, where a sanitizer sees it and a test can fail it. */
#ifdef SCALEPLAN_SEPARATE_BLOCKS
#define FIRST_BLOCK ((size_t)1)
#define LARGEST_BLOCK ((size_t)0)
#else
#define FIRST_BLOCK ((size_t)8 << 10)
#define LARGEST_BLOCK ((size_t)1 << 20)
#endif

struct sp_block {
    sp_block *previous;
    size_t size;
    _Alignas(ALIGNMENT) char bytes[];
};

scaleplan_allocator *scaleplan_allocator_new(void *(*allocate)(void *context, size_t size),
                                             void (*release)(void *context, void *memory),
                                             void *context) {
    scaleplan_allocator *allocator = allocate && release ? malloc(sizeof *allocator) : NULL;
    if (allocator)
        *allocator = (scaleplan_allocator){allocate, release, context};
    return allocator;
}

void scaleplan_allocator_free(scaleplan_allocator *allocator) {
    free(allocator);
}

void *sp_allocate(const scaleplan_allocator *allocator, size_t size) {
    return allocator ? allocator->allocate(allocator->context, size) : malloc(size);
}

void sp_release(const scaleplan_allocator *allocator, void *memory) {
    if (!allocator)
        free(memory);
    else if (memory)
        allocator->release(allocator->context, memory);
}

static void *out_of_memory(const sp_arena *arena) {
    if (arena->escape)
        longjmp(*arena->escape, 1);
    return NULL;
}

/* Spare blocks that are too small are freed, so that they cannot pile up. */
static sp_block *take_spare(sp_arena *arena, size_t size) {
    while (arena->spare) {
        sp_block *block = arena->spare;
        arena->spare = block->previous;
        if (block->size >= size)
            return block;
        sp_release(arena->allocator, block);
    }
    return NULL;
}

static bool add_block(sp_arena *arena, size_t size) {
    sp_block *block = take_spare(arena, size);
    if (!block) {
        size_t usual = arena->blocks ? SP_MIN(2 * arena->blocks->size, LARGEST_BLOCK) : FIRST_BLOCK;
        size = SP_MAX(size, usual);
        block = sp_allocate(arena->allocator, sizeof *block + size);
        if (!block)
            return false;
        block->size = size;
    }
    block->previous = arena->blocks;
    arena->blocks = block;
    arena->used = 0;
    return true;
}

static size_t aligned(size_t bytes) {
    return (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

static void *take(sp_arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4)
        return out_of_memory(arena);
    bytes = aligned(bytes);
    if ((!arena->blocks || arena->blocks->size - arena->used < bytes) && !add_block(arena, bytes))
        return out_of_memory(arena);
    void *memory = arena->blocks->bytes + arena->used;
    arena->used += bytes;
    return memory;
}

void *sp_arena_array(sp_arena *arena, size_t count, size_t size) {
    void *memory = take(arena, count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void *sp_arena_copy(sp_arena *arena, const void *source, size_t count, size_t size) {
    void *memory = take(arena, count, size);
    return memory && count ? memcpy(memory, source, count * size) : memory;
}

char *sp_arena_text(sp_arena *arena, const char *text) {
    return sp_arena_copy(arena, text, strlen(text) + 1, 1);
}

void *sp_arena_grow(sp_arena *arena, void *array, size_t count, size_t *capacity, size_t size) {
    if (count < *capacity)
        return array;
    size_t larger = SP_MAX(2 * count, 3);
    void *grown = take(arena, larger, size);
    if (!grown)
        return NULL;
    *capacity = larger;
    return count ? memcpy(grown, array, count * size) : grown;
}

void sp_arena_shorten(sp_arena *arena, const void *newest, size_t size) {
    arena->used = (size_t)((const char *)newest - arena->blocks->bytes) + aligned(size);
}

sp_mark sp_arena_mark(const sp_arena *arena) {
    return (sp_mark){arena->blocks, arena->used};
}

void sp_arena_rewind(sp_arena *arena, sp_mark mark) {
    while (arena->blocks != mark.block) {
        sp_block *block = arena->blocks;
        arena->blocks = block->previous;
        block->previous = arena->spare;
        arena->spare = block;
    }
    arena->used = mark.used;
}

sp_arena *sp_arena_sibling(sp_arena *arena) {
    sp_arena sibling = {
        .allocator = arena->allocator, .escape = arena->escape, .sibling = arena->sibling};
    arena->sibling = SP_COPY(arena, sp_arena, &sibling, 1);
    return arena->sibling;
}

void sp_arena_free(sp_arena *arena) {
    if (arena->sibling)
        sp_arena_free(arena->sibling);
    arena->sibling = NULL;
    sp_arena_rewind(arena, (sp_mark){0});
    take_spare(arena, SIZE_MAX);
}

/* The arena lives in the caller's frame, since a jump leaves this one's variables undefined. */
static scaleplan_status
guarded(sp_arena *arena, scaleplan_status (*body)(sp_arena *arena, void *context), void *context) {
    if (setjmp(*arena->escape))
        return SCALEPLAN_ERROR_MEMORY;
    return body(arena, context);
}

scaleplan_status sp_with_arena(const scaleplan_allocator *allocator,
                               scaleplan_status (*body)(sp_arena *arena, void *context),
                               void *context) {
    jmp_buf escape;
    sp_arena arena = {.allocator = allocator, .escape = &escape};
    scaleplan_status status = guarded(&arena, body, context);
    sp_arena_free(&arena);
    return status;
}
