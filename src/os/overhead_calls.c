/* Finds the overhead of each GUEST_CALL as the difference in its thread's accounts. Only libtally
 * has this file, so that a process has one depth of calls for all of Tally's libraries. */
#include "os/overhead_calls.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/guest/guest.h"

static _Thread_local struct {
    unsigned depth;
    bool is_measured;

    /* The accounts at the start of the outermost call, and the program's share of them. */
    unsigned found;
    uint64_t of_program[OVERHEAD_KIND_COUNT];
} own;

static bool read_thread_io(uint64_t *amounts)
{
    char text[256] = "";
    int fd = open("/proc/thread-self/io", O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;
    overhead_read(fd, text, sizeof text - 1);
    close(fd);

    char *at = text;
    for (int kind = 0; kind < OVERHEAD_MINOR_FAULTS; kind++) {
        if (!(at = strchr(at, ':')))
            return false;
        amounts[kind] = strtoull(at + 1, &at, 10);
    }
    return true;
}

/* The thread's accounts, less the overhead that is known. Returns which of `wanted` it has. */
static unsigned find_program_amounts(uint64_t *amounts, unsigned wanted)
{
    uint64_t known[OVERHEAD_KIND_COUNT];
    struct rusage usage;
    unsigned found = 0;

    /* This comes before the read, since the figure does not yet include the read itself. */
    for (int kind = 0; kind < OVERHEAD_KIND_COUNT; kind++) {
        known[kind] = overhead_known_of_thread(kind);
        amounts[kind] = 0;
    }
    if (wanted & OVERHEAD_IO && read_thread_io(amounts))
        found |= OVERHEAD_IO;
    if (wanted & OVERHEAD_FAULTS && getrusage(RUSAGE_THREAD, &usage) == 0) {
        amounts[OVERHEAD_MINOR_FAULTS] = (uint64_t)usage.ru_minflt;
        amounts[OVERHEAD_MAJOR_FAULTS] = (uint64_t)usage.ru_majflt;
        found |= OVERHEAD_FAULTS;
    }
    for (int kind = 0; kind < OVERHEAD_KIND_COUNT; kind++)
        amounts[kind] -= known[kind];
    return found;
}

/* The program does nothing on this thread during a call, so all that was added since the call began
 * is Tally's. */
static void add_call_so_far(void)
{
    KEEP_ERRNO;
    uint64_t now[OVERHEAD_KIND_COUNT];
    unsigned found = find_program_amounts(now, own.found);

    for (int kind = 0; kind < OVERHEAD_KIND_COUNT; kind++) {
        int64_t more = (int64_t)(now[kind] - own.of_program[kind]);

        /* A child's accounts begin anew, if the call has forked. */
        if (found & (kind < OVERHEAD_MINOR_FAULTS ? OVERHEAD_IO : OVERHEAD_FAULTS) && more > 0)
            overhead_add(kind, more);
    }
}

void tally_overhead_begin(void)
{
    signals_defer();
    if (own.depth++ > 0 || !overhead_tracked())
        return;

    KEEP_ERRNO;
    own.is_measured = true;
    if (overhead_shared)
        overhead_shared->calls_begun++;
    own.found = find_program_amounts(own.of_program, overhead_tracked());
}

void tally_overhead_end(void)
{
    if (own.depth == 0)
        return;
    if (--own.depth == 0 && own.is_measured) {
        add_call_so_far();
        own.is_measured = false;
        if (overhead_shared)
            overhead_shared->calls_ended++;
    }
    signals_resume();
}

bool guest_step_out(void)
{
    bool is_only_call = own.depth == 1 && signals_defer_depth() == 1;

    if (is_only_call)
        tally_overhead_end();
    return is_only_call;
}

void guest_step_in(bool has_stepped_out)
{
    if (has_stepped_out)
        tally_overhead_begin();
}

uint64_t overhead_of_thread(enum overhead_kind kind)
{
    if (own.is_measured)
        add_call_so_far();
    return overhead_known_of_thread(kind);
}

uint64_t overhead_of_process(enum overhead_kind kind)
{
    if (own.is_measured)
        add_call_so_far();
    return overhead_known_of_process(kind);
}
