/* A system call with no function call, no errno and no cancellation point. After a system call each
 * return to an outer function is mispredicted, which costs up to half as much as the call itself.
 */
#pragma once

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/util.h"

/* A failure is a negative errno value. */
static ALWAYS_INLINE long raw_syscall(long number, long first, long second, long third)
{
#if defined(__x86_64__) && !defined(__clang_analyzer__)
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__) && !defined(__clang_analyzer__)
    register long x0 __asm__("x0") = first;
    register long x1 __asm__("x1") = second;
    register long x2 __asm__("x2") = third;
    register long x8 __asm__("x8") = number;

    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x8) : "memory");
    return x0;
#else
    int kept_errno = errno;
    long result = syscall(number, first, second, third);

    if (result < 0)
        result = -errno;
    errno = kept_errno;
    return result;
#endif
}
