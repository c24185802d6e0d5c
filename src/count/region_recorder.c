#include "count/region_recorder.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "base/names.h"
#include "base/text.h"
#include "os/tasks.h"

/* A forked child goes on with the recording, in lanes of its own. */
static struct recording recording;
static struct region_recorder *spares; /* of threads that have ended */
static atomic_size_t claimed_descriptors;

/* ---- Events ---- */

static int try_set(const struct region_events *chosen, size_t count)
{
    struct tally_set_options options = { .size = sizeof options, .exact = chosen->is_exact };
    struct tally_set *trial;
    int result = tally_set_open_events(&trial, chosen->events, count, &options);

    tally_set_close(trial);
    return result;
}

static bool make_room(struct region_events *chosen)
{
    void *events = reallocarray(chosen->events, chosen->count + 1, sizeof(void *));
    void *absolute = reallocarray(chosen->absolute, chosen->count + 1, sizeof(bool));

    chosen->events = events ? events : chosen->events;
    chosen->absolute = absolute ? absolute : chosen->absolute;
    return events && absolute;
}

/* Counts that the program wants exact stay so. */
static int add_event(struct region_events *chosen, const char *name, bool may_take_turns)
{
    const struct tally_event *event;
    int result = tally_event_find(&event, name);

    for (size_t i = 0; i < chosen->count && result == 0; i++)
        if (chosen->events[i] == event)
            return 0;
    if (result < 0 || !make_room(chosen))
        return -1;
    chosen->events[chosen->count] = event;
    chosen->absolute[chosen->count] = false;
    result = try_set(chosen, chosen->count + 1);
    if (result == TALLY_ECOUNTERS && may_take_turns) {
        chosen->is_exact = false;
        result = try_set(chosen, chosen->count + 1);
    }
    chosen->count += result == 0;
    return result;
}

void region_recording_begin(struct region_events *chosen)
{
    const char *path = secure_getenv(RECORDING_FILE_VARIABLE);
    const char *names = secure_getenv(RECORDING_EVENTS_VARIABLE);
    bool has_own_events = chosen->count > 0;

    if (!path)
        return;

    /* The one thing that the library ever prints: there is no other way to tell of it. */
    int result = recording_open(&recording, path, secure_getenv(RECORDING_DESCRIPTOR_VARIABLE));
    if (result < 0) {
        fprintf(
            stderr, "tally: the regions of process %d are not recorded in %s: %s\n", getpid(), path,
            result == -EXDEV ? "it is of another machine, or another Tally" : strerror(-result));
        return;
    }
    if (!has_own_events && (!names || !*names))
        names = secure_getenv(RECORDING_DEFAULTS_VARIABLE);
    chosen->is_exact |= !has_own_events;

    char *copy = strdup(names ? names : "");
    char *rest = copy;
    for (const char *name; rest && (name = names_take(&rest));)
        if (add_event(chosen, name, !has_own_events) < 0)
            recording_tell(&recording, TROUBLE_LOST_EVENTS, "regions lack %.100s%s: %s", name,
                           has_own_events ? ", which came after the program's own events" : "",
                           tally_last_error());
    free(copy);
}

void region_recording_tell_failure(void)
{
    if (recording.header)
        recording_tell(&recording, TROUBLE_LOST_RECORDS, "regions are missing: %s",
                       tally_last_error());
}

void region_recording_tell_lost_events(void)
{
    recording_tell(&recording, TROUBLE_LOST_EVENTS, "some threads' regions lack their counts: %s",
                   tally_last_error());
}

bool region_recording_claim_descriptors(const struct region_events *chosen)
{
    size_t wanted = chosen->count - chosen->own_count;
    struct rlimit limit;

    getrlimit(RLIMIT_NOFILE, &limit);
    if (atomic_fetch_add(&claimed_descriptors, wanted) + wanted <= limit.rlim_cur / 4)
        return true;
    region_recording_release_descriptors(chosen);
    error_set("they would take over a quarter of the program's descriptors; raise ulimit -n");
    region_recording_tell_lost_events();
    return false;
}

void region_recording_release_descriptors(const struct region_events *chosen)
{
    claimed_descriptors -= chosen->count - chosen->own_count;
}

/* ---- Threads ---- */

/* A child that no fork handler has seen finds it zeroed, which is a lane that takes no records. */
static struct region_recorder *make_recorder(void)
{
    struct region_recorder *recorder =
        mmap(NULL, sizeof *recorder, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (recorder == MAP_FAILED) {
        recording_tell(&recording, TROUBLE_LOST_RECORDS, "regions are missing: out of memory");
        return NULL;
    }
    madvise(recorder, sizeof *recorder, MADV_WIPEONFORK);
    if (lane_open(&recorder->lane, &recording) == 0)
        return recorder;
    munmap(recorder, sizeof *recorder);
    return NULL;
}

struct region_recorder *region_recorder_take(const struct region_events *chosen)
{
    struct region_recorder *recorder = spares;
    char name[16] = "";

    if (recorder)
        spares = recorder->next_spare;
    else if (!recording.header || !(recorder = make_recorder()))
        return NULL;
    *recorder =
        (struct region_recorder){ recorder->lane, .clock_offset_ns = recording.clock_offset_ns };
    prctl(PR_GET_NAME, name);
    lane_put_thread(
        &recorder->lane,
        (struct thread_record){ ++recording.header->thread_count, getpid(), own_thread_id() },
        name);
    for (size_t i = 0; i < chosen->count; i++) {
        struct column column = column_of_event(chosen->events[i]);

        column.record.flags |= chosen->absolute[i] ? COLUMN_GAUGE : 0;
        if (!lane_put_column(&recorder->lane, column))
            break;
        recorder->column_count++;
        recorder->counts_faults |= text_contains(column.name, "faults");
    }
    return recorder;
}

void region_recorder_give_back(struct region_recorder *recorder)
{
    recorder->next_spare = spares;
    spares = recorder;
}

void region_recorders_forget(void)
{
    spares = NULL;
    claimed_descriptors = 0;
}
