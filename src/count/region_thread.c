#include "count/region_thread.h"

#include <sched.h>
#include <stdlib.h>

#include "base/locks.h"
#include "count/options.h"

/* Guarded by LOCK_REGIONS, and fixed once a thread has begun. A forked child keeps them. */
static struct region_events settings;
static bool are_settings_fixed, has_absolute;

/* A forked child starts with none. */
static struct region_thread *_Atomic first_thread;
static struct region_thread *_Atomic *after_last_thread = &first_thread;
_Thread_local struct region_thread *own_regions;

static pthread_key_t exit_key;
static bool has_exit_key;

/* ---- Settings ---- */

static void fix_settings(void)
{
    if (!are_settings_fixed)
        region_recording_begin(&settings);
    are_settings_fixed = true;
}

static int take_settings(const struct tally_event *const *events, size_t count,
                         const struct tally_region_options *options)
{
    if (are_settings_fixed)
        return fail(TALLY_ERUNNING, "the regions' events have been chosen already");

    struct region_events taken = { calloc(count + 1, sizeof(void *)),
                                   calloc(count + 1, sizeof(bool)), count, count, options->exact };
    int result =
        taken.events && taken.absolute ? region_logs_keep(options->spill_folder) : fail_no_memory();
    if (result < 0) {
        free(taken.events);
        free(taken.absolute);
        return result;
    }
    for (size_t i = 0; i < count; i++) {
        taken.events[i] = events[i];
        taken.absolute[i] = options->absolute && options->absolute[i];
        has_absolute |= taken.absolute[i];
    }
    settings = taken;
    fix_settings();
    return 0;
}

int tally_regions_count(const struct tally_event *const *events, size_t count,
                        const struct tally_region_options *options)
{
    GUEST_CALL;
    struct tally_region_options known = { 0 };
    struct tally_set *trial = NULL;
    int result = options ? options_take_sized(&known, sizeof known, options) : 0;

    if (count > 0 && !events)
        return fail(TALLY_EINVAL, "%s: the events are NULL", __func__);
    for (size_t i = 0; i < count && result == 0; i++)
        if (tally_event_kind(events[i]) == TALLY_KIND_METRIC)
            result = fail(TALLY_EUNSUPPORTED,
                          "regions cannot count '" NAME_FORMAT
                          "': they take differences, and a metric is a ratio; count its terms",
                          tally_event_name(events[i]));
    if (result == 0 && count > 0)
        result = tally_set_open_events(
            &trial, events, count,
            &(struct tally_set_options){ sizeof(struct tally_set_options), .exact = known.exact });
    tally_set_close(trial);
    if (result < 0)
        return result;
    lock(LOCK_REGIONS);
    result = take_settings(events, count, &known);
    unlock(LOCK_REGIONS);
    return result;
}

/* ---- Threads ---- */

struct region_thread *region_threads(void)
{
    return first_thread;
}

bool region_thread_claim(struct region_thread *thread)
{
    while (!region_thread_try_claim(thread)) {
        if (thread->user == thread_token())
            return false;
        sched_yield();
    }
    return true;
}

static void close_set(struct region_thread *thread)
{
    tally_set_close(thread->set);
    free(thread->totals);
    thread->set = NULL;
    thread->totals = NULL;
}

void region_thread_stop_counting(struct region_thread *thread)
{
    close_set(thread);
    if (thread->has_added_events)
        region_recording_release_descriptors(&settings);
    for (size_t i = 0; i < thread->depth_allocated; i++) {
        free(thread->frames[i].mark);
        thread->frames[i].mark = NULL;
    }
    thread->has_added_events = false;
    thread->is_counting = false;
    thread->is_plain = false;
}

static int start_set(struct region_thread *thread, const struct tally_event *const *events)
{
    struct tally_set_options options = { .size = sizeof options, .exact = settings.is_exact };
    int result = tally_set_open_events(&thread->set, events, settings.count, &options);

    if (result < 0)
        return result;

    size_t totals_size = thread->set->body.term_count * sizeof *thread->totals;
    thread->totals = malloc(totals_size + settings.count * sizeof *thread->counts);
    result = thread->totals ? tally_set_start(thread->set) : fail_no_memory();
    thread->counts = (int64_t *)(thread->totals + thread->set->body.term_count);
    if (result < 0)
        close_set(thread);
    return result;
}

static bool needs_gpu(const struct tally_event *event)
{
    return tally_event_kind(event) == TALLY_KIND_GPU && !tally_event_is_machine_wide(event);
}

/* A clock keeps the places in the set of the events from `count` on, and of a GPU's. */
static int start_part_of_set(struct region_thread *thread, size_t count, bool has_gpu)
{
    const struct tally_event **events = calloc(settings.count, sizeof(void *));
    int result = events ? 0 : fail_no_memory();

    for (size_t i = 0; i < settings.count && result == 0; i++) {
        events[i] = settings.events[i];
        if (i >= count || (!has_gpu && needs_gpu(events[i])))
            result = tally_event_find(&events[i], "duration_time");
    }
    if (result == 0)
        result = start_set(thread, events);
    free(events);
    return result;
}

/* A GPU serves one thread, and the others go without it. */
static int start_own_events(struct region_thread *thread, size_t count)
{
    int result = start_part_of_set(thread, count, true);

    return result == TALLY_ECOUNTERS ? start_part_of_set(thread, count, false) : result;
}

static bool has_all_events(const struct region_thread *thread)
{
    for (size_t i = 0; i < settings.count; i++)
        if (tally_set_event(thread->set, i) != settings.events[i])
            return false;
    return true;
}

int region_thread_start_counting(struct region_thread *thread)
{
    int result = 0;

    /* What a recording has added is given up before a call of the program's fails. */
    if (settings.count > settings.own_count) {
        thread->has_added_events = region_recording_claim_descriptors(&settings);
        if (thread->has_added_events && start_own_events(thread, settings.count) < 0)
            region_recording_tell_lost_events();
    }
    if (settings.count > 0 && !thread->set)
        result = start_own_events(thread, settings.own_count);
    if (result < 0) {
        region_thread_stop_counting(thread);
        return result;
    }
    /* Only exact counts can be subtracted: estimates and ratios need the snapshots. */
    thread->is_plain = thread->set && thread->set->body.is_plain && settings.is_exact &&
                       !has_absolute && has_all_events(thread);
    thread->is_counting = true;
    return 0;
}

static void free_frames(struct region_thread *thread)
{
    for (size_t i = 0; i < thread->copied_depth; i++)
        free(thread->frames[i].record);
    free(thread->frames);
    thread->frames = NULL;
    thread->depth = thread->depth_allocated = thread->copied_depth = 0;
}

/* What stays of a thread is the place of its records in the file. */
static void on_thread_exit(void *value)
{
    GUEST_CALL;
    struct region_thread *thread = value;

    own_regions = NULL;
    if (!region_thread_claim(thread))
        return;
    region_thread_stop_counting(thread);
    free_frames(thread);
    region_log_retire(&thread->log);
    region_thread_release(thread);
    if (thread->recorder) {
        lock(LOCK_REGIONS);
        region_recorder_give_back(thread->recorder);
        thread->recorder = NULL;
        unlock(LOCK_REGIONS);
    }
}

int region_thread_add_own(void)
{
    GUEST_CALL;
    struct region_thread *thread = calloc(1, sizeof *thread);

    if (!thread || !has_exit_key || pthread_setspecific(exit_key, thread) != 0) {
        free(thread);
        return fail_no_memory();
    }
    lock(LOCK_REGIONS);
    fix_settings();
    thread->recorder = region_recorder_take(&settings);
    thread->events = settings.events;
    thread->event_count = settings.count;
    thread->absolute = has_absolute ? settings.absolute : NULL;
    *after_last_thread = thread;
    after_last_thread = &thread->next;
    unlock(LOCK_REGIONS);
    own_regions = thread;
    return 0;
}

/* Other threads may have been half way through a change, so their memory is left as it is. */
static void forget_parents_regions(void)
{
    static struct region_thread *parents_threads;
    KEEP_ERRNO;

    if (own_regions && own_regions->user == 0) {
        region_thread_stop_counting(own_regions);
        free_frames(own_regions);
        free(own_regions->log.block);
        own_regions->log = (struct region_log){ 0 };
    }
    *after_last_thread = parents_threads;
    parents_threads = first_thread;
    first_thread = NULL;
    after_last_thread = &first_thread;
    own_regions = NULL;
    if (has_exit_key)
        pthread_setspecific(exit_key, NULL);
    region_log_forget_file();
    region_recorders_forget();
}

AT_LOAD_CLIENTS static void watch_exits_and_forks(void)
{
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
    pthread_atfork(NULL, NULL, forget_parents_regions);
}
