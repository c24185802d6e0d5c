/* Some events, read at intervals into a lane of the recording. */
#pragma once

#include "cli/stat/counters.h"
#include "record/lane.h"

struct sampler {
    struct stat_options options;
    struct stat_plan plan;
    struct counters counters;
    struct lane lane;
    size_t column_count;
    int64_t last_ns;
    bool is_running;
};

/* `events` may be NULL. Returns 0, or complains. */
int sampler_start(struct sampler *sampler, const struct recording *recording,
                  const struct stat_options *options, char *events);

void sampler_take(struct sampler *sampler);

/* Takes the last sample. `cpu_ns` is what the command has used. */
void sampler_finish(struct sampler *sampler, uint64_t cpu_ns, bool is_cut_short);
void sampler_free(struct sampler *sampler);
