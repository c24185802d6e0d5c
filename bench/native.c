/* Tally's own API. */
#include <tally/tally.h>

#include "contender.h"

static const struct tally_event *events[2];
static struct tally_set *set;

static void find_events(void)
{
    MUST(tally_event_find(&events[0], counts_hardware ? "instructions" : "page-faults"));
    MUST(tally_event_find(&events[1], counts_hardware ? "cycles" : "minor-faults"));
}

static void open_set(void)
{
    MUST(tally_set_open_events(&set, events, 2, NULL));
}

static inline void start(void)
{
    MUST(tally_set_start(set));
}

static void read_set(void)
{
    MUST(tally_set_read_counts(set, (int64_t *)counts));
}

static void accumulate(void)
{
    MUST(tally_set_accumulate(set, (int64_t *)counts));
}

static inline void stop(void)
{
    MUST(tally_set_stop_counts(set, (int64_t *)counts));
}

static void count_loop(void)
{
    start();
    run_loop(BIAS_TURNS);
    stop();
}

static void close_set(void)
{
    MUST(tally_set_close(set));
}

static void prepare_regions(void)
{
    struct tally_region_options options = { .size = sizeof options, .exact = true };

    MUST(tally_regions_count(events, 2, &options));
}

static void region(void)
{
    MUST(tally_region_begin(region_name));
    MUST(tally_region_end(region_name));
}

const struct contender native_contender = {
    .initialise = find_events,
    .open = open_set,
    .start = start,
    .read = read_set,
    .accumulate = accumulate,
    .stop = stop,
    .count_loop = count_loop,
    .close = close_set,
    .prepare_regions = prepare_regions,
    .region = region,
};
