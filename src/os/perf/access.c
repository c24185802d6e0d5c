#include "os/perf/access.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/text.h"
#include "os/files.h"
#include "os/machine/machine.h"

enum {
    CAPABILITY_SYS_ADMIN = 21,
    CAPABILITY_PERFMON = 38,
    SECCOMP_FILTER_MODE = 2
};

static bool in_user_namespace(void)
{
    char map[128];

    /* Only the initial user namespace maps every user id. */
    return sys_read(map, sizeof map, "/proc/self/uid_map") == 0 && !strstr(map, "4294967295");
}

struct access access_read(void)
{
    char text[32];
    uint64_t capabilities = 0;
    uint64_t seccomp = 0;

    if (sys_read_field(text, sizeof text, "CapEff", "/proc/self/status") == 0)
        text_hex_to_u64(text, &capabilities);
    sys_read_number(&seccomp, "Seccomp", "/proc/self/status");

    bool confined = in_user_namespace();
    return (struct access){
        .paranoid = (int)sys_read_long(PARANOID_UNKNOWN, "/proc/sys/kernel/perf_event_paranoid"),
        .has_perfmon = !confined && (capabilities >> CAPABILITY_PERFMON & 1),
        .has_sys_admin = !confined && (capabilities >> CAPABILITY_SYS_ADMIN & 1),
        .has_seccomp_filter = seccomp == SECCOMP_FILTER_MODE,
        .in_user_namespace = confined,
    };
}

static struct advice advise(const char *reason, const char *fix)
{
    struct advice advice;

    text_copy(advice.reason, sizeof advice.reason, reason);
    text_copy(advice.fix, sizeof advice.fix, fix);
    return advice;
}

static struct advice explain_paranoid(const struct access *access, enum access_need need)
{
    static const char *const barred[] = {
        [ACCESS_MACHINE] = "counting whole CPUs",
        [ACCESS_KERNEL] = "counting in the kernel",
        [ACCESS_USER] = "all counting",
    };
    /* Levels above 2 are Debian's and Ubuntu's addition, and ask for more. */
    bool is_above_upstream = access->paranoid > ACCESS_USER;
    struct advice advice;

    snprintf(advice.reason, sizeof advice.reason,
             "kernel.perf_event_paranoid is %d, which forbids %s without the capability %s%s",
             access->paranoid, barred[need], is_above_upstream ? "CAP_SYS_ADMIN" : "CAP_PERFMON",
             access->in_user_namespace ? " outside this user namespace" : "");
    snprintf(advice.fix, sizeof advice.fix, "sudo sysctl kernel.perf_event_paranoid=%d", need);
    return advice;
}

struct advice access_explain(const struct access *access, enum access_need need, int error)
{
    bool is_exempt =
        access->has_sys_admin || (access->has_perfmon && access->paranoid <= ACCESS_USER);
    bool paranoid_forbids = access->paranoid > (int)need && !is_exempt;

    /* The kernel's own checks answer EACCES. Container runtimes' filters answer EPERM or ENOSYS. */
    if (access->has_seccomp_filter && (error != EACCES || !paranoid_forbids))
        return advise("a seccomp filter, such as a container's, forbids perf_event_open",
                      "docker run --cap-add PERFMON ... (or --security-opt seccomp=unconfined)");
    if (error == ENOSYS)
        return advise("this kernel has no perf_event_open",
                      "boot a kernel built with CONFIG_PERF_EVENTS=y");
    if (paranoid_forbids)
        return explain_paranoid(access, need);
    if (!is_exempt)
        return advise("the kernel or a security module asks for the capability CAP_PERFMON",
                      "sudo setcap cap_perfmon+ep PROGRAM");
    return advise("a security module or kernel lockdown forbids it",
                  "sudo dmesg | grep -i -e denied -e lockdown (names the policy to change)");
}

struct advice access_explain_no_pmu(void)
{
    if (machine_is_virtual())
        return advise("this virtual machine has no PMU (hardware counters)",
                      "start it with one: qemu -cpu host,pmu=on, or a cloud's bare-metal type");
    return advise("the kernel has found no PMU (hardware counters)",
                  "sudo dmesg | grep -i -e pmu -e 'performance events' (shows why)");
}
