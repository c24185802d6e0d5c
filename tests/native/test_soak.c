/* A million sets come and go on 256 threads, among forks, and leave nothing behind. */
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../papi/papi_support.h"

enum {
    THREADS = 256,
    ROUNDS = 10,
    LIVES_IN_A_ROUND = 400,
    GROWTH_MAX_KB = 1024
};

static void live_natively(const char *events)
{
    struct tally_set *set = must_open(events, NULL);
    int64_t counts[2];

    assert_ok(tally_set_start(set));
    assert_ok(tally_set_stop_counts(set, counts));
    assert_ok(tally_set_close(set));
}

static void live_through_papi(void)
{
    int set = set_of("page-faults");
    long long count;

    papi_ok(PAPI_start(set));
    papi_ok(PAPI_stop(set, &count));
    papi_ok(PAPI_cleanup_eventset(set));
    papi_ok(PAPI_destroy_eventset(&set));
}

static void count_in_child(void)
{
    live_natively("page-faults");
    live_through_papi();
}

static void *live_and_fork(void *forks)
{
    for (int life = 0; life < LIVES_IN_A_ROUND; life++) {
        if (life % 4 == 0)
            live_through_papi();
        else
            live_natively(life % 2 ? "page-faults,task-clock" : "minor-faults");
        if (forks && life == LIVES_IN_A_ROUND / 2)
            expect_success(start_child(count_in_child));
    }
    return NULL;
}

static void run_round(void)
{
    pthread_t threads[THREADS];

    for (size_t i = 0; i < THREADS; i++)
        assert_ok(pthread_create(&threads[i], NULL, live_and_fork, i % 16 ? NULL : threads));
    for (size_t i = 0; i < THREADS; i++)
        assert_ok(pthread_join(threads[i], NULL));
}

static long allocated_kb(void)
{
    struct mallinfo2 usage = mallinfo2();

    return (long)((usage.uordblks + usage.hblkhd) / 1024);
}

TEST(memory_and_descriptors_stay_flat)
{
    struct rlimit descriptors;

    getrlimit(RLIMIT_NOFILE, &descriptors);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ descriptors.rlim_max, descriptors.rlim_max });
    init();
    run_round();

    long first_kb = allocated_kb();
    int first_descriptors = count_descriptors();
    for (int round = 1; round < ROUNDS; round++)
        run_round();
    printf("allocated: %ld kB, then %ld kB; descriptors: %d, then %d\n", first_kb, allocated_kb(),
           first_descriptors, count_descriptors());
    assert_between(allocated_kb(), 0, first_kb + GROWTH_MAX_KB);
    assert_int_equal(count_descriptors(), first_descriptors);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(memory_and_descriptors_stay_flat) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
