#include "report/ratios.h"

#include <string.h>

#include "base/text.h"
#include "base/util.h"

const struct ratio ratios[] = {
    { "task-clock", NULL, 1, " CPUs busy", "cpus_busy" },
    { "cpu-clock", NULL, 1, " CPUs" },
    { "cycles", "task-clock", 1, " GHz" },
    { "instructions", "cycles", 1, " instructions per cycle", "ipc" },
    { "PAPI_FP_OPS", NULL, 1, " GFLOP/s", "flops.total" },
    { "branch-misses", "branches", 100, "% of branches", "branch.miss_rate" },
    { "cache-misses", "cache-references", 100, "% of cache references", "cache.miss_rate" },
    { "stalled-cycles-frontend", "cycles", 100, "% of cycles", "stalls.frontend" },
    { "stalled-cycles-backend", "cycles", 100, "% of cycles", "stalls.backend" },
    { "L1-dcache-load-misses", "L1-dcache-loads", 100, "% of L1 data loads", "l1_load.miss_rate" },
    { "L1-icache-load-misses", "L1-icache-loads", 100, "% of L1 instruction loads",
      "l1_code.miss_rate" },
    { "LLC-load-misses", "LLC-loads", 100, "% of last-level loads", "llc_load.miss_rate" },
    { "dTLB-load-misses", "dTLB-loads", 100, "% of data TLB loads", "tlb_load.miss_rate" },
};
const size_t ratio_count = LENGTH(ratios);

static const char *const synonyms[][2] = {
    { "cycles", "cpu-cycles" },           { "cycles", "PAPI_TOT_CYC" },
    { "instructions", "PAPI_TOT_INS" },   { "branches", "branch-instructions" },
    { "branches", "PAPI_BR_INS" },        { "branch-misses", "PAPI_BR_MSP" },
    { "task-clock", "perf::TASK-CLOCK" },
};

static const char *modifiers_after(const char *name, const char *stem)
{
    const char *rest = text_after(name, stem);

    return rest && (!*rest || *rest == ':') ? rest : NULL;
}

const char *ratio_modifiers(const char *name, const char *event)
{
    const char *modifiers = modifiers_after(name, event);

    for (size_t i = 0; i < LENGTH(synonyms) && !modifiers; i++)
        if (strcmp(synonyms[i][0], event) == 0)
            modifiers = modifiers_after(name, synonyms[i][1]);
    return modifiers;
}
