/* x86's reads in user space, with rdpmc emulated over made-up pages. */
#include <pthread.h>

#include "fake_kernel.h"
#include "support.h"

#define WRAP (1ULL << 48)

static struct tally_set *set;
static struct fake_event *const first = &fake_events[0];
static struct fake_event *const second = &fake_events[1];

/* The second window is the first to start on the fast path. */
static void start_set(uint64_t counter)
{
    fake_kernel_install();
    set = must_open("cycles,instructions", NULL);
    count_faults(set, 0);
    fake_schedule(first, 5000, counter);
    fake_schedule(second, 7000, counter);
    fake_publish(1000, 1000);
    assert_ok(tally_set_start(set));
    assert_true(tally_set_reads_in_user_space(set));
    fake_rdpmc_count = 0;
}

static void expect_counts(int quality, int64_t first_count, int64_t second_count)
{
    struct tally_value values[2];
    int64_t counts[2];

    assert_int_equal(tally_set_read_counts(set, counts), quality);
    assert_true(counts[0] == first_count && counts[1] == second_count);
    assert_ok(tally_set_read(set, values));
    assert_true(values[0].count == first_count && values[1].count == second_count);
    assert_int_equal(values[0].quality, quality);
}

/* read() is left saying 5000 and 7000, so right counts can only come from rdpmc. */
ISOLATED_TEST(every_call_reads_the_registers)
{
    int64_t sums[2] = { 1, 2 };
    int64_t counts[2];

    start_set(WRAP / 2 + 1);
    first->counter += 1ULL << 33;
    second->counter += 20;
    expect_counts(TALLY_EXACT, 1LL << 33, 20);
    assert_int_equal(fake_rdpmc_count, 4);
    assert_ok(tally_set_accumulate(set, sums));
    assert_true(sums[0] == (1LL << 33) + 1 && sums[1] == 22);
    first->counter += 3;
    assert_ok(tally_set_stop_counts(set, counts));
    assert_true(counts[0] == 3 && counts[1] == 0);
}

ISOLATED_TEST(a_count_runs_on_through_the_wrap_at_48_bits)
{
    start_set(WRAP - 100);
    first->counter += 99;
    second->counter += 250;
    expect_counts(TALLY_EXACT, 99, 250);

    /* The overflow interrupt comes, and the kernel starts the register anew. */
    fake_schedule(second, 7250, WRAP / 2 + 1);
    second->counter += WRAP / 4;
    expect_counts(TALLY_EXACT, 99, 250 + WRAP / 4);
}

static void preempt_once(struct fake_event *event)
{
    if (event == second) {
        fake_on_rdpmc = NULL;
        fake_schedule(first, 5010, 123456789);
        fake_schedule(second, 7020, 987654321);
    }
}

ISOLATED_TEST(a_read_that_is_preempted_tries_again)
{
    int64_t sums[2] = { 0 };

    start_set(WRAP - 1000);
    first->counter += 10;
    second->counter += 20;
    fake_on_rdpmc = preempt_once;
    assert_ok(tally_set_accumulate(set, sums));
    assert_true(sums[0] == 10 && sums[1] == 20);
    assert_int_equal(fake_rdpmc_count, 3);
    expect_counts(TALLY_EXACT, 0, 0);
}

static void deschedule(struct fake_event *event)
{
    if (event == second) {
        fake_on_rdpmc = NULL;
        first->page->index = second->page->index = 0;
        first->page->lock += 2;
        second->page->lock += 2;
    }
}

ISOLATED_TEST(a_group_that_leaves_the_pmu_in_mid_read_is_counted_once)
{
    int64_t sums[2] = { 0 };

    start_set(WRAP - 1000);
    first->counter += 10;
    first->count += 10;
    second->count += 20;
    fake_publish(2000, 2000);
    fake_on_rdpmc = deschedule;
    assert_ok(tally_set_accumulate(set, sums));
    assert_true(sums[0] == 10 && sums[1] == 20);
}

ISOLATED_TEST(time_off_the_pmu_makes_an_estimate_that_never_falls)
{
    start_set(WRAP - 1000);
    first->counter += 10;
    second->counter += 20;
    fake_publish(5000, 2000);
    expect_counts(TALLY_ESTIMATED, 40, 80);
    fake_publish(7000, 4000);
    expect_counts(TALLY_ESTIMATED, 40, 80);

    assert_ok(tally_set_reset(set, NULL));
    first->counter += 1;
    fake_publish(8000, 5000);
    expect_counts(TALLY_EXACT, 1, 0);
}

ISOLATED_TEST(an_event_that_never_ran_is_not_zero)
{
    int64_t counts[2];

    start_set(WRAP - 1000);
    first->page->index = second->page->index = 0;
    fake_publish(9000, 1000);
    assert_fails(tally_set_stop_counts(set, counts), TALLY_ELOST, "'cycles' was not measured");
    assert_true(counts[0] == TALLY_NO_COUNT && counts[1] == TALLY_NO_COUNT);
    assert_int_equal(fake_rdpmc_count, 0);
}

static void *read_elsewhere(void *counts)
{
    assert_ok(tally_set_read_counts(set, counts));
    return NULL;
}

ISOLATED_TEST(another_thread_never_reads_the_registers)
{
    pthread_t thread;
    int64_t counts[2];

    start_set(WRAP - 1000);
    first->count += 11;
    fake_publish(2000, 2000);
    assert_ok(pthread_create(&thread, NULL, read_elsewhere, counts));
    pthread_join(thread, NULL);
    assert_true(counts[0] == 11 && fake_rdpmc_count == 0);
}

ISOLATED_TEST(registers_are_not_read_where_that_is_unsafe)
{
    fake_kernel_install();
    fake_file("/sys/bus/event_source/devices/cpu_atom/cpus", "1");
    set = must_open("cycles", NULL);
    count_faults(set, 0);
    assert_false(tally_set_reads_in_user_space(set));
    assert_int_equal(fake_rdpmc_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(every_call_reads_the_registers),
        ISOLATED(a_count_runs_on_through_the_wrap_at_48_bits),
        ISOLATED(a_read_that_is_preempted_tries_again),
        ISOLATED(a_group_that_leaves_the_pmu_in_mid_read_is_counted_once),
        ISOLATED(time_off_the_pmu_makes_an_estimate_that_never_falls),
        ISOLATED(an_event_that_never_ran_is_not_zero),
        ISOLATED(another_thread_never_reads_the_registers),
        ISOLATED(registers_are_not_read_where_that_is_unsafe),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
