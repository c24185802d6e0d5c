/* Task runtimes create, fill and destroy the same event set for every task. So each thread keeps
 * the counters of the last set that it emptied, and lends them to the next one. */
#pragma once

#include <tally/tally.h>

/* `variety` stands for the settings that the counters were opened with. */

/* Moves stopped counters of the calling thread from `place` to its shelf, if there is room. */
void spares_keep(struct tally_set **place, int variety);

/* Moves the thread's spare to `place` if it begins with this event, and else closes it. */
void spares_take(struct tally_set **place, const struct tally_event *first, int variety);

void spares_close_all(void);
void spares_after_fork(void);
