#include "analysis/profile/call_log.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/command/log.h"
#include "base/containers/spool.h"

enum {
    MEMORY_MAX = 1 << 20
};

struct chunk {
    char *bytes; /* NULL if it is in the spool */
    uint64_t offset;
    size_t size;
};

/* One for the process, so that comparing many runs takes no more memory or files than one does. */
static struct {
    pthread_mutex_t mutex;
    size_t memory_size;
    size_t spooled_count; /* the spool is open while there are some */
    bool has_failed;
    struct spool spool;
} store = { PTHREAD_MUTEX_INITIALIZER };

/* With the mutex held. */
static bool move_to_spool(struct chunk *chunk, const char *bytes)
{
    if (store.has_failed)
        return false;
    if ((store.spooled_count > 0 || spool_open(&store.spool, spool_usual_folder())) &&
        spool_append(&store.spool, bytes, chunk->size, &chunk->offset)) {
        store.spooled_count++;
        return true;
    }
    log_note("using memory instead; TMPDIR names the folder for temporary files");
    store.has_failed = true;
    if (store.spooled_count == 0)
        spool_close(&store.spool);
    return false;
}

void call_log_flush(struct call_log *log)
{
    if (log->tail.length == 0)
        return;

    struct chunk *chunk = BUFFER_ADD(&log->chunks, struct chunk, .size = log->tail.length);
    pthread_mutex_lock(&store.mutex);
    if (store.memory_size + chunk->size <= MEMORY_MAX || !move_to_spool(chunk, log->tail.bytes)) {
        chunk->bytes = memcpy(must_have(malloc(chunk->size)), log->tail.bytes, chunk->size);
        store.memory_size += chunk->size;
    }
    pthread_mutex_unlock(&store.mutex);
    buffer_free(&log->tail);
    if (BUFFER_COUNT(&log->chunks, struct chunk) == 1)
        buffer_reserve_exactly(&log->chunks, 0);
}

void call_log_free(struct call_log *log)
{
    pthread_mutex_lock(&store.mutex);
    BUFFER_FOR_EACH (struct chunk, chunk, &log->chunks) {
        if (chunk->bytes)
            store.memory_size -= chunk->size;
        else if (--store.spooled_count == 0)
            spool_close(&store.spool);
        else
            spool_discard(&store.spool, chunk->offset, chunk->size);
        free(chunk->bytes);
    }
    pthread_mutex_unlock(&store.mutex);
    buffer_free(&log->chunks);
    buffer_free(&log->tail);
}

static bool load_chunk(struct call_reader *reader)
{
    const struct buffer *chunks = &reader->log->chunks;

    if (reader->next_chunk == BUFFER_COUNT(chunks, struct chunk)) {
        buffer_free(&reader->loaded);
        return false;
    }

    const struct chunk *chunk = &BUFFER_ITEMS(chunks, struct chunk)[reader->next_chunk++];
    char *bytes = chunk->bytes;
    if (!bytes) {
        bytes = buffer_reserve(&reader->loaded, chunk->size);
        /* As when memory runs out, no right figure can be given. */
        if (!spool_read(&store.spool, bytes, chunk->size, chunk->offset))
            _Exit(EXIT_TALLY_FAILED);
    }
    reader->cursor = (struct cursor){ (uint8_t *)bytes, (uint8_t *)bytes + chunk->size };
    return true;
}

bool call_reader_next(struct call_reader *reader)
{
    if (reader->cursor.at == reader->cursor.end && !load_chunk(reader))
        return false;

    uint64_t word = varint_take(&reader->cursor);
    reader->time_ns += (int64_t)(word >> CALL_STEP_BITS);
    reader->step = (enum call_step)(word & ((1U << CALL_STEP_BITS) - 1));
    if (reader->step == CALL_BEGINS)
        reader->visit = (uint32_t)varint_take(&reader->cursor);
    return true;
}
