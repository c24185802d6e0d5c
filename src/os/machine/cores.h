/* The kinds of core that this machine has: one, or several as in a hybrid or big.LITTLE CPU. */
#pragma once

#include "base/array.h"
#include "os/perf/pmu.h"

enum {
    CORE_KINDS_MAX = 4
};

struct core_kind {
    char pmu[PMU_NAME_MAX];
    uint32_t type;
    struct int_list cpus;     /* empty if it is the only kind */
    char id[128];             /* as in data/cpus.tsv, such as intel-6-97.2/cpu_core */
    char vendor_id[64];       /* as in the mapfile.csv of vendors' event files */
    const char *architecture; /* the name of those files' folder in Linux */
    char absence_note[128];
};

struct cores {
    size_t count; /* at least 1, even with no PMU */
    bool is_hybrid;
    struct core_kind kinds[CORE_KINDS_MAX]; /* by their first CPU */
};

/* The result is never freed. Returns 0, or a negative errno value if descriptors or memory ran out.
 */
int cores_get(const struct cores **cores);

/* NULL if no kind has that PMU. The name may be in any letter case. */
const struct core_kind *cores_find(const struct cores *cores, const char *pmu);
