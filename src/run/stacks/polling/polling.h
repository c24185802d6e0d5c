/* Samples the threads that perf cannot. The scheduler's accounting gives their times, and a look at
 * each poll says where they are. */
#pragma once

#include "run/stacks/threads.h"

struct polling {
    struct sampled_threads *threads;
    int refusal;            /* the errno value with which ptrace was last refused, or 0 */
    bool has_spared_thread; /* since a stop might have disturbed it */

    /* For a thread that has run: it may have started others. */
    void (*on_activity)(void *context, const struct sampled_thread *thread);
    void *context;
};

/* Polls the thread from now on. If it began after the sampling did, all its time counts. */
void polling_begin(struct sampled_thread *thread, bool is_new);

/* Returns how many of the polled threads have run since the last time. */
size_t polling_poll(struct polling *self);

/* For what waitpid() reports. False if it is no stop of ours. */
bool polling_take_status(struct polling *self, pid_t thread, int status);

void polling_end(struct polling *self, struct sampled_thread *thread);
