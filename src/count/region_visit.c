/* Hands the recorded regions out. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "count/region_thread.h"

struct walk {
    tally_region_visitor *visit;
    void *context;
    const struct region_thread *thread;
    struct tally_region region;
    struct tally_region_reading *reads;
};

static struct tally_region_reading reading_of(const struct record *record)
{
    return (struct tally_region_reading){ clock_stamps_to_ns(record->time), record->counts };
}

static void free_reads(struct walk *walk)
{
    for (size_t i = 0; i < walk->region.read_count; i++)
        free((char *)walk->reads[i].counts - offsetof(struct record, counts));
    free(walk->reads);
    walk->reads = NULL;
    walk->region.read_count = 0;
}

/* They are chained from the last one back. */
static int gather_reads(struct walk *walk, uint64_t place)
{
    size_t size = sizeof(struct record) + walk->thread->event_count * sizeof(int64_t);
    size_t *count = &walk->region.read_count;

    while (place != 0) {
        struct record *read = ARRAY_MAKE_ROOM(walk->reads, *count) ? malloc(size) : NULL;
        int result =
            read ? region_log_get(&walk->thread->log, place, read, size) : fail_no_memory();

        if (result != 0) {
            free(read);
            return result;
        }
        walk->reads[(*count)++] = reading_of(read);
        place = read->last_read;
    }
    for (size_t i = 0; i < *count / 2; i++) {
        struct tally_region_reading later = walk->reads[i];

        walk->reads[i] = walk->reads[*count - 1 - i];
        walk->reads[*count - 1 - i] = later;
    }
    return 0;
}

static int visit_region(struct walk *walk, const struct record *record)
{
    struct tally_region *region = &walk->region;
    int result = 0;

    region->name = record_name(record, walk->thread->event_count);
    region->parent = record->parent;
    region->has_ended = record->kind == RECORD_ENDED;
    region->total = (struct tally_region_reading){ 0 };
    if (region->has_ended) {
        region->total = reading_of(record);
        result = gather_reads(walk, record->last_read);
    }
    region->reads = walk->reads;
    if (result == 0)
        result = walk->visit(region, walk->context);
    free_reads(walk);
    region->number++;
    return result;
}

static int visit_block(const char *records, size_t size, void *walk)
{
    int result = 0;

    for (const char *at = records; at < records + size && result == 0;) {
        const struct record *record = (const struct record *)at;

        if (record->kind != RECORD_READ)
            result = visit_region(walk, record);
        at += record->size;
    }
    return result;
}

int tally_regions_visit(tally_region_visitor *visit, void *context)
{
    GUEST_CALL;
    size_t number = 0;
    int result = visit ? 0 : fail(TALLY_EINVAL, "%s: the visitor is NULL", __func__);

    if (!region_logs_are_kept())
        return fail(TALLY_ESTOPPED,
                    "no regions were kept; call tally_regions_count() before the first");
    for (struct region_thread *thread = region_threads(); thread && result == 0;
         thread = thread->next) {
        struct walk walk = { visit, context, thread, { .thread = number } };

        if (!region_thread_claim(thread))
            return fail(TALLY_ERUNNING, "cannot visit the regions from inside a region call");
        result = region_log_visit(&thread->log, visit_block, &walk);
        number += thread->regions_begun > 0;
        region_thread_release(thread);
    }
    return result;
}
