/* The table of the messages and bytes from each rank to each other. */
#include "analysis/analysis.h"

enum {
    SCREEN_PAIRS = 4
};

struct traffic {
    int from, to;
    uint64_t count;
    wide bytes;
};

struct messages {
    struct buffer pairs; /* struct traffic */
    struct id_map indexes;
};

static uint64_t key_of(const struct traffic *pair)
{
    return (uint64_t)(uint32_t)pair->from << 32 | (uint32_t)pair->to;
}

static bool open_messages(void *state, struct run *run)
{
    (void)state;
    return run->trace.topics & TOPIC_BIT(TOPIC_FLOWS);
}

/* Messages come after all ranks, on one thread. */
static void take(void *state, const struct batch *batch)
{
    struct messages *self = state;

    if (batch->rank)
        return;
    BUFFER_FOR_EACH (const struct flow, flow, &batch->topics[TOPIC_FLOWS]) {
        if (flow->kind != FLOW_MESSAGE)
            continue;

        struct traffic wanted = { batch->tracks[flow->from.track]->rank->number,
                                  batch->tracks[flow->to.track]->rank->number };
        size_t index = id_map_get_index(&self->indexes, key_of(&wanted));
        if (index == SIZE_MAX) {
            index = BUFFER_COUNT(&self->pairs, struct traffic);
            id_map_put_index(&self->indexes, key_of(&wanted), index);
            buffer_append(&self->pairs, &wanted, sizeof wanted);
        }
        BUFFER_ITEMS(&self->pairs, struct traffic)[index].count++;
        BUFFER_ITEMS(&self->pairs, struct traffic)[index].bytes += flow->bytes;
    }
}

static int compare_pairs(const void *left, const void *right)
{
    const struct traffic *a = left;
    const struct traffic *b = right;

    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(key_of(a), key_of(b));
}

static void fill_row(struct table *table, size_t row)
{
    const struct messages *self = table->source;
    const struct traffic *pair = &BUFFER_ITEMS(&self->pairs, struct traffic)[row];

    table_put(table, name_column("from", "from"), number_cell(pair->from, STYLE_ID));
    table_put(table, name_column("to", "to"), number_cell(pair->to, STYLE_ID));
    table_put(table, column("count", "count"), number_cell(pair->count, STYLE_NUMBER));
    table_put(table, column("bytes", "bytes"), unit_cell((long double)pair->bytes, "bytes"));
}

static void describe(void *state, struct run *run)
{
    struct messages *self = state;

    buffer_sort(&self->pairs, sizeof(struct traffic), compare_pairs);
    document_add_table(&run->document,
                       (struct table){ "messages", "Messages between ranks", SCREEN_PAIRS,
                                       .is_matrix = true,
                                       .row_count = BUFFER_COUNT(&self->pairs, struct traffic),
                                       .fill_row = fill_row, .source = self });
}

static void close_messages(void *state)
{
    struct messages *self = state;

    buffer_free(&self->pairs);
    id_map_free(&self->indexes);
}

const struct analysis messages_analysis = { sizeof(struct messages), open_messages, take,
                                            .describe = describe, .close = close_messages };
