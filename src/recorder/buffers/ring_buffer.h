/* A ring of records that one thread writes at a time, and that another process may save.
 *
 * The records are already as the file has them, so saving them is a checksum and a write. A record
 * never crosses the end of a segment, and each segment begins with a RECORD_THREAD. */
#pragma once

#include <stdatomic.h>

#include "recording/format.h"

enum {
    /* A multiple of every architecture's page size */
    SEGMENT_SIZE = RECORDING_BLOCK_MAX,
    SEGMENT_COUNT = 4,
    RING_SIZE = SEGMENT_COUNT * SEGMENT_SIZE,

    /* A segment has room for these and for the largest record. */
    REPEATED_COUNTERS_MAX = 20 << 10,
    REPEATED_NAMES_MAX = 1 << 10
};

/* Positions count bytes, and only grow. */
struct ring_buffer {
    _Atomic uint64_t written;
    uint64_t segment_ends[SEGMENT_COUNT]; /* where the records stop, in one that has been left */

    /* For the heads of its blocks */
    uint64_t stream, rank, rank_count;

    _Alignas(64) _Atomic uint64_t saved;
    atomic_bool is_lagging; /* its thread has put saving off */

    /* The definitions that each segment repeats, so that it can be read if an earlier one is lost
     */
    uint8_t repeated[REPEATED_COUNTERS_MAX + REPEATED_NAMES_MAX];

    _Alignas(64) uint8_t ring[RING_SIZE];
};

/* Of its mapping */
enum {
    RING_BUFFER_SIZE = RING_SIZE + SEGMENT_SIZE
};

_Static_assert(sizeof(struct ring_buffer) <= RING_BUFFER_SIZE, "a buffer fits its place");
