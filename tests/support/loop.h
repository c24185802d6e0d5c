/* A loop of known length: two instructions for each turn. */
#pragma once

static inline void run_loop(long iterations)
{
#if defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(iterations) : : "cc", "memory");
#elif defined(__x86_64__)
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(iterations) : : "cc", "memory");
#else
    while (iterations--)
        __asm__ volatile("");
#endif
}
