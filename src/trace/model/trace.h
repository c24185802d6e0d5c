/* The model. A reader fills batches, one after the other, and writers see nothing else.
 *
 * Batches are written by other threads while the reader goes on, so whatever an item points to
 * must not change any more. */
#pragma once

#include "trace/model/records.h"

enum topic {
    TOPIC_TIMELINE,   /* entries, in the order in which they became known */
    TOPIC_GRAPH,      /* struct graph_item */
    TOPIC_TASKS,      /* struct task_item */
    TOPIC_EXECUTIONS, /* struct execution */
    TOPIC_COUNTS,     /* struct task_count */
    TOPIC_DATA,       /* struct datum */
    TOPIC_MESSAGES,   /* struct message */
    TOPIC_QUEUE,      /* struct queue_move */
    TOPIC_ACTIVITY,   /* struct activity */
    TOPIC_COMPONENTS, /* struct component_step */
    TOPIC_COUNT
};

struct task_item {
    const struct task *task;
};

struct batch {
    int rank;       /* of all its items; NO_RANK between ranks, or if there is only one */
    bool ends_rank; /* no later batch has this rank's tasks */
    const struct track *tracks;
    struct buffer topics[TOPIC_COUNT];
    struct arena spent; /* freed when this batch and all before it are written */
};

struct context_use {
    uint64_t context;
    const struct task_kind *kind;
};

struct code_count {
    uint64_t code;
    uint64_t count;
};

/* What holds for the whole run. Until the last batch is read, writers use the first three only. */
struct trace {
    unsigned wanted_topics;  /* a bit for each; a reader may leave the others out */
    int64_t wanted_until_ns; /* likewise for what concerns only later times */
    int rank_digits;         /* of the highest rank */

    size_t rank_count;
    int64_t end_ns;
    struct labels labels;
    struct arena arena;
    struct track *tracks;
    uint32_t track_count;
    struct buffer task_kinds;   /* const struct task_kind *, by index */
    struct buffer context_uses; /* struct context_use */
    struct buffer workers;      /* const struct worker_style * */
    struct buffer code_counts;  /* struct code_count, by rising code */
    struct id_map kinds_by_name;
    struct id_map known_uses;
};

/* Gives batches to whoever asks, one thread at a time. */
struct batch_source {
    enum batch_status {
        BATCH_FILLED,
        BATCH_NONE_LEFT,
        BATCH_FAILED /* and has complained */
    } (*fill)(struct batch_source *source, struct batch *batch);
};

static inline bool trace_wants(const struct trace *trace, enum topic topic)
{
    return trace->wanted_topics & 1U << topic;
}

void trace_init(struct trace *trace, unsigned wanted_topics, int64_t wanted_until_ns);
void trace_free(struct trace *trace);

uint32_t trace_add_track(struct trace *trace, struct track track);

/* The first task of a name gives the colour. */
const struct task_kind *trace_task_kind(struct trace *trace, const struct label *name,
                                        uint32_t colour);
void trace_note_context(struct trace *trace, const struct task_kind *kind, uint64_t context);
