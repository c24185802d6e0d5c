/* The slices of a batch, as analyses look at them. */
#pragma once

#include "trace/model/trace.h"

/* Each slice that ends in the batch. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared */
#define FOR_EACH_SLICE(name, batch)                                                                \
    FOR_EACH_ENTRY (entry_, &(batch)->topics[TOPIC_TIMELINE])                                      \
        for (const struct slice *name = (const struct slice *)entry_;                              \
             name && entry_->kind == ENTRY_SLICE; name = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether reports count such slices as regions. */
static inline bool is_profiled(const struct slice_kind *kind)
{
    return kind->category == CATEGORY_REGION || kind->category == CATEGORY_TASK;
}

/* Whether it says what a worker does with its time. Starting and stopping do not count. */
static inline bool is_occupation(const struct slice *slice, const struct track *track)
{
    return track->kind == TRACK_WORKER && slice->depth == 0 &&
           slice->kind->category != CATEGORY_SETUP;
}

static inline int64_t slice_length_ns(const struct slice *slice)
{
    return slice->entry.time_ns - slice->begin_ns;
}
