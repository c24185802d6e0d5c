/* Bad input and bad luck get a code and a sentence, and harm nothing. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support.h"

static void check_every_call_fails(struct tally_set *set, const char *words)
{
    struct tally_value value;
    int64_t count;

    assert_fails(tally_set_start(set), TALLY_EINVAL, words);
    assert_fails(tally_set_read(set, &value), TALLY_EINVAL, words);
    assert_fails(tally_set_reset(set, NULL), TALLY_EINVAL, words);
    assert_fails(tally_set_stop(set, &value), TALLY_EINVAL, words);
    assert_fails(tally_set_read_counts(set, &count), TALLY_EINVAL, words);
    assert_fails(tally_set_accumulate(set, &count), TALLY_EINVAL, words);
    assert_fails(tally_set_stop_counts(set, &count), TALLY_EINVAL, words);
    assert_fails(tally_set_status(set, 0), TALLY_EINVAL, "");
    assert_int_equal(tally_set_size(set), 0);
    assert_null(tally_set_event(set, 0));
    assert_string_equal(tally_set_note(set, 0), "");
    assert_false(tally_set_is_running(set));
}

TEST(null_is_an_error)
{
    struct tally_set *set = must_open("page-faults", NULL);
    const struct tally_event *event = NULL;

    assert_ok(tally_set_start(set));
    assert_fails(tally_set_read(set, NULL), TALLY_EINVAL, "NULL");
    assert_fails(tally_set_read_counts(set, NULL), TALLY_EINVAL, "NULL");
    assert_fails(tally_set_accumulate(set, NULL), TALLY_EINVAL, "NULL");
    assert_true(tally_set_is_running(set));
    tally_set_close(set);

    check_every_call_fails(NULL, "NULL");
    assert_ok(tally_set_close(NULL));
    assert_fails(tally_set_open(NULL, "page-faults", NULL), TALLY_EINVAL, "NULL");
    assert_fails(tally_set_open(&set, NULL, NULL), TALLY_EINVAL, "no events");
    assert_fails(tally_set_open(&set, " , ", NULL), TALLY_EINVAL, "no events");
    assert_null(set);
    assert_fails(tally_set_open_events(&set, &event, 1, NULL), TALLY_EINVAL, "NULL");
    assert_fails(tally_event_find(NULL, "cycles"), TALLY_EINVAL, "NULL");
    assert_fails(tally_event_find(&event, NULL), TALLY_EINVAL, "NULL");
    assert_fails(tally_event_list(TALLY_KIND_ALL, NULL, NULL), TALLY_EINVAL, "NULL");
}

TEST(a_closed_set_stays_closed_while_others_open)
{
    struct tally_set *closed = must_open("page-faults", NULL);

    assert_ok(tally_set_start(closed));
    assert_ok(tally_set_close(closed));

    struct tally_set *other = must_open("page-faults", NULL);
    check_every_call_fails(closed, "closed");
    assert_fails(tally_set_close(closed), TALLY_EINVAL, "closed");
    assert_faults(count_faults(other, 500), 500);
    tally_set_close(other);
}

static struct tally_set *open_and_count(void)
{
    struct tally_set *set = must_open("page-faults", NULL);
    struct tally_value value;

    assert_fails(tally_set_read(set, &value), TALLY_ESTOPPED, "not been started");
    assert_faults(count_faults(set, 200), 200);
    return set;
}

static void *close_after_counting(void *unused)
{
    assert_ok(tally_set_close(open_and_count()));
    return unused;
}

static struct tally_set *closed_in_parent;

static void count_in_child(void)
{
    check_every_call_fails(closed_in_parent, "closed");
    close_after_counting(NULL);
}

/* Each set takes the counters of the one before, if that was its own thread's. */
TEST(a_set_that_is_opened_again_is_a_new_one)
{
    struct tally_set *closed[100];
    pthread_t thread;

    for (size_t i = 0; i < LENGTH(closed); i++) {
        closed[i] = open_and_count();
        for (size_t earlier = i > 32 ? i - 32 : 0; earlier < i; earlier++)
            check_every_call_fails(closed[earlier], "closed");
        assert_ok(tally_set_close(closed[i]));
    }
    closed_in_parent = closed[LENGTH(closed) - 1];
    expect_success(start_child(count_in_child));
    for (int i = 0; i < 3; i++) {
        assert_ok(pthread_create(&thread, NULL, close_after_counting, NULL));
        assert_ok(pthread_join(thread, NULL));
    }
    close_after_counting(NULL);

    int descriptors = count_descriptors();
    tally_release_idle_counters();
    assert_true(count_descriptors() < descriptors);
}

TEST(a_call_in_the_wrong_state_changes_nothing)
{
    struct tally_set *set = must_open("page-faults", NULL);
    struct tally_value value;

    assert_fails(tally_set_read(set, &value), TALLY_ESTOPPED, "not been started");
    assert_fails(tally_set_stop(set, &value), TALLY_ESTOPPED, "not been started");
    assert_ok(tally_set_start(set));
    touch_pages(1000);
    assert_fails(tally_set_start(set), TALLY_ERUNNING, "running already");
    assert_ok(tally_set_stop(set, NULL));
    assert_fails(tally_set_stop(set, NULL), TALLY_ESTOPPED, "not running");
    assert_ok(tally_set_read(set, &value));
    assert_faults(value.count, 1000);
    tally_set_close(set);
}

TEST(options_are_checked)
{
    struct {
        struct tally_set_options options;
        uint64_t future;
    } longer = { .options.size = sizeof longer };
    struct tally_set *set = must_open("page-faults", &longer.options);

    tally_set_close(set);
    longer.future = 1;
    assert_fails(tally_set_open(&set, "cs", &longer.options), TALLY_EINVAL, "newer Tally");
    assert_fails(tally_set_open(&set, "cs", &(struct tally_set_options){ 0 }), TALLY_EINVAL,
                 "size");
    assert_fails(tally_set_open(&set, "cs", OPTIONS(.target = 99)), TALLY_EINVAL, "target");
    assert_fails(tally_set_open(&set, "cs", OPTIONS(.domain = 99)), TALLY_EINVAL, "domain");
    assert_fails(tally_set_open(&set, "cs", OPTIONS(.id = -1)), TALLY_EINVAL, "id");
    assert_fails(tally_set_open(&set, "cs", OPTIONS(.cpus = "x")), TALLY_EINVAL, "no list of CPUs");
    assert_fails(tally_set_open(&set, "cs", OPTIONS(.target = TALLY_TARGET_CPUS, .cpus = "1-0")),
                 TALLY_EINVAL, "no list of CPUs");
    assert_fails(tally_set_open(&set, "cs", OPTIONS(.target = TALLY_TARGET_CPUS, .cpus = "9999")),
                 TALLY_ENOTARGET, "CPU 9999");
    assert_fails(
        tally_set_open(&set, "cs", OPTIONS(.target = TALLY_TARGET_CGROUP, .cgroup = "no/such")),
        TALLY_ENOTARGET, "no/such");
}

TEST(huge_input_is_refused)
{
    enum {
        SIZE = 3 << 20
    };
    char *text = calloc(SIZE + 1, 1);
    struct tally_set *set;

    memset(text, 'a', SIZE);
    assert_fails(tally_set_open(&set, text, NULL), TALLY_EINVAL, "longer than 1023");
    for (size_t i = 0; i < SIZE; i++)
        text[i] = "cs,"[i % 3];
    assert_fails(tally_set_open(&set, text, NULL), TALLY_EINVAL, "more than 4096");
    free(text);
}

/* Names put together from the pieces of real ones either open or say why not. */
TEST(random_names_never_crash)
{
    static const char *const pieces[] = {
        "cycles",
        "page-faults",
        "PAPI_TOT_INS",
        "perf::",
        "mem:",
        "0x1000",
        "r1",
        "msr",
        "cpu",
        "tsc",
        "event=",
        "/",
        ":",
        "::",
        ",",
        "=",
        "u",
        "k=0",
        "w",
        " ",
        "%n",
        "\xff",
        "{",
        "1",
        "99999999999999999999",
    };
    uint64_t seed = 7;

    for (int round = 0; round < 1500; round++) {
        char list[256] = "";
        struct tally_set *set;

        for (uint32_t count = 1 + next_random(&seed) % 6; count > 0; count--)
            snprintf(list + strlen(list), sizeof list - strlen(list), "%s",
                     pieces[next_random(&seed) % LENGTH(pieces)]);
        if (tally_set_open(&set, list, NULL) == 0)
            assert_true(count_faults(set, 1) >= 0);
        else
            assert_contains(tally_last_error(), "cannot ");
        tally_set_close(set);
    }
}

ISOLATED_TEST(running_out_of_descriptors_says_so_and_leaks_none)
{
    struct tally_set *set;
    struct rlimit limit;
    int64_t count;
    int descriptors = count_descriptors();
    int lowest_free = open("/dev/null", O_RDONLY);

    close(lowest_free);
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ (rlim_t)lowest_free + 2, limit.rlim_max });

    struct tally_set *running = must_open("page-faults", NULL);
    assert_ok(tally_set_start(running));
    assert_fails(tally_set_open(&set, "minor-faults,major-faults,task-clock", NULL), TALLY_ESYSTEM,
                 "ulimit -n");
    touch_pages(3000);
    assert_ok(tally_set_stop_counts(running, &count));
    assert_between(count, 3000, 3000 + TASK_SLACK);

    /* The descriptors that are kept for closed sets give way. */
    tally_set_close(running);
    tally_set_close(must_open("minor-faults,major-faults", NULL));
    setrlimit(RLIMIT_NOFILE, &limit);
    tally_release_idle_counters();
    assert_int_equal(count_descriptors(), descriptors);
}

ISOLATED_TEST(descriptors_that_the_program_closed_are_not_touched_again)
{
    struct tally_set *held = must_open("task-clock", NULL);
    int pipes[8][2];
    char byte;

    tally_set_close(must_open("page-faults", NULL));
    for (int fd = STDERR_FILENO + 1; fd < 64; fd++)
        close(fd);
    for (size_t i = 0; i < LENGTH(pipes); i++) {
        assert_ok(pipe(pipes[i]));
        assert_int_equal(write(pipes[i][1], "x", 1), 1);
    }
    assert_false(tally_set_is_intact(held));
    assert_ok(tally_set_start(held));
    assert_true(tally_set_is_intact(held));
    tally_set_close(held);

    struct tally_set *set = must_open("page-faults", NULL);
    assert_between(count_faults(set, 3000), 3000, 3000 + TASK_SLACK);
    tally_set_close(set);
    tally_release_idle_counters();
    for (size_t i = 0; i < LENGTH(pipes); i++)
        assert_int_equal(read(pipes[i][0], &byte, 1), 1);
}

ISOLATED_TEST(descriptors_avoid_the_standard_streams_and_close_on_exec)
{
    close(STDIN_FILENO);

    tally_release_idle_counters();

    int next = fcntl(STDERR_FILENO, F_DUPFD, 32);
    close(next);

    struct tally_set *set = must_open("major-faults", NULL);
    assert_int_equal(fcntl(STDIN_FILENO, F_GETFD), -1);
    assert_int_equal(fcntl(next, F_GETFD), FD_CLOEXEC);
    tally_set_close(set);
}

TEST(errno_is_left_alone)
{
    struct tally_set *set;
    struct tally_value values[2];

    errno = EDOM;
    tally_set_open(&set, "no-such:event", NULL);
    tally_set_open(&set, "cs", OPTIONS(.id = 1 << 30));
    tally_set_open(&set, "cycles,user_time", OPTIONS(.partial = true));
    tally_set_start(set);
    tally_set_stop(set, values);
    tally_set_close(set);
    tally_release_idle_counters();
    assert_int_equal(errno, EDOM);
}

ISOLATED_TEST(a_forbidden_call_is_explained)
{
    struct tally_set *set;
    struct tally_value values[2];
    int64_t counts[2];

    forbid_perf(EPERM);
    assert_fails(tally_set_open(&set, "alignment-faults", NULL), TALLY_EPERM, "seccomp");
    assert_contains(tally_last_error(), "'alignment-faults'");
    /* The accounting cannot tell whose faults they are. */
    assert_fails(tally_set_open(&set, "page-faults:k", NULL), TALLY_EPERM, "seccomp");

    set = must_open("alignment-faults,page-faults", OPTIONS(.partial = true));
    assert_int_equal(tally_set_status(set, 0), TALLY_EPERM);
    assert_contains(tally_set_note(set, 0), "seccomp");
    assert_contains(tally_set_note(set, 1), "accounting");
    assert_ok(tally_set_start(set));
    touch_pages(3000);
    assert_fails(tally_set_read_counts(set, counts), TALLY_ELOST, "'alignment-faults'");
    assert_ok(tally_set_stop(set, values));
    assert_true(values[0].quality == TALLY_UNMEASURED && values[0].count == TALLY_NO_COUNT);
    assert_true(counts[0] == TALLY_NO_COUNT && counts[1] >= 3000 && values[1].count >= 3000);
    tally_set_close(set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(running_out_of_descriptors_says_so_and_leaks_none),
        ISOLATED(descriptors_that_the_program_closed_are_not_touched_again),
        ISOLATED(descriptors_avoid_the_standard_streams_and_close_on_exec),
        cmocka_unit_test(null_is_an_error),
        cmocka_unit_test(a_closed_set_stays_closed_while_others_open),
        cmocka_unit_test(a_set_that_is_opened_again_is_a_new_one),
        cmocka_unit_test(a_call_in_the_wrong_state_changes_nothing),
        cmocka_unit_test(options_are_checked),
        cmocka_unit_test(huge_input_is_refused),
        cmocka_unit_test(random_names_never_crash),
        cmocka_unit_test(errno_is_left_alone),
        ISOLATED(a_forbidden_call_is_explained),
    };

    require_perf();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
