/* Builds derived events. Operands that are derived themselves are expanded, so the terms of a
 * derived event are always counted by a source. The first two need the catalog's lock. */
#pragma once

#include "events/event.h"

/* Fills in the formula and the terms. N0 and so on stand for `operands`. */
int derive(struct tally_event *event, const char *formula,
           const struct tally_event *const *operands, size_t operand_count, event_lookup *find);

/* Makes `event` a copy of `plain` whose terms have the modifiers, such as ":u". */
int derive_with_modifiers(struct tally_event *event, const struct tally_event *plain,
                          const char *modifiers, event_lookup *find);

/* Records why a preset or a metric has no formula here, and returns the error. Needs no lock. */
int derive_fail_undefined(const struct tally_event *event);
