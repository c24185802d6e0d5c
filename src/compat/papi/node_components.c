#include "compat/papi/node_components.h"

#include "base/text.h"
#include "compat/papi/codes.h"
#include "compat/papi/components.h"
#include "compat/papi/errors.h"
#include "compat/papi/preset_table.h"

void node_component_describe(PAPI_component_info_t *info)
{
    int code = PAPI_NATIVE_MASK;
    int result = codes_step_native(&code, info->CmpIdx, NATIVE_FIRST);

    if (result < 0) {
        info->disabled = result == PAPI_ENOEVNT ? PAPI_ENOSUPP : result;
        text_copy(info->disabled_reason, sizeof info->disabled_reason, tally_last_error());
        return;
    }
    info->num_native_events = codes_count_native(info->CmpIdx);
    info->num_cntrs = info->num_mpx_cntrs = SET_EVENTS_MAX;
    info->available_domains = PAPI_DOM_ALL;
    info->available_granularities = PAPI_GRN_THR | PAPI_GRN_SYS;
}

static int count_presets(int component)
{
    int count = 0;

    for (int code = FIRST_CUDA_PRESET; preset_row_of(code); code++)
        count += PAPI_get_event_component(code) == component && PAPI_query_event(code) == PAPI_OK;
    return count;
}

void gpu_component_describe(PAPI_component_info_t *info)
{
    if (component_was_asked_for(info->CmpIdx)) {
        node_component_describe(info);
        info->num_preset_events = count_presets(info->CmpIdx);
        return;
    }
#if TALLY_PAPI_ABI >= 700
    info->disabled = PAPI_EDELAY_INIT;
    info->initialized = 0;
    text_copy(info->disabled_reason, sizeof info->disabled_reason,
              "Not looked for until one of its events is named, or they are listed");
#endif
}

/* perf's other machine-wide events may be multiplexed, which PAPI's users must ask for. */
static bool is_only_coarse(const struct tally_event *event)
{
    bool is_of_perf = !(tally_event_kind(event) & (TALLY_KIND_NODE | TALLY_KIND_GPU));

    return tally_event_is_machine_wide(event) &&
           (!is_of_perf || text_contains(tally_event_name(event), "energy"));
}

bool node_component_accepts_estimates(const struct event_set *set)
{
    for (size_t i = 0; i < set->member_count; i++)
        if (!is_only_coarse(set->members[i].event))
            return false;
    return true;
}

long long cuda_component_value(const struct tally_event *event, long long count)
{
    double scale = tally_event_scale(event);

    return scale < 1 ? count / (long long)(1 / scale + 0.5) : count;
}

void cuda_component_convert(const struct event_set *set, long long *values)
{
    for (size_t i = 0; i < set->member_count; i++)
        if (values[i] != TALLY_NO_COUNT)
            values[i] = cuda_component_value(set->members[i].event, values[i]);
}

int node_component_write(const struct event_set *set, const long long *values)
{
    int count = 0;

    for (size_t i = 0; i < set->member_count; i++) {
        int result = tally_event_write(set->members[i].event, values[i]);

        if (result < 0 && result != TALLY_EUNSUPPORTED)
            return papi_fail_native(result);
        count += result == 0;
    }
    return count;
}
