#include "trace/model/pipeline.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/thread_pool.h"

/* The source and each file take one thread at a time, so more would only wait. */
enum {
    THREADS_MAX = 12
};

struct pipeline {
    struct sink *const *sinks;
    size_t sink_count;
    atomic_bool has_failed;

    pthread_mutex_t source_mutex;
    struct batch_source *source; /* NULL when it has no more */
    uint64_t batch_count;

    pthread_mutex_t turn_mutex;
    pthread_cond_t turn_changed;
};

static bool take_batch(struct pipeline *pipeline, struct batch *batch, uint64_t *number)
{
    enum batch_status status = BATCH_NONE_LEFT;

    batch->rank = NO_RANK;
    batch->ends_rank = false;
    for (size_t i = 0; i < TOPIC_COUNT; i++)
        batch->topics[i].length = 0;

    pthread_mutex_lock(&pipeline->source_mutex);
    if (pipeline->source && !pipeline->has_failed)
        status = pipeline->source->fill(pipeline->source, batch);
    if (status == BATCH_FAILED)
        pipeline->has_failed = true;
    if (status != BATCH_FILLED)
        pipeline->source = NULL;
    *number = pipeline->batch_count++;
    pthread_mutex_unlock(&pipeline->source_mutex);
    return status == BATCH_FILLED;
}

static bool store(struct sink *sink, const struct batch *batch, const struct buffer *prepared)
{
    if (!sink->prepare)
        return sink->take(sink, batch);
    return prepared->length == 0 || sink->store(sink, prepared);
}

static void store_in_turn(struct pipeline *pipeline, struct sink *sink, uint64_t number,
                          const struct batch *batch, const struct buffer *prepared)
{
    pthread_mutex_lock(&pipeline->turn_mutex);
    while (sink->turn != number)
        pthread_cond_wait(&pipeline->turn_changed, &pipeline->turn_mutex);
    pthread_mutex_unlock(&pipeline->turn_mutex);

    if (!pipeline->has_failed && !store(sink, batch, prepared))
        pipeline->has_failed = true;

    pthread_mutex_lock(&pipeline->turn_mutex);
    sink->turn++;
    pthread_mutex_unlock(&pipeline->turn_mutex);
    pthread_cond_broadcast(&pipeline->turn_changed);
}

static void *work(void *argument)
{
    struct pipeline *pipeline = argument;
    struct batch batch = { 0 };
    struct buffer prepared = { 0 };
    uint64_t number;

    while (take_batch(pipeline, &batch, &number)) {
        for (size_t i = 0; i < pipeline->sink_count; i++) {
            struct sink *sink = pipeline->sinks[i];

            prepared.length = 0;
            if (sink->prepare)
                sink->prepare(sink, &batch, &prepared);
            store_in_turn(pipeline, sink, number, &batch, &prepared);
        }
        /* Having had its turn at the last sink, this batch has none left before it. */
        arena_free(&batch.spent);
    }
    for (size_t i = 0; i < TOPIC_COUNT; i++)
        buffer_free(&batch.topics[i]);
    buffer_free(&prepared);
    return NULL;
}

bool pipeline_run(struct batch_source *source, struct sink *const *sinks, size_t sink_count,
                  size_t thread_count)
{
    struct pipeline pipeline = { .sinks = sinks,
                                 .sink_count = sink_count,
                                 .source_mutex = PTHREAD_MUTEX_INITIALIZER,
                                 .source = source,
                                 .turn_mutex = PTHREAD_MUTEX_INITIALIZER,
                                 .turn_changed = PTHREAD_COND_INITIALIZER };

    for (size_t i = 0; i < sink_count; i++)
        sinks[i]->turn = 0;
    thread_pool_run(thread_count < THREADS_MAX ? thread_count : THREADS_MAX, work, &pipeline);
    return !pipeline.has_failed;
}
