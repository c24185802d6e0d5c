/* The profiler of a stopped set: it stays for the next start, and is in nobody's way. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "../papi/papi_support.h"
#include "standin.h"

#define WARPS "cuda:::sm__warps_launched.sum"

static struct cuda_context *context;

static void count_once(struct tally_set *set, int work, int64_t expected)
{
    int64_t count;

    assert_ok(tally_set_start(set));
    standin_launch(work);
    assert_ok(tally_set_stop_counts(set, &count));
    assert_int_equal(count, expected);
}

static struct tally_set *open_in_new_context(const char *event)
{
    cuInit(0);
    context = standin_create_context(0);
    cuCtxPushCurrent_v2(context);
    return must_open(event, NULL);
}

static struct tally_set *make_idle(void)
{
    struct tally_set *set = open_in_new_context(WARPS);

    count_once(set, 1, 1);
    return set;
}

static void wait_until_released(void)
{
    for (int i = 0; i < 30000 && (context->is_profiled || standin_subscriber); i++)
        usleep(1000);
    assert_false(context->is_profiled);
    assert_true(!standin_subscriber);
}

ISOLATED_TEST(it_serves_the_next_start_and_counts_nothing_in_between)
{
    struct tally_set *set = make_idle();

    for (int i = 0; i < 100; i++) {
        standin_launch(1000);
        count_once(set, i, i);
    }
    /* A busy machine may pause this for longer than a profiler stays. */
    assert_true(context->enable_count < 10);
    tally_set_close(set);
    assert_false(context->is_profiled);
    assert_true(!standin_subscriber);
}

ISOLATED_TEST(it_goes_by_itself)
{
    struct tally_set *set = make_idle();

    for (int i = 0; i < 2; i++) {
        wait_until_released();
        count_once(set, 5, 5);
    }
    tally_set_close(set);
}

ISOLATED_TEST(it_gives_way_to_another_set_and_another_context)
{
    struct tally_set *first = make_idle();
    struct tally_set *second = must_open("cuda:::dram__bytes_read.sum", NULL);
    struct cuda_context *other = standin_create_context(0);

    count_once(second, 2, 64);
    count_once(first, 3, 3);
    cuCtxPushCurrent_v2(other);
    count_once(first, 4, 4);
    assert_false(context->is_profiled);
    tally_release_idle_counters();
    assert_false(other->is_profiled);
    tally_set_close(first);
    tally_set_close(second);
}

/* The stand-in aborts if a context ends with a profiler. */
ISOLATED_TEST(it_goes_before_its_context)
{
    struct tally_set *set = make_idle();

    cuCtxPopCurrent_v2(&context);
    standin_destroy_context(context);
    cuCtxPushCurrent_v2(standin_create_context(0));
    count_once(set, 2, 2);
    tally_set_close(set);
}

ISOLATED_TEST(it_goes_before_a_graph_is_captured)
{
    struct tally_set *set = make_idle();

    standin_capture(1);
    assert_false(context->is_profiled);
    tally_set_close(set);
}

static pthread_t capturer;
static bool was_profiled_in_capture;

static void *capture(void *unused)
{
    cuCtxPushCurrent_v2(context);
    standin_capture(1);
    was_profiled_in_capture = context->is_profiled;
    return unused;
}

/* A stop collects counts twice: for its values, and as it ends the last range. */
static void capture_as_the_stop_ends(void)
{
    static int calls;

    if (++calls != 2)
        return;
    assert_int_equal(pthread_create(&capturer, NULL, capture, NULL), 0);
    /* If nobody listens, nothing holds the capture up, and it can be waited for here. */
    if (!standin_subscriber) {
        pthread_join(capturer, NULL);
        fail_msg("the capture began unseen");
    }
}

ISOLATED_TEST(it_goes_before_a_capture_that_another_thread_begins_during_the_stop)
{
    struct tally_set *set = open_in_new_context(WARPS);

    assert_ok(tally_set_start(set));
    standin_on_decode = capture_as_the_stop_ends;
    assert_ok(tally_set_stop(set, NULL));
    assert_int_equal(pthread_join(capturer, NULL), 0);
    assert_false(was_profiled_in_capture);
    tally_set_close(set);
}

static void ignore_callback(void *data, int domain, uint32_t id, const void *details)
{
    (void)data, (void)domain, (void)id, (void)details;
}

ISOLATED_TEST(it_goes_before_the_program_uses_cupti)
{
    struct tally_set *set = make_idle();
    struct cupti_subscriber *subscriber;

    assert_int_equal(cuptiSubscribe(&subscriber, ignore_callback, NULL), CUPTI_OK);
    assert_false(context->is_profiled);
    count_once(set, 2, 2);
    assert_false(context->is_profiled);
    tally_set_close(set);
}

ISOLATED_TEST(it_does_not_stay_unwatched_or_with_patched_kernels)
{
    struct tally_set *patching = open_in_new_context("cuda:::smsp__sass_inst_executed.sum");
    struct tally_set *plain = must_open(WARPS, NULL);

    count_once(patching, 1, 100);
    assert_false(context->is_profiled);
    standin_subscriber = ignore_callback;
    count_once(plain, 1, 1);
    assert_false(context->is_profiled);
    tally_set_close(patching);
    tally_set_close(plain);
}

/* The signal would end the process if the library's thread took it. */
ISOLATED_TEST(its_thread_takes_no_signal)
{
    struct tally_set *set = make_idle();
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    kill(getpid(), SIGUSR1);
    wait_until_released();
    assert_int_equal(sigwaitinfo(&signals, NULL), SIGUSR1);
    tally_set_close(set);
}

static bool was_profiled;

static void expect_no_change(void)
{
    _exit(context->is_profiled != was_profiled);
}

static void expect_no_profiler(void)
{
    _exit(context->is_profiled);
}

static void exit_while_idle(void)
{
    atexit(expect_no_profiler);
    make_idle();
    exit(1);
}

static void release_and_exit(void)
{
    was_profiled = context->is_profiled;
    tally_release_idle_counters();
    exit(1);
}

static void fork_while_idle(void)
{
    atexit(expect_no_change);
    make_idle();
    expect_success(start_child(release_and_exit));
    _exit(0);
}

ISOLATED_TEST(an_exit_closes_it_and_a_forked_child_leaves_it_alone)
{
    expect_success(start_child(exit_while_idle));
    expect_success(start_child(fork_while_idle));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(it_serves_the_next_start_and_counts_nothing_in_between),
        ISOLATED(it_goes_by_itself),
        ISOLATED(it_gives_way_to_another_set_and_another_context),
        ISOLATED(it_goes_before_its_context),
        ISOLATED(it_goes_before_a_graph_is_captured),
        ISOLATED(it_goes_before_a_capture_that_another_thread_begins_during_the_stop),
        ISOLATED(it_goes_before_the_program_uses_cupti),
        ISOLATED(it_does_not_stay_unwatched_or_with_patched_kernels),
        ISOLATED(its_thread_takes_no_signal),
        ISOLATED(an_exit_closes_it_and_a_forked_child_leaves_it_alone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
