#include "trace/model/clock_map.h"

int64_t clock_map_shift_ns(const struct clock_map *map, int64_t linear_ns)
{
    const struct clock_shift *shift = BUFFER_ITEMS(&map->shifts, struct clock_shift);
    size_t count = BUFFER_COUNT(&map->shifts, struct clock_shift);

    if (count == 0 || linear_ns < shift->from_ns)
        return 0;
    /* Finds the last shift that has begun. */
    for (; count > 1; count -= count / 2)
        shift += shift[count / 2].from_ns <= linear_ns ? count / 2 : 0;

    int64_t left_ns = shift->size_ns - (linear_ns - shift->from_ns) / SHIFT_FADING;
    return left_ns > 0 ? left_ns : 0;
}
