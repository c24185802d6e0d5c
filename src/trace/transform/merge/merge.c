#include "trace/transform/merge/merge.h"

#include "base/prefetch.h"

enum {
    FOLLOWED_STREAMS_MAX = 16, /* that the processor prefetches by itself */
    PREFETCHED_SIZE = 256
};

struct head {
    int64_t time_ns;
    uint64_t order; /* breaks ties */
    struct span_stream *stream;
};

/* ---- The heap ---- */

static size_t count_of(const struct buffer *heads)
{
    return BUFFER_COUNT(heads, struct head);
}

static struct head take_last(struct buffer *heads)
{
    return *BUFFER_POP(heads, struct head);
}

static bool is_before(const struct head *a, const struct head *b)
{
    return a->time_ns < b->time_ns || (a->time_ns == b->time_ns && a->order < b->order);
}

static void push_head(struct buffer *heap, struct head head)
{
    size_t at = count_of(heap);

    buffer_extend(heap, sizeof head);

    struct head *heads = BUFFER_ITEMS(heap, struct head);
    for (; at > 0 && is_before(&head, &heads[(at - 1) / 2]); at = (at - 1) / 2)
        heads[at] = heads[(at - 1) / 2];
    heads[at] = head;
}

static ALWAYS_INLINE struct head *earlier_child(const struct buffer *heap, struct head *parent)
{
    size_t offset = 2 * (size_t)((char *)parent - heap->bytes) + sizeof *parent;

    if (offset >= heap->length)
        return NULL;

    struct head *left = (struct head *)(heap->bytes + offset);
    return offset + sizeof *left < heap->length && is_before(left + 1, left) ? left + 1 : left;
}

static ALWAYS_INLINE void replace_top(const struct buffer *heap, struct head head)
{
    struct head *at = BUFFER_ITEMS(heap, struct head);

    for (struct head *child; (child = earlier_child(heap, at)) && is_before(child, &head);
         at = child)
        *at = *child;
    *at = head;
}

/* ---- Streams ---- */

static struct head head_of(struct span_stream *stream)
{
    const struct entry_span *span = &stream->span;

    return (struct head){ ((const struct entry *)span->at)->time_ns,
                          (uint64_t)span->rank << 32 | span->order, stream };
}

void merge_add(struct merge *merge, struct span_stream *stream, int64_t first_ns)
{
    BUFFER_ADD(&merge->waiting, struct head, first_ns, 0, stream);
}

static int compare_latest_first(const void *left, const void *right)
{
    return COMPARE(((const struct head *)right)->time_ns, ((const struct head *)left)->time_ns);
}

static int64_t waiting_from_ns(const struct merge *merge)
{
    const struct buffer *waiting = &merge->waiting;

    if (waiting->length == 0)
        return INT64_MAX;
    return ((const struct head *)(waiting->bytes + waiting->length))[-1].time_ns;
}

static bool refill_top(struct merge *merge)
{
    struct span_stream *stream = BUFFER_ITEMS(&merge->heap, struct head)->stream;

    if (!stream->refill(stream))
        return false;
    if (stream->span.at < stream->span.end) {
        replace_top(&merge->heap, head_of(stream));
        return true;
    }
    stream->free(stream);
    replace_top(&merge->heap, take_last(&merge->heap));
    return true;
}

/* Takes from the earliest stream for as long as it stays the earliest. One that is then empty stays
 * on top, since refilling it would overwrite what was taken. */
static ALWAYS_INLINE void take_from_top(struct merge *merge, int64_t until_ns,
                                        struct entry_span *taken)
{
    struct head *top = BUFFER_ITEMS(&merge->heap, struct head);
    const struct head *rival = earlier_child(&merge->heap, top);
    struct entry_span *rest = &top->stream->span;
    const char *at = rest->at;

    if (rival && rival->time_ns < until_ns)
        until_ns = rival->time_ns + (top->order < rival->order);
    do
        at += entry_size((const struct entry *)at);
    while (at < rest->end && ((const struct entry *)at)->time_ns < until_ns);
    *taken = (struct entry_span){ rest->at, at, rest->rank, rest->order };
    rest->at = at;
    if (count_of(&merge->heap) > FOLLOWED_STREAMS_MAX)
        prefetch_bytes(at, PREFETCHED_SIZE);
    if (at < rest->end)
        replace_top(&merge->heap, head_of(top->stream));
}

bool merge_next(struct merge *merge, struct entry_span *span)
{
    if (unlikely(!merge->has_begun))
        buffer_sort(&merge->waiting, sizeof(struct head), compare_latest_first);
    merge->has_begun = true;

    while (merge->heap.length > 0 || merge->waiting.length > 0) {
        const struct head *top = BUFFER_ITEMS(&merge->heap, struct head);
        int64_t waiting_ns = waiting_from_ns(merge);

        if (merge->waiting.length > 0 && (merge->heap.length == 0 || top->time_ns >= waiting_ns)) {
            push_head(&merge->heap, take_last(&merge->waiting));
        } else if (likely(top->stream->span.at < top->stream->span.end)) {
            take_from_top(merge, waiting_ns, span);
            return true;
        } else if (!refill_top(merge)) {
            return false;
        }
    }
    *span = (struct entry_span){ 0 };
    return true;
}

static void free_heads(struct buffer *heads)
{
    BUFFER_FOR_EACH (struct head, head, heads)
        head->stream->free(head->stream);
    buffer_free(heads);
}

void merge_free(struct merge *merge)
{
    free_heads(&merge->heap);
    free_heads(&merge->waiting);
    merge->has_begun = false;
}
