/* The states of threads and workers. */
#include <inttypes.h>

#include "trace/read/starpu/handlers.h"

static ALWAYS_INLINE struct thread *known_thread(struct rank *rank, uint64_t id)
{
    if (!rank->last_thread || rank->last_thread->id != id)
        rank->last_thread = thread_find(rank, id);
    return rank->last_thread;
}

struct thread *event_worker_thread(struct rank *rank, const struct event *event)
{
    struct thread *thread = known_thread(rank, field(event, THREAD));

    return thread && thread->role == ROLE_WORKER ? thread : NULL;
}

static NOINLINE struct thread *add_user_thread(struct rank *rank, int64_t time_ns, uint64_t id)
{
    struct track track = { .kind = TRACK_USER_THREAD,
                           .parent = rank->program_track,
                           .worker = NO_WORKER,
                           .thread = (int64_t)id,
                           .name =
                               label_from_format(&rank->trace->labels, "UserThread%" PRIu64, id) };
    struct thread *thread = ARENA_NEW(&rank->arena, struct thread, id, ROLE_USER,
                                      .track = rank_add_track(rank, time_ns, track));

    id_map_put(&rank->threads, id, thread);
    return thread;
}

struct thread *event_thread(struct rank *rank, const struct event *event)
{
    uint64_t id = field(event, THREAD);
    struct thread *thread = known_thread(rank, id);

    return likely(thread) ? thread : add_user_thread(rank, event->time_ns, id);
}

static ALWAYS_INLINE void emit_for_thread(struct rank *rank, const struct thread *thread,
                                          struct entry entry)
{
    entry.track = thread->track;
    if (thread->is_sync) {
        entry.track = thread->worker->track;
        entry.flags |= ENTRY_OF_THREAD | (rank->is_paused ? ENTRY_PAUSED : 0);
    }
    EMIT_ENTRY(rank, struct entry, entry.time_ns, entry.track, entry.kind, entry.what,
               entry.category, entry.flags);
}

void set_worker_state(struct rank *rank, int64_t time_ns, const struct worker *worker,
                      enum state state, enum category category)
{
    EMIT_ENTRY(rank, struct entry, time_ns, worker->track, ENTRY_SET, state, category,
               rank->is_paused ? ENTRY_PAUSED : 0);
}

void set_thread_state(struct rank *rank, int64_t time_ns, const struct thread *thread,
                      enum state state, enum category category)
{
    emit_for_thread(rank, thread, (struct entry){ time_ns, 0, ENTRY_SET, state, category });
}

void on_thread_state(struct rank *rank, const struct event *event)
{
    struct thread *thread = event_worker_thread(rank, event);
    enum state state = event->rule->layout.state;

    if (!thread)
        return;
    if (state != STATE_PUSHING_OUTPUT && state != STATE_OVERHEAD)
        thread->worker->unclaimed = NULL;
    set_thread_state(rank, event->time_ns, thread, state, CATEGORY_RUNTIME);
}

void on_worker_state(struct rank *rank, const struct event *event)
{
    struct worker *worker = event_worker(rank, event);

    if (worker)
        set_worker_state(rank, event->time_ns, worker, event->rule->layout.state, CATEGORY_RUNTIME);
}

/* A thread that drives a device spends some time launching each task. */
void on_executing(struct rank *rank, const struct event *event)
{
    struct thread *thread = event_worker_thread(rank, event);
    enum state state = event->rule->layout.state;

    if (!thread || thread->is_sync)
        return;
    if (has_field(event, JOB) && state == STATE_EXECUTING)
        EMIT_ENTRY(rank, struct number_entry,
                   { event->time_ns, thread->track, ENTRY_SET_IN_JOB, state, CATEGORY_RUNTIME },
                   field(event, JOB));
    else
        set_thread_state(rank, event->time_ns, thread, state, CATEGORY_RUNTIME);
}

void on_push(struct rank *rank, const struct event *event)
{
    struct thread *thread = event_thread(rank, event);
    const struct layout *layout = &event->rule->layout;
    enum category category = layout->category;

    if (thread->role != ROLE_USER)
        category = thread->role == ROLE_MPI ? CATEGORY_MPI : CATEGORY_RUNTIME;
    emit_for_thread(
        rank, thread,
        (struct entry){ event->time_ns, 0, ENTRY_PUSH, layout->state, category, layout->flags });
}

void on_pop(struct rank *rank, const struct event *event)
{
    emit_for_thread(
        rank, event_thread(rank, event),
        (struct entry){ event->time_ns, 0, ENTRY_POP, .flags = event->rule->layout.flags });
}

void on_worker_push(struct rank *rank, const struct event *event)
{
    if (event_worker_thread(rank, event))
        on_push(rank, event);
}

void on_worker_pop(struct rank *rank, const struct event *event)
{
    if (event_worker_thread(rank, event))
        on_pop(rank, event);
}

void on_mask(struct rank *rank, const struct event *event)
{
    rank->is_paused = field(event, VALUE) == PAUSED_MASK;
}
