/* When to wake beside a program. Waking takes a CPU from a rank, and ranks in lock-step each lose
 * what is taken from any. So the times follow from the machine's clock alone, and all its ranks are
 * held up at once. */
#pragma once

#include <stdint.h>

/* The next multiple of the interval. */
uint64_t next_regular_wake_ns(uint64_t after_ns, uint64_t interval_ns);

/* These times do not keep step with a loop of the program. They are at most 1.5 intervals apart. */
uint64_t next_irregular_wake_ns(uint64_t after_ns, uint64_t interval_ns);
