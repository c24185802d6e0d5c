#include "base/containers/arena.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/command/log.h"

enum {
    /* Chunks double between these, since there may be an arena for each of thousands of ranks. */
    CHUNK_SIZE_MIN = 1 << 10,
    CHUNK_SIZE_MAX = 64 << 10,
    /* An arena that has filled as much goes on with huge pages, and so wastes at most a half. */
    HUGE_PAGE_SIZE = 2 << 20
};

struct arena_chunk {
    struct arena_chunk *next;
    size_t size;
    size_t total_size; /* with the chunks before it */
    max_align_t room[];
};

static struct arena_chunk *small_chunk(size_t room)
{
    struct arena_chunk *chunk = must_have(malloc(sizeof *chunk + room));

    chunk->size = room;
    return chunk;
}

/* One fault fills it, in place of 512 that threads would contend for. */
static struct arena_chunk *huge_chunk(void)
{
    struct arena_chunk *chunk = must_have(aligned_alloc(HUGE_PAGE_SIZE, HUGE_PAGE_SIZE));

    madvise(chunk, HUGE_PAGE_SIZE, MADV_HUGEPAGE);
    chunk->size = HUGE_PAGE_SIZE - sizeof *chunk;
    return chunk;
}

void arena_grow(struct arena *arena, size_t size)
{
    size_t usual = arena->chunks ? MIN(2 * arena->chunks->size, CHUNK_SIZE_MAX) : CHUNK_SIZE_MIN;
    size_t total_size = arena->chunks ? arena->chunks->total_size : 0;
    bool takes_huge_page = total_size >= HUGE_PAGE_SIZE && size <= CHUNK_SIZE_MAX;
    struct arena_chunk *chunk = takes_huge_page ? huge_chunk() : small_chunk(MAX(size, usual));

    chunk->next = arena->chunks;
    chunk->total_size = total_size + chunk->size;
    *arena = (struct arena){ chunk, (char *)chunk->room, chunk->size };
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
