#include "cli/stat/tracer.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

int tracer_attach(pid_t child)
{
    long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                   PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;

    return ptrace(PTRACE_SEIZE, child, NULL, options) == 0 ? 0 : errno;
}

/* A thread that executes a program takes the number of its process. */
static void handle_exec(const struct tracer *tracer, pid_t thread)
{
    unsigned long former;

    if (ptrace(PTRACE_GETEVENTMSG, thread, NULL, &former) == 0 && (pid_t)former != thread) {
        tracer->end(tracer->context, (pid_t)former);
        tracer->end(tracer->context, thread);
    }
    tracer->begin(tracer->context, thread);
}

void tracer_handle(const struct tracer *tracer, pid_t thread, int status)
{
    int event = status >> 16;

    if (!WIFSTOPPED(status) || event == PTRACE_EVENT_EXIT)
        tracer->end(tracer->context, thread);
    else if (event == PTRACE_EVENT_EXEC)
        handle_exec(tracer, thread);
    else if (event == PTRACE_EVENT_STOP)
        tracer->begin(tracer->context, thread);
    if (!WIFSTOPPED(status))
        return;

    /* Job control has stopped it, and it is to stay so. */
    if (event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP)
        ptrace(PTRACE_LISTEN, thread, NULL, NULL);
    else
        ptrace(PTRACE_CONT, thread, NULL, event ? 0L : (long)WSTOPSIG(status));
}
