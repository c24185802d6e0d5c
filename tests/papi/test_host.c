/* Programs that close or disable the library's counters without telling it. */
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "papi_support.h"

enum {
    PAGES = 1000,
    DESCRIPTORS = 64
};

static int ends[2];

static void fill_pipe(void)
{
    assert_ok(pipe2(ends, O_NONBLOCK));
    assert_int_equal(write(ends[1], "hello", 5), 5);
}

static void expect_full_pipe(void)
{
    assert_int_equal(read(ends[0], (char[8]){ 0 }, 8), 5);
}

ISOLATED_TEST(a_read_takes_nothing_from_a_file_opened_after_closing_all)
{
    init();

    int set = set_of(FAULTS);
    papi_ok(PAPI_start(set));
    closefrom(STDERR_FILENO + 1);
    fill_pipe();
    assert_papi(PAPI_read(set, (long long[1]){ 0 }), PAPI_ECLOST);
    expect_full_pipe();
}

ISOLATED_TEST(no_call_takes_anything_from_a_reused_descriptor)
{
    init();

    int set = set_of(FAULTS);
    int running = set_of(MINOR);
    measure(set, PAGES);
    papi_ok(PAPI_start(running));
    fill_pipe();
    for (int fd = STDERR_FILENO + 1; fd < DESCRIPTORS; fd++)
        if (fd != ends[0] && fd != ends[1])
            dup2(ends[0], fd);
    assert_between(measure(set, PAGES), PAGES, PAGES + TASK_SLACK);
    assert_papi(PAPI_read(running, (long long[1]){ 0 }), PAPI_ECLOST);
    assert_papi(PAPI_stop(running, (long long[1]){ 0 }), PAPI_ECLOST);
    expect_full_pipe();
}

ISOLATED_TEST(a_start_turns_on_what_prctl_has_turned_off)
{
    long long values[2];

    init();

    int set = set_of(FAULTS);
    papi_ok(PAPI_add_named_event(set, MINOR));
    measure(set, PAGES);
    assert_ok(prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0));
    assert_between(measure(set, PAGES), PAGES, PAGES + TASK_SLACK);
    papi_ok(PAPI_read(set, values));
    assert_between(values[1], PAGES, PAGES + TASK_SLACK);
}

#ifndef WITH_SANITIZER /* whose runtime must see every fork */
ISOLATED_TEST(a_child_of_a_raw_clone_cannot_stop_its_parents_set)
{
    long long value;

    init();

    int set = set_of(FAULTS);
    papi_ok(PAPI_set_opt(PAPI_INHERIT, &(PAPI_option_t){ .inherit = { set, PAPI_INHERIT_ALL } }));
    papi_ok(PAPI_start(set));

    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        PAPI_stop(set, &value);
        _exit(0);
    }
    expect_success(child);
    touch_pages(PAGES);
    papi_ok(PAPI_stop(set, &value));
    assert_between(value, PAGES, PAGES + TASK_SLACK);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(a_read_takes_nothing_from_a_file_opened_after_closing_all),
        ISOLATED(no_call_takes_anything_from_a_reused_descriptor),
        ISOLATED(a_start_turns_on_what_prctl_has_turned_off),
#ifndef WITH_SANITIZER
        ISOLATED(a_child_of_a_raw_clone_cannot_stop_its_parents_set),
#endif
    };

    require_perf();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
