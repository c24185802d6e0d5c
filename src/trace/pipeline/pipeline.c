#include "trace/pipeline/pipeline.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/command/log.h"
#include "base/command/thread_pool.h"

/* Filling a stream takes one thread at a time, and so does each sink. One of those is at least a
 * third of the work, so more threads would only wait, each with the memory of a batch. */
enum {
    THREADS_PER_STREAM_MAX = 3
};

struct stream {
    struct stream *next; /* among those that are not closed, by rising index */
    size_t index;
    void *state;
    bool is_filling, is_exhausted;
    _Atomic bool may_be_helped; /* since its last batch, `work_ahead` has not run out of work */
    uint64_t batch_count;
    size_t user_count; /* threads that have one of its batches, or work ahead */
    uint64_t turns[];  /* for each sink, the number of the batch that it takes next */
};

struct pipeline {
    struct source *source;
    struct sink *const *sinks;
    size_t sink_count;
    size_t open_max;

    /* The mutex guards the rest, and the streams. */
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct stream *streams;
    size_t next_index;
    size_t open_count; /* of the streams that are not exhausted */
    bool has_failed;
};

/* ---- Choosing a stream. The caller holds the lock. ---- */

static struct stream *add_stream(struct pipeline *pipeline)
{
    struct stream **end = &pipeline->streams;

    while (*end)
        end = &(*end)->next;
    *end = must_have(calloc(1, sizeof **end + pipeline->sink_count * sizeof(uint64_t)));
    (*end)->index = pipeline->next_index++;
    pipeline->open_count++;
    return *end;
}

/* A thread stays with its stream, whose state is in its cache. It helps with another thread's
 * stream only if it may not open one. */
static struct stream *find_stream(struct pipeline *pipeline, size_t last_index)
{
    struct stream *earliest = NULL;

    for (struct stream *stream = pipeline->streams; stream; stream = stream->next) {
        if (stream->is_filling || stream->is_exhausted)
            continue;
        if (stream->index == last_index)
            return stream;
        earliest = earliest ? earliest : stream;
    }
    if (pipeline->next_index < pipeline->source->stream_count &&
        pipeline->open_count < pipeline->open_max)
        return add_stream(pipeline);
    return earliest;
}

/* The earliest that is worth a call of `work_ahead`. */
static struct stream *find_stream_to_help(const struct pipeline *pipeline)
{
    for (struct stream *stream = pipeline->streams; stream; stream = stream->next)
        if (stream->may_be_helped && pipeline->source->work_ahead)
            return stream;
    return NULL;
}

/* ---- One batch ---- */

static void close_stream(const struct pipeline *pipeline, struct stream *stream)
{
    if (pipeline->source->close)
        pipeline->source->close(stream->state);
    free(stream);
}

static void release_stream(struct pipeline *pipeline, struct stream *stream)
{
    pthread_mutex_lock(&pipeline->mutex);

    bool is_done = --stream->user_count == 0 && stream->is_exhausted;
    for (struct stream **at = &pipeline->streams; is_done && *at; at = &(*at)->next) {
        if (*at == stream) {
            *at = stream->next;
            break;
        }
    }
    pthread_mutex_unlock(&pipeline->mutex);
    if (!is_done)
        return;
    pthread_cond_broadcast(&pipeline->changed);
    close_stream(pipeline, stream);
}

/* The caller holds the lock, which is let go meanwhile. */
static void help_or_wait(struct pipeline *pipeline)
{
    struct stream *stream = find_stream_to_help(pipeline);

    if (!stream) {
        pthread_cond_wait(&pipeline->changed, &pipeline->mutex);
        return;
    }
    stream->may_be_helped = false;
    stream->user_count++;
    pthread_mutex_unlock(&pipeline->mutex);
    if (pipeline->source->work_ahead(stream->state))
        stream->may_be_helped = true;
    release_stream(pipeline, stream);
    pthread_mutex_lock(&pipeline->mutex);
}

/* NULL when nothing is left to do. */
static struct stream *claim_stream(struct pipeline *pipeline, size_t last_index)
{
    struct stream *stream = NULL;

    pthread_mutex_lock(&pipeline->mutex);
    while (!pipeline->has_failed && !(stream = find_stream(pipeline, last_index)) &&
           pipeline->open_count > 0)
        help_or_wait(pipeline);
    if (stream) {
        stream->is_filling = true;
        stream->user_count++;
    }
    pthread_mutex_unlock(&pipeline->mutex);
    return stream;
}

static void fill(struct pipeline *pipeline, struct stream *stream, struct batch *batch)
{
    struct source *source = pipeline->source;

    batch->number = stream->batch_count++;
    batch->is_last = false;
    for (size_t i = 0; i < TOPIC_COUNT; i++)
        batch->topics[i].length = 0;
    if (batch->number == 0)
        stream->state = source->open(source, stream->index);

    enum batch_status status = source->fill(stream->state, batch);
    batch->is_last = status != BATCH_MORE;

    pthread_mutex_lock(&pipeline->mutex);
    stream->is_filling = false;
    stream->is_exhausted = batch->is_last;
    stream->may_be_helped = !batch->is_last;
    pipeline->open_count -= batch->is_last;
    pipeline->has_failed |= status == BATCH_FAILED;
    pthread_mutex_unlock(&pipeline->mutex);
    pthread_cond_broadcast(&pipeline->changed);
}

static void give_to_sink(struct pipeline *pipeline, struct stream *stream, size_t sink_index,
                         const struct batch *batch, struct buffer *prepared)
{
    struct sink *sink = pipeline->sinks[sink_index];
    uint64_t *turn = &stream->turns[sink_index];

    prepared->length = 0;
    if (sink->prepare)
        sink->prepare(sink, batch, prepared);

    pthread_mutex_lock(&pipeline->mutex);
    while (*turn != batch->number ||
           (sink->takes_ranks_in_turn && pipeline->streams != stream && !pipeline->has_failed))
        pthread_cond_wait(&pipeline->changed, &pipeline->mutex);

    bool has_failed = pipeline->has_failed;
    pthread_mutex_unlock(&pipeline->mutex);

    has_failed = has_failed || !sink->take(sink, batch, prepared);

    pthread_mutex_lock(&pipeline->mutex);
    ++*turn;
    pipeline->has_failed |= has_failed;
    pthread_mutex_unlock(&pipeline->mutex);
    pthread_cond_broadcast(&pipeline->changed);
}

static void *work(void *argument)
{
    struct pipeline *pipeline = argument;
    struct batch batch = { 0 };
    struct buffer prepared = { 0 };
    size_t last_index = SIZE_MAX;

    for (struct stream *stream; (stream = claim_stream(pipeline, last_index));) {
        last_index = stream->index;
        fill(pipeline, stream, &batch);
        for (size_t i = 0; i < pipeline->sink_count; i++)
            give_to_sink(pipeline, stream, i, &batch, &prepared);
        release_stream(pipeline, stream);
    }
    for (size_t i = 0; i < TOPIC_COUNT; i++)
        buffer_free(&batch.topics[i]);
    buffer_free(&prepared);
    return NULL;
}

bool pipeline_run(struct source *source, struct sink *const *sinks, size_t sink_count,
                  struct pipeline_limits limits)
{
    struct pipeline pipeline = { .source = source,
                                 .sinks = sinks,
                                 .sink_count = sink_count,
                                 .open_max = MAX(MIN(limits.open_streams, source->stream_count), 1),
                                 .mutex = PTHREAD_MUTEX_INITIALIZER,
                                 .changed = PTHREAD_COND_INITIALIZER };

    for (size_t i = 0; i < sink_count; i++)
        if (sinks[i]->takes_ranks_in_turn)
            pipeline.open_max = 1;
    thread_pool_run(MIN(limits.thread_count, THREADS_PER_STREAM_MAX * pipeline.open_max), work,
                    &pipeline);
    /* Only a failure leaves some. */
    while (pipeline.streams) {
        struct stream *stream = pipeline.streams;

        pipeline.streams = stream->next;
        close_stream(&pipeline, stream);
    }
    return !pipeline.has_failed;
}
