/* The timeline: tracks, and the entries that say what happened on each. */
#pragma once

#include <stdint.h>

#include "base/containers/buffer.h"
#include "trace/model/label.h"

enum {
    NO_RANK = -1,
    NO_WORKER = -1,
    RUN_TRACK = 0 /* the root of all tracks */
};

enum track_kind {
    TRACK_RUN,
    TRACK_PROGRAM, /* one rank */
    TRACK_SCHEDULER,
    TRACK_MEMORY_NODE,
    TRACK_MEMORY_MANAGER,
    TRACK_THREAD,
    TRACK_WORKER,
    TRACK_USER_THREAD,
    TRACK_MPI_THREAD,
    TRACK_MACHINE, /* has what is sampled for all the ranks on it */
    TRACK_KIND_COUNT
};

struct track {
    enum track_kind kind;
    uint32_t parent;
    uint32_t program;
    int rank;
    int node; /* for a program, its place among the ranks; for a machine, among those */
    int worker;
    int64_t thread;
    bool is_second_role;        /* the thread has an earlier track of another kind */
    const struct label *name;   /* one plain word */
    const struct label *detail; /* such as a host's name; may be NULL */
};

enum state {
    STATE_IDLE,
    STATE_INITIALIZING,
    STATE_DEINITIALIZING,
    STATE_FETCHING_INPUT,
    STATE_PUSHING_OUTPUT,
    STATE_CALLBACK,
    STATE_OVERHEAD,
    STATE_PARALLEL_SYNC,
    STATE_EXECUTING,
    STATE_SCHEDULING,
    STATE_SLEEPING,
    STATE_PROGRESSING,
    STATE_UNPARTITIONING,
    STATE_HYPERVISOR,
    STATE_BUILDING,
    STATE_SUBMITTING,
    STATE_THROTTLING,
    STATE_MPI_DECODING,
    STATE_MPI_PREPARING,
    STATE_MPI_FINISHING,
    STATE_WAITING,
    STATE_WAITING_FOR_ALL,
    STATE_NOTHING,
    /* The MPI thread's */
    STATE_PROCESSING,
    STATE_POLLING,
    STATE_DRIVER_RUN,
    STATE_DETACHED_TESTING,
    STATE_USER_TESTING,
    STATE_USER_WAITING,
    STATE_SEND_SUBMITTED,
    STATE_RECEIVE_SUBMITTED,
    STATE_SEND_COMPLETED,
    STATE_RECEIVE_COMPLETED,
    STATE_TESTING_DETACHED,
    STATE_MPI_TEST,
    /* A memory manager's */
    STATE_ALLOCATING,
    STATE_REUSING,
    STATE_FREEING,
    STATE_WRITING_BACK,
    STATE_WRITING_BACK_ASYNC,
    STATE_RECLAIMING,
    STATE_COPYING,
    STATE_COPYING_ASYNC,
    STATE_COUNT
};

/* Whose time a state is. */
enum category {
    CATEGORY_RUNTIME,
    CATEGORY_OTHER,
    CATEGORY_USER,
    CATEGORY_UNKNOWN,
    CATEGORY_MPI,
    CATEGORY_TASK
};

enum variable {
    VARIABLE_SUBMITTED,
    VARIABLE_READY,
    VARIABLE_TOTAL_GFLOPS,
    VARIABLE_GFLOPS,
    VARIABLE_MEMORY_MIB,
    VARIABLE_COPY_IN,
    VARIABLE_COPY_OUT,
    VARIABLE_MPI_IN,
    VARIABLE_MPI_OUT,
    VARIABLE_COUNT
};

enum point {
    POINT_TASK_PUSH,
    POINT_TASK_POP,
    POINT_USER,
    POINT_WORKER_USER,
    POINT_PROGRAM_TEXT,
    POINT_THREAD_TEXT,
    POINT_USER_THREAD_TEXT,
    POINT_MPI_THREAD_TEXT,
    POINT_CHECKPOINT_BEGIN,
    POINT_CHECKPOINT_END,
    POINT_REGISTER,
    POINT_UNREGISTER,
    POINT_DATA_INVALID,
    POINT_DATA_SHARED,
    POINT_DATA_OWNER,
    POINT_DATA_WONT_USE,
    POINT_REQUEST,
    POINT_ALLOCATION_BEGIN,
    POINT_ALLOCATION_END,
    POINT_REUSE_BEGIN,
    POINT_REUSE_END,
    POINT_FREE_BEGIN,
    POINT_FREE_END,
    POINT_WRITE_BACK_BEGIN,
    POINT_WRITE_BACK_END,
    POINT_COPY_BEGIN,
    POINT_COPY_END,
    POINT_ASYNC_COPY_BEGIN,
    POINT_ASYNC_COPY_END,
    POINT_COUNT
};

enum link {
    LINK_FETCH,
    LINK_TASK_PREFETCH,
    LINK_PREFETCH,
    LINK_IDLE_FETCH,
    LINK_STEAL,
    LINK_MESSAGE,
    LINK_COUNT
};

enum message_type {
    MESSAGE_UNKNOWN,
    MESSAGE_POINT_TO_POINT,
    MESSAGE_COLLECTIVE
};

/* Each with the meaning of `what`, and the struct that the entry begins. */
enum entry_kind {
    ENTRY_TRACK_BEGIN,
    ENTRY_TRACK_END,
    ENTRY_SET,  /* state */
    ENTRY_PUSH, /* state */
    ENTRY_POP,
    ENTRY_SET_IN_JOB, /* state; number_entry */
    ENTRY_TASK,       /* task_entry */
    ENTRY_DETAILS,    /* details_entry */
    ENTRY_REGION,     /* task_entry; it is pushed, and popped at its end */
    ENTRY_VARIABLE,   /* variable; variable_entry */
    ENTRY_SAMPLE,     /* count_entry */
    ENTRY_COUNT,      /* count_entry; of the region that is popped next */
    ENTRY_NUMBER,     /* point; number_entry */
    ENTRY_ADDRESS,    /* point; number_entry */
    ENTRY_TEXT,       /* point; text_entry */
    ENTRY_CHECKPOINT, /* point; checkpoint_entry */
    ENTRY_MEMORY,     /* point; memory_entry */
    ENTRY_LINK_BEGIN, /* link; link_begin_entry */
    ENTRY_LINK_END,   /* link; link_entry */
    ENTRY_KIND_COUNT
};

enum entry_flag {
    ENTRY_OF_THREAD = 1,  /* on a worker's track, but said of its thread */
    ENTRY_PAUSED = 2,     /* a worker's state while tracing was paused: not drawn */
    ENTRY_DRAWN_ONLY = 4, /* not listed among the threads' states */
    ENTRY_ESTIMATED = 8,  /* a count that was scaled up, or is known to be short */
    ENTRY_SUMMED = 32, /* a region that stands for several calls, with no word of what is inside */
    ENTRY_UNFINISHED = 16 /* the pop of a region that never ended, or whose end is lost */
};

struct entry {
    int64_t time_ns; /* since the run began; never negative */
    uint32_t track;
    uint8_t kind;
    uint8_t what;
    uint8_t category;
    uint8_t flags;
};

/* What the tasks or regions of one name share. */
struct task_kind {
    const struct label *name;
    uint32_t colour; /* 0xRRGGBB, or 0 for none */
    uint32_t index;
};

struct task_entry {
    struct entry entry;
    const struct task_kind *kind;
    uint64_t context; /* 0 for the default one. With ENTRY_SUMMED, the number of calls. */
};

struct coordinates {
    int32_t x, y;
};

struct details_entry {
    struct task_entry task;
    const struct label *parameters;
    const struct label *numa_nodes;
    uint64_t job;
    uint64_t submit_order;
    uint64_t size;
    uint64_t tag;
    uint64_t kflops;
    uint32_t footprint;
    int32_t priority;
    int32_t iteration, subiteration;
    struct coordinates written;
};

struct variable_entry {
    struct entry entry;
    double value;
};

/* An event or a metric. Its value is a count times `scale`, in `unit`. */
struct counter {
    const struct label *name, *unit;
    double scale;
    bool is_gauge;
    bool is_machine_wide;
    bool is_metric; /* and so a gauge */
    bool is_signed; /* it may fall as well as rise */
    uint32_t index;
};

#define NO_COUNT INT64_MIN

struct count_entry {
    struct entry entry;
    const struct counter *counter;
    int64_t count;     /* or NO_COUNT */
    int64_t length_ns; /* of a sample's interval, which begins at the entry's time */
};

/* What a curve shows: a gauge's level, or else a rate in curve_unit(). */
static inline double sample_value(const struct count_entry *sample)
{
    const struct counter *counter = sample->counter;
    double value = (double)sample->count * counter->scale;
    bool is_per_ns =
        strcmp(counter->unit->text, "ns") == 0 || strcmp(counter->unit->text, "nJ") == 0;

    return counter->is_gauge
               ? value
               : value / (double)sample->length_ns * (is_per_ns ? 1 : (double)NS_PER_S);
}

const struct label *curve_unit(struct labels *labels, const struct counter *counter);

struct number_entry {
    struct entry entry;
    uint64_t number;
};

struct text_entry {
    struct entry entry;
    const struct label *text;
};

struct checkpoint_entry {
    struct entry entry;
    int32_t instance, domain;
};

struct memory_entry {
    struct entry entry;
    uint64_t request;
    uint64_t handle;
    uint64_t size;
    uint32_t info;
    int32_t other_node;
};

/* Both ends of a link are always there. Between ranks, the end may have the earlier time. */
struct link_entry {
    struct entry entry;
    int64_t other_end_ns;
    uint64_t key;
    uint64_t size;

    /* For a message: the other end's track, and the tag's lower half. */
    uint32_t peer, short_tag;
};

/* The piece of data that is being moved. */
struct cargo {
    uint64_t handle;
    const struct label *name; /* may be NULL */
    struct coordinates place;
};

struct link_begin_entry {
    struct link_entry link;
    struct cargo cargo;
    int64_t tag;
    int32_t priority;
    enum message_type type;
};

union any_entry {
    struct entry entry;
    struct task_entry task;
    struct details_entry details;
    struct variable_entry variable;
    struct count_entry count;
    struct number_entry number;
    struct text_entry text;
    struct checkpoint_entry checkpoint;
    struct memory_entry memory;
    struct link_entry link;
    struct link_begin_entry link_begin;
};

static inline size_t entry_size(const struct entry *entry)
{
    static const uint8_t sizes[ENTRY_KIND_COUNT] = {
        [ENTRY_SET_IN_JOB] = sizeof(struct number_entry),
        [ENTRY_TASK] = sizeof(struct task_entry),
        [ENTRY_DETAILS] = sizeof(struct details_entry),
        [ENTRY_REGION] = sizeof(struct task_entry),
        [ENTRY_VARIABLE] = sizeof(struct variable_entry),
        [ENTRY_SAMPLE] = sizeof(struct count_entry),
        [ENTRY_COUNT] = sizeof(struct count_entry),
        [ENTRY_NUMBER] = sizeof(struct number_entry),
        [ENTRY_ADDRESS] = sizeof(struct number_entry),
        [ENTRY_TEXT] = sizeof(struct text_entry),
        [ENTRY_CHECKPOINT] = sizeof(struct checkpoint_entry),
        [ENTRY_MEMORY] = sizeof(struct memory_entry),
        [ENTRY_LINK_BEGIN] = sizeof(struct link_begin_entry),
        [ENTRY_LINK_END] = sizeof(struct link_entry),
    };

    /* A branch that is foreseen lets the next entry be fetched before this one is. */
    return likely(entry->kind <= ENTRY_POP) ? sizeof *entry : sizes[entry->kind];
}

static inline void entry_copy(struct buffer *to, const struct entry *entry)
{
    if (likely(entry->kind <= ENTRY_POP))
        buffer_append(to, entry, sizeof *entry);
    else
        buffer_append(to, entry, entry_size(entry));
}

/* Entries lie end to end in a buffer. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared */
#define FOR_EACH_ENTRY(name, buffer)                                                               \
    for (const struct entry *name = BUFFER_ITEMS(buffer, struct entry);                            \
         (size_t)((const char *)name - (buffer)->bytes) < (buffer)->length;                        \
         name = (const struct entry *)((const char *)name + entry_size(name)))
/* NOLINTEND(bugprone-macro-parentheses) */
