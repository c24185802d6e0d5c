#include "trace/read/starpu/excerpt.h"

union lasting_entry {
    struct entry entry;
    struct details_entry largest;
};

/* The entries that make up a track's stack of states, or the last value of one of its variables. */
struct held {
    struct buffer entries; /* union lasting_entry */
};

static bool contains(const struct excerpt *excerpt, int64_t time_ns)
{
    return trace_window_has(excerpt->trace, time_ns);
}

static bool overlaps(const struct excerpt *excerpt, int64_t begin_ns, int64_t end_ns)
{
    return begin_ns <= excerpt->until_ns && (end_ns == NO_TIME || end_ns >= excerpt->from_ns);
}

/* ---- The timeline ---- */

static struct buffer *held_entries(struct excerpt *excerpt, const struct entry *entry)
{
    uint64_t slot = entry->kind == ENTRY_VARIABLE ? 1 + entry->what : 0;
    uint64_t subject = (uint64_t)entry->track << 32 | slot;
    struct held *held = id_map_get(&excerpt->held_by_subject, subject);

    if (!held) {
        held = ARENA_NEW(&excerpt->arena, struct held, { 0 });
        id_map_put(&excerpt->held_by_subject, subject, held);
        BUFFER_ADD(&excerpt->held, struct held *, held);
    }
    return &held->entries;
}

static void hold(struct excerpt *excerpt, const struct entry *entry)
{
    struct buffer *entries = held_entries(excerpt, entry);

    if (entry->kind == ENTRY_POP) {
        entries->length -= entries->length ? sizeof(union lasting_entry) : 0;
        return;
    }
    if (entry->kind == ENTRY_VARIABLE && entries->length > 0 &&
        BUFFER_ITEMS(entries, struct entry)->time_ns > entry->time_ns)
        return;
    if (entry->kind != ENTRY_PUSH && entry->kind != ENTRY_DETAILS)
        entries->length = 0;
    memcpy(buffer_extend(entries, sizeof(union lasting_entry)), entry, entry_size(entry));
}

static bool keeps_entry(struct excerpt *excerpt, struct entry *entry)
{
    bool lasts = entry->kind >= ENTRY_SET && entry->kind <= ENTRY_VARIABLE;

    if (lasts && entry->time_ns <= excerpt->from_ns && excerpt->from_ns > 0) {
        if (!(entry->flags & ENTRY_PAUSED))
            hold(excerpt, entry);
        return false;
    }
    if (entry->kind <= ENTRY_TRACK_END && entry->time_ns < excerpt->from_ns) {
        entry->time_ns = excerpt->from_ns;
        entry->flags |= ENTRY_DRAWN_ONLY;
    }
    if (entry->kind == ENTRY_LINK_BEGIN || entry->kind == ENTRY_LINK_END)
        return contains(excerpt, entry->time_ns) &&
               contains(excerpt, ((const struct link_entry *)entry)->other_end_ns);
    return contains(excerpt, entry->time_ns);
}

static void filter_timeline(struct excerpt *excerpt, struct buffer *timeline)
{
    size_t kept = 0;

    for (size_t at = 0, size; at < timeline->length; at += size) {
        struct entry *entry = (struct entry *)(timeline->bytes + at);

        size = entry_size(entry);
        if (keeps_entry(excerpt, entry)) {
            memmove(timeline->bytes + kept, entry, size);
            kept += size;
        }
    }
    timeline->length = kept;
}

static void restate_held_entries(struct excerpt *excerpt, struct buffer *timeline)
{
    BUFFER_FOR_EACH (struct held *, held, &excerpt->held) {
        BUFFER_FOR_EACH (union lasting_entry, any, &(*held)->entries) {
            any->entry.time_ns = excerpt->from_ns;
            any->entry.flags |= ENTRY_DRAWN_ONLY;
            entry_copy(timeline, &any->entry);
        }
    }
}

/* ---- The other topics ---- */

static bool keeps_task(struct excerpt *excerpt, const void *item)
{
    const struct task *task = ((const struct task_item *)item)->task;
    int64_t known_ns = task->submit_ns != NO_TIME ? task->submit_ns : task->first_mention_ns;
    const struct task_work *work = task->work;
    bool is_kept = work && work->start_ns != NO_TIME
                       ? overlaps(excerpt, work->first_start_ns, work->end_ns)
                       : contains(excerpt, known_ns);

    if (is_kept)
        id_map_put(&excerpt->kept_jobs, task->job, excerpt);
    return is_kept;
}

static bool keeps_execution(struct excerpt *excerpt, const void *item)
{
    const struct execution *execution = item;

    return overlaps(excerpt, execution->begin_ns, execution->end_ns);
}

static bool keeps_activity(struct excerpt *excerpt, const void *item)
{
    const struct activity *activity = item;

    return activity->kind == ACTIVITY_WORKER || contains(excerpt, activity->time_ns);
}

/* For items that begin with their time. */
static bool keeps_instant(struct excerpt *excerpt, const void *item)
{
    return contains(excerpt, *(const int64_t *)item);
}

/* The steps before the window are kept, since the animation needs them to reach its first state. */
static bool keeps_step(struct excerpt *excerpt, const void *item)
{
    return ((const struct component_step *)item)->time_ns <= excerpt->until_ns;
}

static bool keeps_graph_item(struct excerpt *excerpt, const void *any)
{
    const struct graph_item *item = any;
    const struct id_map *jobs = &excerpt->kept_jobs;

    switch (item->kind) {
    case GRAPH_TASK_EDGE:
        return id_map_get(jobs, item->id) && id_map_get(jobs, item->other);
    case GRAPH_TAG_OF_TASK:
        return id_map_get(jobs, item->other);
    case GRAPH_TAG:
    case GRAPH_TAG_EDGE:
    case GRAPH_PHASE:
        return contains(excerpt, item->time_ns);
    default:
        return id_map_get(jobs, item->id);
    }
}

static void filter(struct excerpt *excerpt, struct buffer *items, size_t size,
                   bool (*keeps)(struct excerpt *, const void *))
{
    size_t kept = 0;

    for (size_t at = 0; at < items->length; at += size) {
        if (keeps(excerpt, items->bytes + at)) {
            memmove(items->bytes + kept, items->bytes + at, size);
            kept += size;
        }
    }
    items->length = kept;
}

static void filter_graph(struct excerpt *excerpt, struct batch *batch)
{
    struct buffer *graph = &batch->topics[TOPIC_GRAPH];
    struct buffer *waiting = &excerpt->waiting_graph;

    if (graph->length > 0)
        buffer_append(waiting, graph->bytes, graph->length);
    graph->length = 0;
    if (!batch->is_last)
        return;
    filter(excerpt, waiting, sizeof(struct graph_item), keeps_graph_item);
    if (waiting->length > 0)
        buffer_append(graph, waiting->bytes, waiting->length);
    waiting->length = 0;
}

void excerpt_cut(struct excerpt *excerpt, struct batch *batch)
{
    static const struct {
        unsigned topic;
        size_t size;
        bool (*keeps)(struct excerpt *, const void *);
    } filters[] = {
        { TOPIC_TASKS, sizeof(struct task_item), keeps_task },
        { TOPIC_EXECUTIONS, sizeof(struct execution), keeps_execution },
        { TOPIC_COUNTS, sizeof(struct task_count), keeps_instant },
        { TOPIC_QUEUE, sizeof(struct queue_move), keeps_instant },
        { TOPIC_ACTIVITY, sizeof(struct activity), keeps_activity },
        { TOPIC_COMPONENTS, sizeof(struct component_step), keeps_step },
    };

    if (!trace_has_window(excerpt->trace))
        return;
    for (size_t i = 0; i < LENGTH(filters); i++)
        filter(excerpt, &batch->topics[filters[i].topic], filters[i].size, filters[i].keeps);
    filter_timeline(excerpt, &batch->topics[TOPIC_STARPU_TIMELINE]);
    if (batch->is_last && batch->rank->end_ns >= excerpt->from_ns)
        restate_held_entries(excerpt, &batch->topics[TOPIC_STARPU_TIMELINE]);
    filter_graph(excerpt, batch);
}

void excerpt_init(struct excerpt *excerpt, const struct trace *trace)
{
    *excerpt = (struct excerpt){ trace, trace->from_ns, trace->until_ns };
}

void excerpt_free(struct excerpt *excerpt)
{
    BUFFER_FOR_EACH (struct held *, held, &excerpt->held)
        buffer_free(&(*held)->entries);
    buffer_free(&excerpt->held);
    buffer_free(&excerpt->waiting_graph);
    id_map_free(&excerpt->held_by_subject);
    id_map_free(&excerpt->kept_jobs);
    arena_free(&excerpt->arena);
}
