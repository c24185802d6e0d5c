/* Counts one of the program's calls. All of this is safe in signal handlers, and keeps errno. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "sources/appio/interface.h"

struct measurement {
    bool is_counted;
    bool is_on_socket;
    bool is_not_ready;
    enum appio_call call;
    uint64_t bytes_asked;
    uint64_t begin_ns;
};

struct measurement measure_begin(enum appio_call call, uint64_t bytes_asked);

/* For a call that moves bytes through a descriptor, which this looks at first. */
struct measurement measure_begin_transfer(enum appio_call call, int fd, size_t size);

/* A negative result is a failure, with its cause in errno. */
void measure_end(const struct measurement *measurement, int64_t result);
