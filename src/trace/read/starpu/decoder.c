#include "trace/read/starpu/decoder.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "trace/read/starpu/handlers.h"
#include "trace/read/starpu/layouts.h"

enum {
    CODE_LIMIT = 0x10000,
    STRANGERS_SHOWN = 12
};

/* Records of one code and length that no layout suits. */
struct stranger {
    uint32_t code;
    uint32_t word_count;
    uint64_t count;
};

struct decoder {
    struct arena arena;
    struct id_map strangers_by_shape;
    struct buffer strangers;          /* struct stranger *, by first sight */
    uint16_t first_rules[CODE_LIMIT]; /* 0 for none */
    struct rule rules[];              /* from 1, between two that suit nothing */
};

/* A rate or a message is known only once it ends, and data.rec is not a matter of time. */
static bool looks_back(event_handler *handler)
{
    static event_handler *const handlers[] = {
        on_worker_begin, on_task_begin,   on_details,    on_task_end, on_task_done,
        on_copy_begin,   on_copy_end,     on_send,       on_receive,  on_old_receive,
        on_send_numa,    on_receive_numa, on_barrier,    on_register, on_unregister,
        on_data_name,    on_coordinates,  on_data_owner, on_data_tag, on_description,
        on_thread_state,
    };

    for (size_t i = 0; i < LENGTH(handlers); i++)
        if (handler == handlers[i])
            return true;
    return false;
}

static struct rule compile(const struct layout *layout)
{
    struct rule rule = { .layout = *layout,
                         .least_count = SIZE_MAX,
                         .looks_back = looks_back(layout->handle) };
    size_t position = 0;

    memset(rule.positions, UINT8_MAX, sizeof rule.positions);
    for (size_t i = 0; i < LENGTH(layout->fields) && layout->fields[i] != NO_MORE; i++) {
        enum field name = layout->fields[i];
        bool is_open_ended = name == TEXT || name == MORE;

        if ((name == OPTIONAL || is_open_ended) && rule.least_count == SIZE_MAX)
            rule.least_count = position;
        if (name == OPTIONAL)
            continue;
        rule.positions[name] = (uint8_t)position++;
        rule.most_count = is_open_ended ? FXT_WORDS_MAX : position;
    }
    if (rule.least_count == SIZE_MAX)
        rule.least_count = position;
    return rule;
}

struct decoder *decoder_new(void)
{
    struct decoder *decoder =
        must_have(calloc(1, sizeof *decoder + (layout_count + 2) * sizeof(struct rule)));

    for (size_t i = layout_count; i > 0; i--) {
        decoder->rules[i] = compile(&layouts[i - 1]);
        decoder->first_rules[layouts[i - 1].code] = (uint16_t)i;
    }
    return decoder;
}

void decoder_free(struct decoder *decoder)
{
    arena_free(&decoder->arena);
    id_map_free(&decoder->strangers_by_shape);
    buffer_free(&decoder->strangers);
    free(decoder);
}

static NOINLINE void note_stranger(struct decoder *decoder, const struct fxt_record *record)
{
    uint64_t shape = record->code << 8 | record->count;
    struct stranger *stranger = id_map_get(&decoder->strangers_by_shape, shape);

    if (!stranger) {
        stranger = ARENA_NEW(&decoder->arena, struct stranger, (uint32_t)record->code,
                             (uint32_t)record->count);
        id_map_put(&decoder->strangers_by_shape, shape, stranger);
        BUFFER_ADD(&decoder->strangers, struct stranger *, stranger);
    }
    stranger->count++;
}

static ALWAYS_INLINE struct rule *find_rule(struct decoder *decoder, const struct rank *rank,
                                            struct event *event)
{
    uint64_t code = event->record.code;
    size_t count = event->record.count;

    if (unlikely(code == 0 || code >= CODE_LIMIT))
        return NULL;
    for (struct rule *rule = &decoder->rules[decoder->first_rules[code]]; rule->layout.code == code;
         rule++) {
        event->rule = rule;
        if (count >= rule->least_count && count <= rule->most_count &&
            (!rule->layout.fits || rule->layout.fits(rank, event)))
            return rule;
    }
    return NULL;
}

static bool can_affect_earlier_times(const struct rank *rank, const struct event *event)
{
    return event->rule->looks_back || (has_field(event, JOB) && task_find(rank, field(event, JOB)));
}

bool decoder_run(struct decoder *decoder, struct rank *rank, struct fxt_cursor *cursor,
                 size_t limit)
{
    const struct survey *survey = rank->survey;
    int64_t until_ns = rank->trace->wanted_until_ns;
    struct event event = { .file = cursor->file, .is_native = cursor->is_native };

    for (size_t i = 0; i < limit; i++) {
        if (!fxt_next(cursor, &event.record))
            return false;

        struct rule *rule = find_rule(decoder, rank, &event);
        if (unlikely(!rule)) {
            note_stranger(decoder, &event.record);
            continue;
        }
        rule->use_count++;
        if (!rule->layout.handle)
            continue;
        event.elapsed_ns = survey_elapsed_ns(survey, event.record.time_ns);
        event.time_ns = clock_map_ns(&survey->clock, event.elapsed_ns);
        rank->now_ns = event.time_ns;
        if (likely(event.time_ns <= until_ns) || can_affect_earlier_times(rank, &event))
            rule->layout.handle(rank, &event);
    }
    return true;
}

static int compare_codes(const void *left, const void *right)
{
    return COMPARE(((const struct code_count *)left)->code,
                   ((const struct code_count *)right)->code);
}

void decoder_list_codes(const struct decoder *decoder, struct trace *trace)
{
    struct buffer all = { 0 };
    struct code_count *last = NULL;

    for (const struct rule *rule = decoder->rules + 1; rule->layout.code; rule++)
        if (rule->use_count)
            BUFFER_ADD(&all, struct code_count, rule->layout.code, rule->use_count);
    BUFFER_FOR_EACH (struct stranger *, stranger, &decoder->strangers)
        BUFFER_ADD(&all, struct code_count, (*stranger)->code, (*stranger)->count);
    buffer_sort(&all, sizeof(struct code_count), compare_codes);
    BUFFER_FOR_EACH (struct code_count, item, &all) {
        if (!last || last->code != item->code)
            last = BUFFER_ADD(&trace->code_counts, struct code_count, item->code);
        last->count += item->count;
    }
    buffer_free(&all);
}

void decoder_report(const struct decoder *decoder)
{
    char list[STRANGERS_SHOWN * 64 + 16];
    uint64_t total = 0;
    size_t shown = 0;
    int length = 0;

    BUFFER_FOR_EACH (struct stranger *, each, &decoder->strangers) {
        const struct stranger *stranger = *each;

        total += stranger->count;
        if (shown < STRANGERS_SHOWN)
            length += sprintf(list + length, ", %" PRIu64 " of code 0x%x with %u words",
                              stranger->count, stranger->code, stranger->word_count);
        else if (shown == STRANGERS_SHOWN)
            length += sprintf(list + length, ", ...");
        shown++;
    }
    if (total > 0)
        log_warning("%" PRIu64 " event%s not understood, and left out: %s", total,
                    total == 1 ? " was" : "s were", list + 2);
}
