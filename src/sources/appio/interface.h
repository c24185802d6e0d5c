/* What libtally sees of libtally-appio, which a program preloads to have its I/O calls counted. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define APPIO_LIBRARY "libtally-appio.so"

/* The number changes with the layouts below. */
#define APPIO_SYMBOL "tally_appio_1"

enum appio_call {
    APPIO_READ,
    APPIO_WRITE,
    APPIO_RECV,
    APPIO_SOCKET_READ, /* these two are parts of the first two */
    APPIO_SOCKET_WRITE,
    APPIO_OPEN,
    APPIO_CLOSE,
    APPIO_SELECT,
    APPIO_SEEK,
    APPIO_CALL_COUNT
};

enum appio_total {
    APPIO_CALLS,
    APPIO_ERRORS,
    APPIO_INTERRUPTED,
    APPIO_NS,
    APPIO_BYTES_ASKED, /* for a seek, its offset with no sign */
    APPIO_BYTES,
    APPIO_SHORT,
    APPIO_ENDS,
    APPIO_NOT_READY,
    APPIO_TOTAL_COUNT
};

/* One thread's. They are atomic because its signal handlers may do I/O too. */
struct appio_counts {
    _Atomic uint64_t totals[APPIO_CALL_COUNT][APPIO_TOTAL_COUNT];
    _Atomic uint64_t calls_of_tally;
};

struct appio_interface {
    /* Those of the calling thread. */
    struct appio_counts *(*counts)(void);

    /* libtally sets these, in this order. Calls pass straight through while there is no user. */
    bool (*_Atomic is_call_of_tally)(void);
    atomic_uint user_count;
};
