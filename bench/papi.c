/* PAPI's calls, in whichever libpapi.so is named: Tally's or the original. */
#include <dlfcn.h>
#include <stdlib.h>

#include <papi.h>

#include "contender.h"

/* clang-format off */
#define CALLS(X) \
    X(get_opt) X(library_init) X(event_name_to_code) X(create_eventset) X(add_event) X(start) \
    X(read) X(accum) X(stop) X(cleanup_eventset) X(destroy_eventset) \
    X(hl_region_begin) X(hl_region_end)
/* clang-format on */

static struct {
#define DECLARE(call) __typeof__(PAPI_##call) *call; /* NOLINT(bugprone-macro-parentheses) */
    CALLS(DECLARE)
} papi;

static int codes[2] = { PAPI_TOT_INS, PAPI_TOT_CYC };
static int set = PAPI_NULL;

static void load(const char *library)
{
    void *handle = dlopen(library, RTLD_NOW);

    if (!handle)
        give_up();
    setenv("PAPI_EVENTS",
           counts_hardware ? "PAPI_TOT_INS,PAPI_TOT_CYC" : "perf::PAGE-FAULTS,perf::MINOR-FAULTS",
           1);
    setenv("PAPI_OUTPUT_DIRECTORY", "/tmp", 1);
#define BIND(call) *(void **)&papi.call = dlsym(handle, "PAPI_" #call);
    CALLS(BIND)
}

static void initialise(void)
{
    MUST(papi.library_init(papi.get_opt(PAPI_LIB_VERSION, NULL) & ~0xffff));
    if (!counts_hardware) {
        MUST(papi.event_name_to_code("perf::PAGE-FAULTS", &codes[0]));
        MUST(papi.event_name_to_code("perf::MINOR-FAULTS", &codes[1]));
    }
}

static void open_set(void)
{
    MUST(papi.create_eventset(&set));
    MUST(papi.add_event(set, codes[0]));
    MUST(papi.add_event(set, codes[1]));
}

static inline void start(void)
{
    MUST(papi.start(set));
}

static void read_set(void)
{
    MUST(papi.read(set, counts));
}

static void accumulate(void)
{
    MUST(papi.accum(set, counts));
}

static inline void stop(void)
{
    MUST(papi.stop(set, counts));
}

static void count_loop(void)
{
    start();
    run_loop(BIAS_TURNS);
    stop();
}

static void close_set(void)
{
    MUST(papi.cleanup_eventset(set));
    MUST(papi.destroy_eventset(&set));
}

static void region(void)
{
    MUST(papi.hl_region_begin(region_name));
    MUST(papi.hl_region_end(region_name));
}

const struct contender papi_contender = {
    .load = load,
    .initialise = initialise,
    .open = open_set,
    .start = start,
    .read = read_set,
    .accumulate = accumulate,
    .stop = stop,
    .count_loop = count_loop,
    .close = close_set,
    .region = region,
};
