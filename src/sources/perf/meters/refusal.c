#include "sources/perf/meters/refusal.h"

#include "base/error.h"
#include "os/files.h"
#include "os/perf/access.h"
#include "sources/target.h"

static int explain_permission(int error, const struct perf_spec *spec,
                              const struct perf_event_attr *attr, struct perf_place place)
{
    enum access_need need = attr->exclude_kernel ? ACCESS_USER : ACCESS_KERNEL;
    const char *alternative = "";

    if (place.pid < 0 || place.is_cgroup)
        need = ACCESS_MACHINE;
    else if (place.pid > 0 && perf_probe(need == ACCESS_KERNEL) == 0)
        return fail(TALLY_EPERM,
                    "process %d is another user's, or has changed its privileges; to fix: run as "
                    "that user or as root",
                    place.pid);
    if (need == ACCESS_KERNEL && spec->level_rule == LEVELS_CHOSEN && perf_probe(false) == 0)
        alternative = "; or use :u to count user space only";

    struct access access = access_read();
    struct advice advice = access_explain(&access, need, error);
    return fail(TALLY_EPERM, "%s; to fix: %s%s", advice.reason, advice.fix, alternative);
}

static int explain_unsupported(int error, const struct perf_spec *spec,
                               const struct perf_event_attr *attr)
{
    /* A driver answers ENOENT for an event that it lacks, before it looks at anything else. */
    if (error == EOPNOTSUPP && attr->sample_period)
        return fail(TALLY_EUNSUPPORTED, "its PMU cannot interrupt, which overflow needs");
    if (error != ENOENT && (attr->exclude_idle || attr->exclude_host))
        return fail(TALLY_EUNSUPPORTED,
                    "the kernel refuses it with the modifier :%c; try it without",
                    attr->exclude_idle ? 'I' : 'G');
    if (spec->is_core)
        return fail(TALLY_EUNSUPPORTED,
                    "this CPU's PMU does not have it; tally list shows what it has");
    if (spec->attr.type == PERF_TYPE_BREAKPOINT)
        return fail(TALLY_EUNSUPPORTED,
                    "the CPU cannot watch that; the address must be a multiple of the length, and "
                    "x86 cannot watch reads alone");
    if (spec->level_rule == LEVELS_UNKNOWN && spec->levels)
        return fail(TALLY_EUNSUPPORTED,
                    "its PMU cannot tell user space from the kernel; leave out the modifier");
    return fail(TALLY_EUNSUPPORTED, "this kernel does not have it, or not for this target");
}

int refusal_explain(int result, const struct perf_spec *spec, const struct perf_event_attr *attr,
                    struct perf_place place)
{
    if (sys_ran_out(result))
        return fail_errno(-result, "cannot open a counter");
    if (result == -ESRCH)
        return target_fail_task(result, place.pid);
    /* No permission would help here, so this comes first. */
    if (spec->is_core && pmu_count_core_kinds() == 0) {
        struct advice advice = access_explain_no_pmu();

        return fail(TALLY_ENOPMU, "%s; to fix: %s", advice.reason, advice.fix);
    }
    if (place.is_cgroup && (result == -EBADF || (result == -ENOENT && !spec->is_core)))
        return fail(TALLY_EUNSUPPORTED, "the cgroup does not have the perf_event controller");
    switch (-result) {
    case EACCES:
    case EPERM:
    case ENOSYS:
        return explain_permission(-result, spec, attr, place);
    case ENOENT:
    case ENODEV:
    case ENXIO:
    case EINVAL:
    case EOPNOTSUPP:
        return explain_unsupported(-result, spec, attr);
    case ENOSPC:
        return fail(TALLY_ECOUNTERS, "too few counters: all the CPU's %s are in use",
                    spec->attr.type == PERF_TYPE_BREAKPOINT ? "breakpoints" : "counters");
    case EBUSY:
        return fail(TALLY_ECOUNTERS, "too few counters: another program has the PMU to itself");
    default:
        return fail_errno(-result, "perf_event_open failed");
    }
}

int refusal_too_few_counters(size_t others)
{
    bool has_watchdog = sys_read_long(0, "/proc/sys/kernel/nmi_watchdog") == 1;
    const char *watchdog =
        has_watchdog ? "; the NMI watchdog holds one, which sudo sysctl kernel.nmi_watchdog=0 frees"
                     : "";

    if (others == 0)
        return fail(TALLY_ECOUNTERS, "too few counters: other sets or programs hold them%s",
                    watchdog);
    return fail(TALLY_ECOUNTERS,
                "too few counters: it does not fit beside the %zu hardware event%s before it; "
                "count fewer at once, or let them be multiplexed%s",
                others, others == 1 ? "" : "s", watchdog);
}
