/* Counts a context of this process. Each metric has a meter, and a device's meters share a session.
 */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/guest/guest.h"
#include "base/text/text.h"
#include "sources/cuda/callbacks.h"
#include "sources/cuda/graphs.h"
#include "sources/cuda/idle.h"
#include "sources/cuda/meters.h"
#include "vendor/nvidia/cupti.h"
#include "vendor/nvidia/driver.h"

struct session {
    struct cuda_batch batch;
    struct profiler profiler;
    bool holds_primary;
    bool patches_code;
    size_t meter_count, started_count;

    uint64_t round; /* of readings: each meter takes its value once in each */
    uint32_t range_count;
    double sums[PROFILER_METRICS_MAX], last[PROFILER_METRICS_MAX];
    char failure[ERROR_TEXT_MAX]; /* lasts until the next start */
};

struct context_meter {
    struct meter meter;
    struct session *session;
    size_t index;
    const struct tally_event *event;
    uint64_t round;
};

/* A GPU has one set of counters. A forked child cannot use CUDA at all. */
static struct gpu {
    atomic_bool is_taken;
    struct session *_Atomic patching; /* the running session, if it patches code */
    pthread_mutex_t mutex;            /* for the session, since any thread may use a graph */
} gpus[CUDA_DEVICES_MAX] = { [0 ... CUDA_DEVICES_MAX - 1].mutex = PTHREAD_MUTEX_INITIALIZER };

static void before_graph(void *unused, int domain, uint32_t id, const void *call)
{
    (void)unused, (void)id;
    if (domain != CUPTI_OF_DRIVER || !call_uses_graph(call))
        return;

    GUEST_CALLBACK;
    for (struct gpu *gpu = gpus; gpu < gpus + LENGTH(gpus); gpu++) {
        if (!gpu->patching)
            continue;
        pthread_mutex_lock(&gpu->mutex);

        struct session *session = atomic_exchange(&gpu->patching, NULL);
        if (session) {
            profiler_close(&session->profiler);
            text_copy(session->failure, sizeof session->failure, GRAPH_LOSS);
        }
        pthread_mutex_unlock(&gpu->mutex);
    }
}

static int watch_for_graphs(void)
{
    int result = callbacks_begin(LISTENER_OF_GRAPHS, before_graph);

    if (result == CUPTI_HAS_SUBSCRIBER)
        return fail(TALLY_ECOUNTERS,
                    "CUPTI counts it by patching the kernels' code, which is safe only while Tally "
                    "can watch for CUDA graphs, and another profiler in this process has CUPTI's "
                    "callbacks; stop that, or count a metric with no _sass_ in its name");
    return cupti_check(result, "watch for CUDA graphs");
}

/* The CUDA runtime works in the device's primary context. */
static int choose_context(struct session *session, struct cuda_context **context)
{
    int current = -1;

    if (cuda.get_context(context) == CUDA_OK && *context)
        cuda.get_context_device(&current);
    if (current == session->batch.device)
        return 0;

    int result = cuda.retain_primary(context, session->batch.device);
    session->holds_primary = result == CUDA_OK;
    return result == CUDA_OK
               ? 0
               : fail(TALLY_EUNSUPPORTED, "the GPU gives no context: %s", driver_describe(result));
}

/* Patched kernels are slow, and unsafe in graphs, so their profiler is never kept idle. */
static void end_session(struct session *session, bool may_stay)
{
    struct gpu *gpu = &gpus[session->batch.device];

    pthread_mutex_lock(&gpu->mutex);
    if (may_stay && !session->patches_code && !session->failure[0])
        idle_keep(&session->profiler, session->batch.device);
    else
        profiler_close(&session->profiler);
    gpu->patching = NULL;
    pthread_mutex_unlock(&gpu->mutex);
    if (session->patches_code)
        callbacks_end(LISTENER_OF_GRAPHS);
    gpu->is_taken = false;
}

/* Afterwards the profiler is the session's alone: either still open for the context, or closed. */
static int take_profiler(struct session *session)
{
    struct cuda_context *context = NULL;
    bool held_primary = session->holds_primary;

    session->holds_primary = false;

    int result = choose_context(session, &context);
    if (!idle_take(&session->profiler, session->batch.device, context))
        session->profiler.context = context;
    /* The old reference is released after the new one is taken, since releasing the last would
     * destroy the context. */
    if (held_primary)
        cuda.release_primary(session->batch.device);
    return result;
}

static int start_profiler(struct session *session)
{
    struct profiler *profiler = &session->profiler;
    int result = profiler->handle ? 0 : profiler_open(profiler, session->batch.chip);

    if (result == 0)
        result = profiler_begin_range(profiler);
    memset(session->sums, 0, sizeof session->sums);
    memset(session->last, 0, sizeof session->last);
    session->failure[0] = '\0';
    session->round++;
    return result;
}

static int begin_session(struct session *session)
{
    struct gpu *gpu = &gpus[session->batch.device];

    if (atomic_exchange(&gpu->is_taken, true))
        return fail(TALLY_ECOUNTERS,
                    "another set, or another thread's regions, has the counters of "
                    "GPU %d",
                    session->batch.device);

    int result = take_profiler(session);
    if (result == 0 && session->patches_code)
        result = watch_for_graphs();
    if (result < 0) {
        gpu->is_taken = false;
        return result;
    }
    pthread_mutex_lock(&gpu->mutex);
    gpu->patching = session->patches_code ? session : NULL;
    result = start_profiler(session);
    pthread_mutex_unlock(&gpu->mutex);
    if (result < 0)
        end_session(session, false);
    return result;
}

/* These three wait for the GPU's work, which may never end. */
#define WAITING_CALL                                                                               \
    GUEST_CALL;                                                                                    \
    signals_admit_unhandled()

static int start(struct meter *meter)
{
    WAITING_CALL;
    struct session *session = ((struct context_meter *)meter)->session;
    int result = session->started_count == 0 ? begin_session(session) : 0;

    session->started_count += result == 0;
    return result;
}

static void stop(struct meter *meter)
{
    WAITING_CALL;
    struct session *session = ((struct context_meter *)meter)->session;

    if (--session->started_count == 0)
        end_session(session, true);
}

static void next_range(struct session *session)
{
    int result = profiler_end_range(&session->profiler, session->last);

    for (size_t i = 0; i < session->batch.count && result == 0; i++)
        session->sums[i] += session->last[i];
    session->range_count++;
    if (result == 0)
        result = profiler_begin_range(&session->profiler);
    if (result < 0)
        text_copy(session->failure, sizeof session->failure, tally_last_error());
}

static int read_meter(struct meter *meter, struct snapshot *snapshot)
{
    WAITING_CALL;
    struct context_meter *self = (struct context_meter *)meter;
    struct session *session = self->session;

    pthread_mutex_lock(&gpus[session->batch.device].mutex);
    if (self->round == session->round) {
        session->round++;
        if (!session->failure[0])
            next_range(session);
    }
    self->round = session->round;
    snapshot->clock = (struct page_clock){ .origin_ns = clock_ns(CLOCK_MONOTONIC) };
    if (self->event->is_gauge) {
        snapshot->is_gauge = true;
        snapshot->epoch = session->range_count;
        snapshot->epoch_step = 1;
        snapshot->loss = RATIO_LOSS;
    }
    store_value(snapshot, (self->event->is_gauge ? session->last : session->sums)[self->index],
                self->event->scale);
    if (session->failure[0]) {
        snapshot->has_failed = true;
        snapshot->loss = session->failure;
    }
    pthread_mutex_unlock(&gpus[session->batch.device].mutex);
    return 0;
}

static void close_meter(struct meter *meter, bool in_forked_child)
{
    struct session *session = ((struct context_meter *)meter)->session;

    free(meter);
    if (--session->meter_count > 0)
        return;
    idle_close(&session->profiler, session->batch.device);
    if (session->holds_primary && !in_forked_child)
        cuda.release_primary(session->batch.device);
    free(session);
}

static const struct meter_ops ops = {
    .start = start, .stop = stop, .read = read_meter, .close = close_meter
};

int context_meters_open(struct plan *plan, const struct cuda_batch *batch)
{
    struct session *session = calloc(1, sizeof *session);

    if (!session)
        return fail_no_memory();
    session->batch = *batch;
    session->patches_code = metrics_patch_code(batch->metrics, batch->count);
    session->profiler = (struct profiler){ NULL, session->batch.metrics, batch->count };
    for (size_t i = 0; i < batch->count; i++) {
        struct context_meter *self = malloc(sizeof *self);

        if (!self)
            break;
        *self = (struct context_meter){
            { &ops, NULL, 1, { batch->terms[i] } }, session, i, plan->terms[batch->terms[i]].event
        };
        session->meter_count++;
        plan_add(plan, &self->meter);
    }

    bool is_whole = session->meter_count == batch->count;
    if (session->meter_count == 0)
        free(session);
    return is_whole ? 0 : fail_no_memory();
}
