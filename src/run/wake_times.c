#include "run/wake_times.h"

#include "base/containers/id_map.h"

/* Irregular wakes drift from the regular ones. The drift takes a new random value at every so
 * many wakes, and moves evenly in between. */
enum {
    WAKES_PER_DRIFT = 16,
    DRIFT_MAX_INTERVALS = WAKES_PER_DRIFT / 4
};

uint64_t next_regular_wake_ns(uint64_t after_ns, uint64_t interval_ns)
{
    return (after_ns / interval_ns + 1) * interval_ns;
}

/* The same in every process. */
static uint64_t random_below(uint64_t limit, uint64_t seed)
{
    return id_mix(1, id_mix(limit, seed)) % limit;
}

static uint64_t irregular_wake_ns(uint64_t number, uint64_t interval_ns)
{
    uint64_t from_ns = random_below(DRIFT_MAX_INTERVALS * interval_ns, number / WAKES_PER_DRIFT);
    uint64_t to_ns = random_below(DRIFT_MAX_INTERVALS * interval_ns, number / WAKES_PER_DRIFT + 1);
    uint64_t done = number % WAKES_PER_DRIFT;
    uint64_t drift_ns = (from_ns * (WAKES_PER_DRIFT - done) + to_ns * done) / WAKES_PER_DRIFT;

    return number * interval_ns + drift_ns + random_below(interval_ns / 4, number);
}

uint64_t next_irregular_wake_ns(uint64_t after_ns, uint64_t interval_ns)
{
    /* Loops with a round period are the commonest, and the drift alone leaves those only slowly. */
    uint64_t odd_ns = interval_ns - interval_ns / 13;
    uint64_t number = after_ns / odd_ns + 1;

    while (number > 0 && irregular_wake_ns(number - 1, odd_ns) > after_ns)
        number--;
    return irregular_wake_ns(number, odd_ns);
}
