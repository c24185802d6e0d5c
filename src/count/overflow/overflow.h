/* Calls the program back as events pass multiples of their periods. */
#pragma once

#include "count/set.h"

/* The arguments are those of tally_set_on_overflow(). */
int overflow_create(struct overflow **made, struct tally_set *set, const uint64_t *periods,
                    uint64_t poll_ns, tally_overflow_handler *handler, void *context);

/* Gives the set this overflow, or none for NULL, and its terms their periods. */
void overflow_attach(struct tally_set *set, struct overflow *overflow);

/* Before the meters start, and once the set runs. */
int overflow_prepare(struct tally_set *set);
void overflow_begin(struct overflow *overflow);

/* Restarts the counters that a jump out of the handler has left paused. */
void overflow_recover(struct overflow *overflow);

/* Before a stop: pauses the counters for good, and delivers the overflows whose interrupts are
 * still on their way. The program's handler may stop or close the set meanwhile. */
void overflow_drain(struct overflow *overflow);

/* These take NULL, and do nothing twice. */
void overflow_end(struct overflow *overflow);
void overflow_disown(struct overflow *overflow);
void overflow_free(struct overflow *overflow);
