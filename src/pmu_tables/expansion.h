/* Writes a formula of the CPU tables out, until its braces hold only names of events. */
#pragma once

#include "pmu_tables/tables.h"

/* The catalog's name for a row of the kind "count" begins with this. */
#define COUNT_PREFIX "count."

struct expansion {
    const struct cpu_model *model;
    const char *pmu;   /* if not NULL, the core's events are written as PMU/NAME/ */
    bool keeps_counts; /* presets and counts stay names, so that they can be sums over kinds */

    /* Called for names that have a slash or a source's prefix. If it is NULL, all of those exist.
     */
    bool (*exists)(const char *name);

    char text[4096];
    size_t length;
    const char *note; /* the first caveat met; after a failure, the reason if there is one */
};

/* False if the CPU lacks something that the formula needs. */
bool expand(struct expansion *expansion, const char *formula);
