#include "count/overflow/signal.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/guest/guest.h"
#include "base/guest/locks.h"
#include "os/tasks.h"

enum phase {
    VACANT,
    DEAF,
    LISTENING,
    AWAKE,
    AWAY,
    PHASE_LIMIT = 8
};

/* SIGURG comes first because it is ignored by default: one that is still pending at an exec, or
 * after the handler is removed, does no harm. */
static const int candidates[] = { SIGURG, SIGSTKFLT, SIGPWR };

static struct listener *_Atomic listeners;

/* Guarded by LOCK_SIGNAL. A forked child keeps them. */
static int users;
static int taken_signal;

static uint64_t in_phase(uint64_t state, enum phase phase)
{
    return state - state % PHASE_LIMIT + phase;
}

static bool advance(struct listener *listener, uint64_t state, uint64_t next)
{
    return atomic_compare_exchange_strong(&listener->state, &state, next);
}

static void on_signal(int signal_number, siginfo_t *info, void *ucontext)
{
    KEEP_ERRNO;
    pid_t thread = own_thread_id();

    (void)signal_number, (void)info;
    for (struct listener *listener = listeners; listener; listener = listener->next) {
        uint64_t state = listener->state;

        if (state % PHASE_LIMIT != LISTENING || listener->thread != thread ||
            !advance(listener, state, in_phase(state, AWAKE)))
            continue;
        listener->signal_frame = (uintptr_t)__builtin_frame_address(0);
        listener->wake(listener, listener->owner, ucontext);
        advance(listener, in_phase(state, AWAKE), state);
    }
}

/* If no other signal is free, one that the caller has blocked is taken: overflow may be meant for
 * another thread. */
static int find_free_signal(void)
{
    sigset_t blocked;
    int fallback = 0;

    signals_get_program_mask(&blocked);
    for (size_t i = 0; i < LENGTH(candidates); i++) {
        struct sigaction action;

        if (sigaction(candidates[i], NULL, &action) < 0 || action.sa_handler != SIG_DFL)
            continue;
        if (!sigismember(&blocked, candidates[i]))
            return candidates[i];
        fallback = fallback ? fallback : candidates[i];
    }
    if (fallback)
        return fallback;
    return fail(TALLY_EUNSUPPORTED, "overflow needs one of SIGURG, SIGSTKFLT and SIGPWR, and the "
                                    "program uses all three");
}

bool overflow_signal_is_ours(int signal_number)
{
    struct sigaction action;

    return sigaction(signal_number, NULL, &action) == 0 && action.sa_sigaction == on_signal;
}

int tally_overflow_signal(void)
{
    KEEP_ERRNO;

    lock(LOCK_SIGNAL);

    int result = users > 0 ? taken_signal : find_free_signal();
    unlock(LOCK_SIGNAL);
    return result;
}

int overflow_signal_acquire(void)
{
    struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART };

    lock(LOCK_SIGNAL);

    int result = users > 0 ? taken_signal : find_free_signal();
    if (result > 0 && users++ == 0) {
        taken_signal = result;
        sigaction(taken_signal, &action, NULL);
    }
    unlock(LOCK_SIGNAL);
    return result;
}

void overflow_signal_release(void)
{
    lock(LOCK_SIGNAL);
    if (--users == 0 && overflow_signal_is_ours(taken_signal)) {
        /* Ignoring a signal discards it wherever it is pending. */
        sigaction(taken_signal, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL);
        sigaction(taken_signal, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
    }
    unlock(LOCK_SIGNAL);
}

struct listener *listener_take(void (*wake)(struct listener *, void *, void *), void *owner)
{
    struct listener *listener = listeners;

    for (; listener; listener = listener->next) {
        uint64_t state = listener->state;

        if (state % PHASE_LIMIT == VACANT && advance(listener, state, in_phase(state, DEAF)))
            break;
    }
    if (!listener) {
        listener = calloc(1, sizeof *listener);
        if (!listener)
            return NULL;
        listener->state = DEAF;
        listener->next = listeners;
        while (!atomic_compare_exchange_weak(&listeners, &listener->next, listener))
            continue;
    }
    listener->thread = own_thread_id();
    listener->wake = wake;
    listener->owner = owner;
    return listener;
}

void listener_begin(struct listener *listener)
{
    listener->state = in_phase(listener->state, LISTENING);
}

void listener_end(struct listener *listener)
{
    for (;;) {
        uint64_t state = listener->state;
        bool must_wait = state % PHASE_LIMIT == AWAKE && listener->thread != own_thread_id();

        if (!must_wait && advance(listener, state, in_phase(state, VACANT) + PHASE_LIMIT))
            return;
        sched_yield();
    }
}

uint64_t listener_leave(struct listener *listener)
{
    uint64_t ticket = in_phase(listener->state, AWAY);

    listener->state = ticket;
    return ticket;
}

bool listener_return(struct listener *listener, uint64_t ticket)
{
    return advance(listener, ticket, in_phase(ticket, AWAKE));
}

bool listener_recover(struct listener *listener, int signal_number)
{
    uint64_t state = listener->state;
    sigset_t blocked;

    if (state % PHASE_LIMIT < AWAKE || listener->thread != own_thread_id())
        return false;
    /* Within the handler, the signal is blocked and the stack is deeper than its frame. */
    signals_get_program_mask(&blocked);
    if (sigismember(&blocked, signal_number) &&
        (uintptr_t)__builtin_frame_address(0) < listener->signal_frame)
        return false;
    return advance(listener, state, in_phase(state, LISTENING));
}

static void forget_parents_listeners(void)
{
    for (struct listener *listener = listeners; listener; listener = listener->next)
        listener->state = in_phase(listener->state, VACANT) + PHASE_LIMIT;
}

AT_LOAD_SOURCES static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_parents_listeners);
}
