/* What an OTF2 archive's events refer to. A location's id is its track's index, a region's is the
 * slicer's number for it, and so is a metric's. */
#pragma once

#include "trace/write/otf2_abi.h"
#include "trace/write/slicer.h"

enum {
    OTF2_WORLD = 0 /* the one communicator */
};

struct otf2_location {
    bool exists;
    struct otf2_events *events; /* NULL unless it is open */
    uint64_t event_count;
    bool is_thread;
};

/* `rank_locations` has the one through which each rank communicates. */
void otf2_define_all(struct otf2_global *global, struct slicer *slicer,
                     const struct otf2_location *locations, const uint64_t *rank_locations);
