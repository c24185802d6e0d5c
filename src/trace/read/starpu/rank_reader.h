/* Reads one rank: its records, then its messages' bandwidths, and then the list of its tasks. */
#pragma once

#include "trace/read/starpu/decoder.h"

struct rank_reader;

struct rank_reader *rank_reader_open(const struct shared_state *shared, struct decoder *decoder,
                                     struct trace_file *file, struct rank *model);

/* These take a struct rank_reader. */
enum batch_status rank_reader_fill(void *any, struct batch *batch);
bool rank_reader_work_ahead(void *any);
void rank_reader_close(void *any);
