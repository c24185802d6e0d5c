/* A sum of rates that come and go, such as the bandwidth of all transfers under way. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct rate_sum {
    double sum;
    size_t part_count;
};

/* Returns the new sum. It is exactly 0 when the last part has left, whatever the rounding. */
static inline double rate_sum_change(struct rate_sum *level, double rate, bool is_leaving)
{
    level->part_count += is_leaving ? -1 : 1;
    level->sum += is_leaving ? -rate : rate;
    if (level->part_count == 0 || level->sum < 0)
        level->sum = 0;
    return level->sum;
}

/* Returns 0 for a duration under a nanosecond. */
static inline double megabytes_per_second(uint64_t size, double duration_ns)
{
    return duration_ns >= 1 ? 1000 * (double)size / duration_ns : 0;
}
