/* Overflow through the native API. With the argument "forbidden", on the kernel's accounting. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

static bool is_forbidden;
static struct tally_set *set;

static struct {
    _Atomic uint64_t times[2];
    _Atomic int calls;
    _Atomic int bad_reads;
    int stop_at;
} seen;

static bool note(const struct tally_overflow *overflow, void *context)
{
    int64_t counts[2];

    seen.times[overflow->index] += overflow->times;
    seen.bad_reads += context != &seen || tally_set_read_counts(set, counts) < 0;
    if (++seen.calls == seen.stop_at)
        tally_set_stop(set, NULL);
    errno = EBADF;
    return true;
}

static void watch(const char *events, uint64_t first, uint64_t second, uint64_t poll_ns)
{
    set = must_open(events, NULL);
    assert_ok(tally_set_on_overflow(set, (uint64_t[]){ first, second }, poll_ns, note, &seen));
}

/* The spin gives a timer the chance to catch up. */
static int64_t take_faults(long pages)
{
    int64_t counts[2];

    assert_ok(tally_set_start(set));
    errno = EDOM;
    touch_pages(pages);
    spin_ns(30 * MS);
    assert_int_equal(errno, EDOM);
    assert_between(tally_set_stop_counts(set, counts), TALLY_EXACT, TALLY_ESTIMATED);
    return counts[0];
}

ISOLATED_TEST(each_event_overflows_at_its_own_period_in_every_window)
{
    watch("page-faults,minor-faults", 1000, 3000, 0);
    for (int window = 1; window <= 2; window++) {
        assert_between(take_faults(10500), 10500, 10500 + TASK_SLACK / 3);
        assert_int_equal(seen.times[0], 10500 * window / 1000);
        assert_int_equal(seen.times[1], 10500 * window / 3000);
    }
#ifndef WITH_SANITIZER /* which delays signals */
    if (!is_forbidden)
        assert_int_equal(seen.calls, 28);
#endif
    assert_int_equal(seen.bad_reads, 0);

    assert_ok(tally_set_on_overflow(set, NULL, 0, NULL, NULL));
    take_faults(5000);
    assert_int_equal(seen.times[0], 21);
}

/* The clock's interrupts come later and later, so some stops fall between a period and its own. */
ISOLATED_TEST(no_overflow_is_lost_at_the_stop)
{
    enum {
        PERIOD_NS = 200000
    };
    int64_t count;
    int64_t total = 0;

    watch("cpu-clock", PERIOD_NS, 0, 0);
    for (int round = 0; round < 40; round++) {
        assert_ok(tally_set_start(set));
        spin_ns(3 * MS + round * 17000L);
        assert_between(tally_set_stop_counts(set, &count), TALLY_EXACT, TALLY_ESTIMATED);
        total += count;
        /* The kernel's accounting cannot be paused. */
        assert_between(total / PERIOD_NS - (int64_t)seen.times[0], 0, is_forbidden ? 5 : 0);
    }
}

ISOLATED_TEST(windows_shorter_than_the_period_add_up)
{
    int64_t total = 0;

    watch("page-faults", 1000, 0, 0);
    for (int window = 0; window < 11; window++)
        total += take_faults(300);
    assert_int_equal(seen.times[0], total / 1000);
}

ISOLATED_TEST(a_timer_does_not_wake_a_sleeping_process)
{
    set = must_open("task-clock",
                    &(struct tally_set_options){ .size = sizeof(struct tally_set_options),
                                                 .target = TALLY_TARGET_PROCESS });
    assert_ok(tally_set_on_overflow(set, (uint64_t[]){ 100 * MS }, 20 * MS, note, &seen));
    assert_ok(tally_set_start(set));
    assert_ok(usleep(100000));
}

ISOLATED_TEST(a_blocked_signal_is_passed_over_and_a_lost_one_is_an_error)
{
    sigset_t urgent;

    sigemptyset(&urgent);
    sigaddset(&urgent, SIGURG);
    pthread_sigmask(SIG_BLOCK, &urgent, NULL);
    watch("page-faults", 1000, 0, 0);
    take_faults(3500);
    assert_int_equal(seen.times[0], 3);
    signal(tally_overflow_signal(), SIG_IGN);
    assert_int_equal(tally_set_start(set), TALLY_EUNSUPPORTED);
}

ISOLATED_TEST(a_timer_serves_derived_events)
{
    const struct tally_event *faults;
    const struct tally_event *doubled;

    assert_ok(tally_event_find(&faults, "page-faults"));
    assert_ok(tally_event_derive(&doubled, "doubled", "2 * N0", &faults, 1));
    assert_ok(tally_set_open_events(&set, &doubled, 1, NULL));
    assert_ok(tally_set_on_overflow(set, (uint64_t[]){ 4000 }, 0, note, &seen));
    take_faults(10500);
    assert_int_equal(seen.times[0], 5);
}

ISOLATED_TEST(a_blocked_signal_loses_nothing_and_kills_nobody)
{
    sigset_t all;
    int64_t counts[2];

    watch("page-faults,task-clock", 2, 0, 0);
    sigfillset(&all);
    assert_ok(tally_set_start(set));
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    touch_pages(200000);
    spin_ns(20 * MS);
    pthread_sigmask(SIG_UNBLOCK, &all, NULL);
    assert_true(tally_set_stop_counts(set, counts) >= 0);
    assert_between((long long)seen.times[0], 100000, counts[0] / 2);
}

ISOLATED_TEST(the_handler_may_stop_the_set)
{
    seen.stop_at = 1;
    watch("page-faults,task-clock", 500, 0, 0);
    assert_ok(tally_set_start(set));
    touch_pages(5000);
    spin_ns(30 * MS);
    assert_false(tally_set_is_running(set));
    assert_int_equal(seen.calls, 1);
    assert_between(take_faults(3000), 3000, 3000 + TASK_SLACK);
}

static void ignore(int signal_number)
{
    (void)signal_number;
}

ISOLATED_TEST(the_programs_signals_stay_its_own)
{
    struct sigaction action;

    signal(SIGURG, ignore);
    watch("page-faults,task-clock", 1000, 0, 0);
    assert_int_equal(tally_overflow_signal(), SIGSTKFLT);
    take_faults(5500);
    assert_int_equal(seen.times[0], 5);
    tally_set_close(set);
    sigaction(SIGSTKFLT, NULL, &action);
    assert_true(action.sa_handler == SIG_DFL);
    sigaction(SIGURG, NULL, &action);
    assert_true(action.sa_handler == ignore);

    signal(SIGSTKFLT, ignore);
    signal(SIGPWR, SIG_IGN);
    set = must_open("page-faults", NULL);
    assert_fails(tally_set_on_overflow(set, (uint64_t[]){ 1 }, 0, note, NULL), TALLY_EUNSUPPORTED,
                 "SIGURG");
    assert_between(count_faults(set, 2000), 2000, 2000 + TASK_SLACK);
}

static void overflow_in_child(void)
{
    touch_pages(5000);
    assert_int_equal(seen.times[0], 0);
    take_faults(21000);
    assert_int_equal(seen.times[0], 2);
}

ISOLATED_TEST(a_forked_child_overflows_only_once_it_starts)
{
    watch("page-faults,task-clock", 10000, 0, 0);
    assert_ok(tally_set_start(set));
    expect_success(start_child(overflow_in_child));
    assert_int_equal(seen.times[0], 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(each_event_overflows_at_its_own_period_in_every_window),
        ISOLATED(no_overflow_is_lost_at_the_stop),
        ISOLATED(windows_shorter_than_the_period_add_up),
        ISOLATED(a_timer_does_not_wake_a_sleeping_process),
        ISOLATED(a_blocked_signal_is_passed_over_and_a_lost_one_is_an_error),
        ISOLATED(a_timer_serves_derived_events),
        ISOLATED(a_blocked_signal_loses_nothing_and_kills_nobody),
        ISOLATED(the_handler_may_stop_the_set),
        ISOLATED(the_programs_signals_stay_its_own),
        ISOLATED(a_forked_child_overflows_only_once_it_starts),
    };

    is_forbidden = forbid_or_require_perf(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
