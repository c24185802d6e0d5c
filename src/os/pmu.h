/* The kernel's PMUs, as sysfs lists them. Failures are negative errno values. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PMU_FOLDER "/sys/bus/event_source/devices"

enum {
    PMU_NAME_MAX = 64
};

struct pmu {
    char name[PMU_NAME_MAX];
    uint32_t type;
    bool is_core;   /* counts a CPU core, with few counters */
    bool is_shared; /* counts a socket or another part that CPUs share; it has a cpumask */
};

/* By name in any letter case, or by number. -ENOENT if there is none. */
int pmu_find(struct pmu *pmu, const char *name);
int pmu_find_type(struct pmu *pmu, uint32_t type);

/* 0 with no hardware counters, and 2 or more with performance and efficiency cores. */
int pmu_count_core_kinds(void);
