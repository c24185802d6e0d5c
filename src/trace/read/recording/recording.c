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

    size_t next_file, next_place;
    struct rank_decoder decoder; /* has no trace between ranks */
    uint64_t unknown_count;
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
        machine =
            ARENA_NEW(&self->trace->arena, struct machine, FIELD_LABEL(self->trace, facts->host),
                      (uint32_t)BUFFER_COUNT(&self->machine_list, void *));
        id_map_put(&self->machines, key, machine);
        BUFFER_ADD(&self->machine_list, struct machine *, machine);
    }
    return machine;
}

static void begin_rank(struct recording_reader *self, struct rank_file *file, struct buffer *out)
{
    const struct run_facts *facts = &file->header.facts;
    struct trace *trace = self->trace;

    self->decoder = (struct rank_decoder){
        trace,
        ARENA_NEW(&trace->arena, struct rank_facts, facts->rank, FIELD_LABEL(trace, facts->host),
                  time_since(trace->origin_ns, facts->start_ns)),
        machine_of(self, facts),
        trace->origin_ns,
        .out = out,
    };
    self->decoder.facts->machine = self->decoder.machine->number;
    trace->machine_count = BUFFER_COUNT(&self->machine_list, void *);
    rank_decoder_begin(&self->decoder);
    rank_file_index(file);
    self->next_place = 0;
}

static void read_block(struct recording_reader *self, struct rank_file *file)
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

static enum batch_status fill(struct batch_source *source, struct batch *batch)
{
    struct recording_reader *self = (struct recording_reader *)source;
    struct rank_file *file = &self->files[self->next_file];

    if (self->next_file == self->file_count)
        return BATCH_NONE_LEFT;
    self->decoder.out = &batch->topics[TOPIC_TIMELINE];
    if (!self->decoder.trace) {
        begin_rank(self, file, self->decoder.out);
    } else if (self->next_place < BUFFER_COUNT(&file->places, struct block_place)) {
        read_block(self, file);
    } else {
        rank_decoder_end(&self->decoder);
        rank_file_excuse_if_live(file);
        self->unknown_count += self->decoder.unknown_count;
        rank_decoder_free(&self->decoder);
        rank_file_free(file);
        self->next_file++;
    }
    batch->tracks = self->trace->tracks;
    return BATCH_FILLED;
}

/* ---- Reporting ---- */

/* Gives whether something is missing from it. */
static bool report_file(const struct rank_file *file, const struct rank_facts *facts, bool is_named)
{
    const char *path = file->input.path;
    const char *lost = file->header.troubles[TROUBLE_LOST_RECORDS];
    bool is_damaged = file->damage_count > 0 || file->input.problem[0];

    if (is_named && file->input.problem[0])
        log_error("%s: %s", path, file->input.problem);
    if (is_named && file->first_damage)
        log_error("%s: damaged or cut short at byte %" PRIu64 "; places lost: %" PRIu64, path,
                  file->first_damage, file->damage_count);
    else if (is_named && file->damage_count)
        log_error("%s: cut short or damaged; some of its blocks are missing", path);
    if (is_named && file->is_live)
        log_warning("%s is still being written", path);
    else if (is_named && !is_damaged && !facts->has_exit_status && !*lost)
        log_warning("%s has no end: tally record was killed, or is still running", path);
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
    int *ranks = must_have(calloc(self->file_count + 1, sizeof *ranks));

    for (size_t i = 0; i < self->file_count; i++)
        ranks[i] = self->files[i].header.facts.rank;

    size_t missing =
        warn_of_missing_ranks(ranks, self->file_count, MAX(last->rank_count, last->rank + 1));
    free(ranks);
    return missing;
}

static bool report(struct reader *reader)
{
    struct recording_reader *self = (struct recording_reader *)reader;
    struct trace *trace = self->trace;
    bool is_whole = self->unreadable_count == 0;
    size_t short_count = 0;

    for (size_t i = 0; i < self->file_count; i++) {
        const struct rank_file *file = &self->files[i];
        const struct rank_facts *facts = BUFFER_ITEMS(&trace->ranks, struct rank_facts *)[i];
        const struct label *lost = FIELD_LABEL(trace, file->header.troubles[TROUBLE_LOST_RECORDS]);
        bool is_named = short_count < FILES_NAMED_MAX;

        short_count += report_file(file, facts, is_named);
        if (is_named && lost->length > 0)
            log_error("%s: %s", file->input.path, lost->text);
        trace_note(trace, facts->rank,
                   FIELD_LABEL(trace, file->header.troubles[TROUBLE_LOST_EVENTS]));
        is_whole &= file->damage_count == 0 && !file->input.problem[0] && lost->length == 0;
    }
    if (short_count > FILES_NAMED_MAX)
        log_error("more files that lack something: %zu", short_count - FILES_NAMED_MAX);
    if (self->unknown_count)
        log_note("records of a newer Tally, which are passed over: %" PRIu64, self->unknown_count);
    if (trace->machine_count > 1)
        note_clocks(self);
    trace->is_partial = report_missing_ranks(self) > 0 || short_count > 0 || !is_whole;
    return is_whole;
}

/* ---- Opening ---- */

static void close_reader(struct reader *reader)
{
    struct recording_reader *self = (struct recording_reader *)reader;

    for (size_t i = self->next_file; i < self->file_count; i++)
        rank_file_free(&self->files[i]);
    BUFFER_FOR_EACH (struct machine *, machine, &self->machine_list)
        buffer_free(&(*machine)->covered);
    buffer_free(&self->machine_list);
    id_map_free(&self->machines);
    rank_decoder_free(&self->decoder);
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

struct reader *recording_reader_open(const struct reading_request *request)
{
    struct recording_reader *self = must_have(calloc(1, sizeof *self));
    struct trace *trace = request->trace;

    self->reader = (struct reader){ { fill }, .report = report, .close = close_reader };
    self->trace = trace;
    self->files = must_have(calloc(request->path_count + 1, sizeof *self->files));
    trace->origin_ns = INT64_MAX;
    for (size_t i = 0; i < request->path_count; i++) {
        struct rank_file *file = &self->files[self->file_count];

        *file = (struct rank_file){ .input = { request->paths[i], .fd = -1 } };
        if (!rank_file_open(file, request->spool)) {
            log_error("%s: %s", file->input.path, file->input.problem);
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
    trace_set_ranks(trace, self->file_count, self->files[self->file_count - 1].header.facts.rank);
    trace->command = FIELD_LABEL(trace, self->files[0].header.facts.command);
    return &self->reader;
}
