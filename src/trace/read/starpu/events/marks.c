/* Marks that the program, or the recorder, leaves on the timeline. */
#include "trace/read/starpu/events/handlers.h"

void on_user_event(struct starpu_rank *rank, const struct event *event)
{
    const struct thread *thread = event_worker_thread(rank, event);

    if (rank->options.omits_events)
        return;
    EMIT_ENTRY(rank, struct number_entry,
               { event->time_ns, thread ? thread->track : RANK_TRACK, ENTRY_NUMBER,
                 thread ? POINT_WORKER_USER : POINT_USER },
               field(event, VALUE));
}

static void emit_program_text(struct starpu_rank *rank, int64_t time_ns, const struct label *text)
{
    EMIT_ENTRY(rank, struct text_entry, { time_ns, RANK_TRACK, ENTRY_TEXT, POINT_PROGRAM_TEXT },
               text);
}

void on_text(struct starpu_rank *rank, const struct event *event)
{
    if (!rank->options.omits_events)
        emit_program_text(rank, event->time_ns, text_field(rank, event));
}

void on_flush(struct starpu_rank *rank, const struct event *event)
{
    const char *edge = event->rule->layout.state ? "start" : "stop";

    emit_program_text(rank, event->time_ns, label_from_format(rank->labels, "fxt_%s_flush", edge));
}

void on_thread_text(struct starpu_rank *rank, const struct event *event)
{
    static const enum point points[] = { [ROLE_USER] = POINT_USER_THREAD_TEXT,
                                         [ROLE_WORKER] = POINT_THREAD_TEXT,
                                         [ROLE_MPI] = POINT_MPI_THREAD_TEXT };

    if (rank->options.omits_events)
        return;

    const struct thread *thread = event_thread(rank, event);
    EMIT_ENTRY(rank, struct text_entry,
               { event->time_ns, thread->track, ENTRY_TEXT, points[thread->role],
                 .flags = ENTRY_DRAWN_ONLY },
               text_field(rank, event));
}

void on_checkpoint(struct starpu_rank *rank, const struct event *event)
{
    EMIT_ENTRY(rank, struct checkpoint_entry,
               { event->time_ns, RANK_TRACK, ENTRY_CHECKPOINT, event->rule->layout.point },
               int_field(event, VALUE), int_field(event, INDEX));
}

void on_profiling(struct starpu_rank *rank, const struct event *event)
{
    EMIT(rank, TOPIC_ACTIVITY, struct activity, event->time_ns, ACTIVITY_PROFILING,
         int_field(event, VALUE));
}
