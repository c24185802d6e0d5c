#include "analysis/waits/path_log.h"

#include "recording/varint.h"

enum {
    CHUNK_SIZE = 256 << 10,
    STEP_SIZE_MAX = 7 * VARINT_SIZE_MAX
};

struct chunk {
    uint64_t offset, size;
};

static void write_chunk(struct path_log *log)
{
    struct chunk chunk = { .size = log->bytes.length };

    log->has_failed = log->has_failed ||
                      (log->chunks.length == 0 && !spool_open(&log->spool, spool_usual_folder())) ||
                      !spool_append(&log->spool, log->bytes.bytes, chunk.size, &chunk.offset);
    buffer_append(&log->chunks, &chunk, sizeof chunk);
    log->bytes.length = 0;
    log->last_ns = 0;
}

static void put_step(struct path_log *log, struct path_step step)
{
    uint8_t *start = (uint8_t *)buffer_reserve(&log->bytes, STEP_SIZE_MAX);
    bool *has_steps = BUFFER_AT(&log->has_steps, bool, step.track);
    uint8_t *at = varint_put(start, (uint64_t)step.track << 1 | !*has_steps);

    *has_steps = true;
    at = varint_put(at, step.cause + 1U);
    at = varint_put(at, step.work);
    at = varint_put(at, step.region);
    at = varint_put(at, (uint64_t)(step.end_ns - log->last_ns));
    at = varint_put(at, (uint64_t)(step.end_ns - step.begin_ns));
    if (step.cause == NO_TRACK)
        at = varint_put(at, (uint64_t)step.weight_ns);
    log->bytes.length += (size_t)(at - start);
    log->last_ns = step.end_ns;
}

static uint32_t number_of(const struct slice_kind *region)
{
    return region ? region->number + 1 : 0;
}

void path_log_add(struct path_log *log, const struct buffer *replay_steps)
{
    if (log->bytes.length >= CHUNK_SIZE)
        write_chunk(log);
    BUFFER_FOR_EACH (const struct replay_step, step, replay_steps) {
        const struct work_interval *work = &step->work;
        const struct waiting *wait = &step->wait;

        if (!step->is_wait)
            put_step(log, (struct path_step){ step->track, NO_TRACK, work->number, work->begin_ns,
                                              work->end_ns, work->weight_ns,
                                              number_of(work->stack ? NULL : work->region) });
        else if (step->cause != NO_TRACK)
            put_step(log,
                     (struct path_step){ step->track, step->cause, wait->call->index, wait->end_ns,
                                         wait->resumed_ns, .region = number_of(wait->region) });
    }
}

static bool read_last_chunk(struct path_log *log)
{
    if (log->chunks.length == 0 || log->has_failed)
        return false;

    struct chunk chunk = *BUFFER_POP(&log->chunks, struct chunk);
    log->has_failed =
        !spool_read(&log->spool, buffer_extend(&log->bytes, chunk.size), chunk.size, chunk.offset);
    return !log->has_failed;
}

bool path_log_take_last(struct path_log *log, struct buffer *steps)
{
    if (log->bytes.length == 0 && !read_last_chunk(log))
        return false;

    const uint8_t *bytes = (const uint8_t *)log->bytes.bytes;
    struct cursor unread = { bytes, bytes + log->bytes.length };
    int64_t time_ns = 0;

    steps->length = log->bytes.length = 0;
    while (cursor_left(&unread) > 0) {
        struct path_step *step = buffer_extend(steps, sizeof *step);
        uint64_t head = varint_take(&unread);

        step->track = (uint32_t)(head >> 1);
        step->is_first = head & 1;
        step->cause = (uint32_t)varint_take(&unread) - 1U;
        step->work = (uint32_t)varint_take(&unread);
        step->region = (uint32_t)varint_take(&unread);
        step->end_ns = time_ns += (int64_t)varint_take(&unread);
        step->begin_ns = time_ns - (int64_t)varint_take(&unread);
        step->weight_ns = step->cause == NO_TRACK ? (int64_t)varint_take(&unread) : 0;
    }
    return true;
}

void path_log_free(struct path_log *log)
{
    buffer_free(&log->bytes);
    buffer_free(&log->chunks);
    buffer_free(&log->has_steps);
    spool_close(&log->spool);
}
