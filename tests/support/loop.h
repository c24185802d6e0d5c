/* A loop of known length: two instructions for each turn. */
#pragma once

static inline void run_loop(long turns)
{
#if defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc", "memory");
#elif defined(__x86_64__)
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc", "memory");
#else
    while (turns--)
        __asm__ volatile("");
#endif
}
