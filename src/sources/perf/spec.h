/* What a name means to perf_event_open. */
#pragma once

#include <linux/perf_event.h>

#include "os/machine/cores.h"
#include "sources/source.h"

/* How an event relates to user space and the kernel. */
enum level_rule {
    LEVELS_CHOSEN,  /* by the name's modifiers, or else by the set's domain */
    LEVELS_IGNORED, /* counts the same whatever is asked, so ask for the least */
    LEVELS_KERNEL,  /* happens in the kernel, and would read 0 without it */
    LEVELS_UNKNOWN, /* a PMU outside the core: most refuse any choice */
};

struct perf_spec {
    struct perf_event_attr attr; /* without the levels */
    unsigned levels;             /* the TALLY_DOMAIN_* bits that the name asks for, or 0 */
    enum level_rule level_rule;
    bool is_core;                  /* takes one of the core's few counters */
    char shared_pmu[PMU_NAME_MAX]; /* its name, if CPUs share the PMU */
    int cpu;                       /* the one CPU that counts it or reads its PMU, or ANY_CPU */
    char unit[32];

    /* An event is the sum of its specs: one for each kind of core, or each box, that has it. */
    const struct core_kind *kind; /* NULL unless the CPU is hybrid */
    bool is_kinds_share;          /* its name chose the kind, so it is 0 on the CPUs of others */
    struct perf_spec *next;
};

enum {
    ANY_CPU = -1
};

/* What a parser makes of a name. */
struct parsed_event {
    struct perf_spec spec;
    struct tally_event event;
    size_t spec_count; /* of those given to spec_add(); a parser may instead fill `spec` in */
    bool has_chosen_kind;
};

/* Cuts a name at its first colon, and returns what follows, or NULL. */
char *spec_cut(char *name);

/* Skips libpfm4's name for the kernel's own events, "perf::". */
char *spec_skip_perf_prefix(char *name);

/* Applies perf's modifiers ("uk") and libpfm4's ("u=1:k=0"). `modifiers` may be NULL. */
int spec_apply_modifiers(struct perf_spec *spec, const char *modifiers);

/* These return 0, or an error with its reason recorded. */
int spec_get_cores(const struct cores **cores);
int spec_set_pmu(struct perf_spec *spec, const struct pmu *pmu);
int spec_add(struct parsed_event *parsed, const struct perf_spec *spec);

/* Adds an event of the core's own, for one kind. `attr` has its configuration. */
int spec_add_native(struct parsed_event *parsed, const struct core_kind *kind,
                    const struct perf_event_attr *attr, const char *modifiers);

/* Frees all but the first. */
void spec_free_rest(struct perf_spec *first);

/* Intel's top-down counts exist only in a group that the event "slots" leads. */
enum slots_role {
    SLOTS_NONE,
    SLOTS_LEADER,
    SLOTS_SHARE
};

enum slots_role spec_slots_role(const struct perf_spec *spec);

/* The attributes to open the event with. The domain is not TALLY_DOMAIN_PERMITTED. */
struct perf_event_attr spec_attr(const struct perf_spec *spec, unsigned domain);

/* The kernel pins, and binds to a CPU, only whole groups. */
static inline bool spec_needs_own_group(const struct perf_spec *spec)
{
    return spec->attr.pinned || spec->cpu != ANY_CPU;
}

static inline const struct perf_spec *spec_of(const struct tally_event *event)
{
    return event->detail;
}
