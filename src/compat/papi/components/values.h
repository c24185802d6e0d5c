/* Turns the native API's scaled counts into PAPI's values. */
#pragma once

#include "compat/papi/components/component.h"

/* Whether PAPI's value of the event is the bits of a double. */
bool value_is_double(const struct component *component, const struct tally_event *event);

/* For a count that was measured. */
long long value_of_count(const struct component *component, const struct tally_event *event,
                         long long count);

/* What PAPI_accum makes of a sum and a value. */
long long value_accumulate(const struct component *component, const struct tally_event *event,
                           long long sum, long long value);

/* As a term of a user's formula, an event of SCALE_TO_WHOLE must have PAPI's value. This replaces
 * it by one that has. Returns PAPI_OK, or an error with its sentence. */
int value_make_whole(const struct tally_event **event);
