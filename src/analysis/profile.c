#include "analysis/profile.h"

#include <sys/param.h>

/* What the calls inside an open one have had of one amount. */
struct inner {
    wide of_children;
    wide of_namesakes; /* which is in the inclusive sum already */
    uint64_t measured_children;
};

struct frame {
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
    struct buffer counts; /* struct count_entry, for the next pop */
    bool has_popped;
};

void *item_at(struct buffer *items, size_t index, size_t size)
{
    if (unlikely(items->length <= index * size)) {
        size_t more = (index + 1) * size - items->length;

        memset(buffer_extend(items, more), 0, more);
    }
    return items->bytes + index * size;
}

static struct frame *frame_at(struct stack *stack, size_t depth)
{
    return depth ? item_at(&stack->frames, depth - 1, sizeof(struct frame)) : NULL;
}

static struct inner *inner_of(struct frame *frame, size_t index)
{
    return item_at(&frame->inners, index, sizeof(struct inner));
}

static struct usage *usage_of(struct profile *profile, const struct task_kind *kind, uint32_t track)
{
    uint64_t key = (uint64_t)track << 32 | kind->index;
    struct usage *usage = id_map_get(&profile->usages_by_key, key);

    if (!usage) {
        usage = ARENA_NEW(&profile->arena, struct usage, kind, track);
        id_map_put(&profile->usages_by_key, key, usage);
        BUFFER_ADD(&profile->usages, struct usage *, usage);
    }
    return usage;
}

/* ---- Regions ---- */

static void push(struct profile *profile, struct stack *stack, const struct task_entry *region)
{
    struct usage *usage = usage_of(profile, region->kind, region->entry.track);
    struct frame *frame = frame_at(stack, ++stack->depth);

    frame->inners.length = 0;
    *frame =
        (struct frame){ usage, region->entry.time_ns, usage->innermost, .inners = frame->inners };
    frame->is_summed = region->entry.flags & ENTRY_SUMMED;
    frame->calls = frame->is_summed ? region->context : 1;
    usage->innermost = stack->depth;
}

static void add_amount(struct stack *stack, size_t index, int64_t count, bool is_estimate)
{
    struct frame *frame = frame_at(stack, stack->depth);
    struct frame *parent = frame_at(stack, stack->depth - 1);
    struct frame *namesake = frame_at(stack, frame->namesake);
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

static void pop(struct stack *stack, const struct entry *entry, struct finished_call *call)
{
    struct frame *frame = frame_at(stack, stack->depth);
    struct usage *usage = frame->usage;

    *call =
        (struct finished_call){ usage->kind,     entry->track,   stack->depth - 1,
                                frame->begin_ns, entry->time_ns, entry->flags & ENTRY_UNFINISHED,
                                &stack->counts };
    if (call->is_unfinished) {
        usage->unfinished_calls++;
    } else {
        usage->calls += frame->calls;
        add_amount(stack, TIME_AMOUNT, entry->time_ns - frame->begin_ns, frame->is_summed);
        BUFFER_FOR_EACH (const struct count_entry, count, &stack->counts)
            if (count->count != NO_COUNT)
                add_amount(stack, amount_index(count->counter), count->count,
                           count->entry.flags & ENTRY_ESTIMATED);
    }
    usage->innermost = frame->namesake;
    if (--stack->depth > 0)
        frame_at(stack, stack->depth)->child_count++;
    stack->has_popped = true;
}

/* ---- Samples ---- */

static void add_sample(struct profile *profile, const struct count_entry *sample)
{
    uint64_t key = (uint64_t)sample->entry.track << 32 | sample->counter->index;
    struct sampling *sampling = id_map_get(&profile->samplings_by_key, key);

    if (!sampling) {
        sampling = ARENA_NEW(&profile->arena, struct sampling, sample->counter, sample->entry.track,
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

bool profile_take(struct profile *profile, const struct entry *entry, struct finished_call *call)
{
    struct stack *stack = item_at(&profile->stacks, entry->track, sizeof *stack);

    if (stack->has_popped)
        stack->counts.length = 0;
    stack->has_popped = false;
    if (entry->kind == ENTRY_REGION)
        push(profile, stack, (const struct task_entry *)entry);
    else if (entry->kind == ENTRY_COUNT)
        entry_copy(&stack->counts, entry);
    else if (entry->kind == ENTRY_SAMPLE)
        add_sample(profile, (const struct count_entry *)entry);
    else if (entry->kind == ENTRY_POP && stack->depth > 0)
        pop(stack, entry, call);
    return stack->has_popped;
}

/* ---- Tasks ---- */

static void add_flat(struct usage *usage, size_t index, int64_t count)
{
    struct amount *amount = AMOUNT_AT(&usage->amounts, index);

    amount->inclusive += count;
    amount->exclusive += count;
    amount->measured_calls++;
}

void profile_add_execution(struct profile *profile, const struct execution *execution)
{
    struct usage *usage = usage_of(profile, execution->kind, execution->track);

    usage->calls++;
    add_flat(usage, TIME_AMOUNT, MAX(execution->end_ns - execution->start_ns, 0));
}

void profile_add_task_count(struct profile *profile, const struct task_kind *kind, uint32_t track,
                            const struct counter *counter, int64_t count)
{
    add_flat(usage_of(profile, kind, track), amount_index(counter), count);
}

void profile_free(struct profile *profile)
{
    BUFFER_FOR_EACH (struct usage *, usage, &profile->usages)
        buffer_free(&(*usage)->amounts);
    BUFFER_FOR_EACH (struct stack, stack, &profile->stacks) {
        BUFFER_FOR_EACH (struct frame, frame, &stack->frames)
            buffer_free(&frame->inners);
        buffer_free(&stack->frames);
        buffer_free(&stack->counts);
    }
    buffer_free(&profile->stacks);
    buffer_free(&profile->usages);
    buffer_free(&profile->samplings);
    id_map_free(&profile->usages_by_key);
    id_map_free(&profile->samplings_by_key);
    arena_free(&profile->arena);
}
