/* Threads, processes and commands as targets. With the argument "forbidden", the same counts must
 * come from the kernel's accounting. */
#include <errno.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

static bool is_forbidden;
static pthread_barrier_t barrier;

static struct tally_value stop_and_close(struct tally_set *set)
{
    struct tally_value value;

    assert_ok(tally_set_stop(set, &value));
    assert_string_equal(tally_set_source(set, 0), is_forbidden ? "rusage" : "perf");
    assert_ok(tally_set_close(set));
    return value;
}

static struct tally_set *start_counting(const struct tally_set_options *options)
{
    struct tally_set *set = must_open("page-faults", options);

    assert_ok(tally_set_start(set));
    return set;
}

static void *touch_when_told(void *id)
{
    *(pid_t *)id = gettid();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    touch_pages(20000);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return NULL;
}

static pthread_t start_waiting_thread(pid_t *id)
{
    pthread_t thread;

    pthread_barrier_init(&barrier, NULL, 2);
    assert_ok(pthread_create(&thread, NULL, touch_when_told, id));
    pthread_barrier_wait(&barrier);
    return thread;
}

static void let_it_touch(void)
{
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
}

static void let_it_end(pthread_t thread)
{
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
}

TEST(a_thread_counts_itself_alone)
{
    struct tally_set *set = start_counting(NULL);

    touch_pages(2000);
    touch_pages_in_thread(10000);
    assert_between(stop_and_close(set).count, 2000, 2000 + TASK_SLACK);
}

TEST(another_thread_by_its_id)
{
    pid_t id;
    pthread_t thread = start_waiting_thread(&id);
    struct tally_set *set = start_counting(OPTIONS(.id = id));

    touch_pages(3000);
    let_it_touch();
    assert_between(stop_and_close(set).count, 20000, 20000 + TASK_SLACK);
    let_it_end(thread);
}

TEST(the_process_has_present_and_future_threads_but_no_children)
{
    pid_t id;
    pthread_t thread = start_waiting_thread(&id);
    struct tally_set *set = start_counting(OPTIONS(.target = TALLY_TARGET_PROCESS));

    touch_pages(5000);
    let_it_touch();
    let_it_end(thread);
    touch_pages_in_thread(10000);
    finish_worker(start_worker(40000));
    assert_between(stop_and_close(set).count, 35000, 35000 + 2 * TASK_SLACK);
}

ISOLATED_TEST(inherit_adds_children)
{
    struct tally_set *set =
        start_counting(OPTIONS(.target = TALLY_TARGET_PROCESS, .inherit = true));

    touch_pages(5000);
    finish_worker(start_worker(20000));
    touch_pages_in_thread(10000);

    struct tally_value value = stop_and_close(set);
    assert_between(value.count, 35000, 35000 + 3 * TASK_SLACK);
    assert_int_equal(value.quality, TALLY_EXACT);
}

TEST(another_process_keeps_its_count_after_its_end)
{
    struct worker worker = start_worker(8000);
    struct tally_set *set =
        start_counting(OPTIONS(.target = TALLY_TARGET_PROCESS, .id = worker.pid));
    struct tally_value value;
    siginfo_t info;

    touch_pages(20000);
    assert_int_equal(write(worker.go, "", 1), 1);
    assert_ok(waitid(P_PID, (id_t)worker.pid, &info, WEXITED | WNOWAIT));
    assert_ok(tally_set_read(set, &value));
    assert_int_equal(value.quality, TALLY_EXACT);
    close(worker.go);
    expect_success(worker.pid);

    value = stop_and_close(set);
    assert_between(value.count, 8000, 8000 + TASK_SLACK);
    /* The accounting cannot know what happened between its last look and the end. */
    assert_int_equal(value.quality, is_forbidden ? TALLY_ESTIMATED : TALLY_EXACT);
    assert_fails(tally_set_open(&set, "page-faults",
                                OPTIONS(.target = TALLY_TARGET_PROCESS, .id = worker.pid)),
                 TALLY_ENOTARGET, "no running process");
}

TEST(a_process_that_ended_unseen_is_not_zero)
{
    struct worker worker = start_worker(8000);
    struct tally_set *set = start_counting(OPTIONS(.id = worker.pid));

    finish_worker(worker);

    struct tally_value value = stop_and_close(set);
    if (is_forbidden)
        assert_true(value.quality == TALLY_UNMEASURED && value.count == TALLY_NO_COUNT);
    else
        assert_between(value.count, 8000, 8000 + TASK_SLACK);
}

ISOLATED_TEST(commands_are_counted_and_their_starter_is_not)
{
    char *const command[] = { "bin/load", "faults=40000", "child=60000", NULL };
    struct tally_set *set = start_counting(OPTIONS(.target = TALLY_TARGET_COMMANDS));
    pid_t child;

    touch_pages(50000);
    assert_ok(posix_spawn(&child, command[0], NULL, NULL, command, environ));
    expect_success(child);
    assert_between(stop_and_close(set).count, 100000, 110000);
}

static void *count_and_hand_over(void *set)
{
    *(struct tally_set **)set = start_counting(NULL);
    touch_pages(4000);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    touch_pages(4000);
    return NULL;
}

TEST(a_set_is_read_from_another_thread_and_outlives_its_own)
{
    struct tally_set *set;
    struct tally_value value;
    pthread_t thread;
    int descriptors = count_descriptors();

    pthread_barrier_init(&barrier, NULL, 2);
    assert_ok(pthread_create(&thread, NULL, count_and_hand_over, &set));
    pthread_barrier_wait(&barrier);
    assert_ok(tally_set_read(set, &value));
    assert_between(value.count, 4000, 4000 + TASK_SLACK);
    let_it_end(thread);
    nap(20);
    assert_int_equal(count_descriptors(), descriptors);

    assert_ok(tally_set_stop(set, &value));
    if (is_forbidden)
        assert_int_equal(value.quality, TALLY_ESTIMATED);
    else
        assert_between(value.count, 8000, 8000 + TASK_SLACK);
    assert_fails(tally_set_start(set), TALLY_ENOTARGET, "has ended");
    tally_set_close(set);
}

static void *count_own_faults(void *pages)
{
    long expected = *(long *)pages;

    pthread_barrier_wait(&barrier);
    for (int round = 0; round < 5; round++) {
        struct tally_set *set = must_open("page-faults,task-clock", NULL);

        *(long *)pages = count_faults(set, expected);
        tally_set_close(set);
    }
    return NULL;
}

TEST(many_threads_count_at_once_and_leave_nothing_open)
{
    pthread_t threads[32];
    long pages[LENGTH(threads)];
    int descriptors = count_descriptors();

    pthread_barrier_init(&barrier, NULL, LENGTH(threads));
    for (size_t i = 0; i < LENGTH(threads); i++) {
        pages[i] = 200 + 20 * (long)i;
        assert_ok(pthread_create(&threads[i], NULL, count_own_faults, &pages[i]));
    }
    for (size_t i = 0; i < LENGTH(threads); i++) {
        pthread_join(threads[i], NULL);
        assert_faults(pages[i], 200 + 20 * (long)i);
    }
    assert_int_equal(count_descriptors(), descriptors);
}

static struct tally_set *inherited;

static void use_inherited_set(void)
{
    struct tally_value value;

    assert_fails(tally_set_read(inherited, &value), TALLY_ESTOPPED, "not been started");
    assert_fails(tally_set_stop(inherited, NULL), TALLY_ESTOPPED, "");
    assert_between(count_faults(inherited, 30000), 30000, 30000 + TASK_SLACK);
    assert_ok(tally_set_close(inherited));
}

TEST(a_forked_child_counts_itself_and_leaves_the_parent_alone)
{
    inherited = start_counting(NULL);
    touch_pages(5000);
    expect_success(start_child(use_inherited_set));
    touch_pages(5000);
    assert_between(stop_and_close(inherited).count, 10000, 10000 + TASK_SLACK);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_counts_itself_alone),
        cmocka_unit_test(another_thread_by_its_id),
        cmocka_unit_test(the_process_has_present_and_future_threads_but_no_children),
        ISOLATED(inherit_adds_children),
        cmocka_unit_test(another_process_keeps_its_count_after_its_end),
        cmocka_unit_test(a_process_that_ended_unseen_is_not_zero),
        ISOLATED(commands_are_counted_and_their_starter_is_not),
        cmocka_unit_test(a_set_is_read_from_another_thread_and_outlives_its_own),
        cmocka_unit_test(many_threads_count_at_once_and_leave_nothing_open),
        cmocka_unit_test(a_forked_child_counts_itself_and_leaves_the_parent_alone),
    };

    is_forbidden = forbid_or_require_perf(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
