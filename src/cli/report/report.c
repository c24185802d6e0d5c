/* tally report */
#include <errno.h>
#include <signal.h>

#include "cli/cli.h"
#include "cli/report/options.h"
#include "report/contents.h"
#include "trace/convert/options.h"
#include "trace/write/outputs.h"

static const char HELP[] =
    "Usage: tally report [OPTION]... FILE_OR_FOLDER...\n"
    "\n"
    "Says where the time went in one run: a recording of tally record, StarPU's prof_file_*, or a\n"
    "folder papi_hl_output.\n"
    "\n"
    "      --html FILE    write a page with the summary and a timeline, which works offline\n"
    "      --table NAME   show one table whole, such as regions, regions_by_rank or workers\n"
    "      --all          show every table whole\n"
    "      --csv, --json  print for programs; --csv has the regions, unless --table says "
    "otherwise\n"
    "\n"
    "Example: tally report run1 --html run1.html\n";

struct request {
    struct printing printing;
    const char *page; /* or NULL */
    struct inputs inputs;
    struct output output;
};

static int take_options(struct request *request, int argc, char **argv)
{
    static const struct option options[] = {
        PRINTING_OPTIONS,
        { "html", required_argument, NULL, FIRST_OWN_OPTION },
        { 0 },
    };
    int status = GO_ON;

    for (int letter;
         status == GO_ON && (letter = getopt_long(argc, argv, ":h", options, NULL)) >= 0;) {
        if (letter != FIRST_OWN_OPTION)
            status = take_printing_option(&request->printing, letter, argv, HELP);
        else if (!*optarg || *optarg == '-')
            status = log_error("--html needs a value, the file to write");
        else
            request->page = optarg;
    }
    if (status == GO_ON && optind == argc)
        status =
            log_error("name a recording, or a trace's files or folder; see tally report --help");
    for (int i = optind; i < argc && status == GO_ON; i++)
        if (!inputs_add(&request->inputs, argv[i]))
            status = EXIT_TALLY_FAILED;
    return status;
}

static bool open_page(struct request *request)
{
    const struct buffer *paths = &request->inputs.paths;

    signal(SIGXFSZ, SIG_IGN);
    return output_plan(&request->output, NULL, request->page) &&
           outputs_are_apart(&request->output, 1, BUFFER_ITEMS(paths, char *),
                             BUFFER_COUNT(paths, char *)) &&
           outputs_open(&request->output, 1);
}

static int print_report(struct request *request, const struct summary *summary, const char *input)
{
    const struct printing *printing = &request->printing;
    struct document document = { 0 };
    struct totals totals;
    int status = 0;

    totals_make(&totals, summary);
    describe_run(&document, &totals, input);
    if (!request->page || printing->format != AS_SCREEN || printing->table || printing->shows_all)
        status = print_document(&document, printing);
    if (request->page && status == 0) {
        print_page(request->output.stream, &document, summary);
        if (ferror(request->output.stream))
            status = log_error("cannot write %s: %s", request->page, strerror(errno));
        else if (!outputs_commit(&request->output, 1))
            status = EXIT_TALLY_FAILED;
    }
    document_free(&document);
    totals_free(&totals);
    if (status == 0 && summary->is_damaged) {
        log_error("the report holds what could be read");
        return EXIT_DAMAGED;
    }
    return status;
}

int report_main(int argc, char **argv)
{
    struct request request = { 0 };
    struct summary summary = { 0 };
    int status = take_options(&request, argc, argv);

    if (status == GO_ON) {
        bool is_read = (!request.page || open_page(&request)) &&
                       summary_make(&summary, &request.inputs, request.page != NULL);

        status = is_read ? print_report(&request, &summary, argv[optind]) : EXIT_TALLY_FAILED;
    }
    outputs_free(&request.output, 1);
    summary_free(&summary);
    inputs_free(&request.inputs);
    return status;
}
