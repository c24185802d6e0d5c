#include "run/record/selection.h"

#include <stdlib.h>
#include <string.h>

#include "base/command/log.h"
#include "base/text/comma_list.h"
#include "base/text/text.h"
#include "run/counters/checks.h"
#include "sources/traits.h"

#define DEFAULT_EVENTS "task-clock,page-faults,context-switches,cycles,instructions"

static void add_once(char **list, const char *name)
{
    char *padded_list = must_format(",%s,", *list ? *list : "");
    char *padded_name = must_format(",%s,", name);

    if (!strstr(padded_list, padded_name))
        comma_list_add(list, name);
    free(padded_name);
    free(padded_list);
}

static void add_note(struct selection *selection, const char *name, const char *reason)
{
    if (!ARRAY_MAKE_ROOM(selection->notes, selection->note_count))
        exit_for_lack_of_memory();
    selection->notes[selection->note_count++] = must_format("%s is not counted: %s", name, reason);
}

/* A metric is worked out later, from its terms and the time that the recording has anyway. */
static void add_event(struct selection *selection, const struct tally_event *event)
{
    const char *name = tally_event_name(event);
    bool is_metric = tally_event_kind(event) == TALLY_KIND_METRIC;
    bool is_machine_wide = tally_event_is_machine_wide(event);

    if (is_machine_wide)
        add_once(&selection->of_machine, name);
    else if (tally_event_kind(is_metric ? tally_event_term(event, 0) : event) == TALLY_KIND_GPU)
        add_once(&selection->of_gpus, name);
    else
        add_once(&selection->of_command, name);
    for (size_t i = 0; is_metric && tally_event_term(event, i); i++)
        if (strcmp(tally_event_name(tally_event_term(event, i)), "duration_time") != 0)
            add_event(selection, tally_event_term(event, i));
    if (!is_metric && !is_machine_wide && tally_event_kind(event) != TALLY_KIND_GPU)
        add_once(&selection->of_regions, name);
}

/* A PMU's counters are read with no system call, so by default regions count those alone. */
static const char *usual_for_regions(const struct selection *selection)
{
    bool has_pmu = selection->of_regions && strstr(selection->of_regions, "cycles,instructions");

    return has_pmu ? "cycles,instructions" : "task-clock,page-faults";
}

int selection_make(struct selection *selection, const struct count_request *request, bool is_quiet)
{
    struct count_request chosen = *request;
    bool is_default = !request->events && !request->metrics;
    struct counters trial = { 0 };

    *selection = (struct selection){ 0 };
    chosen.is_quiet = is_quiet || is_default;
    chosen.events = is_default ? DEFAULT_EVENTS : request->events;

    int status = count_plan_make(&selection->asked, &chosen);
    if (status == 0)
        status = counters_init(&trial, &chosen, &selection->asked);
    if (status == 0)
        status = open_and_check(&trial);
    for (size_t i = 0; i < selection->asked.entry_count && status == 0; i++) {
        const struct tally_event *event = selection->asked.entries[i].event;
        const struct reading *reading = &trial.items[0].readings[i];

        if (reading->status == 0)
            add_event(selection, event);
        else if (!is_default)
            add_note(selection, tally_event_name(event), reading->note);
    }
    counters_free(&trial);
    selection->unless_chosen = is_default ? usual_for_regions(selection) : "";
    if (is_default) {
        free(selection->of_regions);
        selection->of_regions = NULL;
    }
    return status;
}

void selection_free(struct selection *selection)
{
    for (size_t i = 0; i < selection->note_count; i++)
        free(selection->notes[i]);
    free(selection->notes);
    free(selection->of_command);
    free(selection->of_gpus);
    free(selection->of_machine);
    free(selection->of_regions);
    count_plan_free(&selection->asked);
}

/* ---- The machine ---- */

static void add_if_countable(struct selection *selection, const char *name)
{
    struct tally_set *trial;
    int result = tally_set_open(&trial, name, NULL);

    if (result == 0)
        add_once(&selection->of_machine, name);
    else if (result == TALLY_EPERM)
        add_note(selection, name, tally_last_error());
    tally_set_close(trial);
}

struct usual_search {
    struct selection *selection;
    const struct source_traits *source;
};

static int add_if_usual(const struct tally_listed_event *event, void *context)
{
    const struct usual_search *search = context;

    for (const char *const *part = search->source->usual_parts; *part; part++) {
        const char *found = strstr(event->name, *part);
        const char *after = found ? found + strlen(*part) : NULL;

        if (after && (*after == '\0' || *after == ':'))
            add_if_countable(search->selection, event->name);
    }
    return 0;
}

void selection_add_machine(struct selection *selection)
{
    const struct source_traits *source;

    for (size_t i = 0; (source = tally_source_traits(i)); i++) {
        for (const char *const *name = source->usual_events; *name; name++)
            add_if_countable(selection, *name);
        if (source->usual_parts[0] && (!source->has_devices || source->has_devices()))
            tally_source_list(source->name, NULL, add_if_usual,
                              &(struct usual_search){ selection, source });
    }
}

/* ---- Recording ---- */

static void record_metric(const struct tally_event *event, struct stream *stream)
{
    const char *texts[3 + TALLY_TERMS_MAX + 1] = { tally_event_name(event), tally_event_unit(event),
                                                   tally_event_formula(event) };

    for (size_t i = 0; i < TALLY_TERMS_MAX && tally_event_term(event, i); i++)
        texts[3 + i] = tally_event_name(tally_event_term(event, i));
    stream_put(stream, RECORD_PARTS(RECORD_METRIC,
                                    NUMBERS(counter_flags_of(event),
                                            number_from_double(tally_event_scale(event))),
                                    texts));
}

void selection_record(const struct selection *selection, struct stream *stream)
{
    for (size_t i = 0; i < selection->asked.entry_count; i++) {
        const struct tally_event *event = selection->asked.entries[i].event;

        if (tally_event_kind(event) == TALLY_KIND_METRIC && tally_event_term(event, 0))
            record_metric(event, stream);
    }
    for (size_t i = 0; i < selection->note_count; i++)
        stream_put_note(stream, selection->notes[i]);
}
