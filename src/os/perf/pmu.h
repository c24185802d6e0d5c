/* The kernel's PMUs, as sysfs lists them. Failures are negative errno values. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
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

struct pmu_list {
    struct pmu *items; /* for free() */
    size_t count;
};

/* The PMU of that name, in any letter case. "cpu" is every kind of core, and a name without the
 * number at its end, with or without "uncore_", is every box. -ENOENT if there is none. */
int pmu_find_all(struct pmu_list *list, const char *name);

bool pmu_is_core(const char *name);

/* Whether there is any PMU that CPUs share. */
bool pmu_has_shared(void);

/* The length of the name without the number of its box, as in uncore_imc_3. */
size_t pmu_family_length(const char *name);

/* -ENOENT if there is none. */
int pmu_find_type(struct pmu *pmu, uint32_t type);

/* 0 with no hardware counters, and 2 or more with performance and efficiency cores. */
int pmu_count_core_kinds(void);
