#include "compat/papi/topdown_component.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "compat/papi/codes.h"

static const struct {
    const char *name, *unit, *formula, *description;
    const char *papi_name; /* may be NULL */
} metrics[] = {
#define ROW(...) { __VA_ARGS__ },
#include "metrics.inc"
#undef ROW
};

int topdown_component_list(tally_event_visitor *visit, void *context)
{
    int result = 0;

    for (size_t i = 0; i < LENGTH(metrics) && result == 0; i++) {
        char name[PAPI_MAX_STR_LEN];
        struct tally_listed_event listed = { name, metrics[i].description, TALLY_KIND_METRIC };
        const struct tally_event *event;

        if (!metrics[i].papi_name)
            continue;
        snprintf(name, sizeof name, TOPDOWN_PREFIX "%s", metrics[i].papi_name);
        result = tally_event_find(&event, name);
        if (result == 0 && tally_event_term(event, 0))
            result = visit(&listed, context);
    }
    return result;
}

void topdown_component_describe(PAPI_component_info_t *info)
{
    const struct tally_event *event;
    int result = tally_event_find(&event, TOPDOWN_PREFIX "TOPDOWN_RETIRING_PERC");

    if (result < 0 || event_set_try_event(event, COMPONENT_TOPDOWN) < 0) {
        info->disabled = PAPI_ENOSUPP;
        text_copy(info->disabled_reason, sizeof info->disabled_reason, tally_last_error());
        return;
    }
    info->num_native_events = codes_count_native(COMPONENT_TOPDOWN);
    info->num_cntrs = info->num_mpx_cntrs = info->num_native_events;
}

void topdown_component_convert(const struct event_set *set, long long *values)
{
    for (size_t i = 0; i < set->member_count; i++) {
        double percent = (double)values[i] * tally_event_scale(set->members[i].event);

        memcpy(&values[i], &percent, sizeof percent);
    }
}
