/* tally doctor: tries each kind of counting, and says what stands in its way. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "cli/availability.h"
#include "cli/cli.h"
#include "cli/doctor_program.h"
#include "os/files.h"
#include "os/machine/machine.h"
#include "os/perf/access.h"
#include "os/perf/perf.h"
#include "os/perf/pmu.h"

static const struct tally_set_options own_thread = { .domain = TALLY_DOMAIN_PERMITTED };

static const char HELP[] =
    "Usage: tally doctor [PROGRAM]\n"
    "\n"
    "Says what this user can count on this machine, why not the rest, and what would fix it.\n"
    "With the path of a program, it says which libpapi that will get, and how to make it Tally's.\n"
    "It changes nothing, and does not run the program.\n"
    "\n"
    "Example: srun -N1 tally doctor\n"
    "         tally doctor ./app\n";

static void report(const char *verdict, const char *subject, const char *reason, const char *fix)
{
    printf("  %-7s %s\n", verdict, subject);
    if (reason && *reason)
        printf("          why: %s\n", reason);
    if (fix && *fix)
        printf("          fix: %s\n", fix);
}

/* The library's reasons end in their fix, where there is one. */
static void report_availability(const char *subject, struct availability found)
{
    static const char SEPARATOR[] = "; to fix: ";
    char *fix = strstr(found.remark, SEPARATOR);

    if (fix) {
        *fix = '\0';
        fix += strlen(SEPARATOR);
        fix[strcspn(fix, ";")] = '\0';
    }
    report(found.status == 0 ? "yes" : "no", subject, found.status < 0 ? found.remark : NULL, fix);
}

static void report_refusal(const char *subject, int result, enum access_need need)
{
    struct access access = access_read();
    struct advice advice = access_explain(&access, need, -result);

    if (result == 0)
        report("yes", subject, NULL, NULL);
    else
        report("no", subject, advice.reason, advice.fix);
}

static void print_settings(void)
{
    struct access access = access_read();
    struct utsname system;

    if (uname(&system) == 0)
        printf("Linux %s on %s%s\n", system.release, system.machine,
               machine_is_virtual() ? ", in a virtual machine" : "");
    if (access.paranoid == PARANOID_UNKNOWN)
        puts("kernel.perf_event_paranoid: not there");
    else
        printf("kernel.perf_event_paranoid: %d\n", access.paranoid);
    printf("Capabilities: CAP_PERFMON %s, CAP_SYS_ADMIN %s%s\n", access.has_perfmon ? "yes" : "no",
           access.has_sys_admin ? "yes" : "no",
           access.in_user_namespace ? " (those of a user namespace do not count)" : "");
    printf("seccomp filter: %s\n\n", access.has_seccomp_filter ? "yes" : "no");
}

static void check_permissions(void)
{
    struct tally_set_options machine = { .target = TALLY_TARGET_CPUS };

    report_availability("CPU time, page faults and context switches",
                        availability_with("task-clock,page-faults,context-switches", own_thread));
    report_refusal("perf_event_open on your own programs, in user space", perf_probe(false),
                   ACCESS_USER);
    report_refusal("their time in the kernel too (:k, cpu-migrations)", perf_probe(true),
                   ACCESS_KERNEL);
    /* An event that the kernel's accounting cannot stand in for. */
    report_availability("whole CPUs and cgroups (-a, -C, -G)",
                        availability_with("alignment-faults", machine));
    report_availability("tracepoints", availability_with("sched:sched_switch", own_thread));

    struct access access = access_read();
    if (perf_probe(true) < 0 && !access.has_seccomp_filter && !access.in_user_namespace)
        printf("          In place of sysctl, for one program: sudo setcap %s+ep PROGRAM\n",
               access.paranoid > ACCESS_USER ? "cap_sys_admin" : "cap_perfmon");
}

static bool reads_in_user_space(void)
{
    struct tally_set *set;

    if (tally_set_open(&set, "instructions", NULL) < 0)
        return false;

    bool does = tally_set_start(set) == 0 && tally_set_reads_in_user_space(set);
    tally_set_close(set);
    return does;
}

static void check_fast_reads(void)
{
    static const char SUBJECT[] = "reading counters with no system call";

    if (reads_in_user_space())
        report("yes", SUBJECT, NULL, NULL);
    else if (sys_read_long(1, "/proc/sys/kernel/perf_user_access") == 0)
        report("no", SUBJECT, "kernel.perf_user_access is 0",
               "sudo sysctl kernel.perf_user_access=1");
    else if (sys_read_long(1, PMU_FOLDER "/cpu/rdpmc") == 0)
        report("no", SUBJECT, "rdpmc is turned off", "echo 1 | sudo tee " PMU_FOLDER "/cpu/rdpmc");
    else if (pmu_count_core_kinds() > 1)
        report("no", SUBJECT, "it is not safe on cores of several kinds", NULL);
    else
        report("no", SUBJECT, "the kernel does not offer it here; reads are right, but slower",
               NULL);
}

static void check_watchdog(void)
{
    static const char SUBJECT[] = "every counter free for your events";

    if (sys_read_long(0, "/proc/sys/kernel/nmi_watchdog") == 1)
        report("no", SUBJECT, "the NMI watchdog holds one", "sudo sysctl kernel.nmi_watchdog=0");
    else
        report("yes", SUBJECT, NULL, NULL);
}

static int stop_at_first(const struct tally_listed_event *event, void *context)
{
    (void)event, (void)context;
    return 1;
}

static void check_hardware(void)
{
    static const char NAMES[] = "this CPU's own event names";

    report_availability("hardware counters (cycles, instructions)",
                        availability_with("instructions", own_thread));
    if (pmu_count_core_kinds() <= 0)
        return;
    check_fast_reads();
    check_watchdog();
    if (tally_event_list(TALLY_KIND_NATIVE, stop_at_first, NULL) == 1)
        report("yes", NAMES, NULL, NULL);
    else
        report("no", NAMES, "libpfm4 is not installed, or is older than this CPU",
               "sudo apt install libpfm4");
}

static void check_forced_pmu(void)
{
    const char *forced = getenv("LIBPFM_FORCE_PMU");
    char reason[300];

    if (!forced)
        return;
    snprintf(
        reason, sizeof reason,
        "LIBPFM_FORCE_PMU is '%.60s', so libpfm4 encodes events for that PMU whatever this CPU "
        "is, and they may count something else",
        forced);
    report("no", "event names encoded for this CPU", reason, "unset LIBPFM_FORCE_PMU");
}

int doctor_main(int argc, char **argv)
{
    static const struct option long_options[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
    int letter = getopt_long(argc, argv, ":h", long_options, NULL);

    if (letter == 'h') {
        fputs(HELP, stdout);
    } else if (letter >= 0) {
        return log_option_error(letter, argv);
    } else if (optind + 1 < argc) {
        return log_error("tally doctor takes one program, without its arguments");
    } else if (optind < argc) {
        int status = doctor_check_program(argv[optind]);

        if (status != 0)
            return status;
    } else {
        print_settings();
        check_permissions();
        check_hardware();
        check_forced_pmu();
    }
    return finish_output(stdout, "standard output");
}
