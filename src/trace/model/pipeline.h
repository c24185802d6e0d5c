/* Takes batches from a source to some sinks, on several threads.
 *
 * Each thread fills a batch while it holds the source, and then takes that batch through all the
 * sinks while it is still in the core's cache. Sinks store in the order of the batches, so what
 * they store does not depend on the number of threads. */
#pragma once

#include "trace/model/trace.h"

struct sink {
    /* May run for several batches at once. If it is NULL, `take` stands in for both. */
    void (*prepare)(const struct sink *sink, const struct batch *batch, struct buffer *out);
    /* Runs for one batch after the other. Logs its errors. */
    bool (*store)(struct sink *sink, const struct buffer *prepared);
    bool (*take)(struct sink *sink, const struct batch *batch);

    uint64_t turn; /* the pipeline's own */
};

bool pipeline_run(struct batch_source *source, struct sink *const *sinks, size_t sink_count,
                  size_t thread_count);
