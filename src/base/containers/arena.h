/* Memory that is given out piece by piece, never moves, and is freed all at once. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/util.h"

struct arena {
    struct arena_chunk *chunks;
    char *next;
    size_t left;
};

void arena_grow(struct arena *arena, size_t size);
void arena_free(struct arena *arena);

/* Not cleared. Aligned to 8 bytes. */
static inline void *arena_take(struct arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    /* A new arena grows even for nothing, so that the result is never NULL. */
    if (unlikely(size >= arena->left))
        arena_grow(arena, size);

    void *piece = arena->next;
    arena->next += size;
    arena->left -= size;
    return piece;
}

/* ARENA_NEW(arena, struct tag, .field = 1) */
#define ARENA_NEW(arena, type, ...)                                                                \
    __extension__({                                                                                \
        __typeof__(type) *made_ = arena_take(arena, sizeof(type));                                 \
        *made_ = (type){ __VA_ARGS__ };                                                            \
        made_;                                                                                     \
    })
