/* The model. A reader fills batches, one after the other, and writers see nothing else.
 *
 * Batches are written by other threads while the reader goes on, so whatever an item points to
 * must not change any more. */
#pragma once

#include <tally/tally.h>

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

enum origin {
    ORIGIN_STARPU,
    ORIGIN_RECORDING,
    ORIGIN_PAPI, /* has lengths, but no times */
    ORIGIN_COUNT
};

struct rank_facts {
    int rank;
    const struct label *host; /* may be NULL */
    int64_t begin_ns, end_ns;
    bool has_exit_status;
    int exit_status;
    uint32_t machine; /* its number, in a recording */
    uint32_t track;
};

/* How a metric follows from counts. The term duration_time is the time that they took. */
struct metric {
    const struct counter *counter;
    const struct label *formula;
    const struct label *terms[TALLY_TERMS_MAX];
    size_t term_count;
};

/* A remark for whoever reads a report. */
struct note {
    const struct label *text;
    int first_rank, last_rank; /* NO_RANK if it is of the whole run */
    size_t rank_count;
};

/* What holds for the whole run. Until the last batch is read, writers use the first three only. */
struct trace {
    unsigned wanted_topics;  /* a bit for each; a reader may leave the others out */
    int64_t wanted_until_ns; /* likewise for what concerns only later times */
    int rank_digits;         /* of the highest rank */

    enum origin origin;
    const struct label *command; /* may be NULL */
    int64_t origin_ns;           /* since 1970, or 0 if that is not known */
    bool is_partial;             /* a rank, or a part of one, is missing */
    bool has_ranks;              /* if not, tracks and batches have NO_RANK */
    size_t rank_count, machine_count;
    int64_t end_ns;
    struct labels labels;
    struct arena arena;
    struct track *tracks;
    uint32_t track_count;
    struct buffer task_kinds;   /* const struct task_kind *, by index */
    struct buffer context_uses; /* struct context_use */
    struct buffer workers;      /* const struct worker_style * */
    struct buffer code_counts;  /* struct code_count, by rising code */
    struct buffer ranks;        /* struct rank_facts *, by rising rank */
    struct buffer counters;     /* const struct counter *, by index */
    struct buffer metrics;      /* struct metric */
    struct buffer notes;        /* struct note * */
    struct id_map counters_by_name;
    struct id_map notes_by_text;
    struct id_map known_metrics;
    struct id_map kinds_by_name;
    struct id_map known_uses;
};

/* Gives batches to whoever asks, one thread at a time. */
struct batch_source {
    enum batch_status {
        BATCH_FILLED,
        BATCH_NONE_LEFT,
        BATCH_FAILED /* and has logged the error */
    } (*fill)(struct batch_source *source, struct batch *batch);
};

static inline bool trace_wants(const struct trace *trace, enum topic topic)
{
    return trace->wanted_topics & 1U << topic;
}

static inline const struct rank_facts *trace_rank_of(const struct trace *trace, uint32_t track)
{
    int place = trace->tracks[trace->tracks[track].program].node;

    return BUFFER_ITEMS(&trace->ranks, struct rank_facts *)[place];
}

void trace_init(struct trace *trace, unsigned wanted_topics, int64_t wanted_until_ns);
void trace_free(struct trace *trace);

void trace_set_ranks(struct trace *trace, size_t count, int highest);

uint32_t trace_add_track(struct trace *trace, struct track track);

/* Adds a rank and gives its track. `facts` lie in the trace's arena. */
uint32_t trace_add_program(struct trace *trace, struct rank_facts *facts);

/* Of each name the first description counts. A gauge of that name is another counter. */
const struct counter *trace_counter(struct trace *trace, struct counter counter);
void trace_add_metric(struct trace *trace, const struct metric *metric);

/* An empty text is no note. */
void trace_note(struct trace *trace, int rank, const struct label *text);

/* The first task of a name gives the colour. */
const struct task_kind *trace_task_kind(struct trace *trace, const struct label *name,
                                        uint32_t colour);
void trace_note_context(struct trace *trace, const struct task_kind *kind, uint64_t context);
