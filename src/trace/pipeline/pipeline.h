/* Takes batches from a source to some sinks, on several threads.
 *
 * A thread fills a batch from one stream, and takes it through all the sinks while it is still in
 * the core's cache. Meanwhile another thread may fill that stream's next batch. */
#pragma once

#include "trace/model/sink.h"
#include "trace/model/source.h"

struct pipeline_limits {
    size_t thread_count;
    size_t open_streams; /* how many are read at a time; they are opened in order */
};

bool pipeline_run(struct source *source, struct sink *const *sinks, size_t sink_count,
                  struct pipeline_limits limits);
