/* A libpfm.so.4 from the future: its only PMU has a number past any that exists today. */
#include <string.h>

#include "vendor/pfm/pfm_abi.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC visibility push(default)

enum {
    FUTURE_PMU = 5000,
    EVENT_INDEX = 7
};

int pfm_initialize(void)
{
    return 0;
}

void pfm_terminate(void)
{
}

const char *pfm_strerror(int code)
{
    return code ? "an error" : "no error";
}

int pfm_find_event(const char *name)
{
    return strcmp(name, "FUTURE_EVENT") == 0 ? EVENT_INDEX : PFM_NOT_FOUND;
}

int pfm_get_pmu_info(int id, struct pfm_pmu *pmu)
{
    *pmu = (struct pfm_pmu){ "future", .id = id, .first_event = EVENT_INDEX, .is_present = 1,
                             .is_default = 1 };
    return id < FUTURE_PMU ? PFM_NOT_SUPPORTED : id == FUTURE_PMU ? 0 : PFM_INVALID;
}

int pfm_get_event_next(int index)
{
    (void)index;
    return -1;
}

int pfm_get_event_info(int index, int layer, struct pfm_event *event)
{
    (void)layer;
    *event = (struct pfm_event){ "FUTURE_EVENT", "An event of a CPU to come", .index = index };
    return 0;
}

int pfm_get_event_attr_info(int index, int attribute, int layer, struct pfm_attribute *info)
{
    (void)index, (void)attribute, (void)layer, (void)info;
    return PFM_INVALID;
}

int pfm_get_os_event_encoding(const char *name, int levels, int layer,
                              struct pfm_encoding *encoding)
{
    (void)layer;
    encoding->attr->type = PERF_TYPE_RAW;
    encoding->attr->config = 8;
    encoding->attr->exclude_user = levels == PFM_LEVEL_KERNEL;
    encoding->index = pfm_find_event(name);
    return encoding->index < 0 ? encoding->index : 0;
}
