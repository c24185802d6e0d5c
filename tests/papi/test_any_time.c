/* Any call, at any time, with nonsense: it may fail, but it must return and harm nothing. */
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "papi_support.h"

/* Room for whatever a call may store. */
union room {
    PAPI_event_info_t info;
    PAPI_option_t option;
    long long values[400];
};

static uint64_t seeds = 5;
static _Atomic int good_codes[2];

static void ignore_overflow(int set, void *address, long long vector, void *context)
{
    (void)set, (void)address, (void)vector, (void)context;
}

static int any_number(uint64_t *seed)
{
    int numbers[] = { 0,
                      0,
                      1,
                      1,
                      2,
                      3,
                      5,
                      -1,
                      27,
                      9999,
                      INT_MAX,
                      INT_MIN,
                      good_codes[0],
                      good_codes[1],
                      PAPI_TOT_INS,
                      PAPI_NATIVE_MASK | 0xfffff,
                      PAPI_UE_MASK,
                      PAPI_END };

    return numbers[next_random(seed) % LENGTH(numbers)];
}

static const char *any_name(uint64_t *seed)
{
    static const char *const names[] = { NULL,        FAULTS,       CLOCK,  "",
                                         ":::",       "sde:::a::b", "%s%n", "PAPI_TOT_CYC:typo",
                                         "perf_event" };

    return names[next_random(seed) % LENGTH(names)];
}

static void *any_pointer(uint64_t *seed, union room *room)
{
    return next_random(seed) % 5 ? room : NULL;
}

/* clang-format off */
#define N any_number(seed)
#define S (int)(next_random(seed) % 40 - 1)
#define T any_name(seed)
#define P any_pointer(seed, room)
#define CALLS(X) \
    X(PAPI_accum(S, P)) X(PAPI_add_event(S, N)) X(PAPI_add_events(S, P, N % 3)) \
    X(PAPI_add_named_event(S, T)) X(PAPI_add_named_event(S, FAULTS)) \
    X(PAPI_assign_eventset_component(S, N)) X(PAPI_attach(S, (unsigned long)getpid())) \
    X(PAPI_cleanup_eventset(S)) X(PAPI_create_eventset(&(int){ PAPI_NULL })) \
    X(PAPI_create_eventset(P)) X(PAPI_destroy_eventset(&(int){ S })) X(PAPI_destroy_eventset(P)) \
    X(PAPI_detach(S)) X(PAPI_enum_cmp_event(&(int){ N }, N, N)) X(PAPI_enum_dev_type(N, P)) \
    X(PAPI_enum_event(P, N)) X(PAPI_enum_event(&(int){ N }, N)) X(PAPI_epc(N, P, P, P, P, P, P)) \
    X(PAPI_event_code_to_name(N, P)) X(PAPI_event_name_to_code(T, P)) \
    X(PAPI_flips_rate(N, P, P, P, P)) X(PAPI_flops_rate(N, P, P, P, P)) X(PAPI_flops(P, P, P, P)) \
    X(PAPI_get_cmp_opt(N % 31, P, N)) X(PAPI_get_component_index(T)) X(PAPI_get_component_info(N)) \
    X(PAPI_get_dev_attr(P, N, N, P)) X(PAPI_get_dev_type_attr(P, N, P)) X(PAPI_get_dmem_info(P)) \
    X(PAPI_get_event_component(N)) X(PAPI_get_event_info(N, P)) X(PAPI_get_eventset_component(S)) \
    X(PAPI_get_executable_info()) X(PAPI_get_hardware_info()) X(PAPI_get_multiplex(S)) \
    X(PAPI_get_opt(S, P)) X(PAPI_get_overflow_event_index(S, N, P, &(int){ N % 3 })) \
    X(PAPI_get_shared_lib_info()) X(PAPI_get_thr_specific(N, P)) X(PAPI_get_virt_cyc()) \
    X(PAPI_hl_read(T)) X(PAPI_hl_region_begin(T)) X(PAPI_hl_region_end(T)) X(PAPI_hl_stop()) \
    X(PAPI_ipc(P, P, P, P)) X(PAPI_is_initialized()) X(PAPI_library_init(N)) \
    X(PAPI_list_events(S, P, &(int){ N })) X(PAPI_list_threads(P, &(int){ N % 9 })) \
    X(PAPI_num_cmp_hwctrs(N)) X(PAPI_num_counters()) X(PAPI_num_events(S)) \
    X(PAPI_overflow(S, N, N % 2 * 500000, N, ignore_overflow)) X(PAPI_overflow(S, N, N, N, NULL)) \
    X(PAPI_profil(NULL, N, NULL, N, S, N, N, N)) X(PAPI_query_event(N)) \
    X(PAPI_query_named_event(T)) X(PAPI_rate_stop()) X(PAPI_read(S, P)) X(PAPI_read_ts(S, P, P)) \
    X(PAPI_read_counters(P, N)) X(PAPI_register_thread()) X(PAPI_remove_event(S, N)) \
    X(PAPI_remove_events(S, P, N % 3)) X(PAPI_remove_named_event(S, T)) X(PAPI_reset(S)) \
    X(PAPI_set_cmp_domain(N, N)) X(PAPI_set_cmp_granularity(N, N)) X(PAPI_set_multiplex(S)) \
    X(PAPI_set_opt(S, P)) X(PAPI_set_thr_specific(N, P)) X(PAPI_sprofil(P, N % 2, S, N, N, N)) \
    X(PAPI_start(S)) X(PAPI_start(S % 8)) X(PAPI_start_counters(&(int){ N }, 1)) X(PAPI_state(S, P)) \
    X(PAPI_stop(S, P)) X(PAPI_stop_counters(P, N)) X(PAPI_strerror(N % 40)) X(PAPI_thread_id()) \
    X(PAPI_thread_init(NULL)) X(PAPI_unlock(N)) X(PAPI_unregister_thread()) X(PAPI_write(S, P))
/* clang-format on */

static void make_every_call(uint64_t *seed)
{
    union room *room = malloc(sizeof *room);

#define MAKE(call)                                                                                 \
    memset(room, 0, sizeof room->option);                                                          \
    errno = EDOM;                                                                                  \
    (void)(call);                                                                                  \
    if (errno != EDOM)                                                                             \
        fail_msg("%s changed errno", #call);
    CALLS(MAKE)
    free(room);
}

static void begin_life(void)
{
    int code;

    PAPI_library_init(PAPI_VER_CURRENT);
    for (size_t i = 0; i < LENGTH(good_codes); i++)
        if (PAPI_event_name_to_code(i ? CLOCK : FAULTS, &code) == PAPI_OK)
            good_codes[i] = code;
}

static void check_it_still_counts(void)
{
    PAPI_shutdown();
    init();
    assert_between(measure(set_of(FAULTS), 5000), 5000, 5000 + TASK_SLACK);
    PAPI_shutdown();
}

static void call_in_child(void)
{
    for (int round = 0; round < 5; round++)
        make_every_call(&seeds);
    check_it_still_counts();
    _exit(0);
}

ISOLATED_TEST(before_init_during_and_after_shutdown)
{
    setenv("PAPI_OUTPUT_DIRECTORY", scratch_folder(), 1);
    for (int round = 0; round < 300; round++) {
        make_every_call(&seeds);
        if (round % 50 == 25)
            expect_success(start_child(call_in_child));
        if (round % 50 == 49)
            PAPI_shutdown();
        else if (round % 50 == 0)
            begin_life();
    }
    check_it_still_counts();
    assert_string_equal(setlocale(LC_ALL, NULL), "C");
    remove_scratch();
    _exit(0);
}

static void *call_in_thread(void *seed)
{
    for (int round = 0; round < 150; round++) {
        make_every_call(seed);
        if (next_random(seed) % 60 == 0)
            PAPI_shutdown();
        begin_life();
    }
    return NULL;
}

ISOLATED_TEST(from_many_threads_on_the_same_sets)
{
    pthread_t threads[4];
    uint64_t thread_seeds[] = { 1, 2, 3, 4 };

    setenv("PAPI_OUTPUT_DIRECTORY", scratch_folder(), 1);
    for (size_t i = 0; i < LENGTH(threads); i++)
        assert_ok(pthread_create(&threads[i], NULL, call_in_thread, &thread_seeds[i]));
#ifndef WITH_SANITIZER /* whose own locks do not survive a fork among threads */
    for (int i = 0; i < 10; i++)
        expect_success(start_child(call_in_child));
#endif
    for (size_t i = 0; i < LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
    check_it_still_counts();
    remove_scratch();
    _exit(0);
}

static _Atomic bool has_lived_enough;

static void *live_many_lives(void *unused)
{
    for (int i = 0; i < 20000; i++) {
        PAPI_library_init(PAPI_VER_CURRENT);
        PAPI_shutdown();
    }
    has_lived_enough = true;
    return unused;
}

ISOLATED_TEST(a_call_that_meets_an_init_halfway_does_not_succeed)
{
    pthread_t thread;
    int status;

    assert_ok(pthread_create(&thread, NULL, live_many_lives, NULL));
    while (!has_lived_enough) {
        int result = PAPI_state(9999, &status);

        assert_true(result == PAPI_ENOINIT || result == PAPI_ENOEVST);
    }
    pthread_join(thread, NULL);
    _exit(0);
}

static int crossed_sets[2];
static pthread_barrier_t crossing;

/* Each thread's signals come while it is inside a call on the other's set. */
static void *read_the_other_set(void *own)
{
    int *set = own;
    long long value;

    *set = set_of(CLOCK);
    assert_ok(PAPI_overflow(*set, good_codes[1], 100000, 0, ignore_overflow));
    assert_ok(PAPI_start(*set));
    pthread_barrier_wait(&crossing);
    for (int i = 0; i < 20000; i++)
        assert_int_not_equal(PAPI_read(crossed_sets[set == crossed_sets], &value), PAPI_ECNFLCT);
    pthread_barrier_wait(&crossing);
    PAPI_stop(*set, &value);
    return NULL;
}

ISOLATED_TEST(overflows_do_not_wait_for_each_other)
{
    pthread_t thread;

    begin_life();
    assert_ok(pthread_barrier_init(&crossing, NULL, 2));
    assert_ok(pthread_create(&thread, NULL, read_the_other_set, &crossed_sets[0]));
    read_the_other_set(&crossed_sets[1]);
    pthread_join(thread, NULL);
    _exit(0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(before_init_during_and_after_shutdown),
        ISOLATED(from_many_threads_on_the_same_sets),
        ISOLATED(a_call_that_meets_an_init_halfway_does_not_succeed),
        ISOLATED(overflows_do_not_wait_for_each_other),
    };

    require_perf();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
