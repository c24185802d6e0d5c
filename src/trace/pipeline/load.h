/* Reads a trace, applies the transforms, and gives the batches to sinks. */
#pragma once

#include "trace/model/sink.h"
#include "trace/pipeline/processes/protocol.h"
#include "trace/read/inputs.h"

enum load_result {
    LOADED,
    LOADED_IN_PART, /* an input is damaged, and the sinks have had the rest */
    NOT_LOADED
};

struct load_request {
    const struct inputs *inputs;
    struct sink *const *sinks;
    size_t sink_count;

    /* These may be zero. */
    size_t thread_count;   /* 0 for one on each CPU */
    size_t open_ranks_max; /* 0 for one on each thread */
    struct spool *spool;   /* NULL for one in the usual folder */
    const char *activity;  /* for the line that shows progress */
    const struct starpu_options *starpu;
    struct helpers_task helpers_task; /* under mpirun */

    /* Runs before the first batch, when the ranks are known. Logs the error if it fails. */
    bool (*on_open)(void *context);

    /* Runs after the ranks' last batches, while the sinks take what is between ranks. */
    void (*on_ranks_read)(void *context);

    /* In a helper: answers a REQUEST_OF_SINK. Logs the error if it fails. */
    bool (*on_request)(void *context, struct peer *first);
    void *context;
};

/* `trace` comes from trace_init(). Says on stderr, and in the trace's notes, what is odd. */
enum load_result trace_load(struct trace *trace, const struct load_request *request);
