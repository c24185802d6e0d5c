/* Compares the runs before a change with those after it, and judges their costs. */
#pragma once

#include "analysis/compare/gate.h"

/* Fills the join's document. */
struct diff_outcome diff_describe(struct join *join, const struct diff_request *request);
