/* How many of a rank's threads use each region at once. A thread counts from its first call of the
 * region to its last, so the answer does not depend on whether short calls happen to meet. */
#pragma once

#include "analysis/profile/usage.h"

struct usage_span {
    struct usage *usage;
    int64_t first_ns, last_ns;
};

/* Sets the `concurrency` of the usage of each struct usage_span, and reorders them. */
void concurrency_find(struct buffer *spans);
