#include "trace/read/starpu/rank.h"

#include "trace/read/starpu/handlers.h"

uint32_t rank_add_track(struct rank *rank, int64_t time_ns, struct track track)
{
    track.rank = rank->number;

    uint32_t index = trace_add_track(rank->trace, track);
    EMIT_ENTRY(rank, struct entry, time_ns, index, ENTRY_TRACK_BEGIN);
    return index;
}

static void add_scheduler(struct rank *rank)
{
    struct track track = { .kind = TRACK_SCHEDULER,
                           .parent = rank->program_track,
                           .name = label_from_format(&rank->trace->labels, "scheduler") };

    rank->scheduler_track = rank_add_track(rank, 0, track);
    if (!rank->options.omits_counters) {
        emit_variable(rank, 0, rank->scheduler_track, VARIABLE_SUBMITTED, 0);
        emit_variable(rank, 0, rank->scheduler_track, VARIABLE_READY, 0);
    }
    if (!rank->options.omits_flops)
        emit_variable(rank, 0, rank->scheduler_track, VARIABLE_TOTAL_GFLOPS, 0);
}

void rank_begin(struct rank *rank, struct shared_state *shared, const struct survey *survey,
                int number, struct batch *batch)
{
    *rank = (struct rank){ .shared = shared,
                           .trace = shared->trace,
                           .options = *shared->options,
                           .survey = survey,
                           .batch = batch,
                           .number = number };
    rank->facts =
        ARENA_NEW(&rank->trace->arena, struct rank_facts, survey->has_rank ? survey->rank : 0);
    rank->program_track = trace_add_program(rank->trace, rank->facts);
    EMIT_ENTRY(rank, struct entry, 0, rank->program_track, ENTRY_TRACK_BEGIN);
    if (!rank->options.omits_counters || !rank->options.omits_flops)
        add_scheduler(rank);
    flops_begin(rank);
    copies_begin(rank);
}

void rank_end(struct rank *rank)
{
    rank->facts->end_ns = rank->now_ns;
    if (rank->now_ns > rank->trace->end_ns)
        rank->trace->end_ns = rank->now_ns;
    flops_end(rank);
    copies_end(rank);
    data_end(rank);
}

void rank_free(struct rank *rank)
{
    BUFFER_FOR_EACH (struct worker *, worker, &rank->worker_list)
        buffer_free(&(*worker)->descriptions);
    buffer_free(&rank->worker_list);
    buffer_free(&rank->scratch);
    buffer_free(&rank->tasks);
    buffer_free(&rank->rate_steps.items);
    buffer_free(&rank->copy_steps.items);
    id_map_free(&rank->threads);
    id_map_free(&rank->workers);
    id_map_free(&rank->nodes);
    id_map_free(&rank->device_uses);
    id_map_free(&rank->task_pages);
    id_map_free(&rank->data);
    id_map_free(&rank->open_copies);
    id_map_free(&rank->used_copy_ids);
    id_map_free(&rank->components);
    arena_free(&rank->arena);
    *rank = (struct rank){ 0 };
}
