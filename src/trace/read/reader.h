/* A reader turns the files of one run into the model. */
#pragma once

#include "base/containers/spool.h"
#include "trace/model/trace.h"

struct starpu_options {
    bool omits_counters;
    bool omits_bus;
    bool omits_events;
    bool omits_flops;
    bool omits_smoothing;
    bool hides_acquisitions;
    bool shows_internal_tasks;
    bool shows_memory_states;
    bool is_one_rank_enough; /* no warning that the others are missing */
};

/* All that it points to must outlive the reader. */
struct reading_request {
    struct trace *trace;
    const struct starpu_options *starpu;
    struct spool *spool; /* takes what has to be unpacked */
    size_t thread_count;
    char *const *paths;
    size_t path_count;
};

struct reader {
    struct batch_source source;
    uint64_t byte_count;

    /* After the last batch: says what was odd or lost. False if a file was damaged. */
    bool (*report)(struct reader *reader);
    void (*close)(struct reader *reader);
};

/* These look at the files, and log an error and give NULL unless they are one run. */
struct reader *starpu_open(const struct reading_request *request);
struct reader *recording_reader_open(const struct reading_request *request);
struct reader *papi_hl_open(const struct reading_request *request);

/* `ranks` rise. Gives how many of the first `rank_count` are not among them. */
size_t warn_of_missing_ranks(const int *ranks, size_t present, int rank_count);
