/* tally scaling */
#include "analysis/compare/scaling.h"

#include <stdlib.h>

#include "analysis/compare/run_list.h"
#include "base/text/names.h"
#include "base/text/text.h"
#include "cli/cli.h"
#include "cli/report/options.h"
#include "trace/convert/options.h"

static const char HELP[] =
    "Usage: tally scaling [OPTION]... RUN...\n"
    "\n"
    "Shows the speed-up and the efficiency of a run, its regions and its functions, and says what\n"
    "stops scaling first. Each RUN is a folder or a file that tally report reads, or a folder of\n"
    "such runs. A run's size is the number of threads that share its regions, over all ranks. If\n"
    "that is the same in all, it is the number that are busy. Runs of one size are repeats.\n"
    "\n"
    "      --weak                the work grows with the size, so the ideal time stays the same\n"
    "      --sizes LIST          the size of each RUN, where the threads do not tell "
    "it\n" REPORT_OPTIONS_HELP "\n"
    "TABLE: scaling, factors, regions, functions\n"
    "\n"
    "Example: tally scaling ranks-1 ranks-2 ranks-4 ranks-8\n";

enum {
    OPTION_WEAK = FIRST_OWN_OPTION,
    OPTION_SIZES
};

struct command {
    struct report_options options;
    bool is_weak;
    struct buffer given_sizes; /* size_t, for each argument */
    struct buffer paths;       /* char *, for each run */
    struct buffer sizes;       /* size_t, for each run; empty unless they are given */
};

static int take_sizes(struct command *command)
{
    char *list = must_have(strdup(optarg));
    bool is_valid = true;

    for (char *rest = list, *word; is_valid && (word = names_take(&rest));) {
        uint64_t size = 0;

        is_valid = text_to_u64(word, &size) && size > 0;
        BUFFER_ADD(&command->given_sizes, size_t, size);
    }
    free(list);
    if (!is_valid || command->given_sizes.length == 0)
        return log_error("--sizes takes whole numbers from 1 up, as in 1,2,4, not '%.100s'",
                         optarg);
    return GO_ON;
}

static int take_runs(struct command *command, char **arguments, size_t count)
{
    size_t size_count = BUFFER_COUNT(&command->given_sizes, size_t);

    if (count == 0)
        return log_error(
            "name runs of several sizes, as in: tally scaling ranks-1 ranks-2 ranks-4");
    if (size_count > 0 && size_count != count)
        return log_error("--sizes has %zu number%s for %zu run%s; give one for each", size_count,
                         plural(size_count), count, plural(count));
    for (size_t i = 0; i < count; i++) {
        if (!run_list_add(&command->paths, arguments[i]))
            return EXIT_TALLY_FAILED;
        while (size_count > 0 &&
               BUFFER_COUNT(&command->sizes, size_t) < BUFFER_COUNT(&command->paths, char *))
            BUFFER_ADD(&command->sizes, size_t, BUFFER_ITEMS(&command->given_sizes, size_t)[i]);
    }
    if (!run_list_is_distinct(BUFFER_ITEMS(&command->paths, char *),
                              BUFFER_COUNT(&command->paths, char *)))
        return EXIT_TALLY_FAILED;
    return GO_ON;
}

static int take_options(struct command *command, int argc, char **argv)
{
    static const struct option options[] = {
        REPORT_OPTIONS,
        { "weak", no_argument, NULL, OPTION_WEAK },
        { "sizes", required_argument, NULL, OPTION_SIZES },
        { 0 },
    };
    int status = GO_ON;

    for (int letter;
         status == GO_ON && (letter = getopt_long(argc, argv, ":h", options, NULL)) >= 0;) {
        if (letter == OPTION_WEAK)
            command->is_weak = true;
        else if (letter == OPTION_SIZES)
            status = take_sizes(command);
        else
            status = take_report_option(&command->options, letter, argv, HELP);
    }
    return status == GO_ON ? take_runs(command, argv + optind, (size_t)(argc - optind)) : status;
}

int scaling_main(int argc, char **argv)
{
    struct command command = { .options.window = WHOLE_RUN };
    struct document document = { 0 };
    struct join join = { 0 };
    int status = take_options(&command, argc, argv);

    if (status == GO_ON) {
        struct scaling_request request = { command.is_weak, BUFFER_ITEMS(&command.sizes, size_t) };
        bool is_described = open_page_of_runs(&command.options, &command.paths) &&
                            join_read(&join, &document, &command.paths, command.options.window) &&
                            join_runs_are_distinct(&join, 0, join.run_count) &&
                            scaling_describe(&join, &request);

        status = is_described ? print_document(&document, &command.options) : EXIT_TALLY_FAILED;
    }
    if (status == 0 && join_has_damage(&join))
        status = EXIT_DAMAGED;
    outputs_free(&command.options.output, 1);
    join_free(&join);
    document_free(&document);
    paths_free(&command.paths);
    buffer_free(&command.given_sizes);
    buffer_free(&command.sizes);
    return status;
}
