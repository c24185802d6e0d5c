/* Writes the text of ranks to one file, rank after rank, though it is made for several at once.
 * Text that comes before its turn waits in a spool. */
#pragma once

#include "base/containers/spool.h"
#include "trace/model/trace.h"
#include "trace/write/outputs.h"

/* Set the first three, and zero the rest. */
struct ordered_file {
    struct output *output;
    struct spool *spool;
    pthread_mutex_t mutex;

    size_t current;        /* the index of the rank whose turn it is */
    struct buffer waiting; /* for each rank */
};

/* The calls for one rank come in the order of its batches. Logs the error if it fails. */
bool ordered_file_write(struct ordered_file *file, const struct batch *batch,
                        const struct buffer *text);
void ordered_file_free(struct ordered_file *file);
