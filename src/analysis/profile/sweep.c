#include "analysis/profile/sweep.h"

#include <stdlib.h>

#include "analysis/profile/usage.h"
#include "base/command/log.h"

/* Divided times are `wide`, in fixed point, so that millions of short calls lose nothing. */
enum {
    FRACTION_BITS = 62
};

struct exact_portion {
    wide own, unfinished, inclusive;
};

struct open_visit {
    uint32_t visit;
    wide begin;            /* by the sweep's clock */
    wide of_children;      /* their lengths by that clock */
    wide inclusive_before; /* of its visit; a recursive call inside it must not count twice */
};

struct swept_thread {
    struct call_reader reader;
    struct buffer calls;    /* struct open_visit */
    uint32_t counted_depth; /* of the open calls, from the outermost that counts */
};

struct sweep {
    const bool *is_counted;         /* NULL stands for all */
    struct exact_portion *portions; /* may be NULL */
    int64_t now_ns, covered_ns;
    uint32_t inside_count; /* of threads */
    wide clock;            /* what a thread that is always in a region would have got by now */
};

static void advance(struct sweep *sweep, int64_t time_ns)
{
    int64_t passed_ns = time_ns - sweep->now_ns;

    sweep->now_ns = time_ns;
    if (sweep->inside_count == 0)
        return;
    sweep->covered_ns += passed_ns;
    sweep->clock += (wide)passed_ns * (((int64_t)1 << FRACTION_BITS) / sweep->inside_count);
}

static void begin_visit(struct sweep *sweep, struct swept_thread *thread)
{
    uint32_t visit = thread->reader.visit;

    if (thread->counted_depth > 0 || !sweep->is_counted || sweep->is_counted[visit])
        sweep->inside_count += thread->counted_depth++ == 0;
    if (sweep->portions)
        BUFFER_ADD(&thread->calls, struct open_visit, visit, sweep->clock,
                   .inclusive_before = sweep->portions[visit].inclusive);
}

static void end_visit(struct sweep *sweep, struct swept_thread *thread)
{
    if (thread->counted_depth > 0)
        sweep->inside_count -= --thread->counted_depth == 0;
    if (!sweep->portions || thread->calls.length == 0)
        return;
    thread->calls.length -= sizeof(struct open_visit);

    size_t depth = BUFFER_COUNT(&thread->calls, struct open_visit);
    struct open_visit *call = &BUFFER_ITEMS(&thread->calls, struct open_visit)[depth];
    struct exact_portion *portion = &sweep->portions[call->visit];
    wide length = sweep->clock - call->begin;

    if (depth > 0)
        call[-1].of_children += length;
    if (thread->reader.step == CALL_ENDS) {
        portion->own += length - call->of_children;
        portion->inclusive = call->inclusive_before + length;
    } else {
        portion->unfinished += length - call->of_children;
    }
}

/* In the heap, no thread's next step is earlier than its parent's. */
static void sift_down(struct swept_thread **heap, size_t count, size_t at)
{
    struct swept_thread *moved = heap[at];

    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && heap[child + 1]->reader.time_ns < heap[child]->reader.time_ns)
            child++;
        if (moved->reader.time_ns <= heap[child]->reader.time_ns)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static int64_t run_sweep(struct sweep *sweep, const struct buffer *logs)
{
    size_t log_count = BUFFER_COUNT(logs, struct call_log);
    struct swept_thread *threads = must_have(calloc(log_count + 1, sizeof *threads));
    struct swept_thread **heap = must_have(calloc(log_count + 1, sizeof(void *)));
    size_t count = 0;

    for (size_t i = 0; i < log_count; i++) {
        threads[i].reader.log = &BUFFER_ITEMS(logs, struct call_log)[i];
        if (call_reader_next(&threads[i].reader))
            heap[count++] = &threads[i];
    }
    for (size_t i = count / 2; i-- > 0;)
        sift_down(heap, count, i);
    while (count > 0) {
        struct swept_thread *thread = heap[0];

        advance(sweep, thread->reader.time_ns);
        if (thread->reader.step == CALL_BEGINS)
            begin_visit(sweep, thread);
        else
            end_visit(sweep, thread);
        if (!call_reader_next(&thread->reader)) {
            buffer_free(&thread->calls);
            heap[0] = heap[--count];
        }
        sift_down(heap, count, 0);
    }
    free(heap);
    free(threads);
    return sweep->covered_ns;
}

static int64_t nearest_ns(wide time)
{
    return (int64_t)((time + ((wide)1 << (FRACTION_BITS - 1))) >> FRACTION_BITS);
}

int64_t sweep_divide(const struct buffer *logs, struct portion *portions, size_t visit_count)
{
    struct exact_portion *exact = must_have(calloc(visit_count + 1, sizeof *exact));
    int64_t covered_ns = run_sweep(&(struct sweep){ .portions = exact }, logs);

    for (size_t i = 0; i < visit_count; i++)
        portions[i] = (struct portion){ nearest_ns(exact[i].own), nearest_ns(exact[i].unfinished),
                                        nearest_ns(exact[i].inclusive) };
    free(exact);
    return covered_ns;
}

int64_t sweep_cover(const struct buffer *logs, const bool *is_counted)
{
    return run_sweep(&(struct sweep){ is_counted }, logs);
}
