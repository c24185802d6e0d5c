/* Counts wrap as a counter does, where signed overflow would be undefined. */
#pragma once

static inline long long wrapping_add(long long left, long long right)
{
    long long sum;

    __builtin_add_overflow(left, right, &sum);
    return sum;
}
