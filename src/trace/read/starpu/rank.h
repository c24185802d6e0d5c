/* The state of one rank while its file is read. Nothing of it outlasts the file. */
#pragma once

#include "base/containers/queue.h"
#include "trace/read/reader.h"
#include "trace/read/starpu/event.h"
#include "trace/read/starpu/level.h"
#include "trace/read/starpu/survey.h"

/* A moment by both clocks: the run's to show it, and the file's to measure from it. */
struct moment {
    int64_t time_ns;
    int64_t elapsed_ns;
};

/* The buffers that a worker has fetched for a task. */
struct data_load {
    bool is_known;
    uint64_t size;
};

struct worker {
    const struct worker_style *style;
    struct thread *thread;
    uint32_t track;
    int32_t node;

    const struct task_kind *kind; /* of the task that it runs, or NULL */
    struct task *task;
    struct buffer descriptions;
    size_t earlier_access_count; /* of the task, when this run of it began */
    bool has_details;
    struct data_load load, next_load;
    struct moment last_start, last_end;
    bool has_ended_task;

    /* Before 1.2, a task's id is told only when it is done. */
    struct task *unclaimed, *claimant;

    struct moment rate_begin;
    uint64_t rate_ticket;
    bool has_rate_step;

    int64_t period_begin_ns, sleep_begin_ns;
    int64_t executing_ns, sleeping_ns;
};

struct thread {
    uint64_t id;
    enum {
        ROLE_USER,
        ROLE_WORKER,
        ROLE_MPI
    } role;
    struct worker *worker; /* the first that it drives */
    bool is_sync;          /* it does nothing while its worker works, so they share a track */
    uint32_t track;
};

struct node {
    int32_t number;
    uint32_t track;
    uint32_t manager_track;
    struct level copying_in, copying_out;
};

/* What is counted or collected over all ranks. */
struct shared_state {
    struct trace *trace;
    const struct starpu_options *options;
    struct messages *messages; /* NULL for a single input */
    uint32_t cpu_count, other_worker_count;
    uint64_t link_count;
    uint64_t phase_count;
    uint64_t unfinished_copy_count;
    const struct label *unknown, *no_data;
};

struct rank {
    struct shared_state *shared;
    struct trace *trace;
    struct starpu_options options;
    const struct survey *survey;
    struct rank_facts *facts;
    struct batch *batch;
    int number;
    struct arena arena;
    struct buffer scratch;
    uint32_t program_track, scheduler_track, mpi_track;
    bool is_paused;
    int64_t now_ns;

    struct id_map threads, workers, nodes, device_uses;
    struct thread *last_thread;
    struct buffer worker_list; /* struct worker * */

    struct id_map task_pages;
    struct buffer tasks; /* struct task_item, in order of first mention */
    int64_t ready_count, submitted_count;

    struct queue rate_steps;
    struct level gflops;
    int64_t gflops_since_ns;

    struct id_map data;
    struct known_datum *first_datum, *last_datum, *spare_data;

    struct queue copy_steps;
    struct id_map open_copies, used_copy_ids;

    struct id_map components;
    uint32_t component_count;
};

void rank_begin(struct rank *rank, struct shared_state *shared, const struct survey *survey,
                int number, struct batch *batch);

/* After the last record. The tasks are then complete, and stay until rank_free(). */
void rank_end(struct rank *rank);
void rank_free(struct rank *rank);

/* `track.rank` is filled in. */
uint32_t rank_add_track(struct rank *rank, int64_t time_ns, struct track track);

static inline struct moment event_moment(const struct event *event)
{
    return (struct moment){ event->time_ns, event->elapsed_ns };
}

static inline double rank_span_ns(const struct rank *rank, struct moment from, struct moment to)
{
    return clock_map_span_ns(&rank->survey->clock, from.elapsed_ns, to.elapsed_ns);
}

static inline const struct label *text_field(struct rank *rank, const struct event *event)
{
    size_t length;
    const char *text = event_text(event, event->rule->positions[TEXT], &length);

    return label_from_bytes(&rank->trace->labels, text, length);
}

/* The beginning may be lost. */
static inline void add_duration(int64_t *sum_ns, int64_t begin_ns, int64_t end_ns)
{
    if (begin_ns != NO_TIME && end_ns > begin_ns && *sum_ns < TIME_MAX_NS)
        *sum_ns += end_ns - begin_ns;
}

/* ---- Adding to the batch ---- */

#define EMIT(rank, topic, type, ...) BUFFER_ADD(&(rank)->batch->topics[topic], type, __VA_ARGS__)
#define EMIT_ENTRY(rank, type, ...) EMIT(rank, TOPIC_TIMELINE, type, __VA_ARGS__)

static inline void emit_variable(struct rank *rank, int64_t time_ns, uint32_t track,
                                 enum variable variable, double value)
{
    EMIT_ENTRY(rank, struct variable_entry, { time_ns, track, ENTRY_VARIABLE, variable }, value);
}
