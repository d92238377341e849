/* Memory that is freed all at once, so that failure has one way out. */
#ifndef SCALEPLAN_BASE_ARENA_H
#define SCALEPLAN_BASE_ARENA_H

#include <scaleplan/scaleplan.h>

#include <setjmp.h>

struct scaleplan_allocator {
    void *(*allocate)(void *context, size_t size);
    void (*release)(void *context, void *memory);
    void *context;
};

typedef struct sp_block sp_block;

/* With `escape` set, a failed allocation jumps there; without, it returns NULL. */
typedef struct sp_arena {
    const scaleplan_allocator *allocator;
    jmp_buf *escape;
    sp_block *blocks;
    sp_block *spare; /* given back by sp_arena_rewind, for reuse */
    size_t used;     /* of the newest block */
    struct sp_arena *sibling;
} sp_arena;

typedef struct sp_mark {
    sp_block *block;
    size_t used;
} sp_mark;

void *sp_allocate(const scaleplan_allocator *allocator, size_t size);
void sp_release(const scaleplan_allocator *allocator, void *memory);

/* Zeroed, and never NULL for a count of 0. */
void *sp_arena_array(sp_arena *arena, size_t count, size_t size);
void *sp_arena_copy(sp_arena *arena, const void *source, size_t count, size_t size);
char *sp_arena_text(sp_arena *arena, const char *text);
/* Returns an array with room for `count` + 1, which is `array` if its *capacity allows. */
void *sp_arena_grow(sp_arena *arena, void *array, size_t count, size_t *capacity, size_t size);
/* Gives back all but the first `size` bytes of the newest allocation. */
void sp_arena_shorten(sp_arena *arena, const void *newest, size_t size);
sp_mark sp_arena_mark(const sp_arena *arena);
void sp_arena_rewind(sp_arena *arena, sp_mark mark);
/* An arena that rewinds apart from this one, and is freed with it. It lives in this one. */
sp_arena *sp_arena_sibling(sp_arena *arena);
void sp_arena_free(sp_arena *arena);

/* Runs `body` with an arena whose allocations cannot fail, and frees it afterwards. If memory runs
 * out `body` is abandoned, so it must own nothing that `context` does not lead to. */
scaleplan_status sp_with_arena(const scaleplan_allocator *allocator,
                               scaleplan_status (*body)(sp_arena *arena, void *context),
                               void *context);

#define SP_NEW(arena, type, count) ((type *)sp_arena_array((arena), (count), sizeof(type)))
#define SP_COPY(arena, type, source, count)                                                        \
    ((type *)sp_arena_copy((arena), (source), (count), sizeof(type)))

/* A growing array. SP_PUSH needs an arena with an escape. */
#define SP_VECTOR(type)                                                                            \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t count, capacity;                                                                    \
    }
#define SP_PUSH(arena, vector, ...)                                                                \
    do {                                                                                           \
        if ((vector).count == (vector).capacity)                                                   \
            (vector).at = sp_arena_grow((arena), (vector).at, (vector).count, &(vector).capacity,  \
                                        sizeof((vector).at[0]));                                   \
        (vector).at[(vector).count] = (__VA_ARGS__);                                               \
        (vector).count++;                                                                          \
    } while (0)

/* One past the last. An empty vector's `at` may be NULL, to which C allows no offset. */
#define SP_END(vector) ((vector).count ? (vector).at + (vector).count : (vector).at)

typedef SP_VECTOR(size_t) sp_indices;

#endif
