/* The counts of one interval, or of one or more runs. */
#pragma once

#include <tally/tally.h>

/* A mean and a spread, kept by Welford's method. */
struct series {
    unsigned count;
    long double mean;
    long double squares;
};

struct result {
    const struct tally_event *event;
    char *note;
    int status;
    struct series counts; /* of the runs in which it was measured */
    double enabled_ns;
    double running_ns;
    bool is_estimate;
};

struct results {
    struct result *items;
    size_t count;
    struct series elapsed_ns;
    uint64_t interval_end_ns; /* since the start; 0 for whole runs */
};

void results_init(struct results *results, const struct tally_set *set);
void results_add(struct results *results, const struct tally_value *values, uint64_t elapsed_ns);
void results_clear(struct results *results);
void results_free(struct results *results);

/* Replaces the note of an event that is counted. */
void result_set_note(struct result *result, const char *note);

static inline bool result_is_measured(const struct result *result)
{
    return result->counts.count > 0;
}

/* In the event's unit. */
long double result_value(const struct result *result);

/* The share of the time that it was counted, from 0 to 1. */
double result_running(const struct result *result);

/* Why it has no value, or a remark on the value, or "". */
const char *result_note(const struct result *result);

/* The sample's standard deviation. */
double series_deviation(const struct series *series);
