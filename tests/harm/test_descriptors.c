/* A program may close any descriptor, or put a file of its own in its place. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../papi/papi_support.h"

enum {
    DESCRIPTORS = 100,
    PAGES = 2000,
    FILE_SIZE = 4096
};

static int own_file;

/* Its descriptors share one position, which any read or write would move. */
static void put_file_everywhere(void)
{
    closefrom(STDERR_FILENO + 1);
    own_file = memfd_create("own", 0);
    assert_ok(ftruncate(own_file, FILE_SIZE));
    for (int fd = own_file + 1; fd < DESCRIPTORS; fd++)
        assert_int_equal(dup2(own_file, fd), fd);
}

static void expect_file_untouched(void)
{
    static const char zeros[FILE_SIZE];
    char bytes[FILE_SIZE + 1];

    for (int fd = own_file; fd < DESCRIPTORS; fd++)
        assert_int_equal(lseek(fd, 0, SEEK_CUR), 0);
    assert_int_equal(pread(own_file, bytes, sizeof bytes, 0), FILE_SIZE);
    assert_memory_equal(bytes, zeros, FILE_SIZE);
}

static void lose_a_window_and_count_again(const struct tally_set_options *options)
{
    struct tally_set *set = must_open("page-faults,minor-faults", options);
    struct tally_value values[2];
    int64_t counts[2];

    assert_ok(tally_set_start(set));
    put_file_everywhere();
    assert_fails(tally_set_read_counts(set, counts), TALLY_ELOST, "closed its descriptor");
    assert_ok(tally_set_reset(set, values));
    assert_true(values[0].quality == TALLY_UNMEASURED && values[1].count == TALLY_NO_COUNT);
    assert_contains(tally_set_loss(set, 1), "closed its descriptor");
    touch_pages(PAGES);
    assert_ok(tally_set_stop(set, values));
    assert_between(values[1].count, PAGES, PAGES + TASK_SLACK);
    assert_int_equal(values[1].quality, TALLY_EXACT);
    expect_file_untouched();

    put_file_everywhere();
    assert_ok(tally_set_start(set));
    touch_pages(PAGES);
    assert_int_equal(tally_set_stop_counts(set, counts), TALLY_EXACT);
    assert_between(counts[0], PAGES, PAGES + TASK_SLACK);
    tally_set_close(set);
    tally_release_idle_counters();
    expect_file_untouched();
}

ISOLATED_TEST(a_thread_is_counted_again)
{
    lose_a_window_and_count_again(NULL);
}

ISOLATED_TEST(another_set_with_the_same_numbers_is_not_read)
{
    struct tally_set *first = must_open("page-faults", NULL);
    int64_t count;

    assert_ok(tally_set_start(first));
    closefrom(STDERR_FILENO + 1);

    struct tally_set *second = must_open("minor-faults", NULL);
    assert_ok(tally_set_start(second));
    assert_fails(tally_set_read_counts(first, &count), TALLY_ELOST, "closed its descriptor");
    tally_set_close(first);
    tally_set_close(second);
}

ISOLATED_TEST(a_process_is_counted_again)
{
    lose_a_window_and_count_again(OPTIONS(.target = TALLY_TARGET_PROCESS));
}

static int last_counter(void)
{
    int fd = DESCRIPTORS;

    while (fcntl(fd, F_GETFD) < 0)
        fd--;
    return fd;
}

ISOLATED_TEST(one_member_of_a_group_is_missed_too)
{
    struct tally_set *set = must_open("task-clock,page-faults", NULL);
    int64_t sums[2] = { 0, 0 };

    assert_ok(tally_set_start(set));
    close(last_counter());
    assert_fails(tally_set_accumulate(set, sums), TALLY_ELOST, "closed its descriptor");
    touch_pages(PAGES);
    assert_int_equal(tally_set_accumulate(set, sums), TALLY_EXACT);
    assert_between(sums[1], PAGES, PAGES + TASK_SLACK);
}

static void *start_and_fault(void *set)
{
    assert_ok(tally_set_start(set));
    touch_pages(5L * PAGES);
    return NULL;
}

ISOLATED_TEST(new_counters_count_the_same_thread)
{
    struct tally_set *set = must_open("page-faults", NULL);
    struct tally_value value;
    pthread_t thread;

    put_file_everywhere();
    assert_ok(pthread_create(&thread, NULL, start_and_fault, set));
    pthread_join(thread, NULL);
    touch_pages(PAGES);
    assert_ok(tally_set_stop(set, &value));
    assert_between(value.count, PAGES, PAGES + TASK_SLACK);
}

ISOLATED_TEST(children_that_new_counters_miss_make_an_estimate)
{
    struct tally_set *set = must_open("page-faults", OPTIONS(.inherit = true));
    struct worker worker = start_worker(PAGES);
    struct tally_value value;

    for (int fd = 32; fd < DESCRIPTORS; fd++)
        close(fd);
    assert_ok(tally_set_start(set));
    finish_worker(worker);
    assert_ok(tally_set_stop(set, &value));
    assert_int_equal(value.quality, TALLY_ESTIMATED);
}

ISOLATED_TEST(papi_counts_again_and_its_spares_too)
{
    long long count;

    init();

    int set = set_of(FAULTS);
    papi_ok(PAPI_start(set));
    put_file_everywhere();
    assert_papi(PAPI_read(set, &count), PAPI_ECLOST);
    assert_contains(PAPI_strerror(PAPI_ECLOST), "closed its descriptor");
    assert_papi(PAPI_stop(set, &count), PAPI_ECLOST);
    assert_between(measure(set, PAGES), PAGES, PAGES + TASK_SLACK);
    drop(set);
    put_file_everywhere();
    assert_between(measure(set_of(FAULTS), PAGES), PAGES, PAGES + TASK_SLACK);
    PAPI_shutdown();
    expect_file_untouched();
}

/* ---- Regions ---- */

enum {
    CALLS = 5000,
    ROUNDS = 3
};

static int check_region(const struct tally_region *region, void *calls)
{
    assert_true(region->has_ended);
    if (strcmp(region->name, "cut") == 0)
        assert_true(region->total.counts[0] == TALLY_REGION_NO_COUNT);
    else if (strcmp(region->name, "after") == 0)
        assert_between(region->total.counts[0], PAGES, PAGES + TASK_SLACK);
    ++*(long *)calls;
    return 0;
}

static void keep_regions_through_closing(bool is_exact)
{
    struct tally_region_options options = { sizeof options, .exact = is_exact };
    const struct tally_event *event;
    long calls = 0;

    assert_ok(tally_event_find(&event, "page-faults"));
    assert_ok(tally_regions_count(&event, 1, &options));
    for (int round = 0; round < ROUNDS; round++) {
        assert_ok(tally_region_begin("cut"));
        for (int i = 0; i < CALLS; i++) {
            assert_ok(tally_region_begin("many"));
            assert_ok(tally_region_end("many"));
        }
        put_file_everywhere();
        assert_ok(tally_region_begin("after"));
        touch_pages(PAGES);
        assert_ok(tally_region_end("after"));
        assert_ok(tally_region_end("cut"));
    }
    assert_ok(tally_regions_visit(check_region, &calls));
    assert_int_equal(calls, ROUNDS * (CALLS + 2));
    assert_string_equal(tally_regions_loss(), "");
    assert_contains(tally_regions_note(0), "closed its descriptor");
    assert_null(tally_regions_note(1));
    expect_file_untouched();
}

ISOLATED_TEST(exact_regions_are_kept)
{
    keep_regions_through_closing(true);
}

ISOLATED_TEST(other_regions_are_kept)
{
    keep_regions_through_closing(false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(a_thread_is_counted_again),
        ISOLATED(another_set_with_the_same_numbers_is_not_read),
        ISOLATED(a_process_is_counted_again),
        ISOLATED(one_member_of_a_group_is_missed_too),
        ISOLATED(new_counters_count_the_same_thread),
        ISOLATED(children_that_new_counters_miss_make_an_estimate),
        ISOLATED(papi_counts_again_and_its_spares_too),
        ISOLATED(exact_regions_are_kept),
        ISOLATED(other_regions_are_kept),
    };

    require_perf();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
