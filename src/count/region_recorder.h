/* Under `tally record`, each thread also writes its regions into the rank's recording. Nothing that
 * goes wrong here is the program's concern: the recording tells of it. */
#pragma once

#include <string.h>

#include "base/clock.h"
#include "record/lane.h"

struct region_recorder {
    struct lane lane;
    struct stamp_anchor anchor;
    int64_t clock_offset_ns;
    size_t column_count;
    bool counts_faults;
    struct region_recorder *next_spare;
};

/* What the regions count. The program's own events come first. */
struct region_events {
    const struct tally_event **events;
    bool *absolute;
    size_t count;
    bool is_exact;
};

/* The callers of these three hold LOCK_REGIONS. */

/* Joins the recording if there is one, and adds its events as far as they fit. */
void region_recording_begin(struct region_events *chosen);

/* For the calling thread. NULL if nothing is recorded. */
struct region_recorder *region_recorder_take(const struct region_events *chosen);
void region_recorder_give_back(struct region_recorder *recorder);

/* In a forked child. */
void region_recorders_forget(void);

/* A region that could not begin. */
void region_recording_tell_failure(void);

static ALWAYS_INLINE int64_t region_recorder_time(struct region_recorder *recorder, uint64_t stamp)
{
    return (int64_t)clock_stamp_to_monotonic(&recorder->anchor, stamp) + recorder->clock_offset_ns;
}

/* Gives the stamp of the beginning, which is taken after the bulk of the work. */
static ALWAYS_INLINE uint64_t region_recorder_begin(struct region_recorder *recorder,
                                                    const char *name, size_t length, bool is_nested)
{
    if (unlikely(length >= RECORDING_TEXT_MAX))
        length = RECORDING_TEXT_MAX - 1;
    if (unlikely(recorder->counts_faults) && is_nested)
        lane_avoid_faults(&recorder->lane);

    size_t count = 2 + length / 8;
    uint64_t *words = lane_reserve(&recorder->lane, count);
    if (unlikely(!words))
        return clock_stamp();
    words[count - 1] = 0;
    memcpy(words + 1, name, length);

    uint64_t stamp = clock_stamp();
    words[0] = (uint64_t)region_recorder_time(recorder, stamp);
    lane_commit(&recorder->lane, RECORD_BEGIN, count);
    return stamp;
}

static ALWAYS_INLINE void region_recorder_end(struct region_recorder *recorder, uint64_t stamp,
                                              const int64_t *counts, uint64_t estimates,
                                              bool is_nested)
{
    if (unlikely(recorder->counts_faults) && is_nested)
        lane_avoid_faults(&recorder->lane);

    size_t column_count = recorder->column_count;
    uint64_t *words = lane_reserve(&recorder->lane, 2 + column_count);
    if (unlikely(!words))
        return;
    words[0] = (uint64_t)region_recorder_time(recorder, stamp);
    words[1] = estimates;
    for (size_t i = 0; i < column_count; i++)
        words[2 + i] = (uint64_t)counts[i];
    lane_commit(&recorder->lane, RECORD_END, 2 + column_count);
}
