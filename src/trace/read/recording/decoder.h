/* Turns one rank's records into entries of the timeline. */
#pragma once

#include "trace/model/trace.h"
#include "trace/read/recording/rank_file.h"

struct span {
    int64_t begin_ns, end_ns;
};

/* Ranks that cannot see each other may all have sampled it, and only one may count. */
struct machine {
    const struct track *track;
    struct buffer covered; /* struct span */
};

struct rank_decoder {
    struct rank *rank;
    struct machine *machine;
    int64_t origin_ns;
    uint32_t machine_track; /* 0 until it has a sample */
    struct buffer *out;     /* the timeline of the batch at hand */
    uint64_t unknown_count;

    /* Of the lane that is being read. */
    struct id_map tracks_by_thread;
    bool has_thread;
    struct slice_stack stack;
    struct buffer arguments;
    int64_t last_ns;
    struct buffer columns; /* const struct counter *, or NULL for one that repeats another */
    struct span of_machine;
};

/* The first three members, and `out`, are set. */
void rank_decoder_begin(struct rank_decoder *decoder);

/* False if a record makes no sense. */
bool rank_decoder_take(struct rank_decoder *decoder, const uint64_t *words, size_t count);

/* What comes next does not follow on. At a lane's end, open regions last until the rank's. */
void rank_decoder_break(struct rank_decoder *decoder, bool is_end_of_lane);

void rank_decoder_end(struct rank_decoder *decoder);
void rank_decoder_free(struct rank_decoder *decoder);

/* Since the run began, by the rank's clock, for a time in a file. */
int64_t time_since(int64_t origin_ns, int64_t time_ns);
