/* What the tests of PAPI's calls share. */
#pragma once

#include <papi.h>

#include "support.h"

#define FAULTS "perf::PAGE-FAULTS"
#define MINOR "perf::MINOR-FAULTS"
#define MAJOR "perf::MAJOR-FAULTS"
#define CLOCK "perf::TASK-CLOCK"

#define assert_papi(call, code) check_papi((call), (code), #call, __FILE__, __LINE__)
#define papi_ok(call) assert_papi(call, PAPI_OK)

static inline void check_papi(int result, int code, const char *call, const char *file, int line)
{
    if (result != code) {
        print_error("%s gave %d, not %d: %s\n", call, result, code,
                    result < 0 ? PAPI_strerror(result) : "");
        _fail(file, line);
    }
}

static inline void init(void)
{
    assert_papi(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
}

static inline int code_of(const char *name)
{
    int code = 0;

    papi_ok(PAPI_event_name_to_code(name, &code));
    return code;
}

/* Empty, and ready for options. */
static inline int bound_set(void)
{
    int set = PAPI_NULL;

    papi_ok(PAPI_create_eventset(&set));
    papi_ok(PAPI_assign_eventset_component(set, 0));
    return set;
}

static inline int set_of(const char *name)
{
    int set = PAPI_NULL;

    papi_ok(PAPI_create_eventset(&set));
    papi_ok(PAPI_add_named_event(set, name));
    return set;
}

static inline void drop(int set)
{
    papi_ok(PAPI_cleanup_eventset(set));
    papi_ok(PAPI_destroy_eventset(&set));
}

/* The first event's count over a window with this many faults in it. */
static inline long long measure(int set, long pages)
{
    long long values[16];

    papi_ok(PAPI_start(set));
    touch_pages(pages);
    papi_ok(PAPI_stop(set, values));
    return values[0];
}
