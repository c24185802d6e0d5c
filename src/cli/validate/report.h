/* Judges and prints what `tally validate` has counted. */
#pragma once

#include <tally/tally.h>

#include "cli/validate/kernels.h"

struct trial {
    const struct kernel *kernel;
    double turns;
    double expected; /* negative for ANY_BUT_ZERO */
    double counted;
};

struct finding {
    const char *stem; /* the name that the kernels know it by */
    const struct tally_event *event;
    struct trial trials[KERNELS_MAX];
    size_t trial_count;
};

/* `obstacle` is why no preset can be counted, or "". */
void report_text(const struct finding *findings, size_t count, const char *obstacle);
void report_json(const struct finding *findings, size_t count, const char *obstacle);
