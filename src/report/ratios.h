/* Ratios that are worth showing whenever both of their events have been counted. */
#pragma once

#include <stddef.h>

struct ratio {
    const char *part;
    const char *whole; /* NULL for the time on the wall clock */
    double factor;
    const char *label; /* follows the number */
    const char *name;  /* in a report; NULL if it has none there */
};

extern const struct ratio ratios[];
extern const size_t ratio_count;

/* If `name` is that event, in any of its spellings: its modifiers, which may be "". Else NULL. */
const char *ratio_modifiers(const char *name, const char *event);
