/* PAPI's core calls: events, sets, counting, options, timers and threads. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "papi_support.h"

ISOLATED_TEST(read_accum_reset_and_stop)
{
    long long values[2];
    long long sums[2] = { 50000, 0 };

    init();

    int set = set_of(FAULTS);
    papi_ok(PAPI_add_named_event(set, CLOCK));
    measure(set, 1);
    papi_ok(PAPI_start(set));
    touch_pages(1000);
    papi_ok(PAPI_read(set, values));
    assert_faults(values[0], 1000);
    assert_true(values[1] > 0);
    touch_pages(500);
    papi_ok(PAPI_accum(set, sums));
    assert_faults(sums[0], 51500);
    touch_pages(3000);
    papi_ok(PAPI_reset(set));
    touch_pages(700);
    papi_ok(PAPI_stop(set, NULL));
    papi_ok(PAPI_read(set, values));
    assert_faults(values[0], 700);
}

ISOLATED_TEST(init_checks_the_version_and_errors_always_have_text)
{
    int set = PAPI_NULL;

    assert_papi(PAPI_create_eventset(&set), PAPI_ENOINIT);
    assert_papi(PAPI_library_init(PAPI_VERSION_NUMBER(5, 7, 0, 0)), PAPI_EINVAL);

    const char *text = PAPI_strerror(PAPI_EINVAL);
    assert_int_equal(PAPI_is_initialized(), PAPI_NOT_INITED);
    init();
    init();
    assert_int_equal(PAPI_is_initialized(), PAPI_LOW_LEVEL_INITED);
    for (int code = 0; code > -PAPI_NUM_ERRORS; code--)
        assert_non_null(PAPI_strerror(code));
    assert_null(PAPI_strerror(-PAPI_NUM_ERRORS));
    assert_null(PAPI_strerror(1));

    assert_papi(PAPI_query_named_event("perf::PAGE-FALTS"), PAPI_ENOEVNT);
    assert_contains(PAPI_strerror(PAPI_ENOEVNT), "'perf::PAGE-FALTS': no such event; did you mean");
    assert_contains(text, "built for PAPI 5.7");
}

ISOLATED_TEST(names_and_codes_go_both_ways)
{
    static PAPI_event_info_t info;
    char name[PAPI_MAX_STR_LEN];
    int code = PAPI_PRESET_MASK;
    int count = 1;

    init();
    assert_int_equal(code_of("papi_tot_ins"), PAPI_TOT_INS);
    assert_int_equal(code_of(FAULTS), code_of("PERF::page-faults"));
    papi_ok(PAPI_enum_event(&code, PAPI_ENUM_FIRST));
    for (; PAPI_enum_event(&code, PAPI_ENUM_EVENTS) == PAPI_OK; count++) {
        papi_ok(PAPI_event_code_to_name(code, name));
        assert_int_equal(code_of(name), code);
        papi_ok(PAPI_get_event_info(code, &info));
        assert_int_equal(info.count > 0, PAPI_query_event(code) == PAPI_OK);
    }
    assert_int_equal(count, 110);

    code = PAPI_PRESET_MASK;
    papi_ok(PAPI_enum_event(&code, PAPI_PRESET_ENUM_TLB));
    assert_int_equal(code, PAPI_TLB_DM);
    papi_ok(PAPI_get_event_info(code_of(CLOCK), &info));
    assert_string_equal(info.symbol, CLOCK);
    assert_string_equal(info.units, "ns");
}

ISOLATED_TEST(every_event_said_to_be_available_counts)
{
    int available = 0;

    init();
    for (int kind = 0; kind < 2; kind++) {
        int code = kind ? PAPI_NATIVE_MASK : PAPI_PRESET_MASK;

        for (int step = PAPI_ENUM_FIRST; PAPI_enum_event(&code, step) == 0;
             step = PAPI_ENUM_EVENTS) {
            int set = bound_set();
            int query = PAPI_query_event(code);

            assert_papi(PAPI_add_event(set, code), query);
            assert_int_equal(PAPI_num_events(set), query == PAPI_OK);
            if (query == PAPI_OK)
                assert_true(measure(set, 1) >= 0);
            available += query == PAPI_OK;
            drop(set);
        }
    }
    assert_true(available >= 9);
}

ISOLATED_TEST(adding_stops_at_the_first_failure)
{
    long long values[2];
    int listed[4];
    int count = 4;

    init();

    int set = bound_set();
    int codes[] = { code_of(FAULTS), code_of(MAJOR), code_of(FAULTS), code_of(CLOCK) };
    assert_papi(PAPI_add_events(set, codes, 4), 2);
    assert_papi(PAPI_add_events(set, codes, 4), PAPI_ECNFLCT);
    papi_ok(PAPI_list_events(set, listed, &count));
    assert_true(count == 2 && listed[0] == codes[0] && listed[1] == codes[1]);

    measure(set, 2000);
    assert_papi(PAPI_add_event(set, PAPI_FNV_INS), PAPI_ENOEVNT);
    papi_ok(PAPI_read(set, values));
    assert_between(values[0], 2000, 2000 + TASK_SLACK);
    assert_papi(PAPI_remove_events(set, codes + 1, 3), 2);
    assert_int_equal(PAPI_num_events(set), 0);
}

ISOLATED_TEST(a_stale_handle_is_no_other_sets)
{
    long long value;

    init();

    int stale = set_of(FAULTS);
    drop(stale);
    for (int round = 0; round < 1000; round++) {
        int set = set_of(FAULTS);

        assert_between(set, 0, 40);
        if (round < 20)
            assert_papi(PAPI_read(stale, &value), PAPI_ENOEVST);
        drop(set);
    }
    stale = set_of(FAULTS);
    PAPI_shutdown();
    assert_papi(PAPI_start(stale), PAPI_ENOINIT);
    init();
    set_of(FAULTS);
    assert_papi(PAPI_start(stale), PAPI_ENOEVST);
}

ISOLATED_TEST(options_take_effect_before_or_after_adding)
{
    for (int late = 0; late < 2; late++) {
        struct worker worker = start_worker(20000);
        PAPI_option_t option;
        long long value;

        init();

        int set = late ? set_of(FAULTS) : bound_set();
        papi_ok(PAPI_attach(set, (unsigned long)worker.pid));
        if (!late)
            papi_ok(PAPI_add_named_event(set, FAULTS));
        option.attach.eventset = set;
        assert_papi(PAPI_get_opt(PAPI_ATTACH, &option), 1);
        assert_int_equal(option.attach.tid, worker.pid);
        papi_ok(PAPI_start(set));
        touch_pages(5000);
        finish_worker(worker);
        papi_ok(PAPI_stop(set, &value));
        assert_between(value, 20000, 20000 + TASK_SLACK);
        papi_ok(PAPI_detach(set));
        assert_between(measure(set, 3000), 3000, 3000 + TASK_SLACK);

        option.inherit = (PAPI_inherit_option_t){ set, PAPI_INHERIT_ALL };
        papi_ok(PAPI_set_opt(PAPI_INHERIT, &option));
        papi_ok(PAPI_start(set));
        finish_worker(start_worker(30000));
        papi_ok(PAPI_stop(set, &value));
        assert_between(value, 30000, 30000 + 2 * TASK_SLACK);
        PAPI_shutdown();
    }
}

ISOLATED_TEST(the_process_granularity_counts_every_thread)
{
    long long value;

    init();
    papi_ok(PAPI_set_granularity(PAPI_GRN_PROC));
    assert_papi(PAPI_get_opt(PAPI_DEFGRN, NULL), PAPI_GRN_PROC);

    int set = set_of(FAULTS);
    papi_ok(PAPI_start(set));
    touch_pages_in_thread(20000);
    papi_ok(PAPI_stop(set, &value));
    assert_between(value, 20000, 20000 + TASK_SLACK);
}

ISOLATED_TEST(timers_run_at_the_right_rates)
{
    long long real_us = PAPI_get_real_usec();
    long long real_cycles = PAPI_get_real_cyc();
    long long virtual_cycles = PAPI_get_virt_cyc();
    long long virtual_ns = PAPI_get_virt_nsec();

    spin_ns(30 * MS);
    nap(60);
    virtual_ns = PAPI_get_virt_nsec() - virtual_ns;
    virtual_cycles = PAPI_get_virt_cyc() - virtual_cycles;
    real_us = PAPI_get_real_usec() - real_us;
    assert_between(virtual_ns, 30 * MS, real_us * 1000 - 50 * MS);
    assert_true(virtual_cycles >= virtual_ns / 1000 * PAPI_get_opt(PAPI_CLOCKRATE, NULL));
    assert_true(PAPI_get_real_cyc() > real_cycles);
}

ISOLATED_TEST(the_machine_and_the_process_are_described)
{
    PAPI_dmem_info_t memory;
    const PAPI_address_map_t *program = &PAPI_get_executable_info()->address_info;
    const PAPI_hw_info_t *hardware = PAPI_get_hardware_info();
    const PAPI_shlib_info_t *libraries = PAPI_get_shared_lib_info();
    int found = 0;

    assert_int_equal(hardware->totalcpus, sysconf(_SC_NPROCESSORS_ONLN));
    assert_string_equal(program->name, "test_core");
    assert_in_range((uintptr_t)init, (uintptr_t)program->text_start, (uintptr_t)program->text_end);
    for (int i = 0; i < libraries->count; i++)
        found += strstr(libraries->map[i].name, "libpapi.so") != NULL;
    assert_int_equal(found, 1);
    assert_ptr_equal(PAPI_get_shared_lib_info(), libraries);
    papi_ok(PAPI_get_dmem_info(&memory));
    assert_between(memory.resident, 100, memory.size);
}

static pthread_barrier_t barrier;
static long guarded_count;

static unsigned long own_id(void)
{
    return (unsigned long)pthread_self();
}

static void *count_tasks(void *pages)
{
    long expected = *(long *)pages;
    void *stored;

    pthread_barrier_wait(&barrier);
    init();
    papi_ok(PAPI_thread_init(own_id));
    papi_ok(PAPI_set_thr_specific(PAPI_USR1_TLS, pages));
    for (int task = 0; task < 20; task++) {
        int set = set_of(FAULTS);

        *(long *)pages = (long)measure(set, expected);
        drop(set);
        papi_ok(PAPI_lock(PAPI_USR1_LOCK));
        guarded_count++;
        papi_ok(PAPI_unlock(PAPI_USR1_LOCK));
    }
    papi_ok(PAPI_get_thr_specific(PAPI_USR1_TLS, &stored));
    assert_ptr_equal(stored, pages);
    assert_int_equal(PAPI_thread_id(), own_id());

    /* It ends with a set running, and does not unregister. */
    papi_ok(PAPI_start(set_of(CLOCK)));
    return NULL;
}

ISOLATED_TEST(threads_race_to_init_and_each_counts_its_own)
{
    pthread_t threads[24];
    long pages[LENGTH(threads)];
    int descriptors = count_descriptors();
    int count;

    pthread_barrier_init(&barrier, NULL, LENGTH(threads));
    for (size_t i = 0; i < LENGTH(threads); i++) {
        pages[i] = 100 + 20 * (long)i;
        assert_ok(pthread_create(&threads[i], NULL, count_tasks, &pages[i]));
    }
    for (size_t i = 0; i < LENGTH(threads); i++) {
        pthread_join(threads[i], NULL);
        assert_faults(pages[i], 100 + 20 * (long)i);
    }
    assert_int_equal(guarded_count, 20 * LENGTH(threads));
    assert_int_equal(count_descriptors(), descriptors);
    papi_ok(PAPI_list_threads(NULL, &count));
    assert_int_equal(count, LENGTH(threads));
    PAPI_shutdown();
}

static void *start_elsewhere(void *set)
{
    papi_ok(PAPI_start(*(int *)set));
    touch_pages(20000);
    return NULL;
}

ISOLATED_TEST(a_set_counts_the_thread_that_filled_it)
{
    pthread_t thread;
    long long value;

    init();

    /* The second set borrows the first one's counters, which are too many. */
    int set = set_of(FAULTS);
    papi_ok(PAPI_add_named_event(set, CLOCK));
    drop(set);
    set = set_of(FAULTS);
    assert_ok(pthread_create(&thread, NULL, start_elsewhere, &set));
    pthread_join(thread, NULL);
    touch_pages(4000);
    papi_ok(PAPI_stop(set, &value));
    assert_between(value, 4000, 4000 + TASK_SLACK);
}

static void *read_until_gone(void *set)
{
    long long value;

    *(int *)set = set_of(FAULTS);
    papi_ok(PAPI_start(*(int *)set));
    pthread_barrier_wait(&barrier);
    while (PAPI_read(*(int *)set, &value) == PAPI_OK)
        continue;
    return NULL;
}

ISOLATED_TEST(shutdown_under_reading_threads_frees_everything)
{
    int descriptors = count_descriptors();

    for (int round = 0; round < 10; round++) {
        pthread_t threads[3];
        int sets[LENGTH(threads)];

        init();
        pthread_barrier_init(&barrier, NULL, LENGTH(threads) + 1);
        for (size_t i = 0; i < LENGTH(threads); i++)
            assert_ok(pthread_create(&threads[i], NULL, read_until_gone, &sets[i]));
        drop(set_of(MINOR));
        pthread_barrier_wait(&barrier);
        PAPI_shutdown();
        assert_int_equal(count_descriptors(), descriptors);
        for (size_t i = 0; i < LENGTH(threads); i++)
            pthread_join(threads[i], NULL);
    }
}

static int parents_set;

static void misuse_parents_set(void)
{
    assert_papi(PAPI_read(parents_set, (long long[1]){ 0 }), PAPI_ENOTRUN);
    assert_papi(PAPI_stop(parents_set, NULL), PAPI_ENOTRUN);
    papi_ok(PAPI_reset(parents_set));
    assert_between(measure(parents_set, 9000), 9000, 9000 + TASK_SLACK);
    PAPI_shutdown();
    init();
    assert_between(measure(set_of(FAULTS), 7000), 7000, 7000 + TASK_SLACK);
}

ISOLATED_TEST(a_forked_child_changes_nothing_for_its_parent)
{
    long long value;

    init();
    drop(set_of(FAULTS));
    parents_set = set_of(FAULTS);
    papi_ok(PAPI_start(parents_set));
    touch_pages(2000);
    expect_success(start_child(misuse_parents_set));
    touch_pages(2000);
    papi_ok(PAPI_stop(parents_set, &value));
    assert_between(value, 4000, 4000 + TASK_SLACK);
}

ISOLATED_TEST(context_switches_count_even_where_perf_is_forbidden)
{
    long long value;

    for (int round = 0; round < 2; round++) {
        init();

        int set = set_of("perf::CONTEXT-SWITCHES");
        papi_ok(PAPI_start(set));
        nap(20);
        papi_ok(PAPI_stop(set, &value));
        assert_between(value, 20, 400);
        PAPI_shutdown();
        forbid_perf(EACCES);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(read_accum_reset_and_stop),
        ISOLATED(init_checks_the_version_and_errors_always_have_text),
        ISOLATED(names_and_codes_go_both_ways),
        ISOLATED(every_event_said_to_be_available_counts),
        ISOLATED(adding_stops_at_the_first_failure),
        ISOLATED(a_stale_handle_is_no_other_sets),
        ISOLATED(options_take_effect_before_or_after_adding),
        ISOLATED(the_process_granularity_counts_every_thread),
        ISOLATED(timers_run_at_the_right_rates),
        ISOLATED(the_machine_and_the_process_are_described),
        ISOLATED(threads_race_to_init_and_each_counts_its_own),
        ISOLATED(a_set_counts_the_thread_that_filled_it),
        ISOLATED(shutdown_under_reading_threads_frees_everything),
        ISOLATED(a_forked_child_changes_nothing_for_its_parent),
        ISOLATED(context_switches_count_even_where_perf_is_forbidden),
    };

    require_perf();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
