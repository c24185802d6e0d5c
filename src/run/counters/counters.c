#include "run/counters/counters.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/command/log.h"
#include "sources/traits.h"

static const struct tally_value NOTHING = { TALLY_NO_COUNT, .quality = TALLY_UNMEASURED };

void reading_set_note(struct reading *reading, const char *note)
{
    free(reading->note);
    reading->note = *note ? must_have(strdup(note)) : NULL;
}

static void add_item(struct counters *counters, size_t index)
{
    if (!ARRAY_MAKE_ROOM(counters->items, index))
        exit_for_lack_of_memory();
    counters->items[index] = (struct scope_counters){
        .readings = must_have(calloc(counters->plan->entry_count, sizeof(struct reading)))
    };
}

int counters_init(struct counters *counters, const struct count_request *request,
                  const struct count_plan *plan)
{
    *counters = (struct counters){ request, plan };
    counters->buffer =
        must_have(calloc(plan->entry_count + request->groups.count, sizeof *counters->buffer));

    int status = scopes_make(&counters->scopes, request);
    for (size_t i = 0; i < counters->scopes.count; i++)
        add_item(counters, i);
    return status;
}

static void close_set(struct scope_counters *item)
{
    tally_set_close(item->set);
    item->set = NULL;
}

void counters_free(struct counters *counters)
{
    for (size_t i = 0; i < counters->scopes.count; i++) {
        close_set(&counters->items[i]);
        for (size_t entry = 0; entry < counters->plan->entry_count; entry++) {
            free(counters->items[i].readings[entry].note);
            free(counters->items[i].readings[entry].loss);
        }
        free(counters->items[i].readings);
    }
    int_list_free(&counters->live);
    scopes_free(&counters->scopes);
    free(counters->items);
    free(counters->buffer);
}

static bool is_in_set(const struct counters *counters, size_t scope, size_t index)
{
    const struct plan_entry *entry = &counters->plan->entries[index];

    return entry->pass == counters->pass &&
           scope_takes(&counters->scopes.items[scope], entry->event);
}

/* ---- Opening ---- */

static struct tally_set_options options_for(const struct counters *counters,
                                            const struct scope *scope)
{
    struct tally_set_options options = counters->request->set;

    if (scope->cpus)
        options.cpus = scope->cpus;
    if (scope->thread) {
        options.target = TALLY_TARGET_THREAD;
        options.id = scope->thread;
    }
    return options;
}

/* The times of a rate may be those of the wall clock. */
static bool has_clock_term(const struct tally_event *event)
{
    return tally_event_kind(event) == TALLY_KIND_METRIC && strchr(tally_event_unit(event), '/');
}

static const struct source_traits *traits_of(const char *source)
{
    static const struct source_traits none;
    const struct source_traits *traits;

    for (size_t i = 0; (traits = tally_source_traits(i)); i++)
        if (strcmp(traits->name, source) == 0)
            return traits;
    return &none;
}

/* With an error, the scope has no set, and all its entries fail for the last reason. */
static void begin_readings(struct counters *counters, size_t scope, int error)
{
    struct scope_counters *item = &counters->items[scope];

    for (size_t entry = 0, member = 0; entry < counters->plan->entry_count; entry++) {
        struct reading *reading = &item->readings[entry];

        if (!is_in_set(counters, scope, entry))
            continue;
        reading_set_note(reading, error ? tally_last_error() : tally_set_note(item->set, member));
        reading->status = error ? error : tally_set_status(item->set, member);

        const struct tally_event *event = counters->plan->entries[entry].event;
        const struct source_traits *source = traits_of(tally_set_source(item->set, member++));
        reading->is_accounted = source->is_accounting;
        reading->follows_tasks =
            source->follows_tasks && !tally_event_is_machine_wide(event) && !has_clock_term(event);
        reading->value = reading->sum = NOTHING;
        reading->window_count = 0;
        reading->has_failed_pass = false;
        free(reading->loss);
        reading->loss = NULL;
        reading->loss_ns = 0;
    }
}

static int open_scope(struct counters *counters, size_t scope)
{
    const struct count_plan *plan = counters->plan;
    const struct groups *groups = &counters->request->groups;
    const struct tally_event **events =
        must_have(calloc(plan->entry_count + groups->count, sizeof(void *)));
    struct tally_set_options options = options_for(counters, &counters->scopes.items[scope]);
    size_t count = 0;

    for (size_t entry = 0; entry < plan->entry_count; entry++)
        if (is_in_set(counters, scope, entry))
            events[count++] = plan->entries[entry].event;
    /* They come last, and nothing looks at their values. Exact counts need no groups. */
    for (size_t i = 0; i < groups->count && count > 0 && !options.exact; i++)
        if (scope_takes(&counters->scopes.items[scope], groups->sums[i]))
            events[count++] = groups->sums[i];

    int result =
        count ? tally_set_open_events(&counters->items[scope].set, events, count, &options) : 0;
    begin_readings(counters, scope, result);
    free(events);
    return result;
}

/* One thread among many may end at any time. */
static bool is_fatal(const struct counters *counters, size_t scope, int result)
{
    return result < 0 && (result != TALLY_ENOTARGET || !counters->scopes.items[scope].thread);
}

int counters_open(struct counters *counters, size_t pass)
{
    counters->pass = pass;
    for (size_t i = 0; i < counters->scopes.count; i++)
        close_set(&counters->items[i]);
    for (size_t i = 0; i < counters->scopes.count; i++)
        if (is_fatal(counters, i, open_scope(counters, i)))
            return log_error("%s", tally_last_error());
    return 0;
}

static int start_scope(struct counters *counters, size_t scope)
{
    struct scope_counters *item = &counters->items[scope];
    int result = item->set ? tally_set_start(item->set) : 0;

    if (result < 0) {
        begin_readings(counters, scope, result);
        close_set(item);
    }
    return result;
}

int counters_start(struct counters *counters)
{
    for (size_t i = 0; i < counters->scopes.count; i++)
        if (is_fatal(counters, i, start_scope(counters, i)))
            return log_error("%s", tally_last_error());
    return 0;
}

void counters_add_settings(const struct counters *counters, struct workload *workload)
{
    for (size_t scope = 0; scope < counters->scopes.count; scope++) {
        const char *setting;

        for (size_t i = 0; (setting = tally_set_environment(counters->items[scope].set, i)); i++)
            workload_add_setting(workload, setting);
    }
}

/* ---- Reading ---- */

static void add_window(struct reading *reading, const struct tally_value *value, bool is_gauge)
{
    struct tally_value *sum = &reading->sum;

    reading->value = *value;
    if (reading->window_count++ == 0 || is_gauge) {
        *sum = *value;
        return;
    }
    sum->enabled_ns += value->enabled_ns;
    sum->running_ns += value->running_ns;
    if (value->quality != TALLY_UNMEASURED)
        sum->count = value->count + (sum->quality == TALLY_UNMEASURED ? 0 : sum->count);
    /* Measured in some intervals and not in others, it is short, but not nothing. */
    if (sum->quality != value->quality)
        sum->quality = TALLY_ESTIMATED;
}

static void take_scope(struct counters *counters, size_t scope, bool is_last)
{
    struct scope_counters *item = &counters->items[scope];

    if (!item->set)
        return;
    if (is_last)
        tally_set_stop(item->set, counters->buffer);
    else
        tally_set_reset(item->set, counters->buffer);
    for (size_t entry = 0, member = 0; entry < counters->plan->entry_count; entry++) {
        struct reading *reading = &item->readings[entry];

        if (!is_in_set(counters, scope, entry))
            continue;
        if (*tally_set_loss(item->set, member) &&
            counters->buffer[member].enabled_ns >= reading->loss_ns) {
            reading->loss_ns = counters->buffer[member].enabled_ns;
            free(reading->loss);
            reading->loss = must_have(strdup(tally_set_loss(item->set, member)));
        }
        add_window(reading, &counters->buffer[member++],
                   tally_event_is_gauge(counters->plan->entries[entry].event));
    }
}

void counters_take(struct counters *counters, bool is_last)
{
    for (size_t i = 0; i < counters->scopes.count; i++)
        take_scope(counters, i, is_last);
}

void counters_restart(struct counters *counters)
{
    for (size_t scope = 0; scope < counters->scopes.count; scope++)
        if (counters->items[scope].set)
            tally_set_reset(counters->items[scope].set, NULL);
}

void counters_give_up(struct counters *counters, const char *reason)
{
    for (size_t scope = 0; scope < counters->scopes.count; scope++) {
        close_set(&counters->items[scope]);
        for (size_t entry = 0; entry < counters->plan->entry_count; entry++) {
            struct reading *reading = &counters->items[scope].readings[entry];

            if (is_in_set(counters, scope, entry) && reading->status == 0)
                reading_set_note(reading, reason);
        }
    }
}

bool counters_lack_values(struct counters *counters)
{
    for (size_t scope = 0; scope < counters->scopes.count; scope++) {
        struct tally_set *set = counters->items[scope].set;
        size_t count = set && tally_set_read(set, counters->buffer) == 0 ? tally_set_size(set) : 0;

        for (size_t i = 0; i < count; i++)
            if (counters->buffer[i].quality == TALLY_UNMEASURED && tally_set_status(set, i) == 0)
                return true;
    }
    return false;
}

void counters_refresh(struct counters *counters)
{
    for (size_t i = 0; i < counters->scopes.count; i++) {
        bool is_accounted = false;

        for (size_t entry = 0; entry < counters->plan->entry_count; entry++)
            is_accounted |= counters->items[i].readings[entry].is_accounted;
        if (is_accounted)
            tally_set_read(counters->items[i].set, counters->buffer);
    }
}

/* ---- Threads that come and go ---- */

static int *find_live(const struct counters *counters, pid_t thread)
{
    for (size_t i = 0; i < counters->live.count; i++)
        if (counters->scopes.items[counters->live.items[i]].thread == thread)
            return &counters->live.items[i];
    return NULL;
}

void counters_begin_thread(void *context, pid_t thread)
{
    struct counters *counters = context;
    size_t scope = counters->scopes.count;

    if (find_live(counters, thread))
        return;
    if (!int_list_add(&counters->live, (int)scope))
        exit_for_lack_of_memory();
    scopes_add_thread(&counters->scopes, thread);
    add_item(counters, scope);
    open_scope(counters, scope);
    start_scope(counters, scope);
}

void counters_end_thread(void *context, pid_t thread)
{
    struct counters *counters = context;
    int *live = find_live(counters, thread);

    if (!live)
        return;

    size_t scope = (size_t)*live;
    *live = counters->live.items[--counters->live.count];
    take_scope(counters, scope, true);
    close_set(&counters->items[scope]);
    scope_name_thread(&counters->scopes.items[scope]);
}

/* ---- Reporting ---- */

/* For an event whose terms were counted in different passes. The caller frees `own_loss`. */
static struct reading combine(const struct count_plan *plan, const struct reading *readings,
                              const struct tally_event *event, char **own_loss)
{
    struct tally_value values[TALLY_TERMS_MAX];
    struct reading combined = { .note = (char *)tally_event_note(event) };

    for (size_t i = 0; tally_event_term(event, i); i++) {
        const struct reading *term = &readings[count_plan_find(plan, tally_event_term(event, i))];

        values[i] = term->sum;
        if (term->loss)
            combined.loss = term->loss;
        if (combined.status == 0 && term->note) {
            combined.status = term->status;
            combined.note = term->note;
        }
    }
    if (tally_event_evaluate(event, values, &combined.sum) < 0 && !combined.loss)
        combined.loss = *own_loss = must_have(strdup(tally_last_error()));
    return combined;
}

void counters_report(const struct counters *counters, struct results *results, bool is_whole_run)
{
    const struct count_plan *plan = counters->plan;
    size_t row = 0;

    for (size_t i = 0; i < counters->scopes.count; i++) {
        const struct scope *scope = &counters->scopes.items[i];
        const struct reading *readings = counters->items[i].readings;

        for (size_t e = 0; e < plan->event_count; e++) {
            const struct tally_event *event = plan->events[e];
            size_t entry = count_plan_find(plan, event);

            /* Ratios of intervals do not add up. */
            if (!scope_takes(scope, event) || (is_whole_run && counters->request->interval_ns &&
                                               tally_event_kind(event) == TALLY_KIND_METRIC))
                continue;

            char *own_loss = NULL;
            struct reading found = entry < plan->entry_count
                                       ? readings[entry]
                                       : combine(plan, readings, event, &own_loss);
            const struct tally_value *value = is_whole_run ? &found.sum : &found.value;
            if (row == results->count)
                results_append(results, event, scope->label);
            result_add(&results->items[row++], value, found.status,
                       value->quality == TALLY_UNMEASURED && found.loss ? found.loss : found.note);
            free(own_loss);
        }
    }
}
