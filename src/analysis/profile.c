#include "analysis/profile.h"

#include <sys/param.h>

/* What the calls inside an open one have had of one amount. */
struct inner {
    wide of_children;
    wide of_namesakes; /* which is in the inclusive sum already */
    uint64_t measured_children;
};

struct open_call {
    struct usage *usage;
    int64_t begin_ns;
    size_t namesake; /* the depth of the nearest frame of the same name, or 0 */
    uint64_t child_count;
    uint64_t calls;
    bool is_summed;
    struct buffer inners; /* struct inner, indexed as the amounts are */
};

struct stack {
    struct buffer frames; /* those past `depth` keep their memory */
    size_t depth;
};

static struct open_call *frame_at(struct stack *stack, size_t depth)
{
    return depth ? buffer_item_at(&stack->frames, depth - 1, sizeof(struct open_call)) : NULL;
}

static struct inner *inner_of(struct open_call *frame, size_t index)
{
    return buffer_item_at(&frame->inners, index, sizeof(struct inner));
}

static struct usage *usage_of(struct profile *profile, const struct slice_kind *kind,
                              const struct track *track)
{
    uint64_t key = id_mix(id_mix(0, (uintptr_t)track), (uintptr_t)kind);
    struct usage *usage = id_map_get(&profile->usages_by_key, key);

    if (!usage) {
        usage = ARENA_NEW(&profile->arena, struct usage, kind, track);
        id_map_put(&profile->usages_by_key, key, usage);
        BUFFER_ADD(&profile->usages, struct usage *, usage);
    }
    return usage;
}

/* ---- Regions ---- */

static void push(struct profile *profile, struct stack *stack, const struct track *track,
                 const struct slice_begin *region)
{
    struct usage *usage = usage_of(profile, region->kind, track);
    struct open_call *frame = frame_at(stack, ++stack->depth);

    frame->inners.length = 0;
    *frame = (struct open_call){ usage, region->entry.time_ns, usage->innermost,
                                 .inners = frame->inners };
    usage->innermost = stack->depth;
}

static void add_amount(struct stack *stack, size_t index, int64_t count, bool is_estimate)
{
    struct open_call *frame = frame_at(stack, stack->depth);
    struct open_call *parent = frame_at(stack, stack->depth - 1);
    struct open_call *namesake = frame_at(stack, frame->namesake);
    const struct inner *inner = inner_of(frame, index);
    struct amount *amount = AMOUNT_AT(&frame->usage->amounts, index);

    amount->inclusive += count - inner->of_namesakes;
    amount->exclusive += count - inner->of_children;
    amount->measured_calls += frame->calls;
    amount->is_estimate |= is_estimate;
    amount->lacks_exclusive |= inner->measured_children < frame->child_count || frame->is_summed;
    if (namesake)
        inner_of(namesake, index)->of_namesakes += count;
    if (parent) {
        inner_of(parent, index)->of_children += count;
        inner_of(parent, index)->measured_children++;
    }
}

static void pop(struct stack *stack, const struct slice *slice)
{
    struct open_call *frame = frame_at(stack, stack->depth);
    struct usage *usage = frame->usage;
    const struct argument *calls = slice_argument(slice, ARGUMENT_CALLS);

    frame->is_summed = calls != NULL;
    frame->calls = calls ? (uint64_t)calls->value : 1;
    if (slice->entry.flags & ENTRY_UNFINISHED) {
        usage->unfinished_calls++;
    } else {
        usage->calls += frame->calls;
        add_amount(stack, TIME_AMOUNT, slice->entry.time_ns - frame->begin_ns, frame->is_summed);
        for (uint32_t i = 0; i < slice->argument_count; i++) {
            const struct argument *count = &slice->arguments[i];

            if (count->key == ARGUMENT_COUNT && count->value != NO_COUNT)
                add_amount(stack, amount_index(count->counter), count->value, count->is_estimate);
        }
    }
    usage->innermost = frame->namesake;
    if (--stack->depth > 0)
        frame_at(stack, stack->depth)->child_count++;
}

/* ---- Samples ---- */

static void add_sample(struct profile *profile, const struct track *track,
                       const struct counter_entry *sample)
{
    uint64_t key = id_mix(id_mix(0, (uintptr_t)track), sample->counter->index);
    struct sampling *sampling = id_map_get(&profile->samplings_by_key, key);

    if (!sampling) {
        sampling = ARENA_NEW(&profile->arena, struct sampling, sample->counter, track,
                             .highest = INT64_MIN, .first_ns = INT64_MAX);
        id_map_put(&profile->samplings_by_key, key, sampling);
        BUFFER_ADD(&profile->samplings, struct sampling *, sampling);
    }
    sampling->first_ns = MIN(sampling->first_ns, sample->entry.time_ns);
    sampling->has_gap |= sample->count == NO_COUNT;
    if (sample->count == NO_COUNT)
        return;
    sampling->sum += sample->count;
    sampling->integral += (double)sample->count * (double)sample->length_ns;
    sampling->highest = MAX(sampling->highest, sample->count);
    sampling->measured_ns += sample->length_ns;
    sampling->is_estimate |= sample->entry.flags & ENTRY_ESTIMATED;
}

static struct stack *stack_of(struct profile *profile, const struct track *track)
{
    struct stack *stack = id_map_get(&profile->stacks_by_track, (uintptr_t)track);

    if (!stack) {
        stack = ARENA_NEW(&profile->arena, struct stack, .depth = 0);
        id_map_put(&profile->stacks_by_track, (uintptr_t)track, stack);
        BUFFER_ADD(&profile->stacks, struct stack *, stack);
    }
    return stack;
}

void profile_take(struct profile *profile, const struct batch *batch)
{
    FOR_EACH_ENTRY (entry, &batch->topics[TOPIC_TIMELINE]) {
        const struct track *track = batch->tracks[entry->track];
        const struct slice_begin *begin = (const struct slice_begin *)entry;

        if (entry->kind == ENTRY_COUNTER)
            add_sample(profile, track, (const struct counter_entry *)entry);
        else if (entry->kind == ENTRY_SLICE_BEGIN && begin->kind->category <= CATEGORY_TASK)
            push(profile, stack_of(profile, track), track, begin);
        else if (entry->kind == ENTRY_SLICE && begin->kind->category <= CATEGORY_TASK)
            pop(stack_of(profile, track), (const struct slice *)entry);
    }
}

void profile_free(struct profile *profile)
{
    BUFFER_FOR_EACH (struct usage *, usage, &profile->usages)
        buffer_free(&(*usage)->amounts);
    BUFFER_FOR_EACH (struct stack *, stack, &profile->stacks) {
        BUFFER_FOR_EACH (struct open_call, frame, &(*stack)->frames)
            buffer_free(&frame->inners);
        buffer_free(&(*stack)->frames);
    }
    buffer_free(&profile->stacks);
    buffer_free(&profile->usages);
    buffer_free(&profile->samplings);
    id_map_free(&profile->usages_by_key);
    id_map_free(&profile->samplings_by_key);
    id_map_free(&profile->stacks_by_track);
    arena_free(&profile->arena);
}
