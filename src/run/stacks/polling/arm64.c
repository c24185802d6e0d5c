/* On arm64 the result of a system call takes the place of its first argument, which a tracer then
 * cannot get back. A call that a stop has cut short could not be finished, so no thread is stopped.
 */
#include <errno.h>

#include "run/stacks/polling/interruption.h"

/* There are no stops. */
bool interruption_could_harm(long call_number)
{
    (void)call_number;
    return false;
}

int interruption_begin(struct interruption **interruption, pid_t thread)
{
    (void)interruption, (void)thread;
    return -ENOSYS;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
bool interruption_read(struct interruption *self, struct registers *registers, long *call_number)
{
    (void)self, (void)registers, (void)call_number;
    return false;
}

bool interruption_proceed(struct interruption *self, int status)
{
    (void)self, (void)status;
    return false;
}

void interruption_free(struct interruption *self)
{
    (void)self;
}
