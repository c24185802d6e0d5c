/* Task runtimes create, fill and destroy the same event set for every task. So each thread keeps
 * the counters of the last set that it emptied, and lends them to the next one. */
#pragma once

#include <tally/tally.h>

/* `variety` stands for the settings that the counters were opened with. */

/* Takes over stopped counters of the calling thread. It may close them. */
void spares_keep(struct tally_set *counters, int variety);

/* The thread's spare, if it begins with this event and still works; else NULL. */
struct tally_set *spares_take(const struct tally_event *first, int variety);

void spares_close_all(void);
void spares_after_fork(void);
