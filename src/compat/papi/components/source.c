#include "compat/papi/components/source.h"

#include <string.h>

#include "compat/papi/errors.h"

void source_component_describe(PAPI_component_info_t *info)
{
    info->num_cntrs = info->num_mpx_cntrs = SET_EVENTS_MAX;
    info->available_domains = PAPI_DOM_ALL;
    info->available_granularities = PAPI_GRN_THR | PAPI_GRN_SYS;
}

void source_component_describe_event(PAPI_event_info_t *info, const struct tally_event *event)
{
    bool is_gauge = tally_event_is_gauge(event);

    info->value_type = is_gauge ? PAPI_VALUETYPE_ABSOLUTE : PAPI_VALUETYPE_RUNNING_SUM;
    info->timescope = is_gauge ? PAPI_TIMESCOPE_POINT : PAPI_TIMESCOPE_SINCE_START;
}

int source_component_write(struct set_member *members, size_t count, const long long *values)
{
    int written = 0;

    for (size_t i = 0; i < count; i++) {
        int result = tally_event_write(members[i].event, values[i]);

        if (result < 0 && result != TALLY_EUNSUPPORTED)
            return papi_fail_native(result);
        written += result == 0;
    }
    return written;
}

static void describe_energy(PAPI_event_info_t *info, const struct tally_event *event)
{
    source_component_describe_event(info, event);
    info->data_type = PAPI_DATATYPE_UINT64;
}

const struct component rapl_component = {
    SOURCE_COMPONENT("rapl", "Energy of packages, cores and memory"),
    .scope = SCOPE_MACHINE,
    .describe_event = describe_energy,
};

/* From 7.0.1 on, PAPI lists net's names one letter short. Both spellings are accepted. */
static void spell_net_event(char *name)
{
    if (TALLY_PAPI_ABI > 700)
        name[strlen(name) - 1] = '\0';
}

const struct component net_component = {
    SOURCE_COMPONENT("net", "Traffic of network interfaces"),
    .is_case_sensitive = true,
    .scope = SCOPE_MACHINE,
    .spell = spell_net_event,
    .describe_event = source_component_describe_event,
};
