/* PAPI's timers. They need no init. */
#include <papi.h>

#include "base/clock.h"
#include "base/guest/locks.h"
#include "compat/papi/machine/hardware.h"

/* The wall clock never jumps, but starts from the time of day, as PAPI's does. */
static uint64_t epoch_offset_ns;

AT_LOAD_CLIENTS static void find_epoch(void)
{
    epoch_offset_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
}

static long long ns_to_cycles(uint64_t ns)
{
    uint64_t mhz = (uint64_t)hardware_cycle_mhz();
    uint64_t cycles = ns / NS_PER_US * mhz + ns % NS_PER_US * mhz / NS_PER_US;

    return (long long)cycles;
}

long long PAPI_get_real_nsec(void)
{
    return (int64_t)(clock_ns(CLOCK_MONOTONIC) + epoch_offset_ns);
}

long long PAPI_get_real_usec(void)
{
    return PAPI_get_real_nsec() / (long long)NS_PER_US;
}

long long PAPI_get_real_cyc(void)
{
#if defined(__x86_64__)
    return (long long)__builtin_ia32_rdtsc();
#else
    return ns_to_cycles(clock_ns(CLOCK_MONOTONIC));
#endif
}

long long PAPI_get_virt_nsec(void)
{
    return (long long)clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

long long PAPI_get_virt_usec(void)
{
    return PAPI_get_virt_nsec() / (long long)NS_PER_US;
}

long long PAPI_get_virt_cyc(void)
{
    return ns_to_cycles(clock_ns(CLOCK_THREAD_CPUTIME_ID));
}
