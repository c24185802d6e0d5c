/* The libraries are guests in the measured program. These guards last until their scope ends. */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdint.h>

static inline void guest_restore_errno(const int *saved)
{
    errno = *saved;
}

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

#define KEEP_ERRNO                                                                                 \
    const int kept_errno __attribute__((cleanup(guest_restore_errno), unused)) = errno

/* Also keeps pthread_cancel() from ending the thread while it holds a lock or a descriptor. */
#define GUEST_CALL                                                                                 \
    KEEP_ERRNO;                                                                                    \
    const int kept_cancel __attribute__((cleanup(guest_restore_cancel), unused)) =                 \
        guest_defer_cancel()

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
