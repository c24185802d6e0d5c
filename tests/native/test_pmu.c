/* Hardware counters, in the test bed: a real Arm PMU driver with six counters and one for cycles,
 * on a CPU that takes exactly two cycles for each instruction. Runs as root. */
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "loop.h"
#include "support.h"

/* Each spelling takes a counter of its own. */
#define THREE "instructions,r8,r08"
#define OTHER_THREE "r008,r0008,r00008"
#define SIX THREE "," OTHER_THREE
#define OTHER_SIX "r8:u,r08:u,r008:u,r0008:u,r00008:u,instructions:u"

/* What the calls themselves add, on the fast path and off it. */
#define FAST 120L
#define SLOW 6000L

#define ITERATIONS 1000000L

static int64_t count_loop(struct tally_set *set, long iterations)
{
    int64_t counts[16];
    int started = tally_set_start(set);

    run_loop(iterations);

    int stopped = tally_set_stop_counts(set, counts);
    assert_ok(started);
    assert_ok(stopped);
    return counts[0];
}

static void write_setting(const char *name, int value)
{
    char path[128];

    snprintf(path, sizeof path, "/proc/sys/kernel/%s", name);

    FILE *file = fopen(path, "w");
    fprintf(file, "%d\n", value);
    assert_ok(fclose(file));
}

/* As the NMI watchdog or a system monitor would. */
static int take_counter(bool is_pinned)
{
    struct perf_event_attr attr = { .size = sizeof attr,
                                    .config = PERF_COUNT_HW_INSTRUCTIONS,
                                    .pinned = is_pinned };
    int fd = (int)syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);

    assert_true(fd >= 0);
    return fd;
}

ISOLATED_TEST(a_known_loop_counts_exactly)
{
    static const char *const names[] = { "instructions,cycles", "PAPI_TOT_INS,PAPI_TOT_CYC",
                                         "inst_retired,cpu/event=0x11/",
                                         "arm_ac53::INST_RETIRED:u,armv8_pmuv3/cpu_cycles/" };

    drop_privileges();
    for (size_t i = 0; i < LENGTH(names); i++) {
        struct tally_set *set = must_open(names[i], NULL);
        struct tally_value values[2];

        assert_between(count_loop(set, ITERATIONS), 2 * ITERATIONS, 2 * ITERATIONS + SLOW);
        assert_true(tally_set_reads_in_user_space(set));

        int64_t bias = count_loop(set, 1) - 2;
        assert_between(bias, 0, FAST);
        for (long iterations = 10; iterations <= 10 * ITERATIONS; iterations *= 10)
            assert_int_equal(count_loop(set, iterations), 2 * iterations + bias);
        assert_ok(tally_set_read(set, values));
        assert_between(values[1].count, 40 * ITERATIONS, 40 * ITERATIONS + 2 * FAST);
        assert_between((long long)values[1].running_ns, 40 * MS, 42 * MS);
        tally_set_close(set);
    }
}

ISOLATED_TEST(without_user_access_reads_are_system_calls)
{
    write_setting("perf_user_access", 0);

    struct tally_set *set = must_open("instructions", NULL);
    int64_t first = count_loop(set, ITERATIONS);
    int64_t second = count_loop(set, ITERATIONS);
    write_setting("perf_user_access", 1);
    assert_false(tally_set_reads_in_user_space(set));
    assert_between(first, 2 * ITERATIONS, 2 * ITERATIONS + SLOW);
    assert_between(second, 2 * ITERATIONS, 2 * ITERATIONS + 2 * FAST);
}

ISOLATED_TEST(a_count_runs_on_through_the_wrap_at_32_bits)
{
    struct tally_set *set = must_open("instructions,cycles", NULL);
    int64_t counts[2];

    assert_ok(tally_set_start(set));
    for (long round = 1; round <= 1100; round++) {
        run_loop(ITERATIONS);
        assert_ok(tally_set_read_counts(set, counts));
        assert_between(counts[0], round * 2 * ITERATIONS,
                       round * (2 * ITERATIONS + 4 * FAST) + SLOW);
        assert_between(counts[1], 2 * counts[0] - 4 * FAST, 2 * counts[0] + 4 * FAST);
    }
    assert_true(counts[1] > UINT32_MAX);
}

static struct tally_set *shared_set;
static atomic_bool is_done;

static void read_in_handler(int signal_number)
{
    int64_t counts[2];

    (void)signal_number;
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c) */
    tally_set_read_counts(shared_set, counts);
}

static void *compete(void *unused)
{
    struct tally_set *set = must_open(THREE, NULL);

    while (!is_done) {
        count_loop(set, 1000);
        usleep(20);
    }
    tally_set_close(set);
    return unused;
}

/* A read that mixed two states of a counter would be off by about 2^31. */
ISOLATED_TEST(reads_survive_preemption_and_signals)
{
    pthread_t rival;
    int64_t previous[2] = { 0 };
    int64_t counts[2];
    struct tally_set *switches = must_open("context-switches", NULL);

    assert_ok(pthread_create(&rival, NULL, compete, NULL));
    shared_set = must_open("instructions,cycles", NULL);
    assert_ok(tally_set_start(switches));
    assert_ok(tally_set_start(shared_set));
    signal(SIGALRM, read_in_handler);
    setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 97 }, { 0, 97 } }, NULL);
    for (int i = 0; i < 1000000; i++) {
        if (tally_set_read_counts(shared_set, counts) != 0 || counts[0] <= previous[0] ||
            counts[0] > previous[0] + 100000 || counts[1] <= previous[1])
            fail_msg("read %d gave %lld after %lld", i, (long long)counts[0],
                     (long long)previous[0]);
        previous[0] = counts[0];
        previous[1] = counts[1];
    }
    signal(SIGALRM, SIG_IGN);
    is_done = true;
    pthread_join(rival, NULL);
    assert_ok(tally_set_stop_counts(switches, counts));
    assert_between(counts[0], 200, INT32_MAX);
}

ISOLATED_TEST(a_stopped_set_gives_up_its_counters)
{
    for (int exact = 0; exact < 2; exact++) {
        struct tally_set *sets[] = { must_open(SIX, OPTIONS(.exact = exact)),
                                     must_open(OTHER_SIX, OPTIONS(.exact = exact)),
                                     must_open(SIX, OPTIONS(.exact = exact, .inherit = true)) };

        for (size_t round = 0; round < 3 * LENGTH(sets); round++)
            assert_between(count_loop(sets[round % LENGTH(sets)], 5 * ITERATIONS), 10 * ITERATIONS,
                           10 * ITERATIONS + SLOW);
        for (size_t i = 0; i < LENGTH(sets); i++)
            tally_set_close(sets[i]);
    }
}

ISOLATED_TEST(a_set_that_stops_makes_room_for_one_that_runs)
{
    struct tally_set *running = must_open(SIX, NULL);
    struct tally_set *brief = must_open(OTHER_SIX, NULL);
    int64_t counts[6];

    assert_ok(tally_set_start(running));
    assert_ok(tally_set_start(brief));
    run_loop(20 * ITERATIONS);
    assert_int_equal(tally_set_stop_counts(brief, counts), TALLY_ESTIMATED);
    assert_between(counts[0], 38 * ITERATIONS, 42 * ITERATIONS);
    assert_ok(tally_set_reset(running, NULL));
    run_loop(20 * ITERATIONS);
    assert_ok(tally_set_stop_counts(running, counts));
    assert_between(counts[5], 40 * ITERATIONS, 40 * ITERATIONS + SLOW);
}

ISOLATED_TEST(sets_that_fit_run_side_by_side)
{
    struct tally_set *outer = must_open(THREE ",page-faults,user_time", NULL);
    struct tally_set *inner = must_open(OTHER_THREE, OPTIONS(.exact = true));
    int64_t counts[5];

    assert_ok(tally_set_start(outer));
    for (int i = 0; i < 10; i++)
        assert_between(count_loop(inner, ITERATIONS), 2 * ITERATIONS,
                       2 * ITERATIONS + (i ? FAST : SLOW));
    assert_ok(tally_set_stop_counts(outer, counts));
    assert_between(counts[0], 20 * ITERATIONS, 20 * ITERATIONS + 3 * SLOW);
}

ISOLATED_TEST(an_exact_set_never_displaces_a_running_one)
{
    struct tally_set *older = must_open(SIX, OPTIONS(.exact = true));
    struct tally_set *newer = must_open(OTHER_SIX, OPTIONS(.exact = true));
    struct tally_set *orders[][2] = { { older, newer }, { newer, older } };
    int64_t counts[6];

    for (size_t i = 0; i < LENGTH(orders); i++) {
        assert_ok(tally_set_start(orders[i][0]));
        run_loop(ITERATIONS);
        assert_fails(tally_set_start(orders[i][1]), TALLY_ECOUNTERS, "too few counters");
        run_loop(ITERATIONS);
        assert_ok(tally_set_stop_counts(orders[i][0], counts));
        assert_between(counts[0], 4 * ITERATIONS, 4 * ITERATIONS + 5 * SLOW);
    }
}

ISOLATED_TEST(too_many_events_are_multiplexed_or_are_refused)
{
    struct tally_set *set;
    struct tally_value values[12];

    assert_fails(tally_set_open(&set, SIX ",cycles,r0x8", OPTIONS(.exact = true)), TALLY_ECOUNTERS,
                 "'r0x8': too few counters");
    assert_fails(tally_set_open(&set, SIX ",r0x8", OPTIONS(.exact = true, .id = getpid())),
                 TALLY_ECOUNTERS, "'r0x8': too few counters");
    assert_fails(tally_set_open(&set, "cycles,branch-misses", NULL), TALLY_EUNSUPPORTED,
                 "'branch-misses': this CPU's PMU does not have it");

    set = must_open(SIX "," OTHER_SIX, NULL);
    assert_ok(tally_set_start(set));
    assert_ok(tally_set_reset(set, values));
    size_t unmeasured = 0;
    for (size_t i = 0; i < LENGTH(values); i++)
        unmeasured += values[i].quality == TALLY_UNMEASURED && values[i].count == TALLY_NO_COUNT;
    assert_between((long long)unmeasured, 5, 6);

    run_loop(50 * ITERATIONS);
    assert_ok(tally_set_stop(set, values));
    for (size_t i = 0; i < LENGTH(values); i++) {
        assert_int_equal(values[i].quality, TALLY_ESTIMATED);
        assert_between(values[i].count, 98 * ITERATIONS, 102 * ITERATIONS);
        assert_between((long long)(100 * values[i].running_ns / values[i].enabled_ns), 35, 65);
    }
}

ISOLATED_TEST(a_counter_held_by_the_kernel_is_allowed_for)
{
    struct tally_set *set;
    struct tally_value values[6];

    take_counter(true);
    assert_fails(tally_set_open(&set, SIX, OPTIONS(.exact = true)), TALLY_ECOUNTERS, "'r00008'");
    set = must_open(SIX, NULL);
    assert_ok(tally_set_start(set));
    run_loop(30 * ITERATIONS);
    assert_ok(tally_set_stop(set, values));
    for (size_t i = 0; i < LENGTH(values); i++)
        assert_between(values[i].count, 59 * ITERATIONS, 61 * ITERATIONS);
}

ISOLATED_TEST(an_exact_set_reports_stolen_counters_and_recovers)
{
    struct tally_set *set = must_open(SIX, OPTIONS(.exact = true));
    int64_t counts[6];

    take_counter(false);
    assert_between(count_loop(set, 10 * ITERATIONS), 20 * ITERATIONS, 20 * ITERATIONS + SLOW);
    assert_ok(tally_set_start(set));

    int thief = take_counter(true);
    run_loop(ITERATIONS);
    assert_fails(tally_set_stop_counts(set, counts), TALLY_ELOST, "taken");
    assert_int_equal(counts[0], TALLY_NO_COUNT);
    close(thief);
    assert_between(count_loop(set, ITERATIONS), 2 * ITERATIONS, 2 * ITERATIONS + SLOW);

    close(take_counter(true));
    assert_between(count_loop(set, ITERATIONS), 2 * ITERATIONS, 2 * ITERATIONS + SLOW);
}

static void *loop_in_thread(void *unused)
{
    run_loop(2 * ITERATIONS);
    return unused;
}

static void loop_in_child(void)
{
    assert_between(count_loop(shared_set, ITERATIONS), 2 * ITERATIONS, 2 * ITERATIONS + SLOW);
}

ISOLATED_TEST(threads_and_children_count_where_they_belong)
{
    struct tally_set *process = must_open("instructions", OPTIONS(.target = TALLY_TARGET_PROCESS));
    pthread_t thread;
    int64_t count;

    shared_set = must_open("instructions", NULL);
    assert_ok(tally_set_start(process));
    assert_ok(tally_set_start(shared_set));
    run_loop(ITERATIONS);
    assert_ok(pthread_create(&thread, NULL, loop_in_thread, NULL));
    pthread_join(thread, NULL);
    expect_success(start_child(loop_in_child));
    assert_ok(tally_set_stop_counts(shared_set, &count));
    assert_between(count, 2 * ITERATIONS, 2 * ITERATIONS + 10 * SLOW);
    assert_ok(tally_set_stop_counts(process, &count));
    assert_between(count, 6 * ITERATIONS, 6 * ITERATIONS + 10 * SLOW);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(a_known_loop_counts_exactly),
        ISOLATED(without_user_access_reads_are_system_calls),
        ISOLATED(a_count_runs_on_through_the_wrap_at_32_bits),
        ISOLATED(reads_survive_preemption_and_signals),
        ISOLATED(a_stopped_set_gives_up_its_counters),
        ISOLATED(a_set_that_stops_makes_room_for_one_that_runs),
        ISOLATED(sets_that_fit_run_side_by_side),
        ISOLATED(an_exact_set_never_displaces_a_running_one),
        ISOLATED(too_many_events_are_multiplexed_or_are_refused),
        ISOLATED(a_counter_held_by_the_kernel_is_allowed_for),
        ISOLATED(an_exact_set_reports_stolen_counters_and_recovers),
        ISOLATED(threads_and_children_count_where_they_belong),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
