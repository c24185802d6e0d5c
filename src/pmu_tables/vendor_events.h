/* The events in the folders that TALLY_EVENT_PATH names: intel/perfmon, or Linux's pmu-events. */
#pragma once

#include "base/name_map.h"
#include "os/machine/cores.h"
#include "pmu_tables/json_file.h"

struct vendor_event {
    struct vendor_event *next;      /* in the order of the files */
    struct vendor_event *same_name; /* for another kind of core */
    const char *name;
    const char *description;

    /* An event of the core is encoded here, */
    const struct core_kind *kind;
    uint64_t config, config1;

    /* and any other by its PMU's formats. */
    const char *pmu;
    const char *terms;
    const char *scale_and_unit; /* such as "6.1e-5MiB", or "" */
    unsigned folder;            /* the number of the folder, if it has no map; or 0 */
    const char *obstacle;       /* why it cannot be counted, or NULL */
};

struct vendor_events {
    struct vendor_event *first, *last;
    struct name_map by_name;
    unsigned folder; /* for the events that are being added */
};

/* The files are read once, and their events are never freed. Returns 0, or an error with its
 * reason. */
int vendor_events_get(const struct vendor_events **events);

/* ---- For vendor_files.c ---- */

/* Adds a file's events. Those of the core that name no kind are `kind`'s. `standard` is an array of
 * `standard_count` files, for the events that Arm's lists only refer to. */
int vendor_events_add(struct vendor_events *events, const struct json_file *file,
                      const struct cores *cores, const struct core_kind *kind,
                      const struct json_file *standard, size_t standard_count);
void vendor_events_free(struct vendor_events *events);
