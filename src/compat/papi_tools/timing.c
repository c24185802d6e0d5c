#include "compat/papi_tools/timing.h"

#include <math.h>
#include <stdlib.h>

#include "compat/papi_tools/tools.h"

static int compare(const void *left, const void *right)
{
    return (*(const long long *)left > *(const long long *)right) -
           (*(const long long *)left < *(const long long *)right);
}

void timing_summarise(struct timing *timing)
{
    double sum = 0;
    double squares = 0;

    qsort(timing->samples, timing->count, sizeof *timing->samples, compare);
    for (size_t i = 0; i < timing->count; i++)
        sum += (double)timing->samples[i];
    timing->mean = sum / (double)timing->count;
    for (size_t i = 0; i < timing->count; i++)
        squares += pow((double)timing->samples[i] - timing->mean, 2);
    timing->deviation = timing->count > 1 ? sqrt(squares / (double)(timing->count - 1)) : 0;
}

static int make_call(enum timed_call call, int set, long long *values)
{
    long long cycles;
    int result;

    switch (call) {
    case TIME_START_STOP:
        result = PAPI_start(set);
        return result < 0 ? result : PAPI_stop(set, values);
    case TIME_READ:
        return PAPI_read(set, values);
    case TIME_READ_TS:
        return PAPI_read_ts(set, values, &cycles);
    case TIME_ACCUM:
        return PAPI_accum(set, values);
    case TIME_RESET:
        return PAPI_reset(set);
    default:
        return PAPI_OK;
    }
}

void timing_measure(struct timing *timing, enum timed_call call, int set)
{
    long long *values = tool_allocate((size_t)PAPI_num_events(set) + 1, sizeof *values);
    bool runs = call != TIME_START_STOP;

    /* The first start opens the counters, so it is not timed. */
    tool_check(PAPI_start(set), "PAPI_start");
    if (!runs)
        PAPI_stop(set, NULL);
    for (size_t i = 0; i < timing->count; i++) {
        long long before = PAPI_get_real_cyc();
        int result = make_call(call, set, values);

        timing->samples[i] = PAPI_get_real_cyc() - before;
        /* These windows are too short for every multiplexed event to be scheduled. */
        if (result != PAPI_ECLOST)
            tool_check(result, "the timed call");
    }
    if (runs)
        PAPI_stop(set, NULL);
    timing_summarise(timing);
    free(values);
}
