/* tally diff */
#include "analysis/compare/diff.h"

#include <stdlib.h>

#include "analysis/compare/run_list.h"
#include "base/text/comma_list.h"
#include "base/text/names.h"
#include "base/text/text.h"
#include "cli/cli.h"
#include "cli/report/options.h"
#include "trace/convert/options.h"

static const char HELP[] =
    "Usage: tally diff [OPTION]... BEFORE AFTER\n"
    "  or:  tally diff [OPTION]... BEFORE... --vs AFTER...\n"
    "\n"
    "Compares the time and the counts of runs: as a whole, outside regions, and region by region.\n"
    "Each is a folder or a file that tally report reads, or a folder of repeats, as from tally\n"
    "record -r. With repeats, a change fails only if it is beyond the threshold by more than "
    "their\n"
    "noise. Functions are compared too, and never fail.\n"
    "\n"
    "      --fail-above PERCENT  end with status 1 if any has grown by more than that\n"
    "  -e, --event LIST          compare only these: time, calls, or events\n"
    "      --noise TIME          a time must also grow by that much to fail; the default is 10ms\n"
    "      --vs                  the runs before this option are compared with those after "
    "it\n" REPORT_OPTIONS_HELP "\n"
    "TABLE: changes, functions_changes, totals_changes, ranks_changes, workers_changes,\n"
    "       messages_changes, off_cpu_changes, mpi_changes, efficiency_changes,\n"
    "       parallel_regions_changes\n"
    "\n"
    "Example: tally diff main branch --fail-above 5%\n";

enum {
    OPTION_ARGUMENT = 1, /* what getopt_long() returns for a word that is no option */
    OPTION_THRESHOLD = FIRST_OWN_OPTION,
    OPTION_NOISE,
    OPTION_VS,
    EXIT_HAS_GROWN = 1
};

struct command {
    struct report_options options;
    struct diff_request request;
    char *measures;          /* the lists of -e, or NULL */
    struct buffer arguments; /* const char * */
    size_t before_vs;        /* how many of those; SIZE_MAX with no --vs */
};

/* ---- Options ---- */

static int take_threshold(struct diff_request *request)
{
    char *end;
    double percent = text_to_double(optarg, &end);
    const char *rest = end + strspn(end, " ");

    if (end == optarg || (*rest && strcmp(rest, "%") != 0) || !(percent >= 0 && percent < 1e18))
        return log_error("--fail-above takes a percentage, such as 5%% or 0.5%%, not '%.100s'",
                         optarg);
    request->is_gate = true;
    request->threshold = percent / 100;
    return GO_ON;
}

static int take_option(struct command *command, int letter, char **argv)
{
    switch (letter) {
    case OPTION_ARGUMENT:
        BUFFER_ADD(&command->arguments, const char *, optarg);
        return GO_ON;
    case OPTION_VS:
        if (command->before_vs != SIZE_MAX)
            return log_error("--vs is given twice, and there are only two sides");
        command->before_vs = BUFFER_COUNT(&command->arguments, char *);
        return GO_ON;
    case 'e':
        comma_list_add(&command->measures, optarg);
        return GO_ON;
    case OPTION_THRESHOLD:
        return take_threshold(&command->request);
    case OPTION_NOISE:
        return parse_time("--noise", optarg, &command->request.noise_floor_ns) ? GO_ON
                                                                               : EXIT_TALLY_FAILED;
    default:
        return take_report_option(&command->options, letter, argv, HELP);
    }
}

static int take_options(struct command *command, int argc, char **argv)
{
    static const struct option options[] = {
        REPORT_OPTIONS,
        { "fail-above", required_argument, NULL, OPTION_THRESHOLD },
        { "noise", required_argument, NULL, OPTION_NOISE },
        { "event", required_argument, NULL, 'e' },
        { "vs", no_argument, NULL, OPTION_VS },
        { 0 },
    };
    int status = GO_ON;

    for (int letter;
         status == GO_ON && (letter = getopt_long(argc, argv, "-:e:h", options, NULL)) >= 0;)
        status = take_option(command, letter, argv);
    if (status != GO_ON)
        return status;
    for (int i = optind; i < argc; i++)
        BUFFER_ADD(&command->arguments, const char *, argv[i]);
    for (char *rest = command->measures, *name; rest && (name = names_take(&rest));)
        BUFFER_ADD(&command->request.wanted, const char *, name);
    command->request.omits_unchanged = !command->options.print && !command->options.page;

    size_t count = BUFFER_COUNT(&command->arguments, char *);
    if (command->before_vs == SIZE_MAX && count == 2)
        command->before_vs = 1;
    if (command->before_vs == 0 || command->before_vs >= count)
        return log_error("name two runs, as in: tally diff before after; or repeats of each, as "
                         "in: tally diff a1 a2 --vs b1 b2");
    return GO_ON;
}

/* ---- The runs ---- */

/* Adds the runs of one side to `paths`, and names the side. */
static bool add_side(struct command *command, size_t side, struct buffer *paths,
                     struct document *document)
{
    const char *const *arguments = BUFFER_ITEMS(&command->arguments, const char *);
    size_t first = side == 0 ? 0 : command->before_vs;
    size_t end = side == 0 ? command->before_vs : BUFFER_COUNT(&command->arguments, char *);
    size_t earlier_count = BUFFER_COUNT(paths, char *);

    for (size_t i = first; i < end; i++)
        if (!run_list_add(paths, arguments[i]))
            return false;
    command->request.names[side] =
        end - first == 1
            ? arguments[first]
            : DOCUMENT_TEXT(document, "%s and %zu more", arguments[first], end - first - 1);
    if (side == 1)
        command->request.before_count = earlier_count;
    return run_list_is_distinct(BUFFER_ITEMS(paths, char *) + earlier_count,
                                BUFFER_COUNT(paths, char *) - earlier_count);
}

static int compare(struct command *command, struct join *join)
{
    size_t before_count = command->request.before_count;

    if (!join_runs_are_distinct(join, 0, before_count) ||
        !join_runs_are_distinct(join, before_count, join->run_count))
        return EXIT_TALLY_FAILED;

    struct diff_outcome outcome = diff_describe(join, &command->request);
    if (command->options.page && outcome.verdict != DIFF_PASSES)
        BUFFER_ADD(&join->document->notes, struct note_line,
                   DOCUMENT_TEXT(join->document, "Warning: %s", outcome.reason), true);

    int status = print_document(join->document, &command->options);
    if (status != 0)
        return status;
    if (outcome.verdict == DIFF_PASSES)
        return join_has_damage(join) ? EXIT_DAMAGED : 0;
    log_error("%s", outcome.reason);
    return outcome.verdict == DIFF_FAILS ? EXIT_HAS_GROWN : EXIT_TALLY_FAILED;
}

int diff_main(int argc, char **argv)
{
    struct command command = { .options.window = WHOLE_RUN,
                               .request.noise_floor_ns = 10 * NS_PER_MS,
                               .before_vs = SIZE_MAX };
    struct document document = { 0 };
    struct buffer paths = { 0 };
    struct join join = { 0 };
    int status = take_options(&command, argc, argv);

    if (status == GO_ON) {
        join.wants_stacks = command.options.page != NULL;

        bool is_read = add_side(&command, 0, &paths, &document) &&
                       add_side(&command, 1, &paths, &document) &&
                       open_page_of_runs(&command.options, &paths) &&
                       join_read(&join, &document, &paths, command.options.window);

        status = is_read ? compare(&command, &join) : EXIT_TALLY_FAILED;
    }
    outputs_free(&command.options.output, 1);
    join_free(&join);
    document_free(&document);
    paths_free(&paths);
    buffer_free(&command.arguments);
    buffer_free(&command.request.wanted);
    free(command.measures);
    return status;
}
