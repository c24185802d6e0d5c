/* Tells the reader of a report what sampling could not do, and why. */
#pragma once

#include "run/stacks/follower.h"

/* For when perf was refused with that errno value. */
void notes_add_polling(struct sampled_threads *threads, int error);

/* For when polls came that much too late in all. */
void notes_add_absence(struct sampled_threads *threads, uint64_t time_ns);

/* At the end. `ptrace_refusal` is an errno value, or 0. */
void notes_add_limits(const struct follower *follower, int ptrace_refusal);
