/* A derived event's value, from those of its terms. */
#pragma once

#include <tally/tally.h>

/* It is as good as its worst term. `loss` gets the reason, should the formula be why there is no
 * value. Safe in a signal handler. */
struct tally_value derived_evaluate(const struct tally_event *event,
                                    const struct tally_value *terms, const char **loss);
