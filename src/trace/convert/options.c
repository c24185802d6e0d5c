#include "trace/convert/options.h"

#include <signal.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/text.h"

static bool want_output(struct conversion *conversion, const char *name)
{
    char known[256] = "";

    for (size_t i = 0; i < WRITER_COUNT; i++) {
        if (text_same(name, writers[i]->name) || text_same(name, writers[i]->file_name))
            return conversion->wants[i] = true;
        snprintf(known + strlen(known), sizeof known - strlen(known), " %s", writers[i]->name);
    }
    log_error("there is no output '%.100s'; the outputs are%s", name, known);
    return false;
}

static bool take_only(struct convert_request *request, const char *value)
{
    char *list = must_have(strdup(value));
    bool is_right = true;

    if (!request->has_chosen_outputs)
        memset(request->conversion.wants, 0, sizeof request->conversion.wants);
    request->has_chosen_outputs = true;
    for (char *rest = list; rest && is_right;)
        is_right = want_output(&request->conversion, text_trim(strsep(&rest, ",")));
    free(list);
    return is_right;
}

bool parse_time(const char *option, const char *value, int64_t *time_ns)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = { { "", NS_PER_MS },   { "ns", 1 },       { "us", NS_PER_US },
                  { "ms", NS_PER_MS }, { "s", NS_PER_S }, { "min", 60 * NS_PER_S } };
    char *unit;
    double number = text_to_double(value, &unit);

    for (size_t i = 0; i < LENGTH(units) && unit != value; i++) {
        double ns = number * units[i].ns;

        if (text_same(unit + strspn(unit, " "), units[i].name) && ns >= 0 && ns < 1e18) {
            *time_ns = (int64_t)__builtin_round(ns);
            return true;
        }
    }
    log_error("%s: '%.100s' is not a time; give milliseconds, or a number with "
              "ns, us, ms, s or min",
              option, value);
    return false;
}

static bool take_from(struct convert_request *request, const char *value)
{
    return parse_time("--from", value, &request->conversion.from_ns);
}

static bool take_until(struct convert_request *request, const char *value)
{
    return parse_time("--until", value, &request->conversion.until_ns);
}

static bool take_threads(struct convert_request *request, const char *value)
{
    uint64_t count = 0;

    if (!text_to_u64(value, &count) || count == 0) {
        log_error("--threads: '%.100s' is not a number from 1 up", value);
        return false;
    }
    request->conversion.thread_count = count;
    return true;
}

#define READING(name) offsetof(struct convert_request, conversion.reading.name)
#define STYLE(name) offsetof(struct convert_request, conversion.style.name)

const struct convert_option convert_options[CONVERT_OPTION_COUNT] = {
    { "to", "FORMAT", "write only the timeline, as paje, perfetto or otf2", .take = take_only },
    { "only", "LIST", "write only these outputs, such as paje,dag,tasks", .take = take_only },
    { "from", "TIME", "leave out what is earlier; in ms, or as in 2.5s", .take = take_from },
    { "until", "TIME", "leave out what is later", .take = take_until },
    { "threads", "N", "use at most this many threads", .take = take_threads },
    { "colour-by-name", NULL, "give each task name its own colour; also -c",
      STYLE(colours_by_name) },
    { "use-task-color", NULL, "colour the states of scheduling contexts by task",
      STYLE(colours_contexts_by_task) },
    { "no-counter", NULL, "leave the counts of ready and submitted tasks off the timeline",
      READING(omits_counters) },
    { "no-bus", NULL, "leave out memory managers' states and copies", READING(omits_bus) },
    { "no-events", NULL, "leave out events that take no time", READING(omits_events) },
    { "no-flops", NULL, "leave out GFlop/s", READING(omits_flops) },
    { "no-smooth", NULL, "never count the gap before a task as part of it",
      READING(omits_smoothing) },
    { "memory-states", NULL, "add the states of data, and each allocation and request",
      READING(shows_memory_states) },
    { "no-acquire", NULL, "leave the program's acquisitions of data out of the graph",
      READING(hides_acquisitions) },
    { "internal", NULL, "add StarPU's own tasks to the graph", READING(shows_internal_tasks) },
    { "label-deps", NULL, "label the graph's edges", STYLE(labels_edges) },
    { "iter-clusters", NULL, "group the graph's tasks by iteration", STYLE(clusters_iterations) },
    { "show-workers", NULL, "add the workers' colours to the graph", STYLE(shows_workers) },
    { "number-events", NULL, "also write number_events.data",
      offsetof(struct convert_request, counts_codes) },
};

bool convert_take_option(struct convert_request *request, const struct convert_option *option,
                         const char *value)
{
    if (option->take)
        return option->take(request, value);
    *(bool *)((char *)request + option->switch_offset) = true;
    return true;
}

void convert_print_options(FILE *out, const char *dashes)
{
    for (size_t i = 0; i < CONVERT_OPTION_COUNT; i++) {
        const struct convert_option *option = &convert_options[i];
        char usage[40];

        snprintf(usage, sizeof usage, "%s%s %s", option->take ? "--" : dashes, option->name,
                 option->take ? option->value_name : "");
        fprintf(out, "  %-18s%s\n", usage, option->help);
    }
}

/* A recording has a timeline, and none of StarPU's records. */
static int fit_outputs_to_inputs(struct convert_request *request)
{
    struct conversion *conversion = &request->conversion;

    if (conversion->inputs.origin == ORIGIN_PAPI)
        return log_error("PAPI's reports have no timeline to convert; tally report reads them, and "
                         "tally record makes a timeline of the same regions");
    for (size_t i = 0; i < WRITER_COUNT && conversion->inputs.origin == ORIGIN_RECORDING; i++) {
        if (!conversion->wants[i] || writers[i]->needs_time_order)
            continue;
        if (request->has_chosen_outputs)
            return log_error(
                "only StarPU's traces give %s; a recording gives paje, perfetto or otf2",
                writers[i]->file_name);
        conversion->wants[i] = false;
    }
    return 0;
}

int convert_run(struct convert_request *request)
{
    static const int statuses[] = { [CONVERTED] = EXIT_SUCCESS,
                                    [CONVERTED_IN_PART] = EXIT_DAMAGED,
                                    [NOT_CONVERTED] = EXIT_TALLY_FAILED };
    struct conversion *conversion = &request->conversion;

    if (conversion->from_ns > conversion->until_ns)
        return log_error("--from is later than --until");
    for (size_t i = 0; i < WRITER_COUNT; i++)
        conversion->wants[i] |= request->counts_codes && writers[i] == &codes_writer;
    if (fit_outputs_to_inputs(request) != 0)
        return EXIT_TALLY_FAILED;

    /* A closed pipe and a limit on file size are errors like a full disk, with a message. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return statuses[convert(conversion)];
}
