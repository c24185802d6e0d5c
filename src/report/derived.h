/* Metrics and ratios, worked out from sums of counts. */
#pragma once

#include "report/sheet.h"
#include "trace/model/trace.h"

struct derived {
    const char *name;
    const char *unit;
    const char *formula; /* NULL for the first term over the second */
    double scale;
    const struct counter *terms[TALLY_TERMS_MAX]; /* NULL for the time */
    size_t term_count;
};

/* Adds to `list` each struct derived whose terms are all among `counters`. */
void find_derived(struct buffer *list, const struct trace *trace, const struct buffer *counters);

/* `values` has a cell for each counter, by its index. */
struct cell derived_cell(const struct derived *derived, const struct cell *values,
                         long double time_ns);
