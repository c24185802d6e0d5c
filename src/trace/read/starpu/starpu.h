/* Reads the files of one run of a StarPU program into the model. */
#pragma once

#include "trace/model/trace.h"
#include "trace/util/spool.h"

struct starpu_options {
    bool omits_counters;
    bool omits_bus;
    bool omits_events;
    bool omits_flops;
    bool omits_smoothing;
    bool hides_acquisitions;
    bool shows_internal_tasks;
    bool shows_memory_states;
};

struct starpu_reader;

/* Scans the files, and complains and gives NULL unless they are one run. All arguments must outlive
 * the reader. `spool` takes what has to be unpacked. */
struct starpu_reader *starpu_open(struct trace *trace, char *const *paths, size_t path_count,
                                  const struct starpu_options *options, struct spool *spool,
                                  size_t thread_count);

struct batch_source *starpu_source(struct starpu_reader *reader);
uint64_t starpu_byte_count(const struct starpu_reader *reader);

/* After the last batch: says what was odd or lost. False if a file was damaged. */
bool starpu_report(const struct starpu_reader *reader);

void starpu_close(struct starpu_reader *reader);
