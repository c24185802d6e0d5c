/* Merges a sorter's blocks into one stream of batches, whose tracks are the trace's.
 *
 * Entries of equal time keep their order, rank after rank. A track begins once, after its parent
 * and before its first entry, and ends at most once. */
#pragma once

#include "trace/model/source.h"
#include "trace/transform/sorter.h"

struct merging {
    bool is_by_rank; /* one rank after the other, each in time order */

    /* May be NULL. Sees each batch in turn, and may change it. */
    void (*filter)(void *context, struct batch *batch);
    void *context;
};

/* Once the sorter has had every batch. */
struct source *merger_new(struct sorter *sorter, struct merging merging);
void merger_free(struct source *source);
