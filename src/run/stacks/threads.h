/* The threads and processes that are sampled, and the samples that each has given. Times are those
 * of CLOCK_MONOTONIC. */
#pragma once

#include "run/stacks/stack_table.h"

struct sampled_process {
    pid_t id;
    size_t thread_count;
    struct address_space space;
    bool is_space_stale;       /* news of its mappings may have been missed */
    uint64_t rank, rank_count; /* as in the head of a block */
};

/* Where a thread was seen to be blocked. */
struct wait {
    uint64_t seen_ns; /* 0 if it was not */
    uint64_t stack;
    enum recorded_sample_kind kind;
    long call_number;
};

/* What /proc/PID/schedstat has */
struct scheduler_times {
    uint64_t running_ns, runnable_ns, turn_count;
};

enum thread_activity {
    THREAD_RUNNING,
    THREAD_RUNNABLE,
    THREAD_BLOCKED
};

/* For perf/switches.c */
struct switch_state {
    enum thread_activity activity;
    uint64_t since_ns;
    uint64_t cpus;       /* a bit for each ring that has had it */
    uint64_t sampled_ns; /* when its time on the CPU was last accounted for */
    bool has_woken;
    uint64_t known_runnable_ns; /* the part of the scheduler's figure that is accounted for */
    uint64_t wake_delay_ns;     /* the rest of it */
};

/* For polling/ */
struct poll_state {
    uint64_t polled_ns;
    struct scheduler_times times;
    uint64_t wait_ns;                  /* of the wait that it is in */
    struct interruption *interruption; /* or NULL */
    bool must_not_stop;                /* it has been seen in a call that a stop may disturb */
};

struct sampled_thread {
    pid_t id;
    struct sampled_process *process;
    size_t index; /* in the list */
    struct block_stream samples;
    struct stack_prefix prefix;
    bool is_followed; /* by rings or by polling */
    bool is_polled;

    /* Time that no sample stands for yet. The first is negative if samples came early. */
    int64_t running_ns, runnable_ns, blocked_ns;

    struct wait wait;      /* the one that it is in */
    struct wait last_wait; /* the last short one */
    struct switch_state switches;
    struct poll_state polls;
};

struct sampled_threads {
    const struct recording *recording;
    struct modules modules;
    struct stack_table stacks;
    struct id_map threads, processes; /* by their ids */
    struct buffer list;               /* struct sampled_thread * */
    struct buffer ended;              /* struct block_stream, to be saved */
    struct call_stack last_stack;     /* from threads_unwind() */

    uint64_t period_ns;         /* between two samples of a running thread */
    uint64_t poll_interval_ns;  /* between two looks at the blocked threads */
    uint64_t short_wait_max_ns; /* of a wait that no look has seen, and that others stand for */
    uint64_t last_block_ns;     /* when a thread last blocked, or was polled */
    int refusal;                /* the errno value with which a look was last refused, or 0 */
};

/* Backwards, so that the thread at hand may be removed. Threads that are added are left out. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared */
#define FOR_EACH_THREAD(name, all)                                                                 \
    for (struct sampled_thread * name, *next_ = threads_before(all, NULL);                         \
         (name = next_) && (next_ = threads_before(all, name), true);)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The last if `thread` is NULL. NULL before the first. */
struct sampled_thread *threads_before(const struct sampled_threads *all,
                                      const struct sampled_thread *thread);

static inline struct sampled_thread *threads_find(const struct sampled_threads *all, pid_t id)
{
    return id_map_get(&all->threads, (uint64_t)id);
}

/* What it shares with `parent` is taken from that. With none, it is read from procfs. */
struct sampled_thread *threads_add(struct sampled_threads *all, pid_t process, pid_t id,
                                   const struct sampled_thread *parent);

/* Records the time that is left over, and frees the thread. */
void threads_remove(struct sampled_threads *all, struct sampled_thread *thread, uint64_t time_ns);

void threads_rename(struct sampled_thread *thread, const char *name);

/* Both for when the thread has executed a program. The second reads its name and its rank anew. */
void threads_forget_program(struct sampled_threads *all, struct sampled_thread *thread);
void threads_identify(struct sampled_threads *all, struct sampled_thread *thread);

void threads_read_mappings(struct sampled_threads *all, struct sampled_thread *thread);

/* Unwinds into `last_stack`, and returns the stack's number. */
uint64_t threads_unwind(struct sampled_threads *all, struct sampled_thread *thread,
                        struct thread_state *state);

void threads_add_sample(struct sampled_thread *thread, uint64_t time_ns, uint64_t stack,
                        enum recorded_sample_kind kind, uint64_t weight);

/* A thread waits for a CPU wherever it runs, so that time goes to the stack of a sample. */
void threads_charge_runnable(const struct sampled_threads *all, struct sampled_thread *thread,
                             uint64_t time_ns, uint64_t stack);

/* False if the thread is gone. */
bool threads_read_times(const struct sampled_thread *thread, struct scheduler_times *times);

void threads_save(struct sampled_threads *all, struct saving *saving);
void threads_free(struct sampled_threads *all);
