#include "compat/papi/components/values.h"

#include <stdio.h>

#include "base/wrapping.h"
#include "compat/papi/errors.h"

union value {
    long long whole;
    double real;
};

bool value_is_double(const struct component *component, const struct tally_event *event)
{
    return component->scaling == SCALE_TO_DOUBLE && tally_event_scale(event) != 1;
}

long long value_of_count(const struct component *component, const struct tally_event *event,
                         long long count)
{
    double scale = tally_event_scale(event);

    if (component->scaling == SCALE_IN_UNITS || scale >= 1)
        return count;

    /* A division by a power of ten is exact where a product with its inverse is not. */
    long long divisor = (long long)(1 / scale + 0.5);
    if (component->scaling == SCALE_TO_WHOLE)
        return count / divisor;
    return (union value){ .real = (double)count / (double)divisor }.whole;
}

long long value_accumulate(const struct component *component, const struct tally_event *event,
                           long long sum, long long value)
{
    union value total = { sum };

    if (tally_event_is_gauge(event) || tally_event_kind(event) == TALLY_KIND_METRIC)
        return value;
    if (!value_is_double(component, event))
        return wrapping_add(sum, value);
    total.real += (union value){ value }.real;
    return total.whole;
}

int value_make_whole(const struct tally_event **event)
{
    const struct tally_event *term = *event;
    char formula[PAPI_MIN_STR_LEN];

    if (tally_event_scale(term) >= 1)
        return PAPI_OK;
    snprintf(formula, sizeof formula, "N0/%.0f", 1 / tally_event_scale(term));

    int result = tally_event_derive(event, tally_event_name(term), formula, &term, 1);
    return result < 0 ? papi_fail_native(result) : PAPI_OK;
}
