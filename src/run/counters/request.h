/* What `tally stat` or `tally record` is asked to count. */
#pragma once

#include <stdint.h>

#include <tally/tally.h>

#include "run/counters/groups.h"

enum division {
    UNDIVIDED,
    PER_SOCKET,
    PER_CORE,
    PER_THREAD
};

/* Each list has commas between its names, or is NULL. */
struct count_request {
    char *events;
    char *metrics;
    char *details; /* the events of -d, which come after the others */
    struct groups groups;
    struct tally_set_options set;
    enum division division;
    bool has_passes;
    bool is_quiet; /* stderr is kept for data, so it is told only why nothing can be counted */
    uint64_t interval_ns;
    uint64_t delay_ns;
};

/* Whether each thread of the command is to be caught as it begins. */
static inline bool request_follows_threads(const struct count_request *request)
{
    return request->division == PER_THREAD && request->set.target == TALLY_TARGET_COMMANDS;
}

void request_free(struct count_request *request);
