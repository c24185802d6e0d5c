/* Task runtimes create, fill and destroy the same event set for every task. So each thread caches
 * the counters of the last set that it emptied, for its next set. */
#pragma once

#include <tally/tally.h>

/* `key` stands for the settings that the counters were opened with. */

/* Moves stopped counters of the calling thread from `place` to its cache, if there is room. */
void counter_cache_keep(struct tally_set **place, int key);

/* Moves the thread's cached counters to `place` if they begin with this event, and else closes
 * them. */
void counter_cache_take(struct tally_set **place, const struct tally_event *first, int key);

void counter_cache_close_all(void);
void counter_cache_after_fork(void);
