/* tally list */
#include <fnmatch.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/text.h"
#include "cli/availability.h"
#include "cli/cli.h"

static const char HELP[] =
    "Usage: tally list [--all] [--json] [PATTERN]\n"
    "\n"
    "Shows the events that can be counted here. PATTERN is looked for in names and descriptions,\n"
    "in any letter case; with * or ? in it, it must match a whole name.\n"
    "\n"
    "      --all    also show the events that cannot be counted, each with its reason\n"
    "      --json   print for programs\n"
    "\n"
    "Example: tally list --all cache\n";

/* The kernel takes some 50 ms to close a tracepoint, and has thousands. So only the first few are
 * tried, and the last of those stands for the rest. */
enum {
    TRACEPOINTS_TRIED = 8,
    NAME_WIDTH = 34
};

static const struct kind {
    enum tally_kind kind;
    const char *name;
    const char *heading;
} kinds[] = {
    { TALLY_KIND_SOFTWARE, "software", "Software events" },
    { TALLY_KIND_HARDWARE, "hardware", "Hardware events" },
    { TALLY_KIND_PRESET, "preset", "PAPI's presets" },
    { TALLY_KIND_NATIVE, "native", "This CPU's own events" },
    { TALLY_KIND_PMU, "pmu", "Events of the kernel's PMUs" },
    { TALLY_KIND_TRACEPOINT, "tracepoint", "Tracepoints" },
};

struct listing {
    const char *pattern;
    bool shows_all;
    bool as_json;
    const struct kind *kind;
    const struct kind *last_shown_kind;
    size_t shown;
    size_t hidden;
    size_t tracepoints_tried;
    struct availability last;
};

static bool matches(const char *pattern, const struct tally_listed_event *event)
{
    if (strpbrk(pattern, "*?"))
        return fnmatch(pattern, event->name, FNM_CASEFOLD) == 0;
    return text_contains(event->name, pattern) || text_contains(event->description, pattern);
}

static void print_json(const struct listing *listing, const struct tally_listed_event *event)
{
    const struct availability *found = &listing->last;

    fputs(listing->shown ? ",\n  {\"name\": " : "\n  {\"name\": ", stdout);
    write_json_string(stdout, event->name);
    printf(", \"kind\": \"%s\", \"description\": ", listing->kind->name);
    write_json_string(stdout, event->description);
    fputs(", \"unit\": ", stdout);
    write_json_string(stdout, found->unit);
    printf(", \"available\": %s", found->status == 0 ? "true" : "false");
    if (found->needs_machine)
        fputs(", \"machine_only\": true", stdout);
    if (found->remark[0]) {
        fputs(found->status == 0 ? ", \"note\": " : ", \"reason\": ", stdout);
        write_json_string(stdout, found->remark);
    }
    putchar('}');
}

static void print_text(const struct listing *listing, const struct tally_listed_event *event)
{
    if (listing->kind != listing->last_shown_kind)
        printf("%s%s:\n", listing->shown ? "\n" : "", listing->kind->heading);
    printf("  %-*s ", NAME_WIDTH, event->name);
    write_printable(stdout, event->description);
    puts(listing->last.needs_machine ? " (with -a only)" : "");
    if (listing->last.status < 0)
        printf("      not available: %s\n", listing->last.remark);
}

static int visit(const struct tally_listed_event *event, void *context)
{
    struct listing *listing = context;

    if (!matches(listing->pattern, event))
        return 0;
    if (event->kind != TALLY_KIND_TRACEPOINT || listing->tracepoints_tried++ < TRACEPOINTS_TRIED)
        listing->last = availability_of(event->name);
    if (listing->last.status < 0 && !listing->shows_all) {
        listing->hidden++;
        return 0;
    }
    if (listing->as_json)
        print_json(listing, event);
    else
        print_text(listing, event);
    listing->last_shown_kind = listing->kind;
    listing->shown++;
    return 0;
}

static void print_footer(const struct listing *listing)
{
    const char *gap = listing->shown ? "\n" : "";

    if (listing->hidden > 0)
        printf("%s%zu %s cannot be counted here; --all says why.\n", gap, listing->hidden,
               listing->shown ? "more" : "that match");
    else if (listing->shown == 0)
        puts("No event matches.");
    if (listing->shows_all && !*listing->pattern && listing->tracepoints_tried == 0)
        printf("\nTracepoints cannot be listed: %s\n",
               availability_of("sched:sched_switch").remark);
}

static int list(struct listing *listing)
{
    if (listing->as_json)
        fputs("{\"events\": [", stdout);
    for (listing->kind = kinds; listing->kind < kinds + LENGTH(kinds); listing->kind++)
        if (tally_event_list(listing->kind->kind, visit, listing) < 0)
            return complain("%s", tally_last_error());
    if (listing->as_json)
        puts("\n]}");
    else
        print_footer(listing);
    return finish_output(stdout, "standard output");
}

int list_main(int argc, char **argv)
{
    enum {
        OPTION_ALL = 256,
        OPTION_JSON
    };
    static const struct option long_options[] = {
        { "all", no_argument, NULL, OPTION_ALL },
        { "json", no_argument, NULL, OPTION_JSON },
        { "help", no_argument, NULL, 'h' },
        { 0 },
    };
    struct listing listing = { 0 };

    for (int letter; (letter = getopt_long(argc, argv, ":h", long_options, NULL)) >= 0;) {
        if (letter == 'h') {
            fputs(HELP, stdout);
            return finish_output(stdout, "standard output");
        }
        if (letter != OPTION_ALL && letter != OPTION_JSON)
            return complain_of_option(letter, argv);
        *(letter == OPTION_ALL ? &listing.shows_all : &listing.as_json) = true;
    }
    if (argc - optind > 1)
        return complain("tally list takes one pattern; put quotes around words");
    listing.pattern = optind < argc ? argv[optind] : "";
    return list(&listing);
}
