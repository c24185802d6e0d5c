/* What pmcd says of a metric. These need a connection, and LOCK_PCP. */
#pragma once

#include "vendor/pcp/client.h"

#define PCP_PREFIX "pcp:::"

enum {
    PCP_COUNTS_PER_UNIT = 1000000 /* for a metric that is a floating-point number */
};

/* One value of a metric. pmcd may number both differently after a restart. */
struct pcp_metric {
    struct pcp_descriptor descriptor;
    int instance;
};

static inline bool pcp_is_number(const struct pcp_descriptor *descriptor)
{
    return descriptor->type >= PCP_INT32 && descriptor->type <= PCP_DOUBLE;
}

static inline bool pcp_is_real(const struct pcp_descriptor *descriptor)
{
    return descriptor->type == PCP_FLOAT || descriptor->type == PCP_DOUBLE;
}

static inline bool pcp_is_gauge(const struct pcp_descriptor *descriptor)
{
    return descriptor->semantics != PCP_SEMANTICS_COUNTER;
}

/* Takes the name without its prefix. Returns 0, or an error with its reason. */
int pcp_metric_find(struct pcp_metric *metric, const char *name);

/* False if `values` has none for its instance. */
bool pcp_metric_extract(union pcp_number *number, const struct pcp_metric *metric,
                        const struct pcp_values *values);

/* Its help text on one line, for free(). NULL if memory ran out. */
char *pcp_metric_help(uint32_t id);

/* Records an error of libpcp's, and returns Tally's. */
int pcp_fail(int error);
