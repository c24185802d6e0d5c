/* What a name means to perf_event_open, and the parsers of each family of names. */
#pragma once

#include <linux/perf_event.h>

#include "os/pmu.h"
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
    char unit[32];
};

/* A parser may cut `name` up. It returns TALLY_ENOEVENT for a name that is not its own, and then
 * records a text only if it has a hint. */
struct parsed_event {
    struct perf_spec spec;
    struct tally_event event;
};

int generic_parse(char *name, struct parsed_event *parsed);
int raw_parse(char *name, struct parsed_event *parsed);
int breakpoint_parse(char *name, struct parsed_event *parsed);
int pmu_event_parse(char *name, struct parsed_event *parsed);
int tracepoint_parse(char *name, struct parsed_event *parsed);
int pfm_parse(char *name, struct parsed_event *parsed);

int generic_list(unsigned kinds, tally_event_visitor *visit, void *context);
int pmu_event_list(tally_event_visitor *visit, void *context);
int tracepoint_list(tally_event_visitor *visit, void *context);
int pfm_list(tally_event_visitor *visit, void *context);

/* Cuts a name at its first colon, and returns what follows, or NULL. */
char *spec_cut(char *name);

/* Skips libpfm4's name for the kernel's own events, "perf::". */
char *spec_skip_perf_prefix(char *name);

/* Applies perf's modifiers ("uk") and libpfm4's ("u=1:k=0"). `modifiers` may be NULL. */
int spec_apply_modifiers(struct perf_spec *spec, char *modifiers);

void spec_set_pmu(struct perf_spec *spec, const struct pmu *pmu);

/* The attributes to open the event with. The domain is not TALLY_DOMAIN_PERMITTED. */
struct perf_event_attr spec_attr(const struct perf_spec *spec, unsigned domain);

static inline const struct perf_spec *spec_of(const struct tally_event *event)
{
    return event->detail;
}
