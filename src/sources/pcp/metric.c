#include "sources/pcp/metric.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

int pcp_fail(int error)
{
    if (error == -ENOMEM)
        return fail_no_memory();
    return fail(TALLY_EUNSUPPORTED, "pmcd answers: %s", pcp_explain(error));
}

static int fail_ambiguous(const struct pcp_descriptor *descriptor, const struct pcp_values *values)
{
    char *example = NULL;

    pcp.name_instance(descriptor->domain, values->items[0].instance, &example);
    error_set("it has %d instances; name one, as in :" NAME_FORMAT, values->count,
              example ? example : "cpu0");
    free(example);
    return TALLY_EMODIFIER;
}

/* As in PAPI, a metric that has one value needs no instance in its name. */
static int find_only_instance(struct pcp_metric *metric)
{
    struct pcp_result *fetched;
    int result = pcp.fetch(1, &metric->descriptor.id, &fetched);

    if (result < 0)
        return pcp_fail(result);

    const struct pcp_values *values = fetched->metrics[0];
    result = 0;
    if (values->count < 0)
        result = pcp_fail(values->count);
    else if (values->count == 0)
        result = fail(TALLY_EUNSUPPORTED, "pmcd has no value of it");
    else if (values->count > 1)
        result = fail_ambiguous(&metric->descriptor, values);
    else
        metric->instance = values->items[0].instance;
    pcp.free_result(fetched);
    return result;
}

int pcp_metric_find(struct pcp_metric *metric, const char *name)
{
    const char *colon = strchr(name, ':');
    int result = pcp_describe(&metric->descriptor, name);

    if (result == PCP_UNKNOWN_NAME || result == PCP_NAME_HAS_CHILDREN)
        return fail(TALLY_ENOEVENT, "pminfo shows the metrics that pmcd has");
    if (result < 0)
        return pcp_fail(result);
    if (!pcp_is_number(&metric->descriptor))
        return fail(TALLY_EUNSUPPORTED, "its value is not a number");
    if (!colon)
        return find_only_instance(metric);
    if (metric->descriptor.domain == PCP_NONE)
        return fail(TALLY_EMODIFIER, "it has no instances; leave " NAME_FORMAT " out", colon);
    metric->instance = pcp.find_instance(metric->descriptor.domain, colon + 1);
    if (metric->instance == PCP_UNKNOWN_INSTANCE)
        return fail(TALLY_EMODIFIER, "it has no instance '" NAME_FORMAT "'; pminfo -f shows them",
                    colon + 1);
    return metric->instance < 0 ? pcp_fail(metric->instance) : 0;
}

static int widest_type(const struct pcp_descriptor *descriptor)
{
    if (pcp_is_real(descriptor))
        return PCP_DOUBLE;
    return descriptor->type == PCP_INT32 || descriptor->type == PCP_INT64 ? PCP_INT64 : PCP_UINT64;
}

bool pcp_metric_extract(union pcp_number *number, const struct pcp_metric *metric,
                        const struct pcp_values *values)
{
    for (int i = 0; i < values->count; i++)
        if (values->items[i].instance == metric->instance)
            return pcp.extract(values->format, &values->items[i], metric->descriptor.type, number,
                               widest_type(&metric->descriptor)) >= 0;
    return false;
}

char *pcp_metric_help(uint32_t id)
{
    static const int levels[] = { PCP_TEXT_HELP, PCP_TEXT_LINE };

    for (size_t i = 0; i < LENGTH(levels); i++) {
        char *text;

        if (pcp.find_text(id, levels[i], &text) < 0)
            continue;
        for (char *end = text; (end = strchr(end, '\n'));)
            *end = end[1] ? ' ' : '\0';
        if (*text)
            return text;
        free(text);
    }
    return strdup("A metric of Performance Co-Pilot");
}
