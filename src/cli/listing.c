#include "cli/listing.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text/escape.h"
#include "base/text/text.h"
#include "base/util.h"

enum {
    NAME_WIDTH = 34
};

static const struct kind {
    enum tally_kind kind;
    const char *name;
    const char *heading;
} kinds[] = {
    { TALLY_KIND_SOFTWARE, "software", "Software events" },
    { TALLY_KIND_HARDWARE, "hardware", "Hardware events" },
    { TALLY_KIND_METRIC, "metric", "Metrics" },
    { TALLY_KIND_PRESET, "preset", "PAPI's presets" },
    { TALLY_KIND_NATIVE, "native", "The CPU's own events" },
    { TALLY_KIND_PMU, "pmu", "Events of the kernel's PMUs" },
    { TALLY_KIND_NODE, "node", "Energy, sensors and I/O" },
    { TALLY_KIND_GPU, "gpu", "NVIDIA's GPUs" },
    { TALLY_KIND_SDE, "sde", "Libraries' own counters" },
    { TALLY_KIND_TRACEPOINT, "tracepoint", "Tracepoints" },
};

static const struct kind *kind_of(const struct tally_listed_event *event)
{
    const struct kind *kind = kinds;

    while (kind + 1 < kinds + LENGTH(kinds) && kind->kind != event->kind)
        kind++;
    return kind;
}

bool listing_matches(const struct listing *listing, const struct tally_listed_event *event)
{
    const char *pattern = listing->options.pattern;

    if (strpbrk(pattern, "*?"))
        return fnmatch(pattern, event->name, FNM_CASEFOLD) == 0;
    return text_contains(event->name, pattern) || text_contains(event->description, pattern);
}

/* Nothing is printed until there is an event, so that a failure before that leaves no half. */
static void begin_json(struct listing *listing)
{
    if (listing->json.out)
        return;
    listing->json = (struct json_writer){ stdout, .line_levels = 2, .indent = 1 };
    json_begin_object(&listing->json, NULL);
    json_begin_array(&listing->json, "events");
}

static void print_json(struct listing *listing, const struct tally_listed_event *event,
                       const struct availability *found)
{
    struct json_writer *json = &listing->json;

    begin_json(listing);
    json_begin_object(json, NULL);
    json_put_string(json, "name", event->name);
    json_put_string(json, "kind", kind_of(event)->name);
    json_put_string(json, "description", event->description);
    json_put_string(json, "unit", found->unit);
    json_put_bool(json, "available", found->status == 0);
    if (event->is_machine_wide)
        json_put_bool(json, "machine_wide", true);
    if (found->is_gauge)
        json_put_bool(json, "gauge", true);
    if (event->passes)
        json_put_integer(json, "passes", event->passes);
    json_put_string(json, found->status == 0 ? "note" : "reason", found->remark);
}

static void end_json(struct listing *listing)
{
    begin_json(listing);
    json_end_array(&listing->json);
    json_end_object(&listing->json);
    json_finish(&listing->json);
}

static void print_text(const struct listing *listing, const struct tally_listed_event *event,
                       const struct availability *found)
{
    if (kind_of(event)->heading != listing->heading)
        printf("%s%s:\n", listing->shown ? "\n" : "", kind_of(event)->heading);
    fputs("  ", stdout);
    write_printable(stdout, event->name);
    printf("%*s ", NAME_WIDTH - (int)strnlen(event->name, NAME_WIDTH), "");
    write_printable(stdout, event->description);
    if (event->passes)
        printf(" (%u pass%s)", event->passes, event->passes == 1 ? "" : "es");
    puts(event->is_machine_wide ? " (machine-wide)" : "");
    if (found->status < 0)
        printf("      not available: %s\n", found->remark);
}

bool listing_begin_event(struct listing *listing, const struct tally_listed_event *event,
                         const struct availability *found)
{
    if (found->status < 0 && !listing->options.shows_all) {
        listing->hidden++;
        return false;
    }
    if (listing->options.as_json)
        print_json(listing, event, found);
    else
        print_text(listing, event, found);
    listing->heading = kind_of(event)->heading;
    listing->shown++;
    return true;
}

void listing_end_event(struct listing *listing)
{
    if (listing->options.as_json)
        json_end_object(&listing->json);
}

void listing_end(struct listing *listing)
{
    if (listing->options.as_json)
        end_json(listing);
    else if (listing->hidden > 0)
        printf("%s%zu %s cannot be counted %s; --all says why.\n", listing->shown ? "\n" : "",
               listing->hidden, listing->shown ? "more" : "that match",
               listing->options.cpu ? "there" : "here");
    else if (listing->shown == 0)
        puts("No event matches.");
}
