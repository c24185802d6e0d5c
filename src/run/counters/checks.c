#include "run/counters/checks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/command/log.h"
#include "base/text/text.h"

/* Its reason in the first scope, unless some scope counts it: a core may be of a kind that lacks
 * it. */
static const struct reading *find_failure(const struct counters *counters, size_t entry)
{
    const struct reading *failure = NULL;

    for (size_t i = counters->scopes.count; i-- > 0;) {
        if (!scope_takes(&counters->scopes.items[i], counters->plan->entries[entry].event))
            continue;
        failure = &counters->items[i].readings[entry];
        if (failure->status == 0)
            return NULL;
    }
    return failure;
}

/* Neighbours that fail for one reason share a line. */
static void print_failures(const struct counters *counters)
{
    const struct count_plan *plan = counters->plan;
    char *names = NULL;

    for (size_t i = 0; i < plan->entry_count; i++) {
        const struct reading *failure = find_failure(counters, i);
        const struct reading *next =
            i + 1 < plan->entry_count ? find_failure(counters, i + 1) : NULL;

        if (!failure)
            continue;

        char *more = must_format("%s%s'%.100s'", names ? names : "", names ? ", " : "",
                                 tally_event_name(plan->entries[i].event));
        free(names);
        names = more;
        if (next && strcmp(next->note, failure->note) == 0)
            continue;
        log_error("cannot count %s: %s", names, failure->note);
        free(names);
        names = NULL;
    }
}

static int check_entries(const struct counters *counters)
{
    const struct count_request *request = counters->request;
    const struct count_plan *plan = counters->plan;
    size_t failure_count = 0;
    bool refuses = false;

    for (size_t i = 0; i < plan->entry_count; i++) {
        const struct reading *failure = find_failure(counters, i);

        failure_count += failure != NULL;
        refuses |= failure && request->set.exact && failure->status == TALLY_ECOUNTERS;
    }
    refuses |= failure_count == plan->entry_count;

    bool tells = refuses || ((request->events || request->metrics) && !request->is_quiet);
    if (tells)
        print_failures(counters);
    return refuses ? EXIT_TALLY_FAILED : 0;
}

static int try_every_pass(struct counters *counters)
{
    int status = 0;

    for (size_t pass = counters->plan->pass_count; pass-- > 0 && status == 0;)
        status = counters_open(counters, pass);
    return status ? status : check_entries(counters);
}

int open_and_check(struct counters *counters)
{
    if (!request_follows_threads(counters->request))
        return try_every_pass(counters);

    /* There are no threads yet, so the whole command stands in for them. */
    struct count_request undivided = *counters->request;
    struct counters trial;

    undivided.division = UNDIVIDED;

    int status = counters_init(&trial, &undivided, counters->plan);
    if (status == 0)
        status = try_every_pass(&trial);
    counters_free(&trial);
    return status ? status : counters_open(counters, 0);
}

int check_delay(const struct count_plan *plan, const struct count_request *request)
{
    for (size_t i = 0; request->delay_ns && i < plan->entry_count; i++) {
        const struct tally_event *event = plan->entries[i].event;

        for (size_t term = 0; event; event = tally_event_term(plan->entries[i].event, term++))
            if (tally_event_kind(event) == TALLY_KIND_GPU && !tally_event_is_machine_wide(event))
                return log_error(
                    "-D does not go with '%.100s', which is counted for whole programs",
                    tally_event_name(event));
    }
    return 0;
}

/* The longest that any counter of this pass was on, over all scopes. False if there was none. */
static bool find_enabled_ns(uint64_t *longest_ns, const struct counters *counters)
{
    bool has_counter = false;

    *longest_ns = 0;
    for (size_t entry = 0; entry < counters->plan->entry_count; entry++) {
        uint64_t enabled_ns = 0;

        for (size_t i = 0; i < counters->scopes.count; i++) {
            const struct reading *reading = &counters->items[i].readings[entry];

            if (reading->follows_tasks && counters->plan->entries[entry].pass == counters->pass) {
                has_counter = true;
                enabled_ns += reading->sum.enabled_ns;
            }
        }
        *longest_ns = MAX(*longest_ns, enabled_ns);
    }
    return has_counter;
}

static void check_reading(struct reading *reading, uint64_t enabled_ns, uint64_t cpu_ns)
{
    /* Starting and ending a process take CPU time outside the count, but not this much. */
    static const uint64_t SLACK_NS = 20 * NS_PER_MS;
    static const uint64_t EXEC_ONLY_NS = 100 * NS_PER_US;

    if (enabled_ns < EXEC_ONLY_NS && cpu_ns > 20 * enabled_ns) {
        reading->sum = (struct tally_value){ .quality = TALLY_UNMEASURED };
        reading_set_note(reading, "its target was closed to counting, as a set-user-ID program is");
    } else if (cpu_ns > 2 * enabled_ns + SLACK_NS && reading->sum.quality != TALLY_UNMEASURED) {
        reading->sum.quality = TALLY_ESTIMATED;
        reading_set_note(reading, "too low: much of the command was closed to counting, as a "
                                  "set-user-ID program is");
    }
}

void check_coverage(struct counters *counters, uint64_t cpu_ns)
{
    uint64_t enabled_ns;

    if (!find_enabled_ns(&enabled_ns, counters))
        return;
    for (size_t entry = 0; entry < counters->plan->entry_count; entry++) {
        for (size_t i = 0; i < counters->scopes.count; i++) {
            struct reading *reading = &counters->items[i].readings[entry];

            if (reading->follows_tasks && counters->plan->entries[entry].pass == counters->pass)
                check_reading(reading, enabled_ns, cpu_ns);
        }
    }
}

/* ---- Passes that went wrong ---- */

static void mark_reading(struct reading *reading, const char *note)
{
    if (reading->status != 0)
        return;
    reading->value.quality = MAX(reading->value.quality, TALLY_ESTIMATED);
    reading->sum.quality = MAX(reading->sum.quality, TALLY_ESTIMATED);
    reading_set_note(reading, note);
}

static bool is_of_command(const struct counters *counters, const struct tally_event *event)
{
    return counters->request->set.target == TALLY_TARGET_COMMANDS &&
           !tally_event_is_machine_wide(event) &&
           !text_same(tally_event_name(event), "duration_time");
}

void mark_left_children(struct counters *counters)
{
    for (size_t entry = 0; entry < counters->plan->entry_count; entry++) {
        const struct plan_entry *counted = &counters->plan->entries[entry];

        if (counted->pass != counters->pass || !is_of_command(counters, counted->event))
            continue;
        /* A thread that has ended has its whole count, and its set is closed. */
        for (size_t i = 0; i < counters->scopes.count; i++)
            if (counters->items[i].set)
                mark_reading(&counters->items[i].readings[entry],
                             "processes went on after the command, and are counted only until "
                             "its end");
    }
}

void explain_delayed_estimates(struct counters *counters)
{
    for (size_t entry = 0; entry < counters->plan->entry_count; entry++) {
        for (size_t i = 0; i < counters->scopes.count; i++) {
            struct reading *reading = &counters->items[i].readings[entry];
            const struct tally_value *sum = &reading->sum;

            if (sum->quality == TALLY_ESTIMATED && sum->running_ns == sum->enabled_ns &&
                is_of_command(counters, counters->plan->entries[entry].event))
                reading_set_note(reading, "it may have some of the delay in it, since the kernel "
                                          "accounts for a running process only roughly");
        }
    }
}

void mark_pass(struct counters *counters, const char *note, bool has_failed)
{
    for (size_t entry = 0; entry < counters->plan->entry_count; entry++) {
        if (counters->plan->entries[entry].pass != counters->pass)
            continue;
        for (size_t i = 0; i < counters->scopes.count; i++) {
            mark_reading(&counters->items[i].readings[entry], note);
            counters->items[i].readings[entry].has_failed_pass = has_failed;
        }
    }
}

void drop_failed_passes(struct counters *counters)
{
    for (size_t i = 0; i < counters->scopes.count; i++) {
        for (size_t entry = 0; entry < counters->plan->entry_count; entry++) {
            struct reading *reading = &counters->items[i].readings[entry];

            if (!reading->has_failed_pass || reading->status != 0)
                continue;

            /* A GPU metric of several passes has its value in the last. */
            size_t last = count_plan_find(counters->plan, counters->plan->entries[entry].whole);
            struct reading *whole = &counters->items[i].readings[last];

            free(whole->loss);
            whole->loss = must_format("%s, so that is left out", reading->note);
            whole->sum = (struct tally_value){ .quality = TALLY_UNMEASURED };
        }
    }
}
