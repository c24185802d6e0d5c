#include "compat/papi_tools/hl_writer/derived.h"

#include <string.h>

#define TIME "real_time_nsec"

/* A thousand times a count per nanosecond is millions per second. */
const struct derived_figure derived_figures[] = {
    { "Real time in s", TIME, NULL, 1e-9L },
    { "CPU time in s", "perf::TASK-CLOCK", NULL, 1e-9L },
    { "IPC", "PAPI_TOT_INS", "PAPI_TOT_CYC", 1 },
    { "MFLIPS/s", "PAPI_FP_INS", TIME, 1000 },
    { "Single precision vector/SIMD instructions rate in M/s", "PAPI_VEC_SP", TIME, 1000 },
    { "Double precision vector/SIMD instructions rate in M/s", "PAPI_VEC_DP", TIME, 1000 },
    { "MFLOPS/s", "PAPI_FP_OPS", TIME, 1000 },
    { "Single precision MFLOPS/s", "PAPI_SP_OPS", TIME, 1000 },
    { "Double precision MFLOPS/s", "PAPI_DP_OPS", TIME, 1000 },
    { NULL },
};

bool derived_applies(const struct derived_figure *figure, has_value *has, const void *region)
{
    return has(region, figure->event) && (!figure->divisor || has(region, figure->divisor));
}

bool derived_replaces(const char *name, has_value *has, const void *region)
{
    for (const struct derived_figure *figure = derived_figures; figure->name; figure++) {
        bool is_used = strcmp(name, figure->event) == 0 ||
                       (figure->divisor && strcmp(name, figure->divisor) == 0);

        if (is_used && derived_applies(figure, has, region))
            return true;
    }
    return strcmp(name, "cycles") == 0;
}
