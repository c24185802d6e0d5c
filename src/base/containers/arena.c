#include "base/containers/arena.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/command/log.h"

enum {
    /* Chunks double between these, since there may be an arena for each of thousands of ranks. */
    CHUNK_SIZE_MIN = 1 << 10,
    CHUNK_SIZE_MAX = 64 << 10,
    /* An arena that has filled as much goes on with huge pages, and so wastes at most a half. */
    HUGE_PAGE_SIZE = 2 << 20,
    SPARE_CHUNKS_MAX = 16
};

struct arena_chunk {
    struct arena_chunk *next;
    size_t size;
    size_t total_size; /* with the chunks before it */
    bool is_huge;
    max_align_t room[];
};

/* Huge chunks that have been freed, for the next rank. A new one has to be cleared by the kernel,
 * and in a virtual machine may take milliseconds to get from the host. */
static struct {
    pthread_mutex_t mutex;
    size_t count;
    struct arena_chunk *chunks[SPARE_CHUNKS_MAX];
} spare = { PTHREAD_MUTEX_INITIALIZER };

static struct arena_chunk *take_spare(void)
{
    pthread_mutex_lock(&spare.mutex);

    struct arena_chunk *chunk = spare.count > 0 ? spare.chunks[--spare.count] : NULL;
    pthread_mutex_unlock(&spare.mutex);
    return chunk;
}

static bool keep_spare(struct arena_chunk *chunk)
{
    pthread_mutex_lock(&spare.mutex);

    bool has_room = spare.count < SPARE_CHUNKS_MAX;
    if (has_room)
        spare.chunks[spare.count++] = chunk;
    pthread_mutex_unlock(&spare.mutex);
    return has_room;
}

static struct arena_chunk *small_chunk(size_t room)
{
    struct arena_chunk *chunk = must_have(malloc(sizeof *chunk + room));

    *chunk = (struct arena_chunk){ .size = room };
    return chunk;
}

/* One fault fills it, in place of 512 that threads would contend for. */
static struct arena_chunk *huge_chunk(void)
{
    struct arena_chunk *chunk = take_spare();

    if (chunk)
        return chunk;
    chunk = must_have(aligned_alloc(HUGE_PAGE_SIZE, HUGE_PAGE_SIZE));
    madvise(chunk, HUGE_PAGE_SIZE, MADV_HUGEPAGE);
    *chunk = (struct arena_chunk){ .size = HUGE_PAGE_SIZE - sizeof *chunk, .is_huge = true };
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
        if (!chunk->is_huge || !keep_spare(chunk))
            free(chunk);
    }
    *arena = (struct arena){ 0 };
}
