/* A derived event's value, from those of its terms. */
#pragma once

#include <tally/tally.h>

/* It is as good as its worst term. If it has no value, `loss` gets the formula's reason, which
 * holds if no term is unmeasured. Safe in a signal handler. */
struct tally_value derived_evaluate(const struct tally_event *event,
                                    const struct tally_value *terms, const char **loss);
