/* The ratios that are shown whenever their events have been counted: data/ratios.tsv. */
#pragma once

#include "formula/formula.h"

/* The terms for the time on the wall clock, and on the CPUs. */
#define DURATION_TERM "duration_time"
#define CPU_TIME_TERM "task-clock"

enum {
    RATIO_TERMS_MAX = 4
};

struct ratio {
    const char *name; /* NULL if reports do not show it */
    const char *caption, *unit;
    struct formula *formula;
    char terms[RATIO_TERMS_MAX][64];
    size_t term_count;
};

/* NULL past the last. For one thread. */
const struct ratio *ratio_at(size_t index);

/* If `event` is that term in any of its spellings, returns its modifiers, such as ":u" or "". Else
 * NULL. The terms of a ratio must all have the same modifiers. */
const char *ratio_modifiers(const char *event, const char *term);
