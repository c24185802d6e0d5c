#include "base/containers/arena.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/command/log.h"

enum {
    /* Chunks double between these, since there may be an arena for each of thousands of ranks. */
    CHUNK_SIZE_MIN = 1 << 10,
    CHUNK_SIZE_MAX = 64 << 10
};

struct arena_chunk {
    struct arena_chunk *next;
    size_t size;
    max_align_t room[];
};

void arena_grow(struct arena *arena, size_t size)
{
    size_t usual = arena->chunks ? MIN(2 * arena->chunks->size, CHUNK_SIZE_MAX) : CHUNK_SIZE_MIN;
    size_t room = MAX(size, usual);
    struct arena_chunk *chunk = must_have(malloc(sizeof *chunk + room));

    chunk->next = arena->chunks;
    chunk->size = room;
    *arena = (struct arena){ chunk, (char *)chunk->room, room };
}

void arena_free(struct arena *arena)
{
    while (arena->chunks) {
        struct arena_chunk *chunk = arena->chunks;

        arena->chunks = chunk->next;
        free(chunk);
    }
    *arena = (struct arena){ 0 };
}
