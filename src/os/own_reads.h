/* Tally's own calls of read(), which the kernel puts down to the program's I/O. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct own_reads {
    uint64_t calls;
    uint64_t bytes;
};

/* Nothing is counted before this. */
void own_reads_begin(void);

/* `result` is what read() gave. */
void own_reads_add(ssize_t result);

struct own_reads own_reads_of_thread(void);
struct own_reads own_reads_of_process(void);
