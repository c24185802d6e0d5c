/* Tally's own reading and writing, which the kernel puts down to the program's I/O. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* In the order of /proc/PID/io. */
enum own_io {
    OWN_CHARACTERS_READ,
    OWN_CHARACTERS_WRITTEN,
    OWN_READ_CALLS,
    OWN_WRITE_CALLS,
    OWN_STORAGE_READ,
    OWN_STORAGE_WRITTEN,
    OWN_STORAGE_SPARED,
    OWN_IO_COUNT
};

/* Nothing is counted before this. */
void own_io_begin(void);

/* `result` is what read() gave. */
void own_io_add_read(ssize_t result);

/* These go around what changes a file system: only the kernel knows which pages that dirties. */
uint64_t own_io_storage_mark(void);
void own_io_add_storage(uint64_t mark);

/* pwrite(), counted. */
ssize_t own_io_write(int fd, const void *bytes, size_t size, uint64_t offset);

uint64_t own_io_of_thread(enum own_io what);
uint64_t own_io_of_process(enum own_io what);
