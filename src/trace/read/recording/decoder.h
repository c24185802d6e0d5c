/* Turns one rank's records into entries of the timeline. */
#pragma once

#include "trace/model/trace.h"
#include "trace/read/recording/rank_file.h"

struct span {
    int64_t begin_ns, end_ns;
};

/* Ranks that cannot see each other may all have sampled it, and only one may count. */
struct machine {
    const struct label *host;
    uint32_t number;
    uint32_t track;        /* 0 until it has a sample */
    struct buffer covered; /* struct span */
};

struct rank_decoder {
    struct trace *trace;
    struct rank_facts *facts;
    struct machine *machine;
    int64_t origin_ns;
    uint32_t program_track;
    struct buffer *out; /* the timeline of the batch at hand */
    uint64_t unknown_count;

    /* Of the lane that is being read. */
    struct id_map tracks_by_thread;
    bool has_thread;
    uint32_t track;
    uint64_t depth;
    int64_t last_ns;
    struct buffer columns; /* const struct counter *, or NULL for one that repeats another */
    struct span of_machine;
};

/* The first four members are set. */
void rank_decoder_begin(struct rank_decoder *decoder);

/* False if a record makes no sense. */
bool rank_decoder_take(struct rank_decoder *decoder, const uint64_t *words, size_t count);

/* What comes next does not follow on. At a lane's end, open regions last until the rank's. */
void rank_decoder_break(struct rank_decoder *decoder, bool is_end_of_lane);

void rank_decoder_end(struct rank_decoder *decoder);
void rank_decoder_free(struct rank_decoder *decoder);

/* On the timeline, for a time in a file. */
int64_t time_since(int64_t origin_ns, int64_t time_ns);
