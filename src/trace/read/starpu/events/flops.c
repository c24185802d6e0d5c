/* GFlop/s of each worker and of a rank. A task's rate is known when it ends but holds from its
 * start, so the steps of the total wait in a queue until all before them are known. */
#include "trace/read/starpu/events/handlers.h"

struct rate_step {
    int64_t time_ns;
    double gflops;
    enum {
        STEP_UNKNOWN,
        STEP_UP,
        STEP_DOWN,
        STEP_CANCELLED
    } kind;
};

void flops_begin(struct starpu_rank *rank)
{
    rank->rate_steps.item_size = sizeof(struct rate_step);
}

static void emit_total(struct starpu_rank *rank)
{
    emit_variable(rank, rank->gflops_since_ns, rank->scheduler_track, VARIABLE_TOTAL_GFLOPS,
                  rank->gflops.sum);
}

static void take_known_steps(struct starpu_rank *rank)
{
    struct queue *queue = &rank->rate_steps;

    for (; queue->head < queue->tail; queue->head++) {
        const struct rate_step *step = queue_at(queue, queue->head);

        if (step->kind == STEP_UNKNOWN)
            break;
        if (step->kind == STEP_CANCELLED)
            continue;
        if (step->time_ns != rank->gflops_since_ns)
            emit_total(rank);
        rate_sum_change(&rank->gflops, step->gflops, step->kind == STEP_DOWN);
        rank->gflops_since_ns = step->time_ns;
    }
}

static struct rate_step *open_step_of(struct starpu_rank *rank, const struct worker *worker)
{
    return worker->has_rate_step ? queue_at(&rank->rate_steps, worker->rate_ticket) : NULL;
}

static void measure_from(struct starpu_rank *rank, struct worker *worker, struct timestamp now)
{
    worker->rate_begin = now;
    if (rank->options.omits_flops)
        return;
    worker->rate_ticket = queue_push(&rank->rate_steps, &(struct rate_step){ now.time_ns });
    worker->has_rate_step = true;
    take_known_steps(rank);
}

/* With smoothing, a gap shorter than twice the worker's last task counts as part of the new task.
 */
void flops_begin_task(struct starpu_rank *rank, struct worker *worker, struct timestamp now)
{
    double gap_ns = rank_span_ns(rank, worker->last_end, now);
    double last_task_ns = rank_span_ns(rank, worker->last_start, worker->last_end);
    struct rate_step *step = open_step_of(rank, worker);

    if (worker->has_ended_task && !rank->options.omits_smoothing && gap_ns < 2 * last_task_ns)
        return;
    if (step)
        step->kind = STEP_CANCELLED;
    measure_from(rank, worker, now);
}

void flops_end_task(struct starpu_rank *rank, struct worker *worker, struct timestamp now,
                    uint64_t kflops)
{
    double length_ns = rank_span_ns(rank, worker->rate_begin, now);
    double gflops = length_ns >= 1 ? 1000 * (double)kflops / length_ns : 0;
    struct rate_step *step = open_step_of(rank, worker);

    if (step) {
        if (worker->has_ended_task && step->time_ns != worker->last_end.time_ns)
            emit_variable(rank, worker->last_end.time_ns, worker->track, VARIABLE_GFLOPS, 0);
        emit_variable(rank, step->time_ns, worker->track, VARIABLE_GFLOPS, gflops);
        *step = (struct rate_step){ step->time_ns, gflops, STEP_UP };
        queue_push(&rank->rate_steps, &(struct rate_step){ now.time_ns, gflops, STEP_DOWN });
    }
    worker->last_end = now;
    worker->has_ended_task = true;
    measure_from(rank, worker, now);
}

void flops_end(struct starpu_rank *rank)
{
    if (rank->options.omits_flops)
        return;
    BUFFER_FOR_EACH (struct worker *, each, &rank->worker_list) {
        const struct worker *worker = *each;
        struct rate_step *step = open_step_of(rank, worker);

        if (step)
            step->kind = STEP_CANCELLED;
        if (worker->has_ended_task)
            emit_variable(rank, worker->last_end.time_ns, worker->track, VARIABLE_GFLOPS, 0);
    }
    take_known_steps(rank);
    emit_total(rank);
}
