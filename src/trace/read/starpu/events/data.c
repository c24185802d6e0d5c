/* Data handles. A handle is an address, which may be used again once it is unregistered. */
#include "trace/read/starpu/events/handlers.h"

/* In a list, by first mention. */
struct known_datum {
    struct datum datum;
    struct known_datum *previous, *next;
};

static struct known_datum *known_datum_of(struct starpu_rank *rank, uint64_t handle)
{
    struct known_datum *known = id_map_get(&rank->data, handle);

    if (known)
        return known;
    known = rank->spare_data;
    if (known)
        rank->spare_data = known->next;
    else
        known = arena_take(&rank->arena, sizeof *known);
    *known = (struct known_datum){
        .datum = { .handle = handle, .max_size = -1, .mpi_tag = -1, .owner = rank->number },
        .previous = rank->last_datum,
    };
    *(known->previous ? &known->previous->next : &rank->first_datum) = known;
    rank->last_datum = known;
    id_map_put(&rank->data, handle, known);
    return known;
}

static void retire(struct starpu_rank *rank, struct known_datum *known)
{
    buffer_append(&rank->batch->topics[TOPIC_DATA], &known->datum, sizeof known->datum);
    *(known->previous ? &known->previous->next : &rank->first_datum) = known->next;
    *(known->next ? &known->next->previous : &rank->last_datum) = known->previous;
    id_map_put(&rank->data, known->datum.handle, NULL);
    known->next = rank->spare_data;
    rank->spare_data = known;
}

static struct datum *event_datum(struct starpu_rank *rank, const struct event *event)
{
    return &known_datum_of(rank, field(event, HANDLE))->datum;
}

static void emit_point(struct starpu_rank *rank, const struct event *event, enum point point)
{
    if (!rank->options.omits_events)
        EMIT_ENTRY(rank, struct number_entry, { event->time_ns, RANK_TRACK, ENTRY_ADDRESS, point },
                   field(event, HANDLE));
}

void on_register(struct starpu_rank *rank, const struct event *event)
{
    struct datum *datum = event_datum(rank, event);

    datum->size = field(event, SIZE);
    datum->max_size = long_field(event, MAX_SIZE, -1);
    datum->home_node = int_field(event, NODE);
    datum->parent_handle = field(event, PARENT);
    datum->description = text_field(rank, event);
    emit_point(rank, event, POINT_REGISTER);
}

void on_unregister(struct starpu_rank *rank, const struct event *event)
{
    retire(rank, known_datum_of(rank, field(event, HANDLE)));
    emit_point(rank, event, POINT_UNREGISTER);
}

void on_data_name(struct starpu_rank *rank, const struct event *event)
{
    event_datum(rank, event)->name = text_field(rank, event);
}

void on_coordinates(struct starpu_rank *rank, const struct event *event)
{
    struct datum *datum = event_datum(rank, event);
    size_t first = event->rule->positions[MORE];
    size_t count = event->record.count - first;

    if (count > field(event, VALUE))
        count = field(event, VALUE);
    datum->dimensions = count < COORDINATES_MAX ? (int32_t)count : COORDINATES_MAX;
    for (int i = 0; i < COORDINATES_MAX; i++)
        datum->coordinates[i] = i < datum->dimensions ? (int32_t)event_word(event, first + i) : 0;
}

void on_data_owner(struct starpu_rank *rank, const struct event *event)
{
    event_datum(rank, event)->owner = int_field(event, PEER);
}

void on_data_tag(struct starpu_rank *rank, const struct event *event)
{
    event_datum(rank, event)->mpi_tag = long_field(event, TAG, -1);
}

struct payload data_payload(struct starpu_rank *rank, uint64_t handle)
{
    const struct datum *datum = &known_datum_of(rank, handle)->datum;

    return (
        struct payload){ handle, datum->name, { datum->coordinates[0], datum->coordinates[1] } };
}

void data_end(struct starpu_rank *rank)
{
    while (rank->first_datum)
        retire(rank, rank->first_datum);
}
