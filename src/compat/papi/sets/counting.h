/* Start, read, accumulate, reset and stop. */
#pragma once

#include "compat/papi/sets/handles.h"

/* handle_claim_stopped() for a change that may replace the set's counters. Reading goes on giving
 * its last counts. */
int counting_claim_keeping_counts(struct claimed *claimed, int handle, enum claim_purpose purpose);
