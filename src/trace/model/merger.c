#include <stdlib.h>

#include "base/log.h"
#include "base/progress.h"
#include "trace/model/sorter.h"

enum {
    BATCH_SIZE = 128 << 10,

    /* About two blocks of each rank are open at a time. */
    WINDOWS_TOTAL = 16 << 20,
    WINDOW_MIN = 4 << 10,
    WINDOW_MAX = 256 << 10
};

/* An open block. */
struct stream {
    const char *at, *end;
    uint64_t offset, unread;
    size_t window_size;
    int64_t window[];
};

struct head {
    int64_t time_ns;
    uint64_t order; /* breaks ties */
    struct stream *stream;
};

struct track_state {
    bool has_begun;
    bool has_ended;
    int64_t depth; /* of its stack of states */
};

struct merger {
    struct batch_source source;
    const struct trace *trace;
    struct spool *spool;
    const struct sorted_block *blocks; /* by their first times */
    size_t block_count, opened_count;
    size_t window_size;
    struct head *heap;
    size_t heap_length;
    struct track_state *tracks;
};

/* ---- Keeping the result well formed ---- */

static NOINLINE void begin_track(struct merger *merger, struct buffer *out, uint32_t track,
                                 int64_t time_ns)
{
    if (merger->tracks[track].has_begun)
        return;
    begin_track(merger, out, merger->trace->tracks[track].parent, time_ns);
    merger->tracks[track].has_begun = true;
    BUFFER_ADD(out, struct entry, time_ns, track, ENTRY_TRACK_BEGIN);
}

static ALWAYS_INLINE void pass_on(struct merger *merger, struct buffer *out,
                                  const struct entry *entry)
{
    static const struct {
        int8_t keeps, adds;
    } effects[ENTRY_KIND_COUNT] = {
        [ENTRY_TRACK_BEGIN] = { 1, 0 }, [ENTRY_TRACK_END] = { 1, 0 }, [ENTRY_SET] = { 0, 1 },
        [ENTRY_PUSH] = { 1, 1 },        [ENTRY_POP] = { 1, -1 },      [ENTRY_SET_IN_JOB] = { 0, 1 },
        [ENTRY_TASK] = { 0, 1 },        [ENTRY_DETAILS] = { 0, 1 },   [ENTRY_VARIABLE] = { 1, 0 },
        [ENTRY_NUMBER] = { 1, 0 },      [ENTRY_ADDRESS] = { 1, 0 },   [ENTRY_TEXT] = { 1, 0 },
        [ENTRY_CHECKPOINT] = { 1, 0 },  [ENTRY_MEMORY] = { 1, 0 },    [ENTRY_LINK_BEGIN] = { 1, 0 },
        [ENTRY_LINK_END] = { 1, 0 },    [ENTRY_REGION] = { 1, 1 },    [ENTRY_SAMPLE] = { 1, 0 },
        [ENTRY_COUNT] = { 1, 0 },
    };
    struct track_state *track = &merger->tracks[entry->track];
    int64_t depth = track->depth * effects[entry->kind].keeps + effects[entry->kind].adds;

    if (unlikely(!track->has_begun))
        begin_track(merger, out, entry->track, entry->time_ns);
    if (unlikely(depth < 0 || entry->flags & ENTRY_PAUSED))
        return;
    if (unlikely(entry->kind <= ENTRY_TRACK_END)) {
        if (entry->kind == ENTRY_TRACK_BEGIN || track->has_ended)
            return;
        track->has_ended = true;
    }
    track->depth = depth;
    entry_copy(out, entry);
}

/* ---- The heap ---- */

static bool is_before(const struct head *a, const struct head *b)
{
    return a->time_ns < b->time_ns || (a->time_ns == b->time_ns && a->order < b->order);
}

static void push_head(struct merger *merger, struct head head)
{
    size_t at = merger->heap_length++;

    for (; at > 0 && is_before(&head, &merger->heap[(at - 1) / 2]); at = (at - 1) / 2)
        merger->heap[at] = merger->heap[(at - 1) / 2];
    merger->heap[at] = head;
}

static const struct head *earlier_child(const struct merger *merger, size_t parent)
{
    const struct head *left = &merger->heap[2 * parent + 1];

    if (2 * parent + 1 >= merger->heap_length)
        return NULL;
    return 2 * parent + 2 < merger->heap_length && is_before(left + 1, left) ? left + 1 : left;
}

static void replace_top(struct merger *merger, struct head head)
{
    size_t at = 0;

    for (const struct head *child;
         (child = earlier_child(merger, at)) && is_before(child, &head);) {
        merger->heap[at] = *child;
        at = (size_t)(child - merger->heap);
    }
    merger->heap[at] = head;
}

/* ---- Streams ---- */

static bool refill(struct merger *merger, struct stream *stream)
{
    char *window = (char *)stream->window;
    size_t kept = (size_t)(stream->end - stream->at);
    size_t room = stream->window_size - kept;
    size_t length = stream->unread < room ? stream->unread : room;

    memmove(window, stream->at, kept);
    if (!spool_read(merger->spool, window + kept, length, stream->offset))
        return false;
    stream->at = window;
    stream->end = window + kept + length;
    stream->offset += length;
    stream->unread -= length;
    progress_advance(length);
    return true;
}

/* The time up to which nothing is in the blocks that are still closed. */
static int64_t closed_from_ns(const struct merger *merger)
{
    bool is_any_closed = merger->opened_count < merger->block_count;

    return is_any_closed ? merger->blocks[merger->opened_count].first_ns : INT64_MAX;
}

static bool open_next_block(struct merger *merger)
{
    const struct sorted_block *block = &merger->blocks[merger->opened_count++];
    size_t size = block->size < merger->window_size ? block->size : merger->window_size;
    struct stream *stream = must_have(malloc(sizeof *stream + size));

    *stream = (struct stream){ (char *)stream->window, (char *)stream->window, block->offset,
                               block->size, size };
    push_head(merger, (struct head){ block->first_ns, block->offset, stream });
    return refill(merger, stream);
}

/* Takes from the earliest stream for as long as it stays the earliest. */
static bool take_from_top(struct merger *merger, struct buffer *out)
{
    struct head top = merger->heap[0];
    struct stream *stream = top.stream;
    const struct head *rival = earlier_child(merger, 0);
    int64_t until_ns = closed_from_ns(merger);

    if (rival && rival->time_ns < until_ns)
        until_ns = rival->time_ns + (top.order < rival->order);

    /* An entry that begins before this is all there. */
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the heap has each stream once */
    const char *safe_end = stream->end - (stream->unread ? sizeof(union any_entry) : 0);
    const struct entry *entry = (const struct entry *)stream->at;
    while ((const char *)entry < safe_end && entry->time_ns < until_ns) {
        pass_on(merger, out, entry);
        entry = (const struct entry *)((const char *)entry + entry_size(entry));
    }
    stream->at = (const char *)entry;

    if (stream->at >= safe_end && stream->unread && !refill(merger, stream))
        return false;
    if (stream->at < stream->end) {
        top.time_ns = ((const struct entry *)stream->at)->time_ns;
    } else {
        free(stream);
        top = merger->heap[--merger->heap_length];
    }
    replace_top(merger, top);
    return true;
}

static enum batch_status fill(struct batch_source *source, struct batch *batch)
{
    struct merger *merger = (struct merger *)source;
    struct buffer *out = &batch->topics[TOPIC_TIMELINE];

    batch->tracks = merger->trace->tracks;
    while (out->length < BATCH_SIZE) {
        bool has_open = merger->heap_length > 0;
        bool can_take = has_open && merger->heap[0].time_ns < closed_from_ns(merger);

        if (!has_open && merger->opened_count == merger->block_count)
            break;
        if (!(can_take ? take_from_top(merger, out) : open_next_block(merger)))
            return BATCH_FAILED;
    }
    return out->length > 0 ? BATCH_FILLED : BATCH_NONE_LEFT;
}

static int compare_blocks(const void *left, const void *right)
{
    return COMPARE(((const struct sorted_block *)left)->first_ns,
                   ((const struct sorted_block *)right)->first_ns);
}

struct batch_source *merger_new(struct sorter *sorter, const struct trace *trace)
{
    struct merger *merger = must_have(malloc(sizeof *merger));
    size_t block_count = BUFFER_COUNT(&sorter->blocks, struct sorted_block);
    size_t window_size = WINDOW_MAX;

    while (window_size > WINDOW_MIN && 2 * trace->rank_count * window_size > WINDOWS_TOTAL)
        window_size /= 2;
    buffer_sort(&sorter->blocks, sizeof(struct sorted_block), compare_blocks);
    *merger = (struct merger){
        .source.fill = fill,
        .trace = trace,
        .spool = sorter->spool,
        .blocks = BUFFER_ITEMS(&sorter->blocks, struct sorted_block),
        .block_count = block_count,
        .window_size = window_size,
        .heap = must_have(calloc(2 * block_count + 2, sizeof *merger->heap)),
        .tracks = must_have(calloc(trace->track_count, sizeof *merger->tracks)),
    };
    merger->tracks[RUN_TRACK].has_begun = true;
    return &merger->source;
}

void merger_free(struct batch_source *source)
{
    struct merger *merger = (struct merger *)source;

    for (size_t i = 0; i < merger->heap_length; i++)
        free(merger->heap[i].stream);
    free(merger->heap);
    free(merger->tracks);
    free(merger);
}
