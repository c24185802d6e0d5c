/* Stops a running thread for a moment with ptrace, to get its registers. No signal is sent, and the
 * thread is traced only for that moment.
 *
 * A stop cuts a system call short, as a signal does. The kernel restarts most calls by itself. The
 * others are restarted or finished from here, so that the program sees what it would have seen. */
#pragma once

#include <sys/types.h>

#include "symbols/unwind/machine.h"

struct interruption;

/* Whether a stop during this system call may leave a trace that cannot be undone. */
bool interruption_could_harm(long call_number);

/* Returns 0, and waitpid() will report the stop. Otherwise a negative errno value, which is -ENOSYS
 * on a machine where a stop cannot be undone. */
int interruption_begin(struct interruption **interruption, pid_t thread);

/* Call it at each stop. True if that shows where the thread was running. `call_number` is
 * that of its system call, or negative. */
bool interruption_read(struct interruption *self, struct registers *registers, long *call_number);

/* Then this lets the thread go on. `status` is from waitpid(). False once it is no longer traced.
 */
bool interruption_proceed(struct interruption *self, int status);

/* If the thread is still traced, a transfer that is not finished returns its count so far. */
void interruption_free(struct interruption *self);
