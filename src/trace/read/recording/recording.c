/* Reads the ranks of a recording one after the other, a block for each batch. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/log.h"
#include "trace/read/reader.h"
#include "trace/read/recording/decoder.h"

enum {
    FILES_NAMED_MAX = 8
};

struct recording_reader {
    struct reader reader;
    struct trace *trace;
    struct rank_file *files; /* by rank */
    size_t file_count;
    size_t unreadable_count;
    struct id_map machines;
    struct buffer machine_list; /* struct machine * */
    uint64_t unknown_count;
};

struct rank_reader {
    struct recording_reader *run;
    struct rank_file *file;
    struct rank_decoder decoder;
    size_t next_place;
    struct block block;
};

#define FIELD_LABEL(trace, field)                                                                  \
    label_from_bytes(&(trace)->labels, field, strnlen(field, sizeof(field)))

/* ---- Reading ---- */

static struct machine *machine_of(struct recording_reader *self, const struct run_facts *facts)
{
    uintptr_t key = (uintptr_t)FIELD_LABEL(self->trace, facts->boot_id);
    struct machine *machine = id_map_get(&self->machines, key);

    if (!machine) {
        machine = trace_allocate(self->trace, sizeof *machine);
        *machine = (struct machine){ trace_add_machine(self->trace,
                                                       FIELD_LABEL(self->trace, facts->host)) };
        id_map_put(&self->machines, key, machine);
        BUFFER_ADD(&self->machine_list, struct machine *, machine);
    }
    return machine;
}

static void add_rank(struct recording_reader *self, const struct run_facts *facts)
{
    struct trace *trace = self->trace;
    struct rank *rank = trace_add_rank(trace, facts->rank, FIELD_LABEL(trace, facts->host));

    rank->begin_ns = time_since(trace->origin_ns, facts->start_ns);
    rank->machine = (uint32_t)machine_of(self, facts)->track->id;
}

static void *open_rank(struct reader *reader, struct rank *rank)
{
    struct recording_reader *run = (struct recording_reader *)reader;
    struct rank_reader *self = must_have(malloc(sizeof *self));

    self->run = run;
    self->file = &run->files[rank->index];
    self->decoder =
        (struct rank_decoder){ rank,
                               BUFFER_ITEMS(&run->machine_list, struct machine *)[rank->machine],
                               run->trace->origin_ns };
    self->next_place = 0;
    rank_file_index(self->file);
    return self;
}

static void read_block(struct rank_reader *self, struct rank_file *file)
{
    const struct block_place *place =
        &BUFFER_ITEMS(&file->places, struct block_place)[self->next_place];
    size_t count = rank_file_read(file, place, &self->block);

    if (self->next_place++ > 0 && place[-1].home != place->home)
        rank_decoder_break(&self->decoder, true);
    else if (self->next_place > 1 && place[-1].sequence + 1 != place->sequence)
        rank_decoder_break(&self->decoder, false);

    bool makes_sense = rank_decoder_take(&self->decoder, self->block.words, count);
    if (!makes_sense)
        rank_file_note_damage(file, place->index);
    if (!makes_sense || count < place->used)
        rank_decoder_break(&self->decoder, false);
}

static enum batch_status fill(void *any, struct batch *batch)
{
    struct rank_reader *self = any;
    struct rank_file *file = self->file;
    size_t place_count = BUFFER_COUNT(&file->places, struct block_place);

    self->decoder.out = &batch->topics[TOPIC_TIMELINE];
    if (batch->number == 0)
        rank_decoder_begin(&self->decoder);
    if (self->next_place < place_count)
        read_block(self, file);
    if (self->next_place < place_count)
        return BATCH_MORE;
    rank_decoder_end(&self->decoder);
    rank_file_excuse_if_live(file);
    self->run->unknown_count += self->decoder.unknown_count;
    rank_file_free(file);
    return BATCH_LAST;
}

static void close_rank(void *any)
{
    struct rank_reader *self = any;

    rank_decoder_free(&self->decoder);
    free(self);
}

/* ---- Reporting ---- */

/* Gives whether something is missing from it. */
static bool report_file(const struct rank_file *file, const struct rank *facts, bool is_named)
{
    struct trace *trace = facts->trace;
    const char *path = file->input.path;
    const char *lost = file->header.troubles[TROUBLE_LOST_RECORDS];
    bool is_damaged = file->damage_count > 0 || file->input.problem[0];

    if (is_named && file->input.problem[0])
        trace_log_error(trace, "%s: %s", path, file->input.problem);
    if (is_named && file->first_damage)
        trace_log_error(trace,
                        "%s: damaged or cut short at byte %" PRIu64 "; places lost: %" PRIu64, path,
                        file->first_damage, file->damage_count);
    else if (is_named && file->damage_count)
        trace_log_error(trace, "%s: cut short or damaged; some of its blocks are missing", path);
    if (is_named && file->is_live)
        trace_log_warning(trace, "%s is still being written", path);
    else if (is_named && !is_damaged && !facts->has_exit_status && !*lost)
        trace_log_warning(trace, "%s has no end: tally record was killed, or is still running",
                          path);
    return is_damaged || *lost || file->is_live || !facts->has_exit_status;
}

static void note_clocks(struct recording_reader *self)
{
    struct trace *trace = self->trace;
    int64_t worst_ns = 0;

    for (size_t i = 0; i < self->file_count; i++) {
        const struct run_facts *facts = &self->files[i].header.facts;

        worst_ns = MAX(worst_ns, facts->clock_error_ns);
        if (facts->clock_error_ns < 0)
            trace_note(
                trace, facts->rank,
                label_from_format(&trace->labels,
                                  "nothing keeps the host's clock right, so the timeline may "
                                  "be shifted against the others; lengths are not affected"));
    }
    if (worst_ns > 0)
        trace_note(trace, NO_RANK,
                   label_from_format(&trace->labels,
                                     "by NTP, the hosts' clocks agree within %.3f ms",
                                     2 * (double)worst_ns / NS_PER_MS));
}

static size_t report_missing_ranks(const struct recording_reader *self)
{
    const struct run_facts *last = &self->files[self->file_count - 1].header.facts;

    return warn_of_missing_ranks(self->trace, self->file_count,
                                 MAX(last->rank_count, last->rank + 1));
}

static bool finish(struct reader *reader)
{
    struct recording_reader *self = (struct recording_reader *)reader;
    struct trace *trace = self->trace;
    bool is_whole = self->unreadable_count == 0;
    size_t short_count = 0;

    for (size_t i = 0; i < self->file_count; i++) {
        const struct rank_file *file = &self->files[i];
        const struct rank *facts = trace->ranks[i];
        const struct label *lost = FIELD_LABEL(trace, file->header.troubles[TROUBLE_LOST_RECORDS]);
        bool is_named = short_count < FILES_NAMED_MAX;

        short_count += report_file(file, facts, is_named);
        if (is_named && lost->length > 0)
            trace_log_error(trace, "%s: %s", file->input.path, lost->text);
        trace_note(trace, facts->number,
                   FIELD_LABEL(trace, file->header.troubles[TROUBLE_LOST_EVENTS]));
        is_whole &= file->damage_count == 0 && !file->input.problem[0] && lost->length == 0;
    }
    if (short_count > FILES_NAMED_MAX)
        trace_log_error(trace, "more files that lack something: %zu",
                        short_count - FILES_NAMED_MAX);
    if (self->unknown_count)
        trace_log_note(trace, "records of a newer Tally, which are passed over: %" PRIu64,
                       self->unknown_count);
    if (trace->machine_count > 1)
        note_clocks(self);
    trace->is_partial = report_missing_ranks(self) > 0 || short_count > 0 || !is_whole;
    return is_whole;
}

/* ---- Opening ---- */

static void close_reader(struct reader *reader)
{
    struct recording_reader *self = (struct recording_reader *)reader;

    for (size_t i = 0; i < self->file_count; i++)
        rank_file_free(&self->files[i]);
    BUFFER_FOR_EACH (struct machine *, machine, &self->machine_list)
        buffer_free(&(*machine)->covered);
    buffer_free(&self->machine_list);
    id_map_free(&self->machines);
    free(self->files);
    free(self);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct rank_file *a = left;
    const struct rank_file *b = right;
    int order = COMPARE(a->header.facts.rank, b->header.facts.rank);

    return order ? order : strcmp(a->input.path, b->input.path);
}

static bool is_one_run(const struct recording_reader *self)
{
    for (const struct rank_file *file = self->files + 1; file < self->files + self->file_count;
         file++) {
        const struct run_facts *facts = &file->header.facts;

        if (facts->run != file[-1].header.facts.run)
            return !log_error("%s and %s are of different runs", file[-1].input.path,
                              file->input.path);
        if (facts->rank == file[-1].header.facts.rank)
            return !log_error("%s and %s are both rank %d", file[-1].input.path, file->input.path,
                              facts->rank);
    }
    return self->file_count > 0;
}

static struct reader *open_reader(const struct reading_request *request)
{
    struct recording_reader *self = must_have(calloc(1, sizeof *self));
    struct trace *trace = request->trace;

    /* A machine's samples count for the first rank that has them, so the ranks are read in order.
     */
    self->reader = (struct reader){ .is_sequential = true,
                                    .open_rank = open_rank,
                                    .fill = fill,
                                    .close_rank = close_rank,
                                    .finish = finish,
                                    .close = close_reader };
    self->trace = trace;
    self->files = must_have(calloc(request->path_count + 1, sizeof *self->files));
    trace->origin_ns = INT64_MAX;
    for (size_t i = 0; i < request->path_count; i++) {
        struct rank_file *file = &self->files[self->file_count];

        *file = (struct rank_file){ .input = { request->paths[i], .fd = -1 } };
        if (!rank_file_open(file, request->spool)) {
            trace_log_error(trace, "%s: %s", file->input.path, file->input.problem);
            rank_file_free(file);
            self->unreadable_count++;
            continue;
        }
        self->file_count++;
        self->reader.byte_count += file->input.size;
        trace->origin_ns = MIN(trace->origin_ns, file->header.facts.start_ns);
    }
    qsort(self->files, self->file_count, sizeof *self->files, compare_ranks);
    if (!is_one_run(self)) {
        close_reader(&self->reader);
        return NULL;
    }
    for (size_t i = 0; i < self->file_count; i++)
        add_rank(self, &self->files[i].header.facts);
    trace->command = FIELD_LABEL(trace, self->files[0].header.facts.command);
    return &self->reader;
}

static bool recognises(const char *path, const char *head)
{
    (void)path;
    return strncmp(head, RECORDING_MAGIC, strlen(RECORDING_MAGIC)) == 0;
}

const struct input_format recording_format = {
    .key = "recording",
    .title = "a recording",
    .description = "a recording",
    .name_pattern = "*" RECORDING_SUFFIX "?(.gz|.zst)",
    .name_example = "rank-*" RECORDING_SUFFIX,
    .recognises = recognises,
    .topics = WHOLE_MODEL,
    .has_times = true,
    .has_counters = true,
    .open = open_reader,
};
