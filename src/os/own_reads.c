#include "os/own_reads.h"

#include <stdatomic.h>

static atomic_bool is_counting;
static _Atomic uint64_t process_calls, process_bytes;
static _Thread_local struct own_reads of_thread;

void own_reads_begin(void)
{
    is_counting = true;
}

void own_reads_add(ssize_t result)
{
    uint64_t bytes = result > 0 ? (uint64_t)result : 0;

    if (!is_counting)
        return;
    of_thread.calls++;
    of_thread.bytes += bytes;
    process_calls++;
    process_bytes += bytes;
}

struct own_reads own_reads_of_thread(void)
{
    return of_thread;
}

struct own_reads own_reads_of_process(void)
{
    return (struct own_reads){ process_calls, process_bytes };
}
