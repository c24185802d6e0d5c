#include "os/own_io.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/guest.h"
#include "os/files.h"

static atomic_bool is_counting;
static _Atomic uint64_t of_process[OWN_IO_COUNT];
static _Thread_local uint64_t of_thread[OWN_IO_COUNT];

void own_io_begin(void)
{
    is_counting = true;
}

static void add(enum own_io what, int64_t amount)
{
    if (amount <= 0)
        return;
    of_thread[what] += (uint64_t)amount;
    of_process[what] += (uint64_t)amount;
}

void own_io_add_read(ssize_t result)
{
    if (!is_counting)
        return;
    add(OWN_READ_CALLS, 1);
    add(OWN_CHARACTERS_READ, result);
}

uint64_t own_io_storage_mark(void)
{
    KEEP_ERRNO;
    uint64_t bytes = 0;

    if (is_counting)
        sys_read_number(&bytes, "write_bytes", "/proc/thread-self/io");
    return is_counting ? bytes : UINT64_MAX;
}

void own_io_add_storage(uint64_t mark)
{
    if (mark != UINT64_MAX)
        add(OWN_STORAGE_WRITTEN, (int64_t)(own_io_storage_mark() - mark));
}

ssize_t own_io_write(int fd, const void *bytes, size_t size, uint64_t offset)
{
    uint64_t mark = own_io_storage_mark();
    ssize_t result = pwrite(fd, bytes, size, (off_t)offset);

    if (is_counting) {
        add(OWN_WRITE_CALLS, 1);
        add(OWN_CHARACTERS_WRITTEN, result);
    }
    own_io_add_storage(mark);
    return result;
}

uint64_t own_io_of_thread(enum own_io what)
{
    return of_thread[what];
}

uint64_t own_io_of_process(enum own_io what)
{
    return of_process[what];
}
