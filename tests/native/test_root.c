/* What only a privileged user may count, and what others are told. */
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support.h"

TEST(tracepoints_count_exactly)
{
    struct tally_set *set = must_open("syscalls:sys_enter_getppid,sched:sched_switch", NULL);
    int64_t counts[2];

    assert_ok(tally_set_start(set));
    for (int i = 0; i < 123; i++)
        getppid();
    nap(10);
    assert_ok(tally_set_stop_counts(set, counts));
    assert_int_equal(counts[0], 123);
    assert_between(counts[1], 10, 200);
    tally_set_close(set);
}

#if defined(__x86_64__)
TEST(breakpoints_count_exactly_until_they_run_out)
{
    static volatile long watched[5];
    struct tally_set *sets[LENGTH(watched)];
    char name[64];
    int64_t count;

    for (size_t i = 0; i < LENGTH(watched); i++) {
        snprintf(name, sizeof name, "mem:%p/8:w", (void *)&watched[i]);
        if (i < 4)
            sets[i] = must_open(name, NULL);
        else
            assert_fails(tally_set_open(&sets[i], name, NULL), TALLY_ECOUNTERS, "breakpoints");
    }
    assert_ok(tally_set_start(sets[1]));
    for (long i = 0; i < 77; i++)
        watched[1] = i;
    assert_ok(tally_set_stop_counts(sets[1], &count));
    assert_int_equal(count, 77);
    for (size_t i = 0; i < LENGTH(watched); i++)
        tally_set_close(sets[i]);
}
#endif

TEST(the_domain_divides_faults_between_user_space_and_kernel)
{
    static _Alignas(1 << 16) char buffer[4 << 20];
    struct tally_set *set = must_open("page-faults,page-faults:k,page-faults:uk", NULL);
    int source = open("/dev/urandom", O_RDONLY);
    int64_t counts[3];

    madvise(buffer, sizeof buffer, MADV_NOHUGEPAGE);
    assert_ok(tally_set_start(set));
    touch_pages(3000);
    assert_int_equal(syscall(SYS_read, source, buffer, sizeof buffer), sizeof buffer);
    assert_ok(tally_set_stop_counts(set, counts));
    assert_faults(counts[0], 3000);
    assert_faults(counts[1], (long)sizeof buffer / getpagesize());
    assert_int_equal(counts[2], counts[0] + counts[1]);
    tally_set_close(set);
    close(source);
}

ISOLATED_TEST(a_cpu_and_the_machine_count_other_processes)
{
    char cpu[16];
    cpu_set_t only;

    snprintf(cpu, sizeof cpu, "%d", sched_getcpu());
    CPU_ZERO(&only);
    CPU_SET((size_t)strtol(cpu, NULL, 10), &only);
    assert_ok(sched_setaffinity(0, sizeof only, &only));

    struct tally_set *sets[3];
    sets[0] = must_open("page-faults", OPTIONS(.target = TALLY_TARGET_CPUS, .cpus = cpu));
    sets[1] = must_open("page-faults", OPTIONS(.target = TALLY_TARGET_CPUS));
    forbid_perf(EPERM);
    sets[2] = must_open("page-faults", OPTIONS(.target = TALLY_TARGET_CPUS));
    for (size_t i = 0; i < LENGTH(sets); i++) {
        int64_t count;

        assert_ok(tally_set_start(sets[i]));
        finish_worker(start_worker(30000));
        assert_ok(tally_set_stop_counts(sets[i], &count));
        assert_between(count, 30000, 30000000);
        tally_set_close(sets[i]);
    }
}

static void make_cgroup(char *folder, size_t size, const char *name)
{
    FILE *mounts = setmntent("/proc/self/mounts", "r");

    folder[0] = '\0';
    for (const struct mntent *mount; (mount = getmntent(mounts));)
        if (hasmntopt(mount, "perf_event") || (!strcmp(mount->mnt_type, "cgroup2") && !folder[0]))
            snprintf(folder, size, "%s/%s", mount->mnt_dir, name);
    endmntent(mounts);
    if (mkdir(folder, 0755) < 0)
        skip_all("cannot make a cgroup");
}

TEST(a_cgroup_counts_its_members_alone)
{
    char name[32];
    char folder[512];
    char members[600];
    int64_t count;

    snprintf(name, sizeof name, "tally-test-%d", getpid());
    make_cgroup(folder, sizeof folder, name);

    struct worker worker = start_worker(9000);
    snprintf(members, sizeof members, "%s/cgroup.procs", folder);

    FILE *file = fopen(members, "w");
    fprintf(file, "%d\n", worker.pid);
    assert_ok(fclose(file));

    struct tally_set *set =
        must_open("page-faults", OPTIONS(.target = TALLY_TARGET_CGROUP, .cgroup = name));
    assert_ok(tally_set_start(set));
    touch_pages(50000);
    finish_worker(worker);
    assert_ok(tally_set_stop_counts(set, &count));
    tally_set_close(set);
    assert_ok(rmdir(folder));
    assert_between(count, 9000, 9000 + TASK_SLACK);
}

ISOLATED_TEST(an_ordinary_user_is_told_what_would_help)
{
    struct tally_set *set;
    FILE *setting = fopen("/proc/sys/kernel/perf_event_paranoid", "r");
    bool is_upstream_default = fgetc(setting) == '2';

    fclose(setting);
    drop_privileges();
    assert_fails(tally_set_open(&set, "alignment-faults", OPTIONS(.id = 1)), TALLY_EPERM, "to fix");
    if (!is_upstream_default)
        return;
    assert_contains(tally_last_error(), "process 1 is another user's");
    assert_fails(tally_set_open(&set, "page-faults:k", NULL), TALLY_EPERM,
                 "'page-faults:k': kernel.perf_event_paranoid is 2");
    assert_contains(tally_last_error(), "sudo sysctl kernel.perf_event_paranoid=1; or use :u");
    assert_fails(tally_set_open(&set, "faults", OPTIONS(.target = TALLY_TARGET_CPUS, .cpus = "0")),
                 TALLY_EPERM, "perf_event_paranoid=0");
    set = must_open("page-faults", OPTIONS(.domain = TALLY_DOMAIN_PERMITTED));
    assert_contains(tally_set_note(set, 0), "user space only");
    tally_set_close(set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tracepoints_count_exactly),
#if defined(__x86_64__)
        cmocka_unit_test(breakpoints_count_exactly_until_they_run_out),
#endif
        cmocka_unit_test(the_domain_divides_faults_between_user_space_and_kernel),
        ISOLATED(a_cpu_and_the_machine_count_other_processes),
        ISOLATED(an_ordinary_user_is_told_what_would_help),
        cmocka_unit_test(a_cgroup_counts_its_members_alone),
    };

    require_perf();
    if (geteuid() != 0)
        skip_all("these need root");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
