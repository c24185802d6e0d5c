/* What the PAPI_hl_* calls and their report share. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "compat/papi/components/component.h"

/* Fixed at the first call. */
struct region_settings {
    struct tally_region_log *log;
    size_t count;
    const struct tally_event *events[SET_EVENTS_MAX];
    const struct component *components[SET_EVENTS_MAX];
    bool is_instant[SET_EVENTS_MAX];
    char folder[PATH_MAX]; /* holds papi_hl_output; absolute, as the program may change its own */
    long long first_ns;
    long long first_cycles;
};

/* Reads PAPI_EVENTS and the rest, and warns on stderr of events that cannot be counted. */
int region_settings_apply(struct region_settings *settings);

/* A member of the report that tells this run from others. */
struct region_origin {
    const char *key; /* NULL if there is none */
    char value[64];
};

/* Returns how many regions the report has, or an error. `origin` may be NULL. */
long region_report_write(FILE *out, const struct region_settings *settings,
                         const struct region_origin *origin);

/* At load and at a fork: tell this run's processes from another's. */
void region_folder_note_start(void);
void region_folder_note_fork(bool is_child);

/* Gets what saving will need. False if memory ran out. */
bool region_folder_prepare(void);

/* Writes this process's file, after moving another run's folder aside. Errors go to stderr. It does
 * not use malloc(): the program may have called exit() in a handler that has interrupted that. */
void region_folder_save(const struct region_settings *settings);

#define region_warn(...) fprintf(stderr, "PAPI-HL Warning: " __VA_ARGS__)

/* Whether a setting such as PAPI_REPORT is there, and not 0. */
bool region_setting_is_on(const char *name);
