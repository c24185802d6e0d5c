#include "cli/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

static void series_add(struct series *series, long double value)
{
    long double step = value - series->mean;

    series->count++;
    series->mean += step / series->count;
    series->squares += step * (value - series->mean);
}

double series_deviation(const struct series *series)
{
    return series->count > 1 ? sqrt((double)series->squares / (series->count - 1)) : 0;
}

void results_init(struct results *results, const struct tally_set *set)
{
    *results = (struct results){ .count = tally_set_size(set) };
    results->items = must_have(calloc(results->count, sizeof *results->items));
    for (size_t i = 0; i < results->count; i++) {
        results->items[i].event = tally_set_event(set, i);
        results->items[i].status = tally_set_status(set, i);
        results->items[i].note = must_have(strdup(tally_set_note(set, i)));
    }
}

void result_set_note(struct result *result, const char *note)
{
    if (result->status == 0) {
        free(result->note);
        result->note = must_have(strdup(note));
    }
}

void results_add(struct results *results, const struct tally_value *values, uint64_t elapsed_ns)
{
    series_add(&results->elapsed_ns, elapsed_ns);
    for (size_t i = 0; i < results->count; i++) {
        struct result *result = &results->items[i];

        result->enabled_ns += (double)values[i].enabled_ns;
        result->running_ns += (double)values[i].running_ns;
        result->is_estimate |= values[i].quality != TALLY_EXACT;
        if (values[i].quality != TALLY_UNMEASURED)
            series_add(&result->counts, values[i].count);
    }
}

void results_clear(struct results *results)
{
    results->elapsed_ns = (struct series){ 0 };
    for (size_t i = 0; i < results->count; i++) {
        struct result *result = &results->items[i];

        *result = (struct result){ result->event, result->note, .status = result->status };
    }
}

void results_free(struct results *results)
{
    for (size_t i = 0; i < results->count; i++)
        free(results->items[i].note);
    free(results->items);
}

long double result_value(const struct result *result)
{
    return result->counts.mean * tally_event_scale(result->event);
}

double result_running(const struct result *result)
{
    if (!result_is_measured(result))
        return 0;
    return result->enabled_ns > 0 ? result->running_ns / result->enabled_ns : 1;
}

const char *result_note(const struct result *result)
{
    if (result->status < 0 || result_is_measured(result))
        return result->note;
    if (result->enabled_ns > 0)
        return "it never had its turn on a counter; count fewer events, or for longer";
    return "its target was gone, or was closed to counting, as a set-user-ID program is";
}
