#include "base/containers/arena.h"

#include <stdlib.h>

#include "base/log.h"

enum {
    CHUNK_SIZE = 64 << 10
};

struct arena_chunk {
    struct arena_chunk *next;
    max_align_t room[];
};

void arena_grow(struct arena *arena, size_t size)
{
    size_t room = size > CHUNK_SIZE ? size : CHUNK_SIZE;
    struct arena_chunk *chunk = must_have(malloc(sizeof *chunk + room));

    chunk->next = arena->chunks;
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
