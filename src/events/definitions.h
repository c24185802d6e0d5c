/* What a formula of the CPU tables means on this machine. All need the catalog's lock. */
#pragma once

#include "events/event.h"
#include "os/machine/cores.h"
#include "pmu_tables/expansion.h"

struct definitions {
    const struct cores *cores;
    size_t count; /* of the kinds of core that were asked about */
    size_t defined_count;
    bool are_alike; /* all have it, with one formula, whose events are sums over the kinds */
    struct {
        const struct core_kind *kind;
        bool is_defined;
        struct expansion on_kind;
    } items[CORE_KINDS_MAX];
    struct expansion common; /* if `are_alike` */
};

/* For `kind`, or for each if that is NULL. The result is for free(); NULL is an error, recorded. */
struct definitions *definitions_find(const char *formula, const struct core_kind *kind,
                                     bool keeps_counts, event_lookup *find, int *error);

/* Resolves NAME:MODIFIERS from the event that the catalog has for NAME. */
int definitions_modify(struct tally_event *event, const char *name, const struct core_kind *kind,
                       const char *modifiers, event_lookup *find);
