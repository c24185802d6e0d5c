#include "run/counters/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/command/log.h"

void series_add(struct series *series, long double value)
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

void results_append(struct results *results, const struct tally_event *event, const char *scope)
{
    if (!ARRAY_MAKE_ROOM(results->items, results->count))
        exit_for_lack_of_memory();
    results->items[results->count++] =
        (struct result){ event, must_have(strdup(scope)), must_have(strdup("")) };
}

void result_add(struct result *result, const struct tally_value *value, int status,
                const char *note)
{
    /* The note of a run that is not exact says why the whole is not. */
    if (note && (value->quality != TALLY_EXACT || !result->is_estimate)) {
        free(result->note);
        result->note = must_have(strdup(note));
    }
    result->status = status;
    result->enabled_ns += (double)value->enabled_ns;
    result->running_ns += (double)value->running_ns;
    result->is_estimate |= value->quality != TALLY_EXACT;
    if (value->quality != TALLY_UNMEASURED)
        series_add(&result->counts, value->count);
}

void results_clear(struct results *results)
{
    results->elapsed_ns = (struct series){ 0 };
    for (size_t i = 0; i < results->count; i++) {
        struct result *result = &results->items[i];

        result->note[0] = '\0';
        *result = (struct result){ result->event, result->scope, result->note };
    }
}

void results_free(struct results *results)
{
    for (size_t i = 0; i < results->count; i++) {
        free(results->items[i].scope);
        free(results->items[i].note);
    }
    free(results->items);
}

long double result_value(const struct result *result)
{
    return result->counts.mean * tally_event_scale(result->event);
}

const char *result_nature(const struct result *result)
{
    if (!tally_event_is_machine_wide(result->event))
        return "";
    return tally_event_is_gauge(result->event) ? "machine-wide, at the end" : "machine-wide";
}

double result_running(const struct result *result)
{
    if (!result_is_measured(result))
        return 0;
    return result->enabled_ns > 0 ? result->running_ns / result->enabled_ns : 1;
}
