/* What StarPU's own files say besides the timeline: tasks, data, messages and the scheduler's
 * steps. Only StarPU's reader and writers know these. */
#pragma once

#include "trace/model/trace.h"
#include "trace/starpu/timeline.h"

enum {
    TOPIC_STARPU_TIMELINE =
        FIRST_NATIVE_TOPIC, /* entries, in the order in which they became known */
    TOPIC_GRAPH,            /* struct graph_item */
    TOPIC_TASKS,            /* struct task_item */
    TOPIC_EXECUTIONS,       /* struct execution */
    TOPIC_COUNTS,           /* struct task_count */
    TOPIC_DATA,             /* struct datum */
    TOPIC_MESSAGES,         /* struct message, after all ranks */
    TOPIC_QUEUE,            /* struct queue_move */
    TOPIC_ACTIVITY,         /* struct activity */
    TOPIC_COMPONENTS,       /* struct component_step */
    TOPIC_CODES             /* no items: the facts have them */
};

enum {
    NO_ITERATION = -1,
    COORDINATES_MAX = 5
};

/* ---- The whole run ---- */

struct context_use {
    uint64_t context;
    const struct slice_kind *kind;
};

struct code_count {
    uint64_t code;
    uint64_t count;
};

struct starpu_facts {
    struct buffer workers;      /* const struct worker_style * */
    struct buffer context_uses; /* struct context_use */
    struct buffer code_counts;  /* struct code_count, by rising code */
};

/* They are empty until the whole trace is read. */
static inline const struct starpu_facts *starpu_facts_of(const struct trace *trace)
{
    static const struct starpu_facts none;

    return trace->native ? trace->native : &none;
}

/* ---- Tasks ---- */

struct dependency {
    struct dependency *next;
    uint64_t job;
    const struct label *label; /* may be NULL */
};

enum access_mode {
    ACCESS_READ = 1,
    ACCESS_WRITE = 2,
    ACCESS_SCRATCH = 4,
    ACCESS_REDUCE = 8,
    ACCESS_COMMUTE = 16,
    ACCESS_MPI_REDUCE = 128
};

struct access {
    uint64_t handle;
    uint64_t size;
    int64_t numa_nodes; /* a bit for each node; negative if unknown */
    uint32_t mode;
};

/* A task's stay in the scheduler's queues. */
struct queue_stay {
    int64_t ready_ns;
    int64_t taken_ns; /* or NO_TIME */
    bool is_known;
    bool follows_message;
    bool has_begun; /* so a further push is for another run of the task */
};

/* The fields of a task that runs code or has data. Many tasks only order others, and lack these. */
struct task_work {
    const struct label *model;
    const struct label *file;
    const struct label *parameters;
    const struct task *owner; /* of an anonymous task: the one that it turned out to be */
    struct access *accesses;
    struct dependency *end_dependencies, *last_end_dependency;
    size_t access_count;
    int64_t first_start_ns;
    int64_t ready_ns, start_ns, end_ns; /* of its last run */
    struct queue_stay stay;
    uint64_t tag;
    uint64_t kflops;
    uint64_t parent_job;
    uint32_t footprint;
    int32_t line;
    int32_t worker;
    int32_t node;
    int32_t level; /* of recursion, or -1 */
    bool knows_nesting;
    bool has_subtasks;
};

/* What its end reads comes first, since it has left the cache by then. */
struct task {
    uint64_t job;
    const struct label *name; /* may be NULL */
    int32_t iteration, subiteration;
    uint32_t colour;
    bool is_internal;
    bool is_acquisition;
    bool is_excluded;
    bool has_drawn_edge;

    struct dependency *dependencies, *last_dependency;
    struct task_work *work; /* may be NULL */
    uint64_t submit_order;
    int64_t first_mention_ns, submit_ns;
    int32_t priority;
    bool is_anonymous; /* it stands for a run whose job is not told */
    bool is_wont_use;  /* no task, but a hint that the data of its one access can be evicted */
};

struct task_item {
    const struct task *task;
};

/* One worker's part in a task. */
struct execution {
    int64_t begin_ns; /* where the worker's previous task ended, if it came just before */
    int64_t end_ns;
    const struct slice_kind *kind;
    uint64_t size;
    uint32_t footprint;
    int32_t worker;
    int64_t start_ns;     /* its own */
    uint64_t loaded_size; /* of its buffers; `size` may be its performance model's */
};

struct task_count {
    int64_t time_ns;
    uint64_t job;
    int64_t value;
    uint32_t papi_code;
};

/* NULL unless it is a preset. */
const char *papi_code_name(uint32_t papi_code);

/* ---- The task graph ---- */

enum graph_kind {
    GRAPH_TASK,
    GRAPH_TASK_SOURCE,
    GRAPH_TASK_END_DEPENDENCY,
    GRAPH_TASK_NESTING,
    GRAPH_TASK_EDGE,
    GRAPH_TAG,
    GRAPH_TAG_EDGE,
    GRAPH_TAG_OF_TASK,
    GRAPH_PHASE /* all tasks were waited for; `id` numbers the next phase */
};

struct worker_style {
    const char *kind_name;
    bool is_cpu;
    uint32_t ordinal; /* among the run's CPU workers, or among the others */
    int32_t id;
    int32_t device;
    int rank;
};

struct graph_item {
    enum graph_kind kind;
    uint32_t colour;
    uint64_t id;              /* the job or tag; an edge's source */
    uint64_t other;           /* an edge's target, the tag's job, a line, a parent */
    const struct label *text; /* a name, an edge's label or a file */
    union {
        int64_t time_ns; /* of what concerns tags alone */
        struct {
            int32_t iteration, subiteration;
        };
    };
    union {
        const struct worker_style *worker; /* whose thread it happened on, or NULL */
        bool has_subtasks;                 /* GRAPH_TASK_NESTING */
    };
};

/* ---- Data ---- */

struct datum {
    uint64_t handle;
    uint64_t parent_handle;
    uint64_t size;
    int64_t max_size; /* or -1 */
    int64_t mpi_tag;  /* negative for none */
    const struct label *name, *description;
    int32_t home_node;
    int32_t owner; /* a rank */
    int32_t dimensions;
    int32_t coordinates[COORDINATES_MAX];
};

/* ---- Messages ---- */

/* What one rank says of a message, beyond the model's message_end. */
struct message_side {
    int64_t job_before, job_after;
    int64_t numa_nodes;
    uint64_t handle;

    /* Of a send */
    int32_t priority;
    enum message_type type;
};

struct message {
    const struct message_side *send, *receive;
    int64_t send_ns, receive_ns;
    int source, destination;
    uint64_t id;
    uint64_t size;
    int64_t tag;
};

/* ---- The scheduler ---- */

struct queue_move {
    int64_t time_ns;
    int64_t job; /* NO_JOB before StarPU 1.4 */
    int32_t priority;
    bool is_pop;
};

struct activity {
    int64_t time_ns;
    enum {
        ACTIVITY_WORKER,
        ACTIVITY_READY,
        ACTIVITY_SUBMITTED,
        ACTIVITY_PROFILING,
        ACTIVITY_PERIOD
    } kind;
    int64_t number;
    const struct worker_style *worker;
    int64_t elapsed_ns, executing_ns, sleeping_ns;
};

/* A modular scheduler is a tree of components, numbered from 1 in each rank. 0 is none. */
struct component_step {
    int64_t time_ns;
    enum {
        STEP_COMPONENT, /* `to` is new, and is named `name` */
        STEP_CONNECT,
        STEP_PUSH,
        STEP_PULL,
        STEP_RUN /* the worker begins the task `name`, or ends one if that is NULL */
    } kind;
    uint32_t from, to;
    int32_t worker;
    bool has_priority;
    int64_t submitted, ready;
    uint64_t task; /* that moves: its address, which a later one may have too */
    const struct label *name;
};
