/* Times PAPI's calls in cycles of PAPI_get_real_cyc(). */
#pragma once

#include <stddef.h>

enum timed_call {
    TIME_NOTHING,
    TIME_START_STOP,
    TIME_READ,
    TIME_READ_TS,
    TIME_ACCUM,
    TIME_RESET
};

struct timing {
    long long *samples; /* sorted */
    size_t count;
    double mean;
    double deviation;
};

/* Sorts the samples and works the rest out. */
void timing_summarise(struct timing *timing);

/* Fills and summarises the timing. The set is stopped before and after. */
void timing_measure(struct timing *timing, enum timed_call call, int set);

static inline long long timing_percentile(const struct timing *timing, size_t percent)
{
    return timing->samples[(timing->count - 1) * percent / 100];
}
