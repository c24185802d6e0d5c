/* What an MPI launcher or a batch system has told this process about itself. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct launch {
    bool has_rank;
    int rank;
    int rank_count; /* 0 if it is not known */
    uint64_t job;   /* the same for all ranks of one launch; 0 if it is not known */
};

struct launch launch_find(void);

/* A batch script has rank 0, though nothing launched it. */
static inline bool launch_has_peers(const struct launch *launch)
{
    return launch->has_rank &&
           (launch->rank_count ? launch->rank_count > 1 : launch->rank > 0 || launch->job);
}
