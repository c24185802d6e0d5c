/* A program's signal handler may leave by siglongjmp(), exit, or close descriptors. So work that
 * holds a lock, a descriptor or malloc() defers signals. call_mark.h is for the hot calls. */
#pragma once

#include <pthread.h>
#include <signal.h>

/* Blocks signals and pthread_cancel() for the calling thread. The pair may nest. */
void signals_defer(void);
void signals_resume(void);

/* For deferred work that may take long. It lets in the signals that have no handler, so that Ctrl-C
 * still ends the program. */
void signals_admit_unhandled(void);

/* How many signals_defer() calls of this thread are in effect. */
unsigned signals_defer_depth(void);

static inline void signals_resume_at_scope_end(const int *unused)
{
    (void)unused;
    signals_resume();
}

#define DEFER_SIGNALS                                                                              \
    const int deferred __attribute__((cleanup(signals_resume_at_scope_end), unused)) =             \
        (signals_defer(), 0)

/* All but those that an instruction raises, which would kill the program if they were blocked. */
void signals_fill_asynchronous(sigset_t *signals);

/* The thread's mask as the program has set it. */
void signals_get_program_mask(sigset_t *mask);

/* Starts a thread that blocks every signal, so that it takes none of the program's. Returns 0 or an
 * errno value. */
int signals_start_blocking_thread(pthread_t *thread, void *(*run)(void *));
