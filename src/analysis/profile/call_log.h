/* The times at which one track's calls began and ended, in about five bytes a call.
 *
 * All logs together keep a fixed amount in memory, and the rest in one temporary file. Different
 * logs may be used on different threads. */
#pragma once

#include "base/containers/buffer.h"
#include "recording/varint.h"

enum call_step {
    CALL_BEGINS,
    CALL_ENDS,
    CALL_IS_CUT_OFF /* it never ended */
};

enum {
    CALL_STEP_BITS = 2,
    CALL_LOG_CHUNK_SIZE = 16 << 10
};

/* Start from zeros. */
struct call_log {
    struct buffer tail;   /* what is in no chunk yet */
    struct buffer chunks; /* call_log.c's own */
    int64_t last_ns;
};

/* Makes a chunk of the tail. A log is read only after this, and may still grow. */
void call_log_flush(struct call_log *log);

/* `visit` is kept only for CALL_BEGINS. A time before the last one counts as that. */
static ALWAYS_INLINE void call_log_add(struct call_log *log, int64_t time_ns, enum call_step step,
                                       uint32_t visit)
{
    uint8_t *start = (uint8_t *)buffer_reserve(&log->tail, 2 * (size_t)VARINT_SIZE_MAX);
    int64_t passed_ns = time_ns > log->last_ns ? time_ns - log->last_ns : 0;
    uint8_t *end = varint_put(start, (uint64_t)passed_ns << CALL_STEP_BITS | step);

    if (step == CALL_BEGINS)
        end = varint_put(end, visit);
    log->last_ns += passed_ns;
    log->tail.length += (size_t)(end - start);
    if (unlikely(log->tail.length + 2 * (size_t)VARINT_SIZE_MAX >= CALL_LOG_CHUNK_SIZE))
        call_log_flush(log);
}

void call_log_free(struct call_log *log);

/* Set `log` and zero the rest. */
struct call_reader {
    const struct call_log *log;

    /* What was read last. */
    int64_t time_ns;
    enum call_step step;
    uint32_t visit;

    size_t next_chunk;
    struct cursor cursor;
    struct buffer loaded;
};

/* False at the end, where the reader has freed its memory. */
bool call_reader_next(struct call_reader *reader);
