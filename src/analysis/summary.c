#include "analysis/summary.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/log.h"

static uint64_t pair_key(int first, int second)
{
    return (uint64_t)(uint32_t)first << 32 | (uint32_t)second;
}

static void take_message(struct summary *summary, const struct batch *batch,
                         const struct flow *flow)
{
    int from = batch->tracks[flow->from.track]->rank->number;
    int to = batch->tracks[flow->to.track]->rank->number;
    struct traffic *traffic = id_map_get(&summary->traffic_by_ranks, pair_key(from, to));

    if (!traffic) {
        traffic = ARENA_NEW(&summary->arena, struct traffic, from, to);
        id_map_put(&summary->traffic_by_ranks, pair_key(from, to), traffic);
        BUFFER_ADD(&summary->traffic, struct traffic *, traffic);
    }
    traffic->count++;
    traffic->bytes += flow->bytes;
}

static bool take(struct sink *sink, const struct batch *batch, const struct buffer *prepared)
{
    struct summary *summary = (struct summary *)sink;

    (void)prepared;
    pthread_mutex_lock(&summary->profile_mutex);
    profile_take(&summary->profile, batch);
    pthread_mutex_unlock(&summary->profile_mutex);
    workers_take(&summary->workers, batch);
    graph_take(&summary->graph, batch);
    if (summary->has_picture) {
        gantt_take(&summary->gantt, batch);
        curves_take(&summary->curves, batch);
    }
    if (!batch->rank)
        BUFFER_FOR_EACH (const struct flow, flow, &batch->topics[TOPIC_FLOWS])
            take_message(summary, batch, flow);
    return true;
}

/* ---- When all is read ---- */

/* Samples are missing where a rank was killed, and while one rank takes the machine's over from
 * another. A sum that lacks a little is an estimate. */
static void judge_samplings(struct summary *summary)
{
    static const int64_t SLACK_NS = 2 * NS_PER_MS;
    const struct trace *trace = &summary->trace;
    int64_t *machine_ends = must_have(calloc(trace->machine_count + 1, sizeof *machine_ends));
    bool *is_cut = must_have(calloc(trace->machine_count + 1, sizeof *is_cut));

    for (struct rank **rank = trace->ranks; rank < trace->ranks + trace->rank_count; rank++) {
        machine_ends[(*rank)->machine] = MAX(machine_ends[(*rank)->machine], (*rank)->end_ns);
        is_cut[(*rank)->machine] |= !(*rank)->has_exit_status;
    }
    BUFFER_FOR_EACH (struct sampling *, each, &summary->profile.samplings) {
        struct sampling *sampling = *each;
        const struct track *track = sampling->track;
        const struct rank *rank = track->rank;
        int64_t span_ns = (rank ? rank->end_ns : machine_ends[track->id]) - sampling->first_ns;
        wide missing_ns = span_ns - sampling->measured_ns;

        sampling->is_estimate |= missing_ns > SLACK_NS;
        sampling->has_gap |= missing_ns > MAX(SLACK_NS, span_ns / 20) ||
                             (rank ? !rank->has_exit_status : is_cut[track->id]);
    }
    free(is_cut);
    free(machine_ends);
}

static int compare_traffic(const void *left, const void *right)
{
    const struct traffic *a = *(struct traffic *const *)left;
    const struct traffic *b = *(struct traffic *const *)right;

    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes)
                                : COMPARE(pair_key(a->from, a->to), pair_key(b->from, b->to));
}

static int compare_samplings(const void *left, const void *right)
{
    const struct sampling *a = *(struct sampling *const *)left;
    const struct sampling *b = *(struct sampling *const *)right;

    return a->track != b->track ? COMPARE(a->track->number, b->track->number)
                                : COMPARE(a->counter->number, b->counter->number);
}

static void finish(struct summary *summary)
{
    buffer_sort(&summary->profile.samplings, sizeof(void *), compare_samplings);
    judge_samplings(summary);
    summary->critical_ns =
        graph_find_critical_path(&summary->graph, &summary->trace, &summary->critical_path);
    BUFFER_FOR_EACH (const struct graph_task *, task, &summary->critical_path)
        if (summary->has_picture)
            gantt_add_critical(&summary->gantt, (*task)->track, (*task)->start_ns, (*task)->end_ns);
    workers_find_slow_tasks(&summary->workers, &summary->slow_tasks);
    buffer_sort(&summary->traffic, sizeof(struct traffic *), compare_traffic);
}

static bool open_parts(void *any)
{
    struct summary *summary = any;

    workers_open(&summary->workers, &summary->trace);
    graph_open(&summary->graph, &summary->trace);
    if (summary->has_picture) {
        gantt_open(&summary->gantt, &summary->trace);
        curves_open(&summary->curves, &summary->trace);
    }
    return true;
}

bool summary_make(struct summary *summary, const struct inputs *inputs, bool wants_picture)
{
    unsigned topics = TOPIC_BIT(TOPIC_TIMELINE) | TOPIC_BIT(TOPIC_FLOWS) |
                      (wants_picture ? TOPIC_BIT(TOPIC_LEVELS) : 0);
    struct sink *sink = &summary->sink;

    *summary = (struct summary){ { .take = take },
                                 .profile_mutex = PTHREAD_MUTEX_INITIALIZER,
                                 .has_picture = wants_picture && inputs->format->has_times };
    trace_init(&summary->trace, topics, 0, INT64_MAX);

    enum load_result result =
        trace_load(&summary->trace, &(struct load_request){ inputs, &sink, 1, .on_open = open_parts,
                                                            .context = summary });
    summary->is_damaged = result == LOADED_IN_PART;
    if (result != NOT_LOADED)
        finish(summary);
    return result != NOT_LOADED;
}

void summary_free(struct summary *summary)
{
    profile_free(&summary->profile);
    workers_free(&summary->workers);
    graph_free(&summary->graph);
    gantt_free(&summary->gantt);
    curves_free(&summary->curves);
    buffer_free(&summary->slow_tasks);
    buffer_free(&summary->traffic);
    buffer_free(&summary->critical_path);
    id_map_free(&summary->traffic_by_ranks);
    arena_free(&summary->arena);
    trace_free(&summary->trace);
}
