/* Puts the timeline in time order, in little memory: sorted blocks go to a spool, and are merged.
 *
 * Entries of equal time keep their order. The result is well formed whatever went in: a track
 * begins once, after its parent and before its first entry, and only what was pushed is popped. */
#pragma once

#include "base/containers/spool.h"
#include "trace/model/pipeline.h"

struct sorted_block {
    int64_t first_ns;
    uint64_t offset; /* in the spool, where blocks lie in the order in which they were made */
    uint64_t size;
};

struct sorter {
    struct sink sink;
    struct spool *spool;
    struct buffer blocks;
    uint64_t byte_count;
};

void sorter_init(struct sorter *sorter, struct spool *spool);
void sorter_free(struct sorter *sorter);

/* Once the sink has had every batch. */
struct batch_source *merger_new(struct sorter *sorter, const struct trace *trace);
void merger_free(struct batch_source *source);
