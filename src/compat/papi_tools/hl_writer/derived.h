/* The figures that the notation "derived" gives in place of some events. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Its value is scale * event / divisor. */
struct derived_figure {
    const char *name;
    const char *event;
    const char *divisor; /* or NULL */
    long double scale;
};

/* In the order of the output, up to one with no name. The first is the time. */
extern const struct derived_figure derived_figures[];

/* Whether a region has a value of that name. */
typedef bool has_value(const void *region, const char *name);

bool derived_applies(const struct derived_figure *figure, has_value *has, const void *region);

/* Whether the notation leaves the value out, or shows it only through a figure. */
bool derived_replaces(const char *name, has_value *has, const void *region);
