/* The calls that count with one hidden set on each thread: the rates, and PAPI 5's. */
#include <string.h>

#include "base/clock.h"
#include "base/guest/guest.h"
#include "base/guest/locks.h"
#include "compat/papi/errors.h"
#include "compat/papi/library.h"
#include "compat/papi/state.h"

enum use {
    UNUSED,
    COUNTERS,
    IPC,
    EPC,
    RATE,
    TOTAL_RATE
};
enum {
    RATE_EVENTS_MAX = 3
};

static _Thread_local struct {
    enum use use;
    int code; /* of a rate's event */
    int set;
    unsigned generation;
    long long first_real_ns, first_cpu_ns;
    long long real_ns, cpu_ns; /* at the last call */
    long long total;
} hidden;

static pthread_key_t exit_key;
static bool has_exit_key;

/* A shutdown, on any thread, destroys the set, and a fork stops it. */
static enum use current_use(void)
{
    int state = 0;

    if (hidden.use != UNUSED && (!papi_is_ready() || hidden.generation != papi_generation()))
        hidden.use = UNUSED;
    if (hidden.use != UNUSED && PAPI_state(hidden.set, &state) == PAPI_OK && state & PAPI_RUNNING)
        return hidden.use;
    return UNUSED;
}

static void discard(void)
{
    GUEST_CALL;

    if (current_use() != UNUSED)
        PAPI_stop(hidden.set, NULL);
    if (hidden.use != UNUSED) {
        PAPI_cleanup_eventset(hidden.set);
        PAPI_destroy_eventset(&hidden.set);
    }
    hidden.use = UNUSED;
}

static void on_thread_exit(void *unused)
{
    (void)unused;
    discard();
}

AT_LOAD_CLIENTS static void watch_exits(void)
{
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
}

static int start(enum use use, const int *codes, int count)
{
    GUEST_CALL;

    discard();
    hidden.set = PAPI_NULL;

    int result = papi_ensure_ready();
    if (result < 0 || (result = PAPI_create_eventset(&hidden.set)) < 0)
        return result;
    hidden.use = use;
    hidden.generation = papi_generation();
    if (has_exit_key)
        pthread_setspecific(exit_key, &hidden);
    for (int i = 0; i < count && result == PAPI_OK; i++)
        result = PAPI_add_event(hidden.set, codes[i]);
    hidden.total = 0;
    hidden.first_real_ns = hidden.real_ns = PAPI_get_real_nsec();
    hidden.first_cpu_ns = hidden.cpu_ns = PAPI_get_virt_nsec();
    if (result == PAPI_OK)
        result = PAPI_start(hidden.set);
    if (result < 0)
        discard();
    return result;
}

/* ---- PAPI 5's counters ---- */

int PAPI_num_counters(void)
{
    int result = papi_ensure_ready();

    return result < 0 ? result : PAPI_num_hwctrs();
}

int PAPI_start_counters(int *codes, int count)
{
    if (!codes || count <= 0)
        return papi_fail(PAPI_EINVAL, "the array of events is NULL or empty");
    if (current_use() != UNUSED)
        return papi_fail(PAPI_EINVAL, "this thread is counting; call PAPI_stop_counters first");
    return start(COUNTERS, codes, count);
}

static int check_counters(const long long *values, int count)
{
    if (current_use() != COUNTERS)
        return papi_fail(PAPI_EINVAL, "call PAPI_start_counters on this thread first");
    if (!values || count < PAPI_num_events(hidden.set))
        return papi_fail(PAPI_EINVAL, "the array needs room for %d", PAPI_num_events(hidden.set));
    return PAPI_OK;
}

int PAPI_read_counters(long long *values, int count)
{
    int result = check_counters(values, count);

    if (result < 0)
        return result;
    memset(values, 0, (size_t)PAPI_num_events(hidden.set) * sizeof *values);
    return PAPI_accum(hidden.set, values);
}

int PAPI_accum_counters(long long *values, int count)
{
    int result = check_counters(values, count);

    return result < 0 ? result : PAPI_accum(hidden.set, values);
}

int PAPI_stop_counters(long long *values, int count)
{
    enum use use = current_use();
    int result = PAPI_OK;

    if (use == UNUSED)
        return papi_fail(PAPI_ENOTRUN, "call PAPI_start_counters on this thread first");
    if (use == COUNTERS && (values || count > 0)) {
        if ((result = check_counters(values, count)) < 0)
            return result;
        result = PAPI_stop(hidden.set, values);
    }
    discard();
    return result;
}

/* ---- Rates ---- */

struct interval {
    long long counts[RATE_EVENTS_MAX];
    long long real_ns;
    long long cpu_ns;
};

/* All zeros at the first call, and at one that measures something else than the last. */
static int next_interval(struct interval *interval, enum use use, const int *codes, int count)
{
    enum use current = current_use();

    *interval = (struct interval){ 0 };
    if (current == COUNTERS)
        return papi_fail(PAPI_EINVAL, "this thread is counting; call PAPI_stop_counters first");
    if (current != use || hidden.code != codes[0]) {
        hidden.code = codes[0];
        return start(use, codes, count);
    }

    int result = PAPI_accum(hidden.set, interval->counts);
    long long real_ns = PAPI_get_real_nsec();
    long long cpu_ns = PAPI_get_virt_nsec();

    interval->real_ns = real_ns - hidden.real_ns;
    interval->cpu_ns = cpu_ns - hidden.cpu_ns;
    hidden.real_ns = real_ns;
    hidden.cpu_ns = cpu_ns;
    hidden.total += interval->counts[0];
    return result;
}

static float seconds(long long ns)
{
    return (float)((double)ns / NS_PER_S);
}

static float ratio(double part, long long whole)
{
    return whole > 0 ? (float)(part / (double)whole) : 0;
}

static int measure_rate(enum use use, int code, float *real_time, float *cpu_time, long long *count,
                        float *millions_per_second)
{
    struct interval interval;

    if (!real_time || !cpu_time || !count || !millions_per_second)
        return papi_fail(PAPI_EINVAL, "a place for a rate's results is NULL");

    int result = next_interval(&interval, use, &code, 1);
    if (result < 0)
        return result;
    *real_time = seconds(use == RATE ? interval.real_ns : hidden.real_ns - hidden.first_real_ns);
    *cpu_time = seconds(use == RATE ? interval.cpu_ns : hidden.cpu_ns - hidden.first_cpu_ns);
    *count = use == RATE ? interval.counts[0] : hidden.total;
    *millions_per_second = ratio((double)interval.counts[0] * NS_PER_US, interval.cpu_ns);
    return PAPI_OK;
}

int PAPI_flips_rate(int code, float *real_time, float *cpu_time, long long *instructions,
                    float *millions_per_second)
{
    if (IS_PRESET(code) && code != PAPI_FP_INS && code != PAPI_VEC_SP && code != PAPI_VEC_DP)
        return papi_fail(PAPI_ENOEVNT, "its presets are PAPI_FP_INS, PAPI_VEC_SP and PAPI_VEC_DP");
    return measure_rate(RATE, code, real_time, cpu_time, instructions, millions_per_second);
}

int PAPI_flops_rate(int code, float *real_time, float *cpu_time, long long *operations,
                    float *millions_per_second)
{
    if (IS_PRESET(code) && code != PAPI_FP_OPS && code != PAPI_SP_OPS && code != PAPI_DP_OPS)
        return papi_fail(PAPI_ENOEVNT, "its presets are PAPI_FP_OPS, PAPI_SP_OPS and PAPI_DP_OPS");
    return measure_rate(RATE, code, real_time, cpu_time, operations, millions_per_second);
}

int PAPI_flips(float *real_time, float *cpu_time, long long *instructions,
               float *millions_per_second)
{
    return measure_rate(TOTAL_RATE, PAPI_FP_INS, real_time, cpu_time, instructions,
                        millions_per_second);
}

int PAPI_flops(float *real_time, float *cpu_time, long long *operations, float *millions_per_second)
{
    return measure_rate(TOTAL_RATE, PAPI_FP_OPS, real_time, cpu_time, operations,
                        millions_per_second);
}

int PAPI_ipc(float *real_time, float *cpu_time, long long *instructions, float *ipc)
{
    struct interval interval;

    if (!real_time || !cpu_time || !instructions || !ipc)
        return papi_fail(PAPI_EINVAL, "a place for a rate's results is NULL");

    int result = next_interval(&interval, IPC, (int[]){ PAPI_TOT_INS, PAPI_TOT_CYC }, 2);
    if (result < 0)
        return result;
    *real_time = seconds(interval.real_ns);
    *cpu_time = seconds(interval.cpu_ns);
    *instructions = interval.counts[0];
    *ipc = ratio((double)interval.counts[0], interval.counts[1]);
    return PAPI_OK;
}

/* Appends a kind of cycles if the CPU has it. Returns its index, or -1. */
static int add_cycles(int *codes, int *count, int cycles)
{
    if (codes[0] == cycles)
        return 0;
    papi_begin_quiet();

    bool is_available = PAPI_query_event(cycles) == PAPI_OK;
    papi_end_quiet();
    if (!is_available)
        return -1;
    codes[*count] = cycles;
    return (*count)++;
}

int PAPI_epc(int code, float *real_time, float *cpu_time, long long *reference_cycles,
             long long *core_cycles, long long *events, float *events_per_cycle)
{
    static _Thread_local int core, reference;
    int codes[RATE_EVENTS_MAX] = { code ? code : PAPI_TOT_INS };
    int count = 1;
    struct interval interval;

    if (!real_time || !cpu_time || !reference_cycles || !core_cycles || !events ||
        !events_per_cycle)
        return papi_fail(PAPI_EINVAL, "a place for a rate's results is NULL");
    if ((current_use() != EPC || hidden.code != codes[0]) && papi_ensure_ready() == PAPI_OK) {
        core = add_cycles(codes, &count, PAPI_TOT_CYC);
        reference = add_cycles(codes, &count, PAPI_REF_CYC);
    }

    int result = next_interval(&interval, EPC, codes, count);
    if (result < 0)
        return result;
    *real_time = seconds(interval.real_ns);
    *cpu_time = seconds(interval.cpu_ns);
    *events = interval.counts[0];
    *core_cycles = core < 0 ? TALLY_NO_COUNT : interval.counts[core];
    *reference_cycles = reference < 0 ? TALLY_NO_COUNT : interval.counts[reference];

    /* With no PMU, the cycles are those of the CPU time at the nominal rate. */
    long long nominal = interval.cpu_ns * PAPI_get_opt(PAPI_CLOCKRATE, NULL) / (long long)NS_PER_US;
    *events_per_cycle = ratio((double)*events, core < 0 ? nominal : *core_cycles);
    return PAPI_OK;
}

int PAPI_rate_stop(void)
{
    enum use use = current_use();

    if (use == UNUSED || use == COUNTERS)
        return papi_fail(PAPI_ENOEVNT, "this thread is measuring no rate");
    discard();
    return PAPI_OK;
}
