/* Memory nodes, and the copies between them. */
#include "trace/read/starpu/events/handlers.h"

/* A change of bandwidth. As in flops.c, the start of a copy waits in a queue for its end. */
struct copy_step {
    struct timestamp when;
    struct node *source, *target;
    double rate;
    enum {
        COPY_OPEN,
        COPY_BEGAN,
        COPY_ENDED
    } kind;
    enum link link;
    uint64_t size;
    struct payload payload;
};

struct node *node_of(struct starpu_rank *rank, int64_t time_ns, int32_t number)
{
    struct node *node = id_map_get(&rank->nodes, (uint32_t)number);

    if (likely(node))
        return node;
    node = ARENA_NEW(&rank->arena, struct node, number);
    id_map_put(&rank->nodes, (uint32_t)number, node);

    struct track track = { .kind = TRACK_MEMORY_NODE,
                           .id = number,
                           .name = label_from_format(rank->labels, "MEMNODE%d", number) };
    node->track = add_track(rank, time_ns, track, (struct starpu_track){ 0 });
    track.kind = TRACK_MEMORY_MANAGER;
    track.parent = rank->model->tracks[node->track];
    track.name = label_from_format(rank->labels, "MEMMANAGER%d", number);
    node->manager_track = add_track(rank, time_ns, track, (struct starpu_track){ 0 });
    if (!rank->options.omits_bus) {
        emit_variable(rank, time_ns, node->manager_track, VARIABLE_MEMORY_MIB, 0);
        emit_variable(rank, time_ns, node->manager_track, VARIABLE_COPY_IN, 0);
        emit_variable(rank, time_ns, node->manager_track, VARIABLE_COPY_OUT, 0);
    }
    return node;
}

/* NULL for data that is on no node. */
static struct node *event_node(struct starpu_rank *rank, const struct event *event, enum field name)
{
    int32_t number = int_field(event, name);

    return number < 0 ? NULL : node_of(rank, event->time_ns, number);
}

void on_node(struct starpu_rank *rank, const struct event *event)
{
    event_node(rank, event, NODE);
}

void on_used_memory(struct starpu_rank *rank, const struct event *event)
{
    struct node *node = event_node(rank, event, NODE);

    if (node)
        emit_variable(rank, event->time_ns, node->manager_track, VARIABLE_MEMORY_MIB,
                      (double)field(event, SIZE) / (1 << 20));
}

void on_data_state(struct starpu_rank *rank, const struct event *event)
{
    struct node *node = rank->options.shows_memory_states ? event_node(rank, event, NODE) : NULL;

    if (node)
        EMIT_ENTRY(
            rank, struct number_entry,
            { event->time_ns, node->manager_track, ENTRY_ADDRESS, event->rule->layout.point },
            field(event, HANDLE));
}

static bool wants_points(const struct starpu_rank *rank)
{
    return rank->options.shows_memory_states && !rank->options.omits_bus;
}

void on_request(struct starpu_rank *rank, const struct event *event)
{
    struct node *node = wants_points(rank) ? event_node(rank, event, SOURCE) : NULL;

    if (node)
        EMIT_ENTRY(rank, struct memory_entry,
                   { event->time_ns, node->manager_track, ENTRY_MEMORY, POINT_REQUEST },
                   .request = field(event, VALUE), .handle = field(event, HANDLE),
                   .size = (uint32_t)field(event, PRIORITY),
                   .info = (uint32_t)field(event, PREFETCH), .other_node = int_field(event, NODE));
}

static void change_state(struct starpu_rank *rank, const struct event *event,
                         enum starpu_entry_kind kind, uint64_t handle)
{
    struct node *node = rank->options.omits_bus ? NULL : event_node(rank, event, NODE);
    const struct layout *layout = &event->rule->layout;

    if (!node)
        return;
    EMIT_ENTRY(rank, struct entry, event->time_ns, node->manager_track, kind, layout->state,
               .flags = ENTRY_DRAWN_ONLY);
    if (wants_points(rank) && layout->point != NO_POINT)
        EMIT_ENTRY(rank, struct memory_entry,
                   { event->time_ns, node->manager_track, ENTRY_MEMORY, layout->point },
                   .handle = handle, .size = field(event, SIZE),
                   .info = (uint32_t)field(event, VALUE),
                   .other_node = int_field(event, has_field(event, SOURCE) ? SOURCE : NODE));
}

void on_memory_push(struct starpu_rank *rank, const struct event *event)
{
    change_state(rank, event, ENTRY_PUSH, field(event, HANDLE));
}

void on_memory_pop(struct starpu_rank *rank, const struct event *event)
{
    change_state(rank, event, ENTRY_POP, field(event, HANDLE));
}

/* ---- Copies ---- */

void copies_begin(struct starpu_rank *rank)
{
    rank->copy_steps.item_size = sizeof(struct copy_step);
}

static enum link link_of(const struct starpu_rank *rank, uint64_t prefetch)
{
    if (rank->file->dialect.is_before_1_4 && prefetch > 0)
        prefetch++;
    return prefetch < LINK_IDLE_FETCH ? (enum link)prefetch : LINK_IDLE_FETCH;
}

static void take_copy_steps(struct starpu_rank *rank, bool is_last_call)
{
    struct queue *queue = &rank->copy_steps;

    for (; queue->head < queue->tail; queue->head++) {
        const struct copy_step *step = queue_at(queue, queue->head);
        bool has_ended = step->kind == COPY_ENDED;

        if (step->kind == COPY_OPEN && !is_last_call)
            break;
        if (step->kind == COPY_OPEN) {
            rank->file->unfinished_copy_count++;
            continue;
        }
        emit_variable(rank, step->when.time_ns, step->source->manager_track, VARIABLE_COPY_OUT,
                      rate_sum_change(&step->source->copying_out, step->rate, has_ended));
        emit_variable(rank, step->when.time_ns, step->target->manager_track, VARIABLE_COPY_IN,
                      rate_sum_change(&step->target->copying_in, step->rate, has_ended));
    }
}

static struct copy_step *open_copy(struct starpu_rank *rank, uint64_t copy)
{
    return queue_at(&rank->copy_steps, id_map_get_index(&rank->open_copies, copy));
}

void on_copy_begin(struct starpu_rank *rank, const struct event *event)
{
    if (rank->options.omits_bus)
        return;

    struct copy_step step = { .when = event_timestamp(event),
                              .link = link_of(rank, field(event, PREFETCH)),
                              .size = field(event, SIZE) };
    step.source = event_node(rank, event, SOURCE);
    step.target = event_node(rank, event, NODE);
    if (has_field(event, HANDLE))
        step.payload = data_payload(rank, field(event, HANDLE));
    change_state(rank, event, ENTRY_PUSH, step.payload.handle);
    if (step.source && step.target)
        id_map_put_index(&rank->open_copies, field(event, VALUE),
                         queue_push(&rank->copy_steps, &step));
}

/* A link's key is the copy's id, which its points have too. If that id was used before, the link
 * gets a spare key, since Paje allows each only once. */
static uint64_t key_of_copy(struct starpu_rank *rank, uint64_t copy)
{
    static const uint64_t FIRST_SPARE_KEY = 1ULL << 63;
    uint64_t *used = id_map_get(&rank->used_copy_ids, copy / 64);
    uint64_t bit = 1ULL << copy % 64;

    if (!used) {
        used = ARENA_NEW(&rank->arena, uint64_t, 0);
        id_map_put(&rank->used_copy_ids, copy / 64, used);
    }
    if (*used & bit || copy >= FIRST_SPARE_KEY)
        return FIRST_SPARE_KEY + rank->spare_key_count++;
    *used |= bit;
    return copy;
}

static void emit_link(struct starpu_rank *rank, const struct copy_step *begin, uint64_t key,
                      int64_t end_ns)
{
    int64_t begin_ns = begin->when.time_ns;

    EMIT_ENTRY(rank, struct link_begin_entry,
               { { begin_ns, begin->source->manager_track, ENTRY_LINK_BEGIN, begin->link },
                 end_ns,
                 key,
                 begin->size,
                 begin->target->manager_track },
               begin->payload);
    EMIT_ENTRY(rank, struct link_entry,
               { end_ns, begin->target->manager_track, ENTRY_LINK_END, begin->link }, begin_ns, key,
               begin->size, begin->source->manager_track);
}

void on_copy_end(struct starpu_rank *rank, const struct event *event)
{
    struct copy_step *begin = open_copy(rank, field(event, VALUE));

    change_state(rank, event, ENTRY_POP, begin ? begin->payload.handle : 0);
    if (!begin)
        return;

    struct copy_step end = *begin;
    end.when = event_timestamp(event);
    end.kind = COPY_ENDED;
    end.rate = begin->rate =
        megabytes_per_second(begin->size, rank_span_ns(rank, begin->when, end.when));
    begin->kind = COPY_BEGAN;
    emit_link(rank, begin, key_of_copy(rank, field(event, VALUE)), event->time_ns);
    id_map_put(&rank->open_copies, field(event, VALUE), NULL);
    queue_push(&rank->copy_steps, &end);
    take_copy_steps(rank, false);
}

void copies_end(struct starpu_rank *rank)
{
    take_copy_steps(rank, true);
}
