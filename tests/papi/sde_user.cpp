// A library that exports counters through sde_lib.hpp, and a check of what PAPI reads from them.
#include <papi.h>
#include <sde_lib.hpp>

static double half_of(int *number)
{
    return *number / 2.0;
}

int main()
{
    static int depth = 3;
    papi_sde::PapiSde sde("Solver");
    std::unique_ptr<papi_sde::PapiSde::CreatedCounter> steps(sde.create_counter("steps", 0));
    int set = PAPI_NULL;
    long long values[3];
    double half;

    sde.register_counter("depth", PAPI_SDE_INSTANT, depth);
    sde.register_counter_cb("half", PAPI_SDE_INSTANT, half_of, depth);
    PAPI_library_init(PAPI_VER_CURRENT);
    PAPI_create_eventset(&set);
    PAPI_add_named_event(set, "sde:::Solver::steps");
    PAPI_add_named_event(set, "sde:::Solver::depth");
    PAPI_add_named_event(set, "sde:::Solver::half");
    PAPI_start(set);
    ++(*steps += 4);
    if (PAPI_stop(set, values) != PAPI_OK)
        return 1;
    std::memcpy(&half, &values[2], sizeof half);
    return values[0] == 5 && values[1] == 3 && half == 1.5 ? 0 : 1;
}
