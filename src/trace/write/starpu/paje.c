/* paje.trace: StarPU's timeline. Each put_ function here puts a tab before its field. */
#include "trace/starpu/vocabulary.h"
#include "trace/write/starpu/paje_header.h"
#include "trace/write/starpu/text_cache.h"

struct printer {
    struct buffer *out;
    const struct trace *trace;
    const struct paje_names *names;
    struct text_cache cache;
};

static void put_integer(struct buffer *out, int64_t number)
{
    put_char(out, '\t');
    put_signed(out, number);
}

static void put_address(struct buffer *out, uint64_t address, unsigned width)
{
    put_char(out, '\t');
    put_hex(out, address, width);
}

static void put_track(const struct printer *printer, uint32_t track)
{
    put_char(printer->out, '\t');
    put_label(printer->out, printer->names->tracks[track], flatten);
}

static const struct track *track_of(const struct printer *printer, const struct entry *entry)
{
    return printer->trace->tracks[entry->track];
}

static struct prefix prefix_for(const struct printer *printer, const struct entry *entry)
{
    return prefix_of(printer->trace, shown_rank(track_of(printer, entry)->rank));
}

/* ---- Tracks, states and variables ---- */

static void write_track_begin(struct printer *printer, const struct entry *entry)
{
    const struct track *track = track_of(printer, entry);

    begin_line(printer->out, "7", entry->time_ns);
    put_track(printer, entry->track);
    put_word(printer->out, track_names[track->kind].alias);
    put_track(printer, track->parent->number);
    put_word(printer->out, prefix_for(printer, entry).text);
    put(printer->out, track->name->text);
}

static void write_track_end(struct printer *printer, const struct entry *entry)
{
    begin_line(printer->out, "8", entry->time_ns);
    put_track(printer, entry->track);
    put_word(printer->out, track_names[track_of(printer, entry)->kind].alias);
}

/* The track and the type, and the state if one is entered. */
static NOINLINE void put_subject_anew(struct printer *printer, const struct entry *entry)
{
    size_t begin = printer->out->length;

    put_track(printer, entry->track);
    if (entry->kind == ENTRY_VARIABLE)
        put_word(printer->out, variable_names[entry->what].alias);
    else
        put_word(printer->out, track_names[track_of(printer, entry)->kind].state_alias);
    if (entry->kind != ENTRY_VARIABLE && entry->kind != ENTRY_POP)
        put_word(printer->out, state_names[entry->what].alias);
    text_cache_store(&printer->cache, entry, printer->out, begin);
}

static ALWAYS_INLINE void put_subject(struct printer *printer, const struct entry *entry)
{
    if (!text_cache_put(&printer->cache, entry, printer->out))
        put_subject_anew(printer, entry);
}

static ALWAYS_INLINE void write_state(struct printer *printer, const struct entry *entry)
{
    char number[] = { '1', (char)('0' + entry->kind - ENTRY_SET), '\t' };

    buffer_append(printer->out, number, sizeof number);
    put_millionths(printer->out, entry->time_ns);
    put_subject(printer, entry);
}

static void write_state_in_job(struct printer *printer, const struct entry *entry)
{
    begin_line(printer->out, "26", entry->time_ns);
    put_subject(printer, entry);
    put_number(printer->out, ((const struct number_entry *)entry)->number);
}

static void write_variable(struct printer *printer, const struct entry *entry)
{
    begin_line(printer->out, "13", entry->time_ns);
    put_subject(printer, entry);
    put_char(printer->out, '\t');
    put_real(printer->out, ((const struct variable_entry *)entry)->value);
}

/* ---- Tasks ---- */

static void begin_task_line(struct printer *printer, const char *number,
                            const struct task_entry *task, uint64_t context)
{
    begin_line(printer->out, number, task->entry.time_ns);
    put_track(printer, task->entry.track);
    put(printer->out, context ? "\tCtx" : "\tWS");
    if (context)
        put_unsigned(printer->out, context);
    put_quoted(printer->out, printer->names->tasks[task->kind->number]);
}

static void write_task(struct printer *printer, const struct entry *entry)
{
    const struct task_entry *task = (const struct task_entry *)entry;

    begin_task_line(printer, "10", task, 0);
    if (!task->context)
        return;
    put_char(printer->out, '\n');
    begin_task_line(printer, "10", task, task->context);
}

static void put_common_details(struct printer *printer, const struct details_entry *details)
{
    struct buffer *out = printer->out;
    struct prefix prefix = prefix_for(printer, &details->task.entry);

    put_number(out, details->size);

    size_t parameters = out->length + 1;
    put_quoted(out, details->parameters);
    for (; parameters < out->length; parameters++)
        if (out->bytes[parameters] == ' ')
            out->bytes[parameters] = '_';
    put_address(out, details->footprint, 8);
    put_address(out, details->tag, 16);
    put_char(out, '\t');
    put_job(out, &prefix, details->job);
    put_char(out, '\t');
    put_job(out, &prefix, details->submit_order);
}

static void write_details(struct printer *printer, const struct entry *entry)
{
    const struct details_entry *details = (const struct details_entry *)entry;
    struct buffer *out = printer->out;

    begin_task_line(printer, "20", &details->task, 0);
    put_common_details(printer, details);
    /* This field is unsigned in StarPU's format. */
    put_number(out, (uint64_t)details->priority);
    put_char(out, '\t');
    put_millionths(out, (int64_t)details->kflops);
    put_integer(out, details->written.x);
    put_integer(out, details->written.y);
    put_integer(out, details->iteration);
    put_integer(out, details->subiteration);
    put_quoted(out, details->numa_nodes);
    if (!details->task.context)
        return;
    put_char(out, '\n');
    begin_task_line(printer, "21", &details->task, details->task.context);
    put_common_details(printer, details);
}

/* ---- Points ---- */

static void begin_point_line(struct printer *printer, const char *number, const struct entry *entry)
{
    begin_line(printer->out, number, entry->time_ns);
    put_word(printer->out, point_names[entry->what].alias);
    put_track(printer, entry->track);
}

static void write_number(struct printer *printer, const struct entry *entry)
{
    uint64_t number = ((const struct number_entry *)entry)->number;

    begin_point_line(printer, "9", entry);
    if (entry->kind == ENTRY_ADDRESS)
        put_address(printer->out, number, 1);
    else if (entry->what == POINT_TASK_PUSH || entry->what == POINT_TASK_POP)
        put_integer(printer->out, (int64_t)number);
    else
        put_number(printer->out, number);
}

static void write_text(struct printer *printer, const struct entry *entry)
{
    begin_point_line(printer, "9", entry);
    put_quoted(printer->out, ((const struct text_entry *)entry)->text);
}

static void write_checkpoint(struct printer *printer, const struct entry *entry)
{
    const struct checkpoint_entry *checkpoint = (const struct checkpoint_entry *)entry;

    begin_point_line(printer, "25", entry);
    put_number(printer->out, 0);
    put_integer(printer->out, checkpoint->instance);
    put_integer(printer->out, checkpoint->domain);
}

static void write_memory(struct printer *printer, const struct entry *entry)
{
    const struct memory_entry *memory = (const struct memory_entry *)entry;

    begin_point_line(printer, "22", entry);
    put_address(printer->out, memory->request, 1);
    put_address(printer->out, memory->handle, 1);
    put_number(printer->out, memory->info);
    put_number(printer->out, memory->size);
    put_word(printer->out, prefix_for(printer, entry).text);
    put(printer->out, "mm");
    put_signed(printer->out, memory->other_node);
}

/* ---- Links ---- */

static void begin_link_line(struct printer *printer, const char *number, const struct entry *entry)
{
    const struct link_entry *link = (const struct link_entry *)entry;
    bool is_message = entry->what == LINK_MESSAGE;
    const struct track *container =
        is_message ? printer->trace->root : track_of(printer, entry)->rank->track;

    begin_line(printer->out, number, entry->time_ns);
    put_word(printer->out, link_names[entry->what].alias);
    put_track(printer, container->number);
    put_number(printer->out, link->size);
    put_track(printer, entry->track);
    if (entry->what == LINK_STEAL)
        put(printer->out, "\tsteal_");
    else
        put(printer->out, is_message ? "\tmpicom_" : "\tcom_");
    put_unsigned(printer->out, link->key);
}

static void put_payload(struct buffer *out, const struct payload *payload)
{
    put_address(out, payload->handle, 1);
    /* pj_dump misreads an empty string unless it ends the line. */
    if (payload->name && payload->name->length > 0)
        put_quoted(out, payload->name);
    else
        put(out, "\t\"noname\"");
    put_integer(out, payload->place.x);
    put_integer(out, payload->place.y);
}

static void write_link_begin(struct printer *printer, const struct entry *entry)
{
    const struct link_begin_entry *begin = (const struct link_begin_entry *)entry;

    if (entry->what == LINK_STEAL) {
        begin_link_line(printer, "18", entry);
        return;
    }
    begin_link_line(printer, entry->what == LINK_MESSAGE ? "23" : "24", entry);
    if (entry->what == LINK_MESSAGE) {
        put_integer(printer->out, begin->tag);
        put_word(printer->out, message_type_name(begin->type));
        put_integer(printer->out, begin->priority);
    }
    put_payload(printer->out, &begin->payload);
}

static void write_link_end(struct printer *printer, const struct entry *entry)
{
    begin_link_line(printer, "19", entry);
}

/* ---- Batches ---- */

/* A kind of entry that has no line. */
static const unsigned LEFT_OUT = ENTRY_TASK_END;

/* Leaves out the states of a pause, and pops with nothing to pop. Only the sorted timeline shows
 * which those are. */
static void filter_batch(struct writing *writing, struct batch *batch)
{
    enum effect {
        NONE,
        REPLACES,
        PUSHES,
        POPS
    };
    static const uint8_t effects[STARPU_ENTRY_KIND_COUNT] = {
        [ENTRY_SET] = REPLACES,     [ENTRY_SET_IN_JOB] = REPLACES, [ENTRY_TASK] = REPLACES,
        [ENTRY_DETAILS] = REPLACES, [ENTRY_PUSH] = PUSHES,         [ENTRY_POP] = POPS,
    };
    static const int8_t changes[] = { [REPLACES] = 1, [PUSHES] = 1, [POPS] = -1 };
    int64_t *depths = ((struct paje_names *)writing->state)->depths;

    FOR_EACH_ENTRY (entry, &batch->topics[TOPIC_STARPU_TIMELINE]) {
        uint8_t effect = effects[entry->kind];
        int64_t depth = depths[entry->track] * (effect != REPLACES) + changes[effect];

        if (unlikely(depth < 0 || entry->flags & ENTRY_PAUSED))
            ((struct entry *)entry)->kind = LEFT_OUT;
        else
            depths[entry->track] = depth;
    }
}

static void write_batch(const struct writing *writing, const struct batch *batch,
                        struct buffer *out)
{
    static void (*const write_entry[STARPU_ENTRY_KIND_COUNT])(struct printer *,
                                                              const struct entry *) = {
        [ENTRY_TRACK_BEGIN] = write_track_begin,
        [ENTRY_TRACK_END] = write_track_end,
        [ENTRY_SET_IN_JOB] = write_state_in_job,
        [ENTRY_TASK] = write_task,
        [ENTRY_DETAILS] = write_details,
        [ENTRY_VARIABLE] = write_variable,
        [ENTRY_NUMBER] = write_number,
        [ENTRY_ADDRESS] = write_number,
        [ENTRY_TEXT] = write_text,
        [ENTRY_CHECKPOINT] = write_checkpoint,
        [ENTRY_MEMORY] = write_memory,
        [ENTRY_LINK_BEGIN] = write_link_begin,
        [ENTRY_LINK_END] = write_link_end,
    };
    struct printer printer;

    printer.out = out;
    printer.trace = writing->trace;
    printer.names = writing->state;
    text_cache_init(&printer.cache);
    FOR_EACH_ENTRY (entry, &batch->topics[TOPIC_STARPU_TIMELINE]) {
        if (likely(entry->kind >= ENTRY_SET && entry->kind <= ENTRY_POP))
            write_state(&printer, entry);
        else if (write_entry[entry->kind])
            write_entry[entry->kind](&printer, entry);
        else
            continue;
        put_char(out, '\n');
    }
}

const struct writer starpu_paje_writer = { .name = "paje",
                                           .file_name = "paje.trace",
                                           .topics = TOPIC_BIT(TOPIC_STARPU_TIMELINE),
                                           .order = BY_TIME,
                                           .sorted_topic = TOPIC_STARPU_TIMELINE,
                                           .begin = paje_begin,
                                           .filter = filter_batch,
                                           .write = write_batch,
                                           .end = paje_end };
