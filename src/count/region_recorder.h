/* Under `tally record`, each thread also writes its regions into the rank's recording. Nothing that
 * goes wrong here is the program's concern: the recording tells of it. */
#pragma once

#include <string.h>
#include <sys/param.h>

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
    size_t own_count, count;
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

/* Whether one more thread may count the added events, which leaves the program most descriptors. */
bool region_recording_claim_descriptors(const struct region_events *chosen);
void region_recording_release_descriptors(const struct region_events *chosen);

/* With the last error: a region could not begin, or a thread could not count the added events. */
void region_recording_tell_failure(void);
void region_recording_tell_lost_events(void);

static ALWAYS_INLINE uint64_t region_recorder_time(struct region_recorder *recorder, uint64_t stamp)
{
    return clock_stamp_to_monotonic(&recorder->anchor, stamp) + (uint64_t)recorder->clock_offset_ns;
}

/* Gives the stamp of the beginning, which is taken after any copying of a block. The name is padded
 * with zeros; one that is too long is cut, and has none. */
static ALWAYS_INLINE uint64_t region_recorder_begin(struct region_recorder *recorder,
                                                    const char *name, size_t word_count,
                                                    bool is_nested)
{
    struct draft draft;

    word_count = MIN(word_count, RECORDING_TEXT_MAX / 8);
    if (unlikely(recorder->counts_faults) && is_nested)
        lane_avoid_faults(&recorder->lane);
    if (unlikely(!draft_begin(&draft, &recorder->lane, RECORD_BEGIN, 1 + word_count)))
        return clock_stamp();

    uint64_t stamp = clock_stamp();
    draft_add(&draft, region_recorder_time(recorder, stamp));
    do {
        uint64_t word;

        memcpy(&word, name, sizeof word);
        draft_add(&draft, word);
        name += sizeof word;
    } while (--word_count > 0);
    draft_commit(&draft, &recorder->lane);
    return stamp;
}

static ALWAYS_INLINE void region_recorder_end(struct region_recorder *recorder, uint64_t stamp,
                                              const int64_t *counts, uint64_t estimates,
                                              bool is_nested)
{
    struct draft draft;

    if (unlikely(recorder->counts_faults) && is_nested)
        lane_avoid_faults(&recorder->lane);

    size_t column_count = recorder->column_count;
    uint64_t time_ns = region_recorder_time(recorder, stamp);
    if (unlikely(!draft_begin(&draft, &recorder->lane, RECORD_END, 2 + column_count)))
        return;
    draft_add(&draft, time_ns);
    draft_add(&draft, estimates);
    for (size_t i = 0; i < column_count; i++)
        draft_add(&draft, (uint64_t)counts[i]);
    draft_commit(&draft, &recorder->lane);
}
