#include "count/region_recorder.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/names.h"
#include "base/text.h"
#include "os/tasks.h"

/* A forked child goes on with the recording, in lanes of its own. */
static struct recording recording;
static struct region_recorder *spares; /* of threads that have ended */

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

    if (!path || recording_open(&recording, path) < 0)
        return;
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

/* ---- Threads ---- */

static struct region_recorder *make_recorder(void)
{
    struct region_recorder *recorder = calloc(1, sizeof *recorder);

    if (!recorder) {
        recording_tell(&recording, TROUBLE_LOST_RECORDS, "regions are missing: out of memory");
    } else if (lane_open(&recorder->lane, &recording) < 0) {
        free(recorder);
        recorder = NULL;
    }
    return recorder;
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
    while (spares) {
        struct region_recorder *next = spares->next_spare;

        free(spares);
        spares = next;
    }
}
