#include "trace/pipeline/loader.h"

#include <stdlib.h>

#include "base/command/log.h"
#include "base/command/thread_pool.h"

static const struct transform *const transforms[] = {
#define ADDRESS(name) &name##_transform,
    TRANSFORMS(ADDRESS)
#undef ADDRESS
};

/* One rank, or what is between ranks. */
struct stream {
    struct loader *loader;
    struct rank *rank;
    void *reader_state;
    bool is_read;
    size_t next_filler; /* the transform that adds to it now */
    void *states[LENGTH(transforms)];
};

static void *open_stream(struct source *source, size_t index)
{
    struct loader *loader = (struct loader *)source;
    struct stream *stream = must_have(calloc(1, sizeof *stream));

    stream->loader = loader;
    if (!loader->is_between_ranks) {
        stream->rank = BUFFER_ITEMS(&loader->ranks, struct rank *)[index];
        stream->reader_state = loader->reader->open_rank(loader->reader, stream->rank);
    }
    for (size_t i = 0; i < LENGTH(transforms); i++) {
        if (transforms[i]->state_size > 0)
            stream->states[i] = must_have(calloc(1, transforms[i]->state_size));
        if (transforms[i]->share)
            transforms[i]->share(stream->states[i], loader->shared[i]);
    }
    return stream;
}

static enum batch_status fill_from_reader(const struct stream *stream, struct batch *batch)
{
    struct reader *reader = stream->loader->reader;

    if (stream->rank)
        return reader->fill(stream->reader_state, batch);
    return reader->fill_run ? reader->fill_run(reader, batch) : BATCH_LAST;
}

static enum batch_status fill(void *any, struct batch *batch)
{
    struct stream *stream = any;
    const struct trace *trace = stream->loader->trace;
    enum batch_status status = BATCH_LAST;

    batch->rank = stream->rank;
    if (!stream->is_read)
        status = fill_from_reader(stream, batch);
    stream->is_read = status != BATCH_MORE;
    batch->tracks = stream->rank ? stream->rank->tracks : trace->tracks;

    while (status == BATCH_LAST && stream->next_filler < LENGTH(transforms)) {
        const struct transform *filler = transforms[stream->next_filler];

        if (filler->fill)
            status = filler->fill(trace, stream->states[stream->next_filler], batch);
        stream->next_filler += status == BATCH_LAST;
    }
    batch->is_last = status != BATCH_MORE;
    for (size_t i = 0; i < LENGTH(transforms); i++)
        if (transforms[i]->apply)
            transforms[i]->apply(trace, stream->states[i], batch);
    return status;
}

static bool work_ahead(void *any)
{
    const struct stream *stream = any;
    const struct reader *reader = stream->loader->reader;

    return stream->rank && reader->work_ahead && reader->work_ahead(stream->reader_state);
}

static void close_stream(void *any)
{
    struct stream *stream = any;

    for (size_t i = 0; i < LENGTH(transforms); i++) {
        if (transforms[i]->free_state)
            transforms[i]->free_state(stream->states[i]);
        free(stream->states[i]);
    }
    if (stream->rank) {
        stream->loader->reader->close_rank(stream->reader_state);
        rank_release(stream->rank);
    }
    free(stream);
}

/* ---- The steps ---- */

static void list_messages(void *any, size_t index)
{
    const struct loader *loader = any;

    loader->reader->list_messages(loader->reader,
                                  BUFFER_ITEMS(&loader->ranks, struct rank *)[index]);
}

void loader_list_messages(struct loader *loader, size_t thread_count)
{
    if (loader->reader->list_messages)
        thread_pool_for_each(thread_count, BUFFER_COUNT(&loader->ranks, void *), list_messages,
                             loader);
}

bool loader_prepare(struct loader *loader, size_t thread_count)
{
    for (size_t i = 0; i < LENGTH(transforms); i++)
        if (transforms[i]->prepare && !transforms[i]->prepare(loader->trace, thread_count))
            return false;
    return true;
}

void loader_open_transforms(struct loader *loader, struct spool *spool)
{
    for (size_t i = 0; i < LENGTH(transforms); i++)
        if (transforms[i]->open)
            loader->shared[i] = transforms[i]->open(loader->trace, spool);
}

bool loader_read_ranks(struct loader *loader, struct sink *const *sinks, size_t sink_count,
                       struct pipeline_limits limits)
{
    loader->source = (struct source){ BUFFER_COUNT(&loader->ranks, void *), open_stream, fill,
                                      close_stream, work_ahead };
    return pipeline_run(&loader->source, sinks, sink_count, limits);
}

bool loader_read_between_ranks(struct loader *loader, struct sink *const *sinks, size_t sink_count,
                               struct pipeline_limits limits)
{
    trace_number_definitions(loader->trace);
    loader->is_between_ranks = true;
    loader->source.stream_count = 1;
    return pipeline_run(&loader->source, sinks, sink_count, limits);
}

bool loader_finish(struct loader *loader)
{
    bool is_whole = loader->reader->finish(loader->reader);

    for (size_t i = 0; i < LENGTH(transforms); i++)
        if (transforms[i]->finish)
            transforms[i]->finish(loader->trace);
    return is_whole;
}

void loader_close(struct loader *loader)
{
    for (size_t i = 0; i < LENGTH(transforms); i++)
        if (loader->shared[i])
            transforms[i]->close(loader->shared[i]);
    if (loader->reader)
        loader->reader->close(loader->reader);
    buffer_free(&loader->ranks);
}

void loader_marshal(struct loader *loader, struct peer *peer, const struct rank *rank)
{
    loader->reader->marshal(loader->reader, peer, rank);
    for (size_t i = 0; rank && i < LENGTH(transforms); i++)
        if (loader->shared[i])
            transforms[i]->marshal(loader->shared[i], peer, rank);
}
