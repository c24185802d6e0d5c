#include "run/counters/plan.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/command/log.h"
#include "base/text/names.h"

#define DEFAULT_EVENTS                                                                             \
    "context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

enum {
    EVENTS_MAX = 4096 /* as for a set */
};

static int add_event(struct count_plan *plan, const struct tally_event *event)
{
    if (plan->event_count == EVENTS_MAX)
        return log_error("at most %d events can be counted", EVENTS_MAX);
    if (!ARRAY_MAKE_ROOM(plan->events, plan->event_count))
        exit_for_lack_of_memory();
    plan->events[plan->event_count++] = event;
    return 0;
}

static int add_named_event(struct count_plan *plan, const char *name)
{
    const struct tally_event *event;

    return tally_event_find(&event, name) < 0 ? log_error("%s", tally_last_error())
                                              : add_event(plan, event);
}

static bool is_of_gpu(const struct tally_event *event)
{
    return tally_event_kind(tally_event_term(event, 0)) == TALLY_KIND_GPU;
}

static int add_metric(struct count_plan *plan, const char *name)
{
    int status = 0;

    for (size_t i = 0; status == 0; i++) {
        const struct tally_event *part;

        if (tally_metric_part(&part, name, i) < 0)
            return log_error("%s", tally_last_error());
        /* A GPU's parts come last. */
        if (!part || (is_of_gpu(part) && !plan->can_count_gpus))
            break;
        status = add_event(plan, part);
    }
    return status;
}

static int add_each(struct count_plan *plan, const char *list,
                    int (*add)(struct count_plan *plan, const char *name))
{
    char *copy = must_have(strdup(list ? list : ""));
    char *rest = copy;
    int status = 0;

    for (const char *name; status == 0 && (name = names_take(&rest));)
        status = add(plan, name);
    free(copy);
    return status;
}

size_t count_plan_find(const struct count_plan *plan, const struct tally_event *event)
{
    for (size_t index = plan->entry_count; index > 0; index--)
        if (plan->entries[index - 1].whole == event)
            return index - 1;
    return plan->entry_count;
}

/* Whether the counters have room for the event beside the entries of a pass. Tracepoints are slow
 * to try, and take none. */
static bool fits(const struct count_plan *plan, size_t pass, const struct tally_event *event)
{
    struct tally_set_options options = {
        .size = sizeof options, .target = TALLY_TARGET_COMMANDS, .exact = true, .partial = true
    };
    const struct tally_event **events = must_have(calloc(plan->entry_count + 1, sizeof(void *)));
    struct tally_set *set = NULL;
    size_t count = 0;
    bool has_room = true;

    for (size_t i = 0; i < plan->entry_count; i++)
        if (plan->entries[i].pass == pass &&
            tally_event_kind(plan->entries[i].event) != TALLY_KIND_TRACEPOINT)
            events[count++] = plan->entries[i].event;
    events[count++] = event;
    if (tally_event_kind(event) != TALLY_KIND_TRACEPOINT)
        tally_set_open_events(&set, events, count, &options);
    for (size_t i = 0; i < tally_set_size(set); i++)
        has_room &= tally_set_status(set, i) != TALLY_ECOUNTERS;
    tally_set_close(set);
    free(events);
    return has_room;
}

/* Puts the entry into the first pass that has room, from its own on. Returns that pass. */
static size_t place(struct count_plan *plan, struct plan_entry entry, bool has_passes)
{
    while (has_passes && entry.pass < plan->pass_count && !fits(plan, entry.pass, entry.event))
        entry.pass++;
    if (!ARRAY_MAKE_ROOM(plan->entries, plan->entry_count))
        exit_for_lack_of_memory();
    plan->entries[plan->entry_count++] = entry;
    plan->pass_count += entry.pass == plan->pass_count;
    return entry.pass;
}

/* One of the passes, from 1, of a GPU metric that needs several. NULL if there is no such pass. */
static const struct tally_event *find_pass(const struct tally_event *event, size_t number)
{
    const struct tally_event *found = NULL;

    if (tally_event_kind(event) != TALLY_KIND_GPU)
        return NULL;

    char *name = must_format("%s:pass=%zu", tally_event_name(event), number);
    tally_event_find(&found, name);
    free(name);
    /* Where the GPU cannot be used, any name is found, and has only a note of why. */
    return *tally_event_description(found) ? found : NULL;
}

static bool has_term_of_several_passes(const struct tally_event *event)
{
    for (size_t i = 0; tally_event_term(event, i); i++)
        if (find_pass(tally_event_term(event, i), 1))
            return true;
    return false;
}

/* A formula stays in one pass if it can, since its terms are then of the same run. */
static void add_entry(struct count_plan *plan, const struct tally_event *event, bool has_passes)
{
    const struct tally_event *step;
    size_t pass = 0;

    if (count_plan_find(plan, event) < plan->entry_count)
        return;
    if (has_passes && (has_term_of_several_passes(event) ||
                       (tally_event_term(event, 1) && !fits(plan, SIZE_MAX, event)))) {
        for (size_t i = 0; tally_event_term(event, i); i++)
            add_entry(plan, tally_event_term(event, i), has_passes);
        return;
    }
    for (size_t number = 1; has_passes && (step = find_pass(event, number)); number++)
        pass = place(plan, (struct plan_entry){ step, pass, event }, has_passes) + 1;
    if (pass == 0)
        place(plan, (struct plan_entry){ event, 0, event }, has_passes);
}

int count_plan_make(struct count_plan *plan, const struct count_request *request)
{
    const char *events = request->events;

    /* On a CPU, the clock runs whether or not a task does. */
    if (!events && !request->metrics)
        events = request->set.target == TALLY_TARGET_CPUS ? "cpu-clock," DEFAULT_EVENTS
                                                          : "task-clock," DEFAULT_EVENTS;
    *plan = (struct count_plan){ .can_count_gpus = request->set.target == TALLY_TARGET_COMMANDS };

    int status = add_each(plan, events, add_named_event);
    if (status == 0)
        status = add_each(plan, request->metrics, add_metric);
    if (status == 0)
        status = add_each(plan, request->details, add_named_event);
    if (status == 0 && plan->event_count == 0)
        status = log_error("name at least one event; tally list shows them");
    for (size_t i = 0; i < plan->event_count && status == 0; i++)
        add_entry(plan, plan->events[i], request->has_passes);
    return status;
}

void count_plan_free(struct count_plan *plan)
{
    free(plan->events);
    free(plan->entries);
}
