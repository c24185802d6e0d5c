#include "run/record/saver.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/command/log.h"
#include "os/shared_lock.h"
#include "run/helpers.h"
#include "run/wake_times.h"

static const uint64_t INTERVAL_NS = 100 * NS_PER_MS;

static bool map_new_buffers(struct saver *saver)
{
    const struct recording_state *state = saver->recording->state;

    while (saver->buffer_count < MIN(state->buffer_count, RECORDING_BUFFERS_MAX)) {
        bool is_freed = state->places[saver->buffer_count].stage == BUFFER_FREED;
        struct ring_buffer *buffer =
            is_freed ? NULL : recording_map_buffer(saver->recording, (int)saver->buffer_count);

        if ((!buffer && !is_freed) || !ARRAY_MAKE_ROOM(saver->buffers, saver->buffer_count))
            return false;
        saver->buffers[saver->buffer_count++] = buffer;
    }
    return true;
}

static void drop_retired_buffers(struct saver *saver)
{
    for (size_t i = 0; i < saver->buffer_count; i++) {
        if (!saver->buffers[i])
            continue;
        recording_free_if_retired(saver->recording, (int)i, saver->buffers[i]);
        if (saver->recording->state->places[i].stage == BUFFER_FREED) {
            munmap(saver->buffers[i], RING_BUFFER_SIZE);
            saver->buffers[i] = NULL;
        }
    }
}

/* A look at the file is a request to a parallel file system, so an idle program causes none. */
static bool has_work(const struct saver *saver)
{
    if (saver->buffer_count < MIN(saver->recording->state->buffer_count, RECORDING_BUFFERS_MAX))
        return true;
    for (size_t i = 0; i < saver->buffer_count; i++)
        if (saver->buffers[i] && saver->buffers[i]->saved != saver->buffers[i]->written)
            return true;
    return saving_has_header_to_save(saver->recording);
}

static bool save_all(struct saver *saver, uint64_t patience_ns)
{
    bool has_all = map_new_buffers(saver);
    struct saving saving;

    if (saving_begin(&saving, saver->recording, saver->file, patience_ns) < 0)
        return false;
    saving.gathered = saver->gathered;
    for (size_t i = 0; i < saver->buffer_count; i++) {
        if (!saver->buffers[i])
            continue;
        saving_end_lag(saver->recording, saver->buffers[i]);
        saving_add(&saving, saver->buffers[i]);
    }
    saving_end(&saving);
    drop_retired_buffers(saver);
    return has_all;
}

/* For when saver_lock is free, so that each region is saved either here or by its own thread. */
static void save_last(struct saver *saver)
{
    /* Under a limit on memory, retired buffers may have to make room for the rest. */
    for (size_t mapped = saver->buffer_count; !save_all(saver, LAST_PATIENCE_NS);
         mapped = saver->buffer_count) {
        if (saver->buffer_count == mapped) {
            recording_note_stop(saver->recording, "the last buffers could not be saved");
            return;
        }
    }
}

static void wake(int signal)
{
    (void)signal;
}

static void wake_when_parent_dies(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = wake }, NULL);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    prctl(PR_SET_PDEATHSIG, SIGUSR1);
}

__attribute__((noreturn)) static void keep_saving(struct saver *saver, pid_t parent)
{
    struct recording_state *state = saver->recording->state;

    prctl(PR_SET_NAME, "saver");
    release_inherited_pipes(false, false);
    wake_when_parent_dies();
    shared_lock_take(&state->saver_lock, 0);
    while (getppid() == parent) {
        unsigned requests = state->request_count;

        if (has_work(saver))
            save_all(saver, INTERVAL_NS);

        uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
        if (getppid() == parent)
            shared_count_wait(&state->request_count, requests,
                              next_regular_wake_ns(now_ns, INTERVAL_NS) - now_ns);
    }
    shared_lock_release(&state->saver_lock);
    save_last(saver);
    _exit(0);
}

int saver_start(struct saver *saver, const struct recording *recording,
                const struct guest_file *file)
{
    pid_t parent = getpid();
    pid_t child = fork();

    *saver = (struct saver){ recording, file, MAX(child, 0) };
    if (child < 0)
        return log_error("cannot start a process to save the recording: %s", strerror(errno));
    saver->gathered = must_have(calloc(1, sizeof *saver->gathered));
    if (child == 0)
        keep_saving(saver, parent);
    setpgid(child, child);
    return 0;
}

void saver_stop(struct saver *saver)
{
    if (!saver->process)
        return;
    /* Saving may be cut short at any point. */
    helper_stop(&saver->process);
    save_last(saver);
    for (size_t i = 0; i < saver->buffer_count; i++)
        if (saver->buffers[i])
            munmap(saver->buffers[i], RING_BUFFER_SIZE);
    free(saver->buffers);
    free(saver->gathered);
}
