/* The libraries are guests in the measured program. These guards last until their scope ends. */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdint.h>

#include <tally/tally.h>

#include "base/guest/signals.h"

static inline void guest_restore_errno(const int *saved)
{
    errno = *saved;
}

static inline void guest_end_call(const int *unused)
{
    (void)unused;
    tally_overhead_end();
}

#define KEEP_ERRNO                                                                                 \
    const int kept_errno __attribute__((cleanup(guest_restore_errno), unused)) = errno

/* For all work but the hot calls. It also defers signals, and keeps the work's I/O and page faults
 * out of the program's counts. */
#define GUEST_CALL                                                                                 \
    KEEP_ERRNO;                                                                                    \
    const int guest_call __attribute__((cleanup(guest_end_call), unused)) =                        \
        (tally_overhead_begin(), 0)

static inline int guest_defer_cancel(void)
{
    int state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

static inline void guest_restore_cancel(const int *state)
{
    pthread_setcancelstate(*state, NULL);
}

/* For a callback of a vendor's library. That could not survive a jump anyway, and calls back too
 * often for signals to be deferred. */
#define GUEST_CALLBACK                                                                             \
    KEEP_ERRNO;                                                                                    \
    const int kept_cancel __attribute__((cleanup(guest_restore_cancel), unused)) =                 \
        guest_defer_cancel()

/* These go around a call of the program's code, which may never return. They leave the GUEST_CALL
 * if it is the only one, and enter it again. */
bool guest_step_out(void);
void guest_step_in(bool has_stepped_out);

/* Tells live threads apart in one instruction. It is aligned, and is reused after a thread ends. */
static inline uintptr_t thread_token(void)
{
#if defined(__x86_64__)
    uintptr_t token;

    __asm__("mov %%fs:0, %0" : "=r"(token));
    return token;
#elif defined(__aarch64__)
    return (uintptr_t)__builtin_thread_pointer();
#else
    return (uintptr_t)pthread_self();
#endif
}
