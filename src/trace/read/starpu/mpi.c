/* A rank's MPI thread, and its ends of messages. */
#include "trace/read/starpu/handlers.h"
#include "trace/read/starpu/messages.h"

enum {
    SEND_POINT_TO_POINT = 0x100,
    SEND_COLLECTIVE = 0x101,

    /* A message's NUMA nodes are told right after the message. */
    NUMA_SEARCH_MAX = 1024
};

/* It is there from time 0, since a message may seem to arrive before the thread began. */
static uint32_t mpi_track(struct rank *rank)
{
    if (likely(rank->mpi_track))
        return rank->mpi_track;

    struct track track = { .kind = TRACK_MPI_THREAD,
                           .parent = rank->program_track,
                           .worker = NO_WORKER,
                           .name = label_from_format(&rank->trace->labels, "mpict") };
    rank->mpi_track = rank_add_track(rank, 0, track);
    emit_variable(rank, 0, rank->mpi_track, VARIABLE_MPI_IN, 0);
    emit_variable(rank, 0, rank->mpi_track, VARIABLE_MPI_OUT, 0);
    return rank->mpi_track;
}

static void emit_state(struct rank *rank, const struct event *event, enum entry_kind kind)
{
    uint32_t track = mpi_track(rank);

    EMIT_ENTRY(rank, struct entry, event->time_ns, track, kind, event->rule->layout.state,
               CATEGORY_MPI, event->rule->layout.flags);
}

void on_mpi_state(struct rank *rank, const struct event *event)
{
    emit_state(rank, event, ENTRY_SET);
}

void on_mpi_push(struct rank *rank, const struct event *event)
{
    emit_state(rank, event, ENTRY_PUSH);
}

void on_mpi_pop(struct rank *rank, const struct event *event)
{
    emit_state(rank, event, ENTRY_POP);
}

void on_mpi_stop(struct rank *rank, const struct event *event)
{
    emit_state(rank, event, ENTRY_TRACK_END);
}

void on_mpi_start(struct rank *rank, const struct event *event)
{
    uint64_t id = field(event, THREAD);
    uint32_t track = mpi_track(rank);

    if (!thread_find(rank, id))
        id_map_put(&rank->threads, id,
                   ARENA_NEW(&rank->arena, struct thread, id, ROLE_MPI, .track = track));
    on_mpi_state(rank, event);
}

void on_barrier(struct rank *rank, const struct event *event)
{
    const char *call = field(event, VALUE) ? "mpi_sync_clocks_barrier" : "MPI_Barrier";
    uint64_t stamp_ns = survey_barrier_stamp(event->file, &event->record);
    int64_t time_ns = clock_map_ns(&rank->survey->clock, survey_elapsed_ns(rank->survey, stamp_ns));

    EMIT_ENTRY(
        rank, struct text_entry,
        { time_ns, rank->program_track, ENTRY_TEXT, POINT_PROGRAM_TEXT, .flags = ENTRY_DRAWN_ONLY },
        label_from_format(&rank->trace->labels, "end of %s, rank %d", call,
                          int_field(event, PEER)));
}

static struct message_end message_end_of(const struct rank *rank, const struct event *event)
{
    return (struct message_end){ .time_ns = event->time_ns,
                                 .job_before = long_field(event, OTHER_JOB, NO_JOB),
                                 .job_after = long_field(event, JOB, NO_JOB),
                                 .numa_nodes = long_field(event, NUMA_NODES, -1),
                                 .handle = field(event, HANDLE),
                                 .rank = rank->number };
}

static enum message_type type_of(uint64_t type)
{
    if (type == SEND_POINT_TO_POINT)
        return MESSAGE_POINT_TO_POINT;
    return type == SEND_COLLECTIVE ? MESSAGE_COLLECTIVE : MESSAGE_UNKNOWN;
}

void on_send(struct rank *rank, const struct event *event)
{
    struct cargo cargo = { 0 };

    on_mpi_state(rank, event);
    if (has_field(event, HANDLE))
        cargo = data_cargo(rank, field(event, HANDLE));
    if (!rank->shared->messages)
        return;
    BUFFER_ADD(&rank->shared->messages->sends, struct send,
               { .send = message_end_of(rank, event),
                 .receive.rank = int_field(event, PEER),
                 .size = field(event, SIZE),
                 .tag = long_field(event, TAG, 0),
                 .priority = int_field(event, PRIORITY),
                 .type = type_of(field(event, TYPE)) },
               cargo, rank->mpi_track);
}

void on_receive(struct rank *rank, const struct event *event)
{
    uint32_t track = mpi_track(rank);

    if (rank->shared->messages)
        BUFFER_ADD(&rank->shared->messages->receipts, struct receipt, message_end_of(rank, event),
                   long_field(event, TAG, 0), int_field(event, PEER), track);
}

void on_old_receive(struct rank *rank, const struct event *event)
{
    on_mpi_state(rank, event);
    if (!rank->survey->dialect.has_receive_endings)
        on_receive(rank, event);
}

void on_send_numa(struct rank *rank, const struct event *event)
{
    struct messages *messages = rank->shared->messages;
    int64_t job = long_field(event, JOB, NO_JOB);
    size_t count = messages && job != NO_JOB ? BUFFER_COUNT(&messages->sends, struct send) : 0;

    for (size_t back = 1; back <= count && back <= NUMA_SEARCH_MAX; back++) {
        struct message *sent = &BUFFER_ITEMS(&messages->sends, struct send)[count - back].message;

        if (sent->send.rank == rank->number && sent->send.job_before == job &&
            sent->receive.rank == int_field(event, PEER)) {
            sent->send.numa_nodes = long_field(event, NUMA_NODES, -1);
            return;
        }
    }
}

void on_receive_numa(struct rank *rank, const struct event *event)
{
    struct messages *messages = rank->shared->messages;
    int64_t job = long_field(event, JOB, NO_JOB);
    size_t count =
        messages && job != NO_JOB ? BUFFER_COUNT(&messages->receipts, struct receipt) : 0;

    for (size_t back = 1; back <= count && back <= NUMA_SEARCH_MAX; back++) {
        struct receipt *receipt = &BUFFER_ITEMS(&messages->receipts, struct receipt)[count - back];

        if (receipt->end.rank == rank->number && receipt->end.job_after == job &&
            receipt->source == int_field(event, PEER)) {
            receipt->end.numa_nodes = long_field(event, NUMA_NODES, -1);
            return;
        }
    }
}
