/* Overflow, profiles, multiplexing, writes, rates, PAPI 5's calls, devices and users' events. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#include "papi_support.h"

static volatile int overflows;
static volatile int bad_overflows;

static void on_overflow(int set, void *address, long long vector, void *context)
{
    long long values[2];
    int indexes[2];
    int count = 2;

    overflows++;
    bad_overflows += !address || !context || PAPI_read(set, values) != PAPI_OK ||
                     PAPI_get_overflow_event_index(set, vector, indexes, &count) != PAPI_OK ||
                     count != 1 || indexes[0] != PAPI_num_events(set) - 1;
}

static void ignore(int signal_number)
{
    (void)signal_number;
}

ISOLATED_TEST(overflow_follows_its_event_and_leaves_the_hosts_timers_alone)
{
    struct itimerval timer = { { 100, 0 }, { 100, 0 } };
    int state;

    signal(SIGPROF, ignore);
    setitimer(ITIMER_PROF, &timer, NULL);
    init();

    int set = set_of(MINOR);
    papi_ok(PAPI_add_named_event(set, FAULTS));
    papi_ok(PAPI_overflow(set, code_of(FAULTS), 1000, 0, on_overflow));
    measure(set, 10500);
    assert_int_equal(overflows, 10);
    papi_ok(PAPI_remove_named_event(set, MINOR));
    measure(set, 5500);
    assert_int_equal(overflows, 15);

    papi_ok(PAPI_overflow(set, code_of(FAULTS), 1000, PAPI_OVERFLOW_FORCE_SW, on_overflow));
    papi_ok(PAPI_start(set));
    for (int i = 0; i < 3; i++) {
        touch_pages(1000);
        /* On a busy machine, many ticks of the kernel's timer may pass this thread by. */
        for (int wait = 0; wait < 500 && overflows < 16 + i; wait++)
            spin_ns(10 * MS);
    }
    papi_ok(PAPI_state(set, &state));
    papi_ok(PAPI_stop(set, NULL));
    assert_int_equal(state, PAPI_RUNNING | PAPI_OVERFLOWING);
    assert_true(overflows == 18 && bad_overflows == 0);

    papi_ok(PAPI_overflow(set, code_of(FAULTS), 0, 0, NULL));
    assert_between(measure(set, 3000), 3000, 3000 + TASK_SLACK);
    assert_int_equal(overflows, 18);
    PAPI_shutdown();
    getitimer(ITIMER_PROF, &timer);
    assert_true(timer.it_interval.tv_sec == 100 && signal(SIGPROF, SIG_IGN) == ignore);
}

ISOLATED_TEST(a_profile_puts_samples_where_they_happen)
{
    enum {
        BUCKETS = 64
    };
    static unsigned long long near[BUCKETS + 1];
    static unsigned long long elsewhere;
    /* A bucket for every 16 bytes, and one for all other addresses. */
    PAPI_sprofil_t ranges[] = {
        { &elsewhere, sizeof elsewhere, NULL, 2 },
        { near, BUCKETS * sizeof *near, (vptr_t)touch_pages, 131072 / 16 },
    };
    unsigned long long sum = 0;
    unsigned short strays = USHRT_MAX - 2;

    init();

    int set = set_of(FAULTS);
    papi_ok(PAPI_sprofil(ranges, 2, set, code_of(FAULTS), 1000, PAPI_PROFIL_BUCKET_64));
    measure(set, 20500);
    for (int i = 0; i <= BUCKETS; i++)
        sum += near[i];
    assert_true(sum + elsewhere == 20 && near[BUCKETS] == 0);
#ifndef WITH_SANITIZER /* which delays signals */
    assert_between((long long)sum, 19, 20);
#endif

    papi_ok(PAPI_profil(&strays, sizeof strays, NULL, 2, set, code_of(FAULTS), 1000, 0));
    measure(set, 10500);
    assert_int_equal(strays, USHRT_MAX);
}

ISOLATED_TEST(a_multiplexed_set_of_software_events_is_exact)
{
    init();

    int set = set_of(FAULTS);
    papi_ok(PAPI_multiplex_init());
    assert_papi(PAPI_get_multiplex(set), 0);
    papi_ok(PAPI_set_multiplex(set));
    papi_ok(PAPI_add_named_event(set, CLOCK));
    assert_papi(PAPI_get_multiplex(set), 1);
    assert_between(measure(set, 4000), 4000, 4000 + TASK_SLACK);
}

ISOLATED_TEST(written_counts_go_on_until_they_are_zeroed)
{
    long long value = 1000000;

    init();

    int set = set_of(FAULTS);
    measure(set, 1);
    papi_ok(PAPI_start(set));
    touch_pages(3000);
    papi_ok(PAPI_write(set, &value));
    touch_pages(2000);
    papi_ok(PAPI_stop(set, &value));
    assert_faults(value, 1002000);
    assert_faults(measure(set, 500), 500);
}

ISOLATED_TEST(papi_5s_counters_need_no_init)
{
    long long values[2] = { 0 };
    int codes[2];

    assert_papi(PAPI_stop_counters(values, 2), PAPI_ENOTRUN);
    assert_papi(PAPI_read_counters(values, 2), PAPI_EINVAL);
    assert_true(PAPI_num_counters() >= 0);
    codes[0] = code_of(FAULTS);
    codes[1] = PAPI_FNV_INS;
    assert_papi(PAPI_start_counters(codes, 2), PAPI_ENOEVNT);
    codes[1] = code_of(CLOCK);
    papi_ok(PAPI_start_counters(codes, 2));
    assert_papi(PAPI_start_counters(codes, 2), PAPI_EINVAL);
    touch_pages(3000);
    assert_papi(PAPI_read_counters(values, 1), PAPI_EINVAL);
    papi_ok(PAPI_read_counters(values, 2));
    assert_between(values[0], 3000, 3000 + TASK_SLACK);
    touch_pages(10000);
    papi_ok(PAPI_accum_counters(values, 2));
    assert_between(values[0], 13000, 13000 + TASK_SLACK);
    touch_pages(2000);
    papi_ok(PAPI_stop_counters(values, 2));
    assert_faults(values[0], 2000);

    papi_ok(PAPI_start_counters(codes, 1));
    PAPI_shutdown();
    papi_ok(PAPI_start_counters(codes, 1));
}

static char *write_events_file(const char *text)
{
    static char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/events.csv", scratch_folder());

    FILE *file = fopen(path, "w");
    fputs(text, file);
    fclose(file);
    return path;
}

ISOLATED_TEST(rates_cover_the_time_since_the_last_call_or_the_first)
{
    float real_time, cpu_time, rate;
    long long count, reference, core;

    setenv("PAPI_CSV_EVENT_FILE", write_events_file("PRESET,PAPI_FP_OPS,NOT_DERIVED," FAULTS), 1);
    papi_ok(PAPI_flops(&real_time, &cpu_time, &count, &rate));
    assert_true(count == 0 && real_time == 0 && rate == 0);
    for (long round = 1; round <= 2; round++) {
        touch_pages(10000);
        papi_ok(PAPI_flops(&real_time, &cpu_time, &count, &rate));
        assert_between(count, 10000 * round, 10000 * round + TASK_SLACK);
    }

    papi_ok(PAPI_flops_rate(PAPI_FP_OPS, &real_time, &cpu_time, &count, &rate));
    for (int round = 0; round < 2; round++) {
        touch_pages(10000);
        nap(20);
        papi_ok(PAPI_flops_rate(PAPI_FP_OPS, &real_time, &cpu_time, &count, &rate));
        assert_between(count, 10000, 10000 + TASK_SLACK);
        assert_between((long long)(rate * cpu_time * 1e6), count - 10, count + 10);
        assert_true(real_time > cpu_time + 0.015);
    }

    papi_ok(PAPI_epc(code_of(MINOR), &real_time, &cpu_time, &reference, &core, &count, &rate));
    touch_pages(5000);
    papi_ok(PAPI_epc(code_of(MINOR), &real_time, &cpu_time, &reference, &core, &count, &rate));
    assert_between(count, 5000, 5000 + TASK_SLACK);
    assert_true(rate > 0 && core != 0 && reference != 0);
    papi_ok(PAPI_rate_stop());
    assert_papi(PAPI_rate_stop(), PAPI_ENOEVNT);
}

ISOLATED_TEST(a_file_of_events_reads_the_same_however_it_was_saved)
{
    static const char *const files[] = {
        "# Mine.\nCPU,no_such_cpu\nEVENT,TRIPLE,NOT_DERIVED,NO_SUCH_EVENT\nCPU,other\nCPU,perf\n"
        "EVENT,BOTH,DERIVED_ADD," FAULTS "," MINOR "\n"
        "EVENT,TRIPLE,DERIVED_POSTFIX,N0|N1|+|,BOTH," FAULTS ",LDESC,\"It's three, really\"\n",

        "\xef\xbb\xbf\r\n  cpu perf \r\n,,,\r\n\"# Mine, too\",,\r\n"
        "event , Both , derived_infix , \"N0 * 2\" , faults ,,,\r\n\r\n"
        "\"EVENT\",\"TRIPLE\",DERIVED_SUB,BOTH,major-faults\r\n"
        "EVENT,TRIPLE,DERIVED_INFIX,N0+(N1*1),both,faults,ldesc,'It's three, really'",

        "CPU,other,perf\nEVENT,BOTH,DERIVED_POSTFIX,N0|#|*|#|/|2|*|,faults\n"
        "EVENT,TRIPLE,DERIVED_ADD,BOTH,faults,LDESC,\"It's three, really\"\n"
        "CPU\tother # not perf\nEVENT,TRIPLE,NOT_DERIVED,faults\n",

        ("# Old line ends\rEVENT,BOTH,DERIVED_ADD,faults,faults\r"
         "EVENT,TRIPLE,DERIVED_ADD,BOTH,faults,LDESC,\"It's three, really\"\r"),
    };
    static PAPI_event_info_t info;

    for (size_t i = 0; i < LENGTH(files); i++) {
        int code = PAPI_UE_MASK;

        init();
        assert_papi(PAPI_query_named_event("TRIPLE"), PAPI_ENOEVNT);
        papi_ok(PAPI_set_opt(PAPI_USER_EVENTS_FILE,
                             &(PAPI_option_t){ .events_file = write_events_file(files[i]) }));
        assert_between(measure(set_of("TRIPLE"), 10000), 30000, 30000 + 3 * TASK_SLACK);
        papi_ok(PAPI_enum_event(&code, PAPI_ENUM_FIRST));
        papi_ok(PAPI_enum_event(&code, PAPI_ENUM_EVENTS));
        papi_ok(PAPI_get_event_info(code, &info));
        assert_string_equal(info.symbol, "TRIPLE");
        assert_string_equal(info.long_descr, "It's three, really");
        assert_papi(PAPI_enum_event(&code, PAPI_ENUM_EVENTS), PAPI_ENOEVNT);
        PAPI_shutdown();
    }
}

ISOLATED_TEST(a_bad_line_is_named_and_the_others_are_kept)
{
    static const char *const cases[][2] = {
        { "EVENT;A;DERIVED_ADD;cs;cs", "a comma" },
        { "EVENT,A,DERIVED_MUL,cs,cs", "'DERIVED_MUL'" },
        { "EVENT,A,DERIVED_INFIX,N0+N1,cs", "only 1 events" },
        { "EVENT,A,DERIVED_INFIX,N0*2#,cs", "formula" },
        { "EVENT,A,DERIVED_POSTFIX,N0|2#|*|,cs", "formula" },
        { "EVENT,A,NOT_DERIVED,cs,faults", "takes 1" },
        { "EVENT,A,NOT_DERIVED,page-fault", "did you mean" },
    };
    char text[256];

    init();
    for (size_t i = 0; i < LENGTH(cases); i++) {
        snprintf(text, sizeof text, "\n%s\nEVENT,GOOD%zu,NOT_DERIVED,faults\n", cases[i][0], i);

        int result = PAPI_set_opt(PAPI_USER_EVENTS_FILE,
                                  &(PAPI_option_t){ .events_file = write_events_file(text) });
        assert_contains(PAPI_strerror(result), "events.csv:2: ");
        assert_contains(PAPI_strerror(result), cases[i][1]);
        snprintf(text, sizeof text, "GOOD%zu", i);
        papi_ok(PAPI_query_named_event(text));
    }
    assert_papi(PAPI_set_opt(PAPI_USER_EVENTS_FILE, &(PAPI_option_t){ .events_file = "/no/such" }),
                PAPI_ESYS);
}

ISOLATED_TEST(hardware_and_devices_are_read_from_the_kernels_files)
{
    unsigned value;
    void *type;

    fake_file("/proc/cpuinfo", "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel name\t: Xeon\n"
                               "model\t\t: 143\nstepping\t: 8\ncpu MHz\t\t: 2100.5");
    fake_file("/sys/devices/system/cpu/online", "0-3");
    for (int cpu = 0; cpu < 4; cpu++) {
        char path[128];

        snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list",
                 cpu);
        fake_file(path, cpu % 2 ? "1,3" : "0,2");
        snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/core_siblings_list",
                 cpu);
        fake_file(path, cpu % 2 ? "1,3" : "0,2");
    }
    fake_file("/sys/devices/system/cpu/cpu0/cache/index0/level", "2");
    fake_file("/sys/devices/system/cpu/cpu0/cache/index0/size", "2048K");
    init();

    const PAPI_hw_info_t *cpu = PAPI_get_hardware_info();
    assert_true(cpu->sockets == 2 && cpu->cores == 1 && cpu->threads == 2 && cpu->totalcpus == 4);
    assert_true(cpu->vendor == PAPI_VENDOR_INTEL && cpu->model == 143 && cpu->cpu_max_mhz == 2100);
    papi_ok(PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__ALL, &type));
    papi_ok(PAPI_get_dev_attr(type, 0, PAPI_DEV_ATTR__CPU_UINT_L2U_CACHE_SIZE, &value));
    assert_int_equal(value, 2 << 20);
    papi_ok(PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__CUDA, &type));
    assert_papi(PAPI_enum_dev_type(PAPI_DEV_TYPE_ENUM__CUDA, &type), PAPI_EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(overflow_follows_its_event_and_leaves_the_hosts_timers_alone),
        ISOLATED(a_profile_puts_samples_where_they_happen),
        ISOLATED(a_multiplexed_set_of_software_events_is_exact),
        ISOLATED(written_counts_go_on_until_they_are_zeroed),
        ISOLATED(papi_5s_counters_need_no_init),
        ISOLATED(rates_cover_the_time_since_the_last_call_or_the_first),
        ISOLATED(a_file_of_events_reads_the_same_however_it_was_saved),
        ISOLATED(a_bad_line_is_named_and_the_others_are_kept),
        ISOLATED(hardware_and_devices_are_read_from_the_kernels_files),
    };

    require_perf();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
