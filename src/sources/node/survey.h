/* The probes that have been found. They stay, even if their devices go. All need LOCK_NODE. */
#pragma once

#include "base/name_map.h"
#include "sources/node/probe.h"

struct finding {
    struct finding *next;
    const char *name; /* without the family's */
    unsigned survey_number;
    struct probe probe;
};

struct findings {
    struct finding *first, *last;
    size_t count;
    struct name_map by_name;
};

/* Adds the family's probes that are new. If there are none at all, it fails with the reason. */
int survey_run(const struct family *family, struct findings *findings);
