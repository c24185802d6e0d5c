/* Tells the reader of a report what sampling could not do, and why. */
#pragma once

#include "run/stacks/follower.h"
#include "run/stacks/polling/polling.h"

/* For when perf was refused with that errno value. */
void notes_add_polling(struct sampled_threads *threads, int error);

/* For a time in which tally did not run, and so saw no waits. */
void notes_add_absence(struct sampled_threads *threads, uint64_t time_ns);

/* At the end. */
void notes_add_limits(const struct follower *follower, const struct polling *polling);
