#include "run/record/record.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/command/log.h"
#include "os/files.h"
#include "recorder/buffers/save.h"
#include "recorder/variables.h"
#include "recording/checksum.h"
#include "recording/clock.h"
#include "run/gpu/curves.h"
#include "run/loop.h"
#include "run/record/folder.h"
#include "run/record/inner_launcher.h"
#include "run/record/placeholders.h"
#include "run/record/sampler.h"
#include "run/record/saver.h"
#include "run/record/selection.h"
#include "run/stacks/profiler.h"
#include "run/wake_times.h"

static const int64_t CLOCK_STEP_MIN_NS = NS_PER_MS;

/* The usual size limit is a rank's part of the run's, within those bounds. */
static const uint64_t RUN_SIZE_LIMIT = 10000000000, RANK_LIMIT_MIN = 16000000,
                      RANK_LIMIT_MAX = 1000000000;

/* Past those that scripts pick for themselves. */
enum {
    INHERITED_DESCRIPTOR_MIN = 300
};

/* One recording of the command. */
struct run {
    const struct record_job *job;
    const struct adapter_settings *adapters;
    bool is_repeat;
    bool has_launcher; /* among the command's processes */
    const char *clash; /* a note on settings that exclude each other; may be NULL */
    uint64_t sample_cost_ns, sample_allowed_ns; /* of the command's last sample, and its next */
    uint64_t sample_count;
    struct rank_recording rank;
    int inherited; /* a descriptor of the buffers, or -1 */
    struct saver saver;
    struct workload workload;
    struct selection selection;
    struct sampler command, gpus, machine;
    struct gpu_curves curves;
    struct profiler *profiler;
    uint64_t end_ns;  /* of the command */
    bool has_machine; /* this rank is the one that samples it */
    int64_t machine_since_ns;
    int machine_lock; /* or -1 */
};

static void note_launcher(struct run *run)
{
    static const char note[] =
        "the launcher ran inside tally record, which then sees only this machine. Totals, times "
        "and "
        "the exit status are the whole launch's, no rank has a peak memory, and what runs outside "
        "the launch counts for the lowest rank. Put the launcher first, as in: mpirun -n 4 tally "
        "record -o run1 -- ./app";
    char **command = run->job->command;

    if (!run->has_launcher && !(command && is_launcher_name(basename(command[0]))) &&
        !run->rank.recording.state->header.features[FEATURE_INNER_RANKS])
        return;
    stream_put_note(&run->command.stream, note);
    if (!run->is_repeat)
        log_warning("%s", note);
}

static void note_unseen_runtimes(struct run *run, const struct launch *place)
{
    const uint8_t *features = run->rank.recording.state->header.features;
    bool is_launched = launch_has_peers(place) || features[FEATURE_INNER_RANKS];

    if (run->clash)
        stream_put_note(&run->command.stream, run->clash);
    BUFFER_FOR_EACH (char *, note, &run->adapters->notes)
        stream_put_note(&run->command.stream, *note);
    if (is_launched && run->job->adapters & ADAPTER_BIT(ADAPTER_mpi) && !features[FEATURE_MPI])
        stream_put_note(&run->command.stream,
                        "no call of MPI was seen. If the program makes some, its MPI is linked "
                        "statically or has no adapter, or LD_PRELOAD did not reach it");
}

/* All ranks together take at most half of what is free. */
static uint64_t choose_size_limit(const struct run *run, const struct launch *place)
{
    uint64_t rank_count = (uint64_t)MAX(place->rank_count, 1);
    uint64_t limit = MIN(MAX(RUN_SIZE_LIMIT / rank_count, RANK_LIMIT_MIN), RANK_LIMIT_MAX);
    struct statvfs disk;

    if (run->job->size_limit)
        return run->job->size_limit;
    if (fstatvfs(run->rank.file.fd, &disk) == 0 && disk.f_blocks > 0)
        limit = MIN(limit, (uint64_t)disk.f_bavail * disk.f_frsize / 2 / rank_count + 1);
    return limit;
}

/* A name in the abstract namespace is a lock of the machine that no file system has to serve, and
 * that goes with its holder. Nothing can connect to it. */
static bool take_machine_lock(struct run *run)
{
    const struct run_facts *facts = &run->rank.recording.state->header.start.facts;
    struct sockaddr_un name = { AF_UNIX };
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "tally-%" PRIx64 "-%.40s", facts->run,
             facts->boot_id);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&name, sizeof name) < 0 && errno == EADDRINUSE) {
        close(fd);
        return false;
    }
    run->has_machine = true;
    run->machine_lock = fd;
    return true;
}

/* When the rank that samples the machine ends, another takes over. */
static void sample_machine(struct run *run)
{
    if (run->has_machine) {
        if (!sampler_is_too_early(&run->machine))
            sampler_take(&run->machine);
    } else if (take_machine_lock(run)) {
        selection_add_machine(&run->selection);
        if (!run->selection.of_machine)
            return;
        run->machine_since_ns = recording_now_ns(&run->rank.recording);
        recording_add_feature(&run->rank.recording, FEATURE_MACHINE_COUNTS);
        sampler_start(&run->machine, &run->rank, &run->job->request, run->selection.of_machine);
    }
}

/* A process that has given up its rights, or sees other process ids, can reach the buffers only by
 * a descriptor that it has inherited. Returns that, or -1. */
static int name_buffers(char *name, const struct guest_file *memory)
{
    int inherited = fcntl(memory->fd, F_DUPFD, INHERITED_DESCRIPTOR_MIN);

    *name = '\0';
    if (memory->fd >= 0)
        shared_memory_name(name, memory, inherited < 0 ? memory->fd : inherited);
    return inherited;
}

static int launch(struct run *run)
{
    struct workload *workload = &run->workload;
    const char *events = run->selection.of_regions;
    char buffers[SHARED_MEMORY_NAME_SIZE];

    run->inherited = name_buffers(buffers, &run->rank.memory);

    char *own[] = {
        must_format(RECORDING_BUFFERS_VARIABLE "=%s", buffers),
        must_format(RECORDING_FILE_VARIABLE "=%s", run->rank.recording.path),
        must_format(RECORDING_EVENTS_VARIABLE "=%s", events ? events : ""),
        must_format(RECORDING_DEFAULTS_VARIABLE "=%s", run->selection.unless_chosen),
    };

    for (size_t i = 0; i < LENGTH(own); i++)
        workload_add_setting(workload, own[i]);
    BUFFER_FOR_EACH (char *, setting, &run->adapters->settings)
        workload_add_setting(workload, *setting);
    if (run->curves.setting)
        workload_add_setting(workload, run->curves.setting);
    counters_add_settings(&run->command.counters, workload);
    counters_add_settings(&run->gpus.counters, workload);
    run->clash = adapter_settings_find_clash(workload->settings);

    int status = workload_launch(workload, run->job->command);
    for (size_t i = 0; i < LENGTH(own); i++)
        free(own[i]);
    return status;
}

/* Without perf, a sample reads files of each thread and process, which for thousands of them would
 * take a whole CPU. One slow sample may be chance, so the cheaper of the last two counts. */
static void sample_command(struct run *run)
{
    static const uint64_t COST_FACTOR = 20;
    uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

    if (!run->job->has_fixed_interval && clock_ns(CLOCK_MONOTONIC) < run->sample_allowed_ns)
        return;
    sampler_take(&run->command);

    uint64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    run->sample_allowed_ns = run->command.last_ns + COST_FACTOR * MIN(cost_ns, run->sample_cost_ns);
    run->sample_cost_ns = cost_ns;
}

static void sample(void *context)
{
    struct run *run = context;

    if (run->workload.watched)
        counters_refresh(&run->command.counters);
    sample_command(run);
    sample_machine(run);

    /* After 1, 2, 4, 8... samples, so that a long run pays next to nothing for it. */
    if (__builtin_popcountll(++run->sample_count) == 1 && !run->has_launcher && run->workload.child)
        run->has_launcher = runs_program(run->workload.child, is_launcher_name);
}

static void follow(struct run *run)
{
    struct workload *workload = &run->workload;
    uint64_t interval_ns = run->job->request.interval_ns;
    uint64_t first_ns =
        next_regular_wake_ns(clock_ns(CLOCK_MONOTONIC) + interval_ns / 2, interval_ns);
    struct timer timers[3] = { { first_ns, interval_ns, sample, run } };

    profiler_follow(run->profiler, workload, &timers[1]);
    gpu_curves_follow(&run->curves, workload, &timers[2]);
    loop_run(workload, timers, LENGTH(timers));
    run->end_ns = clock_ns(CLOCK_MONOTONIC);
    sampler_finish(&run->command, run->end_ns, workload->cpu_ns, workload->has_left_children);
    sampler_finish(&run->gpus, run->end_ns, 0, workload->has_left_children);
    sampler_finish(&run->machine, run->end_ns, 0, false);
    profiler_stop(run->profiler, run->end_ns);
    gpu_curves_end(&run->curves, run->end_ns, &run->command.stream);
    if (workload->has_left_children)
        stream_put_note(&run->command.stream,
                        "processes went on after the command, and are sampled only until its end");
}

static void note_clock_step(struct run *run)
{
    int64_t step_ns = recording_clock_offset_ns() - run->rank.recording.clock_offset_ns;

    if (llabs(step_ns) < CLOCK_STEP_MIN_NS)
        return;

    char *note = must_format("the host's clock jumped by %.3f s, so processes that began later are "
                             "that far off on the timeline",
                             (double)step_ns / NS_PER_S);
    stream_put_note(&run->command.stream, note);
    free(note);
}

/* A batch system ends a job so, at its time limit or when it is cancelled. */
static void note_fatal_signal(struct run *run)
{
    int number = run->workload.fatal_signal;

    if (number == 0)
        return;

    char *note = must_format("signal %d (%s) ended the command, so the rest of its work is missing",
                             number, strsignal(number));
    stream_put_note(&run->command.stream, note);
    free(note);
}

/* It comes last, since it says that all the rest is there. */
static void save_end(struct run *run)
{
    const struct recording *recording = &run->rank.recording;
    struct recording_state *state = recording->state;
    struct run_end end = { (int64_t)run->end_ns + recording->clock_offset_ns,
                           .peak_memory = run->workload.peak_memory,
                           .machine_since_ns = run->machine_since_ns,
                           .exit_status = run->workload.exit_status };
    struct saving saving;

    if (saving_begin(&saving, recording, &run->rank.file, LAST_PATIENCE_NS) < 0)
        return;
    end.file_size = state->file_size;
    end.check = run_end_checksum(&end);
    /* Counts that stop early would be taken for those of the whole run. */
    if (!state->has_stopped)
        state->header.end = end;
    saving_end(&saving);
}

static int finish(struct run *run, const struct launch *place)
{
    const struct recording *recording = &run->rank.recording;
    const struct file_header *header = &recording->state->header;
    int status = run->workload.exit_status;

    saver_stop(&run->saver);
    profiler_close(run->profiler);
    note_fatal_signal(run);
    note_clock_step(run);
    note_launcher(run);
    note_unseen_runtimes(run, place);
    stream_save(&run->command.stream);
    save_end(run);
    for (size_t i = 0; i < LOSS_COUNT; i++)
        if (header->losses[i][0])
            log_error("%s: %.*s", recording->path, LOSS_TEXT_SIZE, header->losses[i]);
    return status == 0 && header->losses[LOSS_OF_RECORDS][0] ? EXIT_TALLY_FAILED : status;
}

static int start(struct run *run)
{
    const struct recording *recording = &run->rank.recording;
    const char *loss = recording->state->header.losses[LOSS_OF_RECORDS];
    int status = saver_start(&run->saver, recording, &run->rank.file);
    struct profiler_options stacks = run->job->stacks;

    stacks.is_quiet = run->is_repeat;
    stacks.names_sites = run->job->adapters != 0;
    if (status == 0)
        status = profiler_open(&run->profiler, &stacks, recording, &run->rank.file,
                               run->workload.watched);
    if (status != 0)
        return status;

    /* First, since what NVIDIA's libraries start would be counted as the command's. */
    sample_machine(run);
    if (run->selection.of_gpus)
        status = sampler_start(&run->gpus, &run->rank, &run->job->request, run->selection.of_gpus);
    if (status == 0)
        status =
            sampler_start(&run->command, &run->rank, &run->job->request, run->selection.of_command);
    if (status != 0)
        return status;
    selection_record(&run->selection, &run->command.stream);
    stream_save(&run->command.stream);
    if (*loss)
        return log_error("%s: %s", recording->path, loss);
    gpu_curves_begin(&run->curves, &run->rank);
    return run->job->command ? launch(run) : 0;
}

/* It comes before the rank's time begins, since it takes a second. */
static void open_curves(struct run *run, uint64_t run_number)
{
    run->curves.is_quiet = run->is_repeat;
    if (run->selection.of_gpus)
        gpu_curves_decline(&run->curves, "the run's cuda events need the same counters; record "
                                         "those in another run");
    else
        gpu_curves_open(&run->curves, run_number, run->job->command);
}

static int begin_folder(struct run *run, const char *folder, const struct launch *place)
{
    char name[32] = "";
    uint64_t run_number;
    int status = folder_join(&run_number, folder, place);

    if (status != 0)
        return status;
    if (run->job->has_gpu_curves)
        open_curves(run, run_number);
    if (run->job->command)
        return folder_begin(&run->rank, folder, place, run_number, run->job->command);
    sys_read(name, sizeof name, "/proc/%d/comm", run->workload.watched);

    char *words[] = { name, must_format("(process %d)", run->workload.watched), NULL };
    status = folder_begin(&run->rank, folder, place, run_number, words);
    free(words[1]);
    return status;
}

static int record_into(struct run *run, const char *folder, const struct launch *place)
{
    int status = selection_make(&run->selection, &run->job->request, run->is_repeat);

    if (status != 0 || (status = begin_folder(run, folder, place)) != 0)
        return status;
    run->rank.recording.state->size_limit = choose_size_limit(run, place);
    if ((status = start(run)) != 0) {
        saver_stop(&run->saver);
        profiler_close(run->profiler);
        folder_withdraw(folder, run->rank.recording.path);
        return status;
    }
    follow(run);
    return finish(run, place);
}

static void free_run(struct run *run)
{
    gpu_curves_free(&run->curves);
    sampler_free(&run->command);
    sampler_free(&run->gpus);
    sampler_free(&run->machine);
    selection_free(&run->selection);
    folder_end(&run->rank);
    if (run->machine_lock >= 0)
        close(run->machine_lock);
    if (run->inherited >= 0)
        close(run->inherited);
}

/* `number` counts from 1. Stores the signal that has ended the command, or 0. */
static int record_once(const struct record_job *job, const struct adapter_settings *adapters,
                       unsigned number, const struct launch *place, int *fatal_signal)
{
    struct run run = { job, adapters, .is_repeat = number > 1, .inherited = -1,
                       .machine_lock = -1 };
    char *folder = job->runs ? must_format("%s/%u", job->folder, number) : NULL;

    run.workload.is_last = number >= job->runs;
    run.workload.watched = job->request.set.id;

    int status = record_into(&run, folder ? folder : job->folder, place);
    *fatal_signal = run.workload.fatal_signal;
    free_run(&run);
    free(folder);
    return status;
}

static int check_repeats(const struct record_job *job, const struct launch *place)
{
    if (job->runs && launch_has_peers(place))
        return log_error("-r does not work under a launcher, where a program can join its job only "
                         "once; launch each run by itself, with -o %s/1, -o %s/2 and so on",
                         job->folder, job->folder);
    return job->runs ? folder_check_unused(job->folder) : 0;
}

/* As in a shell's loop, a signal ends the repeats only if the command does not survive it. */
static int record_all(const struct record_job *job, const struct launch *place)
{
    struct adapter_settings adapters = adapter_settings_make(job->adapters);
    int fatal_signal = 0;
    int status = check_repeats(job, place);

    if (status == 0)
        status = workload_prepare(job->command, NULL);
    for (unsigned number = 1; status == 0 && number <= MAX(job->runs, 1); number++) {
        status = record_once(job, &adapters, number, place, &fatal_signal);
        if (status != 0 && number < job->runs)
            log_error("run %u of %u failed, so no more are made", number, job->runs);
    }
    adapter_settings_free(&adapters);
    workload_finish(fatal_signal);
    return status;
}

int record_run(const struct record_job *job)
{
    const struct launch place = job->command ? launch_find() : (struct launch){ 0 };
    struct record_job named = *job;
    char *folder = placeholders_expand(job->folder, &place);

    if (!folder)
        return EXIT_TALLY_FAILED;
    named.folder = folder;

    int status = record_all(&named, &place);
    free(folder);
    return status;
}
