/* What an adapter for a runtime may record, besides regions. libtally exports these calls for
 * Tally's own libraries only: they may change in any release.
 *
 * Each returns 0 or an error, and does nothing unless `tally record` records the process. Times are
 * those of CLOCK_MONOTONIC. Texts are defined in the recording on their first use. A track is known
 * by its name within the process. */
#pragma once

#include "recording/format.h"

#pragma GCC visibility push(default)

struct tally_track {
    const char *name; /* NULL for the calling thread's own */
    enum recorded_track_kind kind;
};

/* Work that has ended, on a track that is not the thread's own. Slices may come in any order. */
struct tally_slice {
    struct tally_track track;
    const char *name;
    enum recorded_category category;
    uint64_t begin_ns, end_ns;
    int64_t bytes; /* or -1 */
};

int tally_record_slice(const struct tally_slice *slice);

/* One end of a message or of a flow within the process. */
struct tally_flow_end {
    struct tally_track track;
    enum recorded_flow_kind kind;
    uint64_t time_ns;
    uint64_t id; /* for a message, its tag */
    uint64_t bytes;

    /* Of a message */
    int peer; /* a rank; a receive may have -1 for any */
    uint32_t communicator;
};

int tally_record_flow_end(const struct tally_flow_end *end);

#pragma GCC visibility pop
