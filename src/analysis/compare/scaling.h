/* Speed-up and efficiency over the number of ranks or threads, and what stops scaling first. */
#pragma once

#include "analysis/compare/join.h"

struct scaling_request {
    bool is_weak;        /* the work grows with the size */
    const size_t *sizes; /* one for each run; NULL for the number of threads that it has */
};

/* Runs of one size are repeats. Fills the join's document, or logs an error and returns false. */
bool scaling_describe(struct join *join, const struct scaling_request *request);
