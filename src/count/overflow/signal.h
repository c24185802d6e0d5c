/* The one signal that wakes overflow, and who listens for it on which thread.
 *
 * It is not a real-time signal: those queue up while blocked, and when the queue is full the kernel
 * kills the program with SIGIO. Signals may merge instead, so a listener works out from the counts
 * what has happened. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Listeners are never freed, so that a signal handler can walk them without a lock. */
struct listener {
    _Atomic uint64_t state; /* a number for each use, and the phase within it */
    _Atomic pid_t thread;
    void (*wake)(struct listener *listener, void *owner, void *ucontext);
    void *owner;
    uintptr_t signal_frame; /* of the last time that it woke */
    struct listener *next;
};

/* Installs the handler for the first user, and returns the signal or an error. */
int overflow_signal_acquire(void);
void overflow_signal_release(void);
bool overflow_signal_is_ours(int signal_number);

/* For the calling thread, and deaf until listener_begin(). NULL if memory ran out. */
struct listener *listener_take(void (*wake)(struct listener *, void *, void *), void *owner);
void listener_begin(struct listener *listener);

/* Once this returns, `wake` will not touch the owner again. */
void listener_end(struct listener *listener);

/* `wake` puts these around the program's own code, which may end the listener, or wait for a thread
 * that does. If listener_return() gives false, the owner may be gone. */
uint64_t listener_leave(struct listener *listener);
bool listener_return(struct listener *listener, uint64_t ticket);

/* True if a jump has left `wake` for good. The listener then listens again. */
bool listener_recover(struct listener *listener, int signal_number);
