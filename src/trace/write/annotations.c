#include "trace/write/annotations.h"

/* An argument's number is its key, and a count's follows from its counter. So the number
 * ARGUMENT_COUNT is free, and marks slices that have estimates. */
enum {
    SOME_ARE_ESTIMATES = ARGUMENT_COUNT,
    UNFINISHED = ARGUMENT_KEY_COUNT,
    CLIPPED,
    FIRST_COUNTER
};

static const char *const names[FIRST_COUNTER] = {
    [SOME_ARE_ESTIMATES] = "estimated",
    [ARGUMENT_CALLS] = "calls",
    [ARGUMENT_JOB] = "job",
    [ARGUMENT_BYTES] = "bytes",
    [ARGUMENT_FOOTPRINT] = "footprint",
    [UNFINISHED] = "unfinished",
    [CLIPPED] = "clipped",
};

/* OTF2 allows each attribute once. */
static void add(struct buffer *annotations, uint32_t number, int64_t count)
{
    BUFFER_FOR_EACH (const struct annotation, earlier, annotations)
        if (earlier->number == number)
            return;
    BUFFER_ADD(annotations, struct annotation, number, count);
}

void annotations_of(const struct slice *slice, struct buffer *annotations)
{
    bool has_estimate = false;

    annotations->length = 0;
    for (uint32_t i = 0; i < slice->argument_count; i++) {
        const struct argument *argument = &slice->arguments[i];

        if (argument->key != ARGUMENT_COUNT) {
            add(annotations, argument->key, argument->value);
        } else if (argument->value != NO_COUNT) {
            add(annotations, FIRST_COUNTER + argument->counter->number, argument->value);
            has_estimate |= argument->is_estimate;
        }
    }
    if (has_estimate)
        add(annotations, SOME_ARE_ESTIMATES, 1);
    if (slice->entry.flags & ENTRY_UNFINISHED)
        add(annotations, UNFINISHED, 1);
    if (slice->entry.flags & ENTRY_CLIPPED)
        add(annotations, CLIPPED, 1);
}

static const struct counter *counter_of(const struct trace *trace, uint32_t number)
{
    return BUFFER_ITEMS(&trace->counters, const struct counter *)[number - FIRST_COUNTER];
}

uint32_t annotation_count(const struct trace *trace)
{
    return FIRST_COUNTER + (uint32_t)BUFFER_COUNT(&trace->counters, void *);
}

const char *annotation_name(const struct trace *trace, uint32_t number)
{
    return number < FIRST_COUNTER ? names[number] : counter_of(trace, number)->name->text;
}

double annotation_scale(const struct trace *trace, uint32_t number)
{
    return number < FIRST_COUNTER ? 1 : counter_of(trace, number)->scale;
}
