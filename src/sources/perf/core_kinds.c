#include "sources/perf/core_kinds.h"

#include <string.h>

#include "base/error.h"

/* Linux 5.13 has the kind's type in the top half of a generic event's number. */
enum {
    KIND_SHIFT = 32
};

/* Arm's driver accepts that only from Linux 6.6 on. But these events have the same raw number on
 * every core. */
static const struct {
    uint64_t generic, own;
} arm_numbers[] = {
    { PERF_COUNT_HW_CPU_CYCLES, 0x11 },       { PERF_COUNT_HW_INSTRUCTIONS, 0x08 },
    { PERF_COUNT_HW_CACHE_REFERENCES, 0x04 }, { PERF_COUNT_HW_CACHE_MISSES, 0x03 },
    { PERF_COUNT_HW_BRANCH_MISSES, 0x10 },
};

static struct perf_spec on_kind(struct perf_spec spec, const struct core_kind *kind)
{
    bool is_arm = strcmp(kind->architecture, "arm64") == 0;

    spec.kind = kind;
    for (size_t i = 0; is_arm && i < LENGTH(arm_numbers); i++) {
        if (spec.attr.type == PERF_TYPE_HARDWARE && spec.attr.config == arm_numbers[i].generic) {
            spec.attr.type = PERF_TYPE_RAW;
            spec.attr.config = arm_numbers[i].own;
        }
    }
    if (spec.attr.type == PERF_TYPE_RAW)
        spec.attr.type = kind->type;
    else
        spec.attr.config |= (uint64_t)kind->type << KIND_SHIFT;
    return spec;
}

struct perf_spec core_kinds_instructions(const struct core_kind *kind)
{
    struct perf_spec spec = {
        .attr = { .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS },
        .is_core = true,
        .cpu = ANY_CPU,
    };

    return on_kind(spec, kind);
}

const struct perf_spec *core_kinds_spec(const struct perf_spec *all, const struct core_kind *kind)
{
    while (all && all->kind != kind)
        all = all->next;
    return all;
}

int core_kinds_settle(struct parsed_event *parsed)
{
    const struct perf_spec plain = parsed->spec;
    const struct cores *cores;

    if (!plain.is_core || pmu_count_core_kinds() <= 1)
        return 0;

    int result = spec_get_cores(&cores);
    for (size_t i = 0; result == 0 && cores->is_hybrid && i < cores->count; i++) {
        const struct core_kind *kind = &cores->kinds[i];

        if (!plain.kind) {
            struct perf_spec spec = on_kind(plain, kind);

            result = spec_add(parsed, &spec);
        } else if (!parsed->has_chosen_kind && !core_kinds_spec(&parsed->spec, kind)) {
            parsed->event.note = kind->absence_note;
        }
    }
    return result;
}

int core_kinds_keep_one(struct perf_spec *kept, const struct perf_spec *all,
                        const struct core_kind *kind)
{
    const struct perf_spec *found = all->kind ? core_kinds_spec(all, kind) : all;

    if (!all->is_core)
        return fail(TALLY_EMODIFIER, "it is no event of the core; leave %s/ out", kind->pmu);
    if (!found)
        return fail(TALLY_EUNSUPPORTED, "the cores of %s lack it", kind->pmu);
    *kept = *found;
    kept->next = NULL;
    return 0;
}
