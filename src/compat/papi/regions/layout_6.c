/* The report of PAPI 6: for each thread, the sums over the calls of each name. */
#include <string.h>

#include "base/wrapping.h"
#include "compat/papi/regions/layout.h"
#include "os/pages.h"

/* Arrays move as they grow, so these refer to each other by their offset plus one. */
struct sum {
    size_t name;
    size_t same_hash;
    size_t first_read, last_read;
    int64_t calls;
    int64_t values[]; /* from COLUMN_CYCLES on */
};

struct read {
    size_t next;
    int64_t values[];
};

enum {
    BUCKET_COUNT = 1 << 16
};

/* These belong to the thread that is being written. No malloc(): see region_folder_save(). */
static struct page_array sums, reads, names, buckets;

static size_t values_size(const struct region_report *report)
{
    return (report->settings->count - COLUMN_CYCLES) * sizeof(int64_t);
}

static void *item_at(const struct page_array *array, size_t place)
{
    return array->bytes + place - 1;
}

static size_t *bucket_of(const char *name)
{
    uint64_t hash = 0;

    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 0x9e3779b97f4a7c15U;
    return &PAGE_ARRAY_ITEMS(buckets, size_t)[hash >> 48];
}

/* ---- Writing ---- */

/* A sum is left out if one of its calls was not measured. */
static void write_column(struct region_report *report, const struct sum *sum, int column)
{
    struct json_writer *json = &report->json;
    const char *name = region_report_column_name(report, column);
    size_t index = (size_t)(column - COLUMN_CYCLES);

    if (sum->values[index] == TALLY_REGION_NO_COUNT) {
        report->unmeasured_count++;
    } else if (!sum->first_read) {
        json_put_quoted_integer(json, name, sum->values[index]);
    } else {
        json_begin_object(json, name);
        json_put_quoted_integer(json, "total", sum->values[index]);
        for (size_t place = sum->first_read, number = 1; place; number++) {
            const struct read *read = item_at(&reads, place);

            region_report_put_read(report, number, read->values[index]);
            place = read->next;
        }
        json_end_object(json);
    }
}

static void write_sum(struct region_report *report, const struct sum *sum)
{
    struct json_writer *json = &report->json;

    json_begin_object(json, NULL);
    json_begin_object(json, item_at(&names, sum->name));
    json_put_quoted_integer(json, "region_count", sum->calls);
    for (int column = COLUMN_CYCLES; column < (int)report->settings->count; column++)
        if (column != COLUMN_REAL_TIME)
            write_column(report, sum, column);
    json_end_object(json);
    json_end_object(json);
}

static void write_thread(struct region_report *report)
{
    struct json_writer *json = &report->json;

    if (sums.length == 0)
        return;
    json_begin_object(json, NULL);
    json_put_quoted_integer(json, "id", (int64_t)report->thread);
    json_begin_array(json, "regions");
    for (size_t at = 0; at < sums.length; at += sizeof(struct sum) + values_size(report)) {
        const struct sum *sum = item_at(&sums, at + 1);

        write_sum(report, sum);
        *bucket_of(item_at(&names, sum->name)) = 0;
    }
    json_end_array(json);
    json_end_object(json);
    sums.length = reads.length = names.length = 0;
}

/* ---- Adding up ---- */

/* NULL if memory ran out. */
static struct sum *sum_of(const struct region_report *report, const char *name)
{
    size_t size = sizeof(struct sum) + values_size(report);

    if (!buckets.bytes && !page_array_add(&buckets, BUCKET_COUNT * sizeof(size_t)))
        return NULL;

    size_t *bucket = bucket_of(name);
    for (size_t place = *bucket; place;) {
        struct sum *sum = item_at(&sums, place);

        if (strcmp(item_at(&names, sum->name), name) == 0)
            return sum;
        place = sum->same_hash;
    }

    size_t name_place = names.length + 1;
    char *copy = page_array_add(&names, strlen(name) + 1);
    struct sum *sum = copy ? page_array_add(&sums, size) : NULL;
    if (!sum)
        return NULL;
    memcpy(copy, name, strlen(name) + 1);
    memset(sum, 0, size);
    sum->name = name_place;
    sum->same_hash = *bucket;
    *bucket = sums.length - size + 1;
    return sum;
}

static bool add_read(const struct region_report *report, struct sum *sum,
                     const struct tally_region_reading *reading)
{
    size_t place = reads.length + 1;
    struct read *read = page_array_add(&reads, sizeof *read + values_size(report));

    if (!read)
        return false;
    read->next = 0;
    for (int column = COLUMN_CYCLES; column < (int)report->settings->count; column++)
        read->values[column - COLUMN_CYCLES] = region_report_value(report, reading, column);
    if (sum->last_read)
        ((struct read *)item_at(&reads, sum->last_read))->next = place;
    else
        sum->first_read = place;
    sum->last_read = place;
    return true;
}

static int add(struct region_report *report, const struct tally_region *region)
{
    if (region->thread != report->thread)
        write_thread(report);

    struct sum *sum = sum_of(report, region->name);
    if (!sum)
        return TALLY_ENOMEM;
    sum->calls++;
    for (int column = COLUMN_CYCLES; column < (int)report->settings->count; column++) {
        int64_t *total = &sum->values[column - COLUMN_CYCLES];
        int64_t value = region_report_value(report, &region->total, column);
        bool is_missing = value == TALLY_REGION_NO_COUNT || *total == TALLY_REGION_NO_COUNT;

        *total = is_missing ? TALLY_REGION_NO_COUNT : wrapping_add(*total, value);
    }
    for (size_t i = 0; i < region->read_count; i++)
        if (!add_read(report, sum, &region->reads[i]))
            return TALLY_ENOMEM;
    return 0;
}

static bool has_only_plain_counts(const struct region_settings *settings)
{
    for (size_t i = 0; i < settings->count; i++)
        if (settings->is_instant[i] || tally_event_is_gauge(settings->events[i]) ||
            tally_event_is_machine_wide(settings->events[i]))
            return false;
    return true;
}

/* Readers divide the cycles by this rate, so it is the one that they were counted at. */
static void begin(struct region_report *report)
{
    int64_t khz = (int64_t)(report->cycles_per_ns * 1e6);

    json_put_quoted_integer(&report->json, "cpu in mhz", (khz + 500) / 1000);
    region_report_put_origin(report);
    /* PAPI 6 writes no definitions, but a reader needs them to know which sums are meaningless. */
    if (!has_only_plain_counts(report->settings))
        region_report_put_definitions(report);
    json_begin_array(&report->json, "threads");
}

static void end(struct region_report *report)
{
    write_thread(report);
    json_end_array(&report->json);
}

const struct region_layout region_layout_6 = { "rank_%04d", begin, add, end };
