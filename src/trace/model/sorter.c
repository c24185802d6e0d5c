/* Most entries come in order, and make a block as they are. The few late ones are sorted into a
 * second. */
#include "trace/model/sorter.h"

/* What is prepared begins with the sizes of the two. */
struct sizes {
    uint64_t punctual, late;
};

struct late_entry {
    int64_t time_ns;
    const struct entry *entry;
};

static int compare_late(const void *left, const void *right)
{
    const struct late_entry *a = left;
    const struct late_entry *b = right;

    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->entry, b->entry);
}

static void prepare(const struct sink *sink, const struct batch *batch, struct buffer *out)
{
    const struct buffer *timeline = &batch->topics[TOPIC_TIMELINE];
    const char *uncopied = timeline->bytes;
    struct buffer late = { 0 };
    struct sizes sizes;
    int64_t latest_ns = 0;

    (void)sink;
    if (timeline->length == 0)
        return;
    buffer_extend(out, sizeof sizes);
    FOR_EACH_ENTRY (entry, timeline) {
        if (likely(entry->time_ns >= latest_ns)) {
            latest_ns = entry->time_ns;
            continue;
        }
        buffer_append(out, uncopied, (size_t)((const char *)entry - uncopied));
        uncopied = (const char *)entry + entry_size(entry);
        BUFFER_ADD(&late, struct late_entry, entry->time_ns, entry);
    }
    buffer_append(out, uncopied, (size_t)(timeline->bytes + timeline->length - uncopied));
    sizes.punctual = out->length - sizeof sizes;
    sizes.late = timeline->length - sizes.punctual;
    memcpy(out->bytes, &sizes, sizeof sizes);

    buffer_sort(&late, sizeof(struct late_entry), compare_late);
    BUFFER_FOR_EACH (struct late_entry, item, &late)
        entry_copy(out, item->entry);
    buffer_free(&late);
}

static void add_block(struct sorter *sorter, const char *entries, uint64_t offset, uint64_t size)
{
    if (size > 0)
        BUFFER_ADD(&sorter->blocks, struct sorted_block, ((const struct entry *)entries)->time_ns,
                   offset, size);
    sorter->byte_count += size;
}

static bool store(struct sink *sink, const struct buffer *prepared)
{
    struct sorter *sorter = (struct sorter *)sink;
    const struct sizes *sizes = BUFFER_ITEMS(prepared, struct sizes);
    const char *entries = prepared->bytes + sizeof *sizes;
    uint64_t offset;

    if (!spool_append(sorter->spool, entries, sizes->punctual + sizes->late, &offset))
        return false;
    add_block(sorter, entries, offset, sizes->punctual);
    add_block(sorter, entries + sizes->punctual, offset + sizes->punctual, sizes->late);
    return true;
}

void sorter_init(struct sorter *sorter, struct spool *spool)
{
    *sorter = (struct sorter){ { prepare, store }, spool };
}

void sorter_free(struct sorter *sorter)
{
    buffer_free(&sorter->blocks);
}
