/* The parsers of each kind of name. A parser may cut `name` up. It returns TALLY_ENOEVENT for a
 * name that is not its own, and then records a text only if it has a hint. */
#pragma once

#include "sources/perf/spec.h"

int generic_parse(char *name, struct parsed_event *parsed);
int raw_parse(char *name, struct parsed_event *parsed);
int breakpoint_parse(char *name, struct parsed_event *parsed);
int pmu_event_parse(char *name, struct parsed_event *parsed);
int tracepoint_parse(char *name, struct parsed_event *parsed);
int table_parse(char *name, struct parsed_event *parsed);
int vendor_parse(char *name, struct parsed_event *parsed);
int pfm_parse(char *name, struct parsed_event *parsed);

/* For a software event or a tracepoint that is given by its number. */
enum level_rule generic_level_rule(const struct perf_event_attr *attr);

int generic_list(unsigned kinds, tally_event_visitor *visit, void *context);
int pmu_event_list(tally_event_visitor *visit, void *context);
int tracepoint_list(tally_event_visitor *visit, void *context);
int pfm_list(tally_event_visitor *visit, void *context);
int table_list(tally_event_visitor *visit, void *context);
int vendor_list(tally_event_visitor *visit, void *context);

/* As libpfm4 itself takes the name: on one PMU. */
int pfm_parse_one(const char *name, struct parsed_event *parsed);

/* Whether libpfm4 is there, and knows the CPU. */
bool pfm_knows_cpu(void);

/* For PMU/TERMS/MODIFIERS. `modifiers` may be NULL. */
int pmu_event_encode(struct parsed_event *parsed, const char *pmu, const char *terms,
                     const char *modifiers);
