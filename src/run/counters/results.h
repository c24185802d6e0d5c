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
    char *scope; /* such as "S0-C3", or "" */
    char *note;  /* why it has no value, or a remark on the value, or "" */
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
    size_t pass_count;
    bool has_scopes;
    int rank; /* or -1 */
};

/* The rows of a scope are neighbours. */
void results_append(struct results *results, const struct tally_event *event, const char *scope);
void results_clear(struct results *results);
void results_free(struct results *results);

/* Adds a run. `note` may be NULL. An earlier run's stays then. */
void result_add(struct result *result, const struct tally_value *value, int status,
                const char *note);

static inline bool result_is_measured(const struct result *result)
{
    return result->counts.count > 0;
}

/* In the event's unit. */
long double result_value(const struct result *result);

/* What sets its value apart from a count of the target, or "". */
const char *result_nature(const struct result *result);

/* The share of the time that it was counted, from 0 to 1. */
double result_running(const struct result *result);

void series_add(struct series *series, long double value);

/* The sample's standard deviation. */
double series_deviation(const struct series *series);
