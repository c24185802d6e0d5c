#include "base/guest/signals.h"

#include <pthread.h>

#include "base/util.h"

static _Thread_local struct {
    unsigned depth;
    int cancel_state;
    sigset_t program_mask;
} own;

void signals_fill_asynchronous(sigset_t *signals)
{
    static const int synchronous[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };

    sigfillset(signals);
    for (size_t i = 0; i < LENGTH(synchronous); i++)
        sigdelset(signals, synchronous[i]);
}

void signals_defer(void)
{
    if (own.depth == 0) {
        sigset_t signals;

        signals_fill_asynchronous(&signals);
        pthread_sigmask(SIG_BLOCK, &signals, &own.program_mask);
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &own.cancel_state);
    }
    own.depth++;
}

void signals_resume(void)
{
    if (--own.depth > 0)
        return;
    pthread_setcancelstate(own.cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &own.program_mask, NULL);
}

void signals_admit_unhandled(void)
{
    sigset_t unhandled;

    sigemptyset(&unhandled);
    for (int signal = 1; signal < NSIG && own.depth > 0; signal++) {
        struct sigaction action;

        if (!sigismember(&own.program_mask, signal) && sigaction(signal, NULL, &action) == 0 &&
            action.sa_handler == SIG_DFL)
            sigaddset(&unhandled, signal);
    }
    pthread_sigmask(SIG_UNBLOCK, &unhandled, NULL);
}

unsigned signals_defer_depth(void)
{
    return own.depth;
}

void signals_get_program_mask(sigset_t *mask)
{
    if (own.depth > 0)
        *mask = own.program_mask;
    else
        pthread_sigmask(SIG_BLOCK, NULL, mask);
}

int signals_start_blocking_thread(pthread_t *thread, void *(*run)(void *))
{
    sigset_t all, old;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);

    int error = pthread_create(thread, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return error;
}
