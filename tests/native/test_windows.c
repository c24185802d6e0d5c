/* Start, read, reset and stop, on software events. */
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#include "support.h"

/* One group takes the fast path, and the others the general one. */
static const char *const LISTS[] = { "page-faults,minor-faults", "page-faults,user_time",
                                     "page-faults,page-faults" };

TEST(counts_every_window)
{
    for (size_t i = 0; i < LENGTH(LISTS); i++) {
        struct tally_set *set = must_open(LISTS[i], NULL);
        struct tally_value values[2];
        int64_t counts[2];
        int64_t sums[2] = { 50000, 0 };

        touch_pages(1000);
        assert_ok(tally_set_start(set));
        touch_pages(1000);
        assert_ok(tally_set_read(set, values));
        assert_faults(values[0].count, 1000);
        assert_int_equal(values[0].quality, TALLY_EXACT);
        assert_true(values[0].enabled_ns > 0 && values[0].running_ns == values[0].enabled_ns);

        touch_pages(2000);
        assert_ok(tally_set_accumulate(set, sums));
        assert_faults(sums[0], 53000);
        touch_pages(3000);
        assert_ok(tally_set_read_counts(set, counts));
        assert_faults(counts[0], 3000);
        assert_ok(tally_set_reset(set, values));
        assert_faults(values[0].count, 3000);
        touch_pages(500);
        assert_ok(tally_set_stop(set, values));
        assert_faults(values[0].count, 500);
        assert_faults(count_faults(set, 700), 700);
        assert_ok(tally_set_close(set));
    }
}

TEST(a_stopped_set_keeps_its_last_window)
{
    for (size_t i = 0; i < LENGTH(LISTS); i++) {
        struct tally_set *set = must_open(LISTS[i], NULL);
        int64_t counts[2];
        int64_t last = count_faults(set, 1000);

        touch_pages(1000);
        assert_ok(tally_set_read_counts(set, counts));
        assert_int_equal(counts[0], last);
        assert_ok(tally_set_reset(set, NULL));
        assert_ok(tally_set_read_counts(set, counts));
        assert_int_equal(counts[0], 0);
        tally_set_close(set);
    }
}

TEST(neighbours_and_order_change_nothing)
{
    static const char *const names[] = { "page-faults", "task-clock", "minor-faults", "cpu-clock" };

    for (size_t pair = 0; pair < 16; pair++) {
        size_t order[2] = { pair / 4, pair % 4 };
        char list[64];
        int64_t counts[2];

        snprintf(list, sizeof list, "%s,%s", names[order[0]], names[order[1]]);

        struct tally_set *set = must_open(list, NULL);
        for (int window = 0; window < 3; window++) {
            count_faults(set, 400);
            assert_ok(tally_set_read_counts(set, counts));
            for (size_t i = 0; i < 2; i++) {
                if (order[i] % 2)
                    assert_between(counts[i], 10000, 2000 * MS);
                else
                    assert_faults(counts[i], 400);
            }
        }
        tally_set_close(set);
    }
}

TEST(clocks_agree_with_the_time_spent)
{
    struct tally_set *set = must_open("task-clock,user_time,system_time,duration_time", NULL);
    int64_t counts[4];

    assert_ok(tally_set_start(set));
    spin_ns(50 * MS);
    nap(50);
    assert_ok(tally_set_stop_counts(set, counts));
    assert_between(counts[0], 49 * MS, counts[3] - 40 * MS);
    assert_between(counts[1] + counts[2], 49 * MS, counts[3] - 40 * MS);
    assert_string_equal(tally_event_unit(tally_set_event(set, 0)), "ns");
    tally_set_close(set);
}

static void check_context_switches(void)
{
    struct tally_set *set = must_open("context-switches,cs:u", NULL);
    int64_t counts[2];

    assert_ok(tally_set_start(set));
    nap(25);
    assert_ok(tally_set_stop_counts(set, counts));
    assert_between(counts[0], 25, 500);
    assert_between(counts[1], 25, 500);
    tally_set_close(set);
}

ISOLATED_TEST(context_switches_count_by_default)
{
    check_context_switches();
    drop_privileges();
    tally_release_idle_counters();
    check_context_switches();
}

/* Sets start, stop, reset and close at random, sharing counters, against plain bookkeeping. */
TEST(overlapping_sets_match_a_model)
{
    static const char *const lists[] = { "page-faults", "page-faults,task-clock",
                                         "page-faults,task-clock,minor-faults",
                                         "minor-faults,duration_time" };
    struct {
        struct tally_set *set;
        long pages;
        long steps;
    } models[6] = { 0 };
    uint64_t seed = 1;

    for (int step = 0; step < 1500; step++) {
        size_t which = next_random(&seed) % LENGTH(models);
        struct tally_set *set = models[which].set;
        uint32_t choice = next_random(&seed) % 8;
        int64_t counts[3];

        if (!set) {
            models[which].set = must_open(lists[choice % LENGTH(lists)], NULL);
        } else if (choice == 0) {
            assert_ok(tally_set_close(set));
            models[which].set = NULL;
        } else if (!tally_set_is_running(set) || choice == 1) {
            assert_ok(tally_set_is_running(set) ? tally_set_reset(set, NULL)
                                                : tally_set_start(set));
            models[which].pages = models[which].steps = 0;
        } else {
            assert_ok((choice < 4 ? tally_set_stop_counts : tally_set_read_counts)(set, counts));
            assert_between(counts[0], models[which].pages,
                           models[which].pages + SLACK + models[which].steps * SLACK / 4);
        }
        touch_pages(100);
        for (size_t i = 0; i < LENGTH(models); i++) {
            models[i].pages += 100;
            models[i].steps++;
        }
    }
    for (size_t i = 0; i < LENGTH(models); i++)
        tally_set_close(models[i].set);
}

static struct tally_set *interrupted_set;
static volatile sig_atomic_t handler_reads;
static volatile sig_atomic_t handler_errors;

static void read_in_handler(int signal_number)
{
    int64_t counts[2];

    (void)signal_number;
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c) */
    handler_errors += tally_set_read_counts(interrupted_set, counts) != 0 || counts[0] < 1000;
    handler_reads++;
}

ISOLATED_TEST(a_signal_handler_may_read_in_mid_read)
{
    for (size_t i = 0; i < LENGTH(LISTS); i++) {
        int64_t counts[2];

        interrupted_set = must_open(LISTS[i], NULL);
        assert_ok(tally_set_start(interrupted_set));
        touch_pages(1000);
        signal(SIGALRM, read_in_handler);
        setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, NULL);
        for (handler_reads = 0; handler_reads < 200;) {
            assert_ok(tally_set_read_counts(interrupted_set, counts));
            assert_between(counts[0], 1000, 1000 + TASK_SLACK);
        }
        signal(SIGALRM, SIG_IGN);
        assert_int_equal(handler_errors, 0);
        tally_set_close(interrupted_set);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_every_window),
        cmocka_unit_test(a_stopped_set_keeps_its_last_window),
        cmocka_unit_test(neighbours_and_order_change_nothing),
        cmocka_unit_test(clocks_agree_with_the_time_spent),
        ISOLATED(context_switches_count_by_default),
        cmocka_unit_test(overlapping_sets_match_a_model),
        ISOLATED(a_signal_handler_may_read_in_mid_read),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
