/* tally record: runs one rank's command, and samples it. The library in the command writes the
 * regions into shared buffers, which are saved from here. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/cli.h"
#include "cli/record/folder.h"
#include "cli/record/sampler.h"
#include "cli/record/selection.h"
#include "recorder/variables.h"
#include "recording/clock.h"
#include "run/saver.h"
#include "run/workload.h"

static const char HELP[] =
    "Usage: tally record [OPTION]... -o DIR [--] COMMAND [ARGUMENT]...\n"
    "\n"
    "Keeps every region of a command with its counts, and samples the counters, energy and GPUs.\n"
    "It passes the command's exit status on. Under mpirun or srun, each rank writes its own file.\n"
    "\n"
    "  -o, --output DIR    the folder for the recording, which must not hold one yet\n"
    "  -e, --event LIST    events, with commas between them; tally list shows them\n"
    "  -M, --metric LIST   ipc, flops, cache, branch, tlb, memory, topdown or energy\n"
    "  -I, --interval MS   sample every MS milliseconds, and not every 100\n"
    "\n"
    "Example: mpirun -np 4 tally record -M flops -o run1 -- ./app; tally report run1\n";

static const int64_t CLOCK_STEP_MIN_NS = NS_PER_MS;

/* Past those that scripts pick for themselves. */
enum {
    INHERITED_DESCRIPTOR_MIN = 300
};

struct job {
    struct stat_options options;
    struct rank_recording rank;
    struct saver saver;
    struct workload workload;
    struct selection selection;
    struct sampler command, gpus, machine;
    int64_t end_ns;   /* of the command */
    bool has_machine; /* this rank is the one that samples it */
};

/* Leaves `options->command` NULL if there is nothing to run. */
static int take_options(struct stat_options *options, int argc, char **argv)
{
    static const struct option long_options[] = {
        { "event", required_argument, NULL, 'e' },    { "metric", required_argument, NULL, 'M' },
        { "interval", required_argument, NULL, 'I' }, { "output", required_argument, NULL, 'o' },
        { "help", no_argument, NULL, 'h' },           { 0 },
    };
    int interval_ms = 100;

    for (int letter; (letter = getopt_long(argc, argv, "+:e:M:I:o:h", long_options, NULL)) >= 0;) {
        if (letter == 'e' || letter == 'M')
            append_names(letter == 'e' ? &options->events : &options->metrics, optarg);
        else if (letter == 'o')
            options->output = optarg;
        else if (letter != 'I')
            return letter == 'h' ? print_help(HELP) : log_option_error(letter, argv);
        else if (take_number(&interval_ms, letter) != 0)
            return EXIT_TALLY_FAILED;
    }
    if (!options->output || !*options->output || *options->output == '-')
        return log_error("name a folder for the recording, as in: tally record -o run1 -- ./app");
    if (optind == argc)
        return log_error("name a command to record, as in: tally record -o run1 -- ./app");
    options->command = argv + optind;
    options->interval_ns = (uint64_t)interval_ms * NS_PER_MS;
    options->set = (struct tally_set_options){ .size = sizeof options->set,
                                               .target = TALLY_TARGET_COMMANDS,
                                               .partial = true };
    return 0;
}

static void warn_of_launcher(const char *program)
{
    static const char *const launchers[] = { "mpirun", "mpiexec", "srun", "aprun", "jsrun" };
    const char *name = basename(program);

    for (size_t i = 0; i < LENGTH(launchers); i++)
        if (strcmp(name, launchers[i]) == 0)
            log_warning("this records only what runs on this machine, and as one rank; put "
                        "%s first, as in: %s -n 4 tally record -o run1 -- ./app",
                        name, name);
}

/* A name in the abstract namespace is a lock of the machine that no file system has to serve, and
 * that goes with its holder. Nothing can connect to it. */
static bool take_machine_lock(struct job *job)
{
    const struct run_facts *facts = &job->rank.recording.state->header.facts;
    struct sockaddr_un name = { AF_UNIX };
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "tally-%" PRIx64 "-%.40s", facts->run,
             facts->boot_id);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&name, sizeof name) < 0 && errno == EADDRINUSE) {
        close(fd);
        return false;
    }
    job->has_machine = true;
    return true;
}

/* When the rank that samples the machine ends, another takes over. */
static void sample_machine(struct job *job)
{
    if (job->has_machine) {
        if (!sampler_is_too_early(&job->machine))
            sampler_take(&job->machine);
    } else if (take_machine_lock(job)) {
        selection_add_machine(&job->selection);
        if (job->selection.of_machine)
            sampler_start(&job->machine, &job->rank, &job->options, job->selection.of_machine);
    }
}

/* A process that has given up its rights, or sees other process ids, can reach the buffers only by
 * a descriptor that it has inherited. */
static void name_buffers(char *name, const struct guest_file *memory)
{
    int inherited = fcntl(memory->fd, F_DUPFD, INHERITED_DESCRIPTOR_MIN);

    *name = '\0';
    if (memory->fd >= 0)
        shared_memory_name(name, memory, inherited < 0 ? memory->fd : inherited);
}

static int launch(struct job *job)
{
    struct workload *workload = &job->workload;
    const char *events = job->selection.of_regions;
    char buffers[SHARED_MEMORY_NAME_SIZE];

    workload->is_last = true;
    name_buffers(buffers, &job->rank.memory);

    char *own[] = {
        must_format(RECORDING_BUFFERS_VARIABLE "=%s", buffers),
        must_format(RECORDING_FILE_VARIABLE "=%s", job->rank.recording.path),
        must_format(RECORDING_EVENTS_VARIABLE "=%s", events ? events : ""),
        must_format(RECORDING_DEFAULTS_VARIABLE "=%s", job->selection.unless_chosen),
    };

    for (size_t i = 0; i < LENGTH(own); i++)
        workload_add_setting(workload, own[i]);
    counters_add_settings(&job->command.counters, workload);
    counters_add_settings(&job->gpus.counters, workload);

    int status = workload_launch(workload, job->options.command);
    for (size_t i = 0; i < LENGTH(own); i++)
        free(own[i]);
    return status;
}

static void follow(struct job *job)
{
    struct workload *workload = &job->workload;
    uint64_t interval_ns = job->options.interval_ns;
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);

    for (uint64_t due_ns = interval_ns; !workload_wait(workload, start_ns + due_ns);) {
        sampler_take(&job->command);
        sample_machine(job);
        due_ns = ((clock_ns(CLOCK_MONOTONIC) - start_ns) / interval_ns + 1) * interval_ns;
    }
    job->end_ns = recording_now_ns(&job->rank.recording);
    sampler_finish(&job->command, job->end_ns, workload->cpu_ns, workload->has_left_children);
    sampler_finish(&job->gpus, job->end_ns, 0, workload->has_left_children);
    sampler_finish(&job->machine, job->end_ns, 0, false);
    if (workload->has_left_children)
        stream_put_note(&job->command.stream,
                        "processes went on after the command, and are sampled only until its end",
                        0);
}

static void note_clock_step(struct job *job)
{
    int64_t step_ns = recording_clock_offset_ns() - job->rank.recording.clock_offset_ns;

    if (llabs(step_ns) < CLOCK_STEP_MIN_NS)
        return;

    char *note = must_format("the host's clock jumped by %.3f s, so processes that began later are "
                             "that far off on the timeline",
                             (double)step_ns / NS_PER_S);
    stream_put_note(&job->command.stream, note, 0);
    free(note);
}

static int finish(struct job *job)
{
    const struct recording *recording = &job->rank.recording;
    const struct file_header *header = &recording->state->header;
    int status = job->workload.exit_status;
    struct finish_record record = { job->end_ns, status };

    /* The end goes into the file last, since it says that all the rest is there. */
    saver_stop(&job->saver);
    note_clock_step(job);
    stream_put(&job->command.stream, (struct record_parts){ RECORD_FINISH, &record, sizeof record },
               0);
    stream_save(&job->command.stream);
    for (size_t i = 0; i < TROUBLE_COUNT; i++)
        if (header->troubles[i][0])
            log_error("%s: %.*s", recording->path, (int)sizeof *header->troubles,
                      header->troubles[i]);
    return status == 0 && header->troubles[TROUBLE_LOST_RECORDS][0] ? EXIT_TALLY_FAILED : status;
}

static int start(struct job *job)
{
    const struct recording *recording = &job->rank.recording;
    const char *loss = recording->state->header.troubles[TROUBLE_LOST_RECORDS];
    int status = saver_start(&job->saver, recording, &job->rank.file);

    if (status != 0)
        return status;

    /* First, since what NVIDIA's libraries start would be counted as the command's. */
    sample_machine(job);
    if (job->selection.of_gpus)
        status = sampler_start(&job->gpus, &job->rank, &job->options, job->selection.of_gpus);
    if (status == 0)
        status = sampler_start(&job->command, &job->rank, &job->options, job->selection.of_command);
    if (status != 0)
        return status;
    selection_record(&job->selection, &job->command.stream);
    stream_save(&job->command.stream);
    return *loss ? log_error("%s: %s", recording->path, loss) : launch(job);
}

static int record(struct job *job)
{
    const struct stat_options *options = &job->options;
    const struct launch place = launch_find();
    int status = workload_prepare(options->command, NULL);

    warn_of_launcher(options->command[0]);
    if (status != 0 || (status = selection_make(&job->selection, options)) != 0 ||
        (status = folder_begin(&job->rank, options->output, &place, options->command)))
        return status;
    if ((status = start(job)) != 0) {
        saver_stop(&job->saver);
        folder_withdraw(options->output, job->rank.recording.path);
        return status;
    }
    follow(job);
    return finish(job);
}

int record_main(int argc, char **argv)
{
    struct job job = { 0 };
    int status = take_options(&job.options, argc, argv);

    if (job.options.command)
        status = record(&job);
    sampler_free(&job.command);
    sampler_free(&job.gpus);
    sampler_free(&job.machine);
    selection_free(&job.selection);
    free(job.rank.recording.path);
    free(job.options.events);
    free(job.options.metrics);
    workload_finish(job.workload.fatal_signal);
    return status;
}
