/* papi_hl_output_writer: PAPI's summaries of papi_hl_output, on the reader of `tally report`. */
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "base/command/log.h"
#include "compat/papi_tools/hl_writer/detail.h"
#include "compat/papi_tools/hl_writer/summary.h"
#include "trace/read/inputs.h"
#include "trace/read/papi/report_file.h"

static const char HELP[] =
    "Usage: papi_hl_output_writer [OPTION]...\n"
    "\n"
    "Joins the reports of PAPI's regions. It prints the result, and writes it to papi_sum.json, "
    "or\n"
    "for the type detail to papi.json. tally report shows the same files as tables.\n"
    "\n"
    "  --source_dir DIR, --source DIR  the folder; the default is papi_hl_output\n"
    "  --source_file FILE              one of its files\n"
    "  --type summary|detail           for each name (the default), or for each call\n"
    "  --notation derived|raw          seconds, IPC and rates (the default), or the counts\n"
    "  --format json                   the only one\n";

struct options {
    const char *folder, *file;
    bool is_detail, is_raw, wants_help;
};

static int choose(bool *is_second, const char *option, const char *first, const char *second)
{
    *is_second = strcmp(optarg, second) == 0;
    if (*is_second || strcmp(optarg, first) == 0)
        return 0;
    return log_error("--%s is %s or %s, not '%.100s'", option, first, second, optarg);
}

static int take_options(struct options *options, int argc, char **argv)
{
    static const struct option long_options[] = {
        { "source", required_argument, NULL, 'd' },
        { "source_dir", required_argument, NULL, 'd' },
        { "source_file", required_argument, NULL, 'f' },
        { "format", required_argument, NULL, 'j' },
        { "type", required_argument, NULL, 't' },
        { "notation", required_argument, NULL, 'n' },
        { "help", no_argument, NULL, 'h' },
        { 0 },
    };
    int status = 0;

    for (int letter;
         status == 0 && (letter = getopt_long(argc, argv, "h", long_options, NULL)) >= 0;) {
        if (letter == 'd' || letter == 'f')
            *(letter == 'd' ? &options->folder : &options->file) = optarg;
        else if (letter == 't')
            status = choose(&options->is_detail, "type", "summary", "detail");
        else if (letter == 'n')
            status = choose(&options->is_raw, "notation", "derived", "raw");
        else if (letter == 'j' && strcmp(optarg, "json") != 0)
            status = log_error("--format is json, not '%.100s'; tally report has --csv", optarg);
        options->wants_help |= letter == 'h';
        status = letter == '?' ? EXIT_TALLY_FAILED : status;
    }
    if (status == 0 && optind < argc)
        return log_error("name the input with --source_dir or --source_file");
    if (status == 0 && options->folder && options->file)
        return log_error("choose one of --source_dir and --source_file");
    return status;
}

/* A single file is named by its path, without the extension. */
static char *name_rank(const struct options *options, const char *path, size_t index)
{
    const char *dot = strrchr(path, '.');

    if (options->file)
        return must_format("%.*s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path);
    return must_format("%d", papi_file_rank(path, PAPI_FIRST_NUMBER_OF_NO_RANK + (int)index));
}

static int add_file(struct json_writer *json, struct summary *summary,
                    const struct options *options, const char *path, size_t index,
                    struct spool *spool)
{
    struct papi_report report;
    const struct papi_node *root = papi_file_read(&report, path, spool);
    const char *loss = papi_text(papi_member(root, "incomplete"));
    int status = root ? 0 : log_error("%s", report.problem);

    if (loss)
        log_warning("%s: %.300s", path, loss);
    if (root && papi_member(root, "threads")->is_array) {
        status =
            log_error("%s has the layout of PAPI 6, with no single calls; use tally report", path);
    } else if (root && options->is_detail) {
        char *rank = name_rank(options, path, index);

        json_begin_object(json, rank);
        detail_print(json, papi_member(root, "threads"), !options->is_raw);
        json_end_object(json);
        free(rank);
    } else if (root) {
        summary_add(summary, root);
    }
    papi_file_free(&report);
    return status;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static int join_files(FILE *out, const struct options *options, struct buffer *paths)
{
    struct json_writer json = { out, JSON_ALL_LEVELS, .indent = 4 };
    struct summary summary = { 0 };
    struct spool spool;
    int status = 0;

    if (!spool_open(&spool, spool_usual_folder()))
        return EXIT_TALLY_FAILED;
    buffer_sort(paths, sizeof(char *), compare_paths);
    json_begin_object(&json, NULL);
    if (options->is_detail)
        json_begin_object(&json, "ranks");
    for (size_t i = 0; i < BUFFER_COUNT(paths, char *) && status == 0; i++)
        status = add_file(&json, &summary, options, BUFFER_ITEMS(paths, char *)[i], i, &spool);
    summary_print(&json, &summary, !options->is_raw);
    while (json.depth > 0)
        json_end_object(&json);
    json_flush(&json);
    summary_free(&summary);
    spool_close(&spool);
    return status;
}

static int publish(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");

    if (!file || (fputs(text, file) < 0) | fclose(file))
        return log_error("cannot write %s: %s", path, strerror(errno));
    if (puts(text) < 0 || fflush(stdout) != 0)
        return log_error("cannot write to standard output: %s", strerror(errno));
    return 0;
}

/* An older output file is replaced only once the new one is complete. */
static int write_result(const struct options *options, struct buffer *paths)
{
    char *text = NULL;
    size_t size;
    FILE *out = must_have(open_memstream(&text, &size));
    int status = join_files(out, options, paths);

    if (fclose(out) != 0)
        exit_for_lack_of_memory();
    if (status == 0)
        status = publish(options->is_detail ? "papi.json" : "papi_sum.json", text);
    free(text);
    return status;
}

int main(int argc, char **argv)
{
    struct options options = { 0 };
    struct inputs inputs = { 0 };

    reserve_standard_descriptors();

    int status = take_options(&options, argc, argv);
    if (status != 0 || options.wants_help)
        return status ? status : fputs(HELP, stdout) < 0;

    const char *source = options.file ? options.file : options.folder;
    source = source ? source : "papi_hl_output";
    if (!inputs_add(&inputs, source))
        status = EXIT_TALLY_FAILED;
    if (status == 0 && inputs.format != &papi_format)
        status = log_error("%s is no report of PAPI's regions", source);
    if (status == 0)
        status = write_result(&options, &inputs.paths);
    inputs_free(&inputs);
    return status;
}
