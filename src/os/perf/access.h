/* The settings that decide who may use perf_event_open. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    PARANOID_UNKNOWN = INT_MIN
};

/* Each value is the highest kernel.perf_event_paranoid that allows that kind of counting. */
enum access_need {
    ACCESS_MACHINE = 0,
    ACCESS_KERNEL = 1,
    ACCESS_USER = 2,
};

struct access {
    int paranoid;
    bool has_perfmon;   /* CAP_PERFMON */
    bool has_sys_admin; /* CAP_SYS_ADMIN */
    bool has_seccomp_filter;
    bool in_user_namespace; /* where capabilities do not count */
};

struct access access_read(void);

struct advice {
    char reason[200];
    char fix[200]; /* a command, or an option for one */
};

/* Explains a refusal by perf_event_open, with its errno value. */
struct advice access_explain(const struct access *access, enum access_need need, int error);

/* Explains why there is no PMU for the CPU's cores. */
struct advice access_explain_no_pmu(void);
