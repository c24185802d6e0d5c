/* The ratios beside the counts in `tally stat`'s table. */
#pragma once

#include "run/counters/results.h"

/* Writes one such as "1.93 per cycle" for this event, or "". An estimate starts with '~'. */
void ratio_describe(char *text, size_t size, const struct results *results, size_t index);
