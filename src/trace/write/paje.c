/* paje.trace: the timeline. Each put_ function here puts a tab before its field. */
#include "trace/write/memo.h"
#include "trace/write/paje_header.h"
#include "trace/write/vocabulary.h"

struct page {
    struct buffer *out;
    const struct trace *trace;
    const struct paje_names *names;
    struct memo memo;
};

static ALWAYS_INLINE void begin_line(struct buffer *out, const char *number, int64_t time_ns)
{
    put(out, number);
    put_char(out, '\t');
    put_millionths(out, time_ns);
}

static void put_word(struct buffer *out, const char *word)
{
    put_char(out, '\t');
    put(out, word);
}

static void put_number(struct buffer *out, uint64_t number)
{
    put_char(out, '\t');
    put_unsigned(out, number);
}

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

static void put_quoted(struct buffer *out, const struct label *text)
{
    put(out, "\t\"");
    put_label(out, text, paje_escape);
    put_char(out, '"');
}

static void put_track(const struct page *page, uint32_t track)
{
    put_char(page->out, '\t');
    put_label(page->out, page->names->tracks[track], flatten);
}

static const struct track *track_of(const struct page *page, const struct entry *entry)
{
    return &page->trace->tracks[entry->track];
}

static struct prefix prefix_for(const struct page *page, const struct entry *entry)
{
    return prefix_of(page->trace, track_of(page, entry)->rank);
}

/* ---- Tracks, states and variables ---- */

static void write_track_begin(struct page *page, const struct entry *entry)
{
    const struct track *track = track_of(page, entry);

    begin_line(page->out, "7", entry->time_ns);
    put_track(page, entry->track);
    put_word(page->out, track_words[track->kind].alias);
    put_track(page, track->parent);
    put_word(page->out, prefix_for(page, entry).text);
    put(page->out, track->name->text);
}

static void write_track_end(struct page *page, const struct entry *entry)
{
    begin_line(page->out, "8", entry->time_ns);
    put_track(page, entry->track);
    put_word(page->out, track_words[track_of(page, entry)->kind].alias);
}

/* The track and the type, and the state if one is entered. */
static NOINLINE void put_subject_anew(struct page *page, const struct entry *entry)
{
    size_t begin = page->out->length;

    put_track(page, entry->track);
    if (entry->kind == ENTRY_VARIABLE)
        put_word(page->out, variable_words[entry->what].alias);
    else
        put_word(page->out, track_words[track_of(page, entry)->kind].state_alias);
    if (entry->kind != ENTRY_VARIABLE && entry->kind != ENTRY_POP)
        put_word(page->out, state_words[entry->what].alias);
    memo_store(&page->memo, entry, page->out, begin);
}

static ALWAYS_INLINE void put_subject(struct page *page, const struct entry *entry)
{
    if (!memo_recall(&page->memo, entry, page->out))
        put_subject_anew(page, entry);
}

static ALWAYS_INLINE void write_state(struct page *page, const struct entry *entry)
{
    char number[] = { '1', (char)('0' + entry->kind - ENTRY_SET), '\t' };

    buffer_append(page->out, number, sizeof number);
    put_millionths(page->out, entry->time_ns);
    put_subject(page, entry);
}

static void write_state_in_job(struct page *page, const struct entry *entry)
{
    begin_line(page->out, "26", entry->time_ns);
    put_subject(page, entry);
    put_number(page->out, ((const struct number_entry *)entry)->number);
}

static void write_variable(struct page *page, const struct entry *entry)
{
    begin_line(page->out, "13", entry->time_ns);
    put_subject(page, entry);
    put_char(page->out, '\t');
    put_real(page->out, ((const struct variable_entry *)entry)->value);
}

/* ---- Tasks ---- */

static void begin_task_line(struct page *page, const char *number, const struct task_entry *task,
                            uint64_t context)
{
    begin_line(page->out, number, task->entry.time_ns);
    put_track(page, task->entry.track);
    put(page->out, context ? "\tCtx" : "\tWS");
    if (context)
        put_unsigned(page->out, context);
    put_quoted(page->out, page->names->task_kinds[task->kind->index]);
}

static void write_task(struct page *page, const struct entry *entry)
{
    const struct task_entry *task = (const struct task_entry *)entry;

    begin_task_line(page, "10", task, 0);
    if (!task->context)
        return;
    put_char(page->out, '\n');
    begin_task_line(page, "10", task, task->context);
}

static void put_common_details(struct page *page, const struct details_entry *details)
{
    struct buffer *out = page->out;
    struct prefix prefix = prefix_for(page, &details->task.entry);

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

static void write_details(struct page *page, const struct entry *entry)
{
    const struct details_entry *details = (const struct details_entry *)entry;
    struct buffer *out = page->out;

    begin_task_line(page, "20", &details->task, 0);
    put_common_details(page, details);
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
    begin_task_line(page, "21", &details->task, details->task.context);
    put_common_details(page, details);
}

/* ---- What recordings have ---- */

static void write_region(struct page *page, const struct entry *entry)
{
    begin_line(page->out, "11", entry->time_ns);
    put_track(page, entry->track);
    put_word(page->out, track_words[TRACK_USER_THREAD].state_alias);
    put_quoted(page->out, page->names->task_kinds[((const struct task_entry *)entry)->kind->index]);
}

static void write_sample(struct page *page, const struct entry *entry)
{
    const struct count_entry *sample = (const struct count_entry *)entry;

    begin_line(page->out, "13", entry->time_ns);
    put_track(page, entry->track);
    put_format(page->out, "\tcounter%u\t", sample->counter->index);
    put_real(page->out, sample_value(sample));
}

/* Paje has no place for a region's counts, nor a way to say that there is no value. */
static bool has_line(const struct entry *entry)
{
    if (entry->kind == ENTRY_SAMPLE)
        return ((const struct count_entry *)entry)->count != NO_COUNT;
    return entry->kind != ENTRY_COUNT;
}

/* ---- Points ---- */

static void begin_point_line(struct page *page, const char *number, const struct entry *entry)
{
    begin_line(page->out, number, entry->time_ns);
    put_word(page->out, point_words[entry->what].alias);
    put_track(page, entry->track);
}

static void write_number(struct page *page, const struct entry *entry)
{
    uint64_t number = ((const struct number_entry *)entry)->number;

    begin_point_line(page, "9", entry);
    if (entry->kind == ENTRY_ADDRESS)
        put_address(page->out, number, 1);
    else if (entry->what == POINT_TASK_PUSH || entry->what == POINT_TASK_POP)
        put_integer(page->out, (int64_t)number);
    else
        put_number(page->out, number);
}

static void write_text(struct page *page, const struct entry *entry)
{
    begin_point_line(page, "9", entry);
    put_quoted(page->out, ((const struct text_entry *)entry)->text);
}

static void write_checkpoint(struct page *page, const struct entry *entry)
{
    const struct checkpoint_entry *checkpoint = (const struct checkpoint_entry *)entry;

    begin_point_line(page, "25", entry);
    put_number(page->out, 0);
    put_integer(page->out, checkpoint->instance);
    put_integer(page->out, checkpoint->domain);
}

static void write_memory(struct page *page, const struct entry *entry)
{
    const struct memory_entry *memory = (const struct memory_entry *)entry;

    begin_point_line(page, "22", entry);
    put_address(page->out, memory->request, 1);
    put_address(page->out, memory->handle, 1);
    put_number(page->out, memory->info);
    put_number(page->out, memory->size);
    put_word(page->out, prefix_for(page, entry).text);
    put(page->out, "mm");
    put_signed(page->out, memory->other_node);
}

/* ---- Links ---- */

static void begin_link_line(struct page *page, const char *number, const struct entry *entry)
{
    const struct link_entry *link = (const struct link_entry *)entry;
    bool is_message = entry->what == LINK_MESSAGE;

    begin_line(page->out, number, entry->time_ns);
    put_word(page->out, link_words[entry->what].alias);
    put_track(page, is_message ? RUN_TRACK : track_of(page, entry)->program);
    put_number(page->out, link->size);
    put_track(page, entry->track);
    if (entry->what == LINK_STEAL)
        put(page->out, "\tsteal_");
    else
        put(page->out, is_message ? "\tmpicom_" : "\tcom_");
    put_unsigned(page->out, link->key);
}

static void put_cargo(struct buffer *out, const struct cargo *cargo)
{
    put_address(out, cargo->handle, 1);
    /* pj_dump misreads an empty string unless it ends the line. */
    if (cargo->name && cargo->name->length > 0)
        put_quoted(out, cargo->name);
    else
        put(out, "\t\"noname\"");
    put_integer(out, cargo->place.x);
    put_integer(out, cargo->place.y);
}

static void write_link_begin(struct page *page, const struct entry *entry)
{
    const struct link_begin_entry *begin = (const struct link_begin_entry *)entry;

    if (entry->what == LINK_STEAL) {
        begin_link_line(page, "18", entry);
        return;
    }
    begin_link_line(page, entry->what == LINK_MESSAGE ? "23" : "24", entry);
    if (entry->what == LINK_MESSAGE) {
        put_integer(page->out, begin->tag);
        put_word(page->out, message_type_name(begin->type));
        put_integer(page->out, begin->priority);
    }
    put_cargo(page->out, &begin->cargo);
}

static void write_link_end(struct page *page, const struct entry *entry)
{
    begin_link_line(page, "19", entry);
}

static void write_batch(const struct writing *writing, const struct batch *batch,
                        struct buffer *out)
{
    static void (*const write_entry[ENTRY_KIND_COUNT])(struct page *, const struct entry *) = {
        [ENTRY_TRACK_BEGIN] = write_track_begin,
        [ENTRY_TRACK_END] = write_track_end,
        [ENTRY_SET_IN_JOB] = write_state_in_job,
        [ENTRY_TASK] = write_task,
        [ENTRY_DETAILS] = write_details,
        [ENTRY_REGION] = write_region,
        [ENTRY_VARIABLE] = write_variable,
        [ENTRY_SAMPLE] = write_sample,
        [ENTRY_NUMBER] = write_number,
        [ENTRY_ADDRESS] = write_number,
        [ENTRY_TEXT] = write_text,
        [ENTRY_CHECKPOINT] = write_checkpoint,
        [ENTRY_MEMORY] = write_memory,
        [ENTRY_LINK_BEGIN] = write_link_begin,
        [ENTRY_LINK_END] = write_link_end,
    };
    struct page page;

    page.out = out;
    page.trace = writing->trace;
    page.names = writing->state;
    memo_init(&page.memo);
    FOR_EACH_ENTRY (entry, &batch->topics[TOPIC_TIMELINE]) {
        if (likely(entry->kind >= ENTRY_SET && entry->kind <= ENTRY_POP))
            write_state(&page, entry);
        else if (has_line(entry))
            write_entry[entry->kind](&page, entry);
        else
            continue;
        put_char(out, '\n');
    }
}

const struct writer paje_writer = { .name = "paje",
                                    .file_name = "paje.trace",
                                    .topic = TOPIC_TIMELINE,
                                    .needs_time_order = true,
                                    .begin = paje_begin,
                                    .write = write_batch,
                                    .end = paje_end };
