/* What gives batches: a number of streams, of which each can be read by one thread at a time. */
#pragma once

#include "trace/model/trace.h"

struct source {
    size_t stream_count;

    /* Returns what the other two get. */
    void *(*open)(struct source *source, size_t index);
    /* The batch is empty, and has its number. Sets its rank and its tracks. */
    enum batch_status (*fill)(void *stream, struct batch *batch);
    /* May be NULL. Runs when the sinks have had the stream's last batch, or after a failure. */
    void (*close)(void *stream);

    /* May be NULL. As a reader's: for a thread that would be idle, even during `fill`. */
    bool (*work_ahead)(void *stream);
};
