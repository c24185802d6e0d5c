/* Reads the files that PAPI's regions leave, a file for each batch. They have lengths but no
 * times, so every region is given as beginning at 0. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/progress.h"
#include "base/text.h"
#include "trace/read/papi/report_file.h"
#include "trace/read/reader.h"

static const int64_t LENGTH_MAX_NS = 1LL << 60;

struct papi_file {
    const char *path;
    int rank;
};

struct papi_reader {
    struct reader reader;
    struct reading_request request;
    struct papi_file *files;
    size_t next_file;
    size_t read_count;
    const struct label *run; /* that the files name, or NULL */
    const char *run_path;

    /* Of the file at hand. */
    const struct papi_node *definitions;
    struct buffer
        counters; /* const struct counter *: for each definition, or NULL until it is used */
    int64_t mhz;
    struct buffer *out;
    uint32_t track;
    struct buffer open; /* struct open_region */
};

struct open_region {
    const char *id;
    const struct papi_node *region;
    int64_t length_ns;
};

static const struct label *label_of(struct papi_reader *self, const char *text)
{
    return label_from_bytes(&self->request.trace->labels, text, strlen(text));
}

/* Only the name tells. It may be of one kind of core, as in cpu_atom/PAPI_BR_UCN/. */
static bool is_preset(const char *name)
{
    return strstr(name, "PAPI_") == name || strstr(name, "/PAPI_");
}

static const struct counter *counter_of(struct papi_reader *self, const char *name)
{
    const struct papi_node *definition = papi_member(self->definitions, name);
    bool is_clock = text_contains(name, "task-clock") || text_contains(name, "cpu-clock");
    struct counter counter = { .name = label_of(self, name),
                               .unit = label_of(self, is_clock ? "ns" : ""),
                               .scale = 1,
                               .is_gauge = papi_file_is_gauge(name, definition),
                               .is_machine_wide = papi_file_is_machine_wide(name, definition),
                               .is_signed = !is_preset(name) };

    return trace_counter(self->request.trace, counter);
}

static void add_count(struct papi_reader *self, const struct open_region *open, const char *event,
                      const struct counter *counter)
{
    struct count_entry count = { { open->length_ns, self->track, ENTRY_COUNT }, counter };

    if (!papi_file_number(papi_member(open->region, event), &count.count))
        count.count = NO_COUNT;
    buffer_append(self->out, &count, sizeof count);
}

/* ---- PAPI 7: each call ---- */

static void end_region(struct papi_reader *self)
{
    self->open.length -= sizeof(struct open_region);

    const struct open_region *open = (struct open_region *)(self->open.bytes + self->open.length);
    const struct counter **counter = BUFFER_ITEMS(&self->counters, const struct counter *);
    PAPI_FOR_EACH (definition, self->definitions) {
        if (!*counter)
            *counter = counter_of(self, definition->key);
        add_count(self, open, definition->key, *counter++);
    }
    BUFFER_ADD(self->out, struct entry, open->length_ns, self->track, ENTRY_POP);
}

static bool is_in_innermost(const struct papi_reader *self, const struct papi_node *region)
{
    const struct open_region *end = (struct open_region *)(self->open.bytes + self->open.length);

    return papi_file_has_text(region, "parent_region_id", end[-1].id);
}

/* A thread's regions are in the order in which they began. */
static bool read_calls(struct papi_reader *self, const struct papi_node *regions)
{
    bool is_well = true;

    PAPI_FOR_EACH (at, regions) {
        struct open_region open = { at->key, at };
        const char *name = papi_text(papi_member(open.region, "name"));

        is_well = name &&
                  papi_file_number(papi_member(open.region, "real_time_nsec"), &open.length_ns) &&
                  open.length_ns >= 0 && open.length_ns < LENGTH_MAX_NS;
        while (self->open.length > 0 && !is_in_innermost(self, open.region))
            end_region(self);
        if (!is_well)
            break;
        buffer_append(&self->open, &open, sizeof open);
        BUFFER_ADD(self->out, struct task_entry, { 0, self->track, ENTRY_REGION },
                   trace_task_kind(self->request.trace, label_of(self, name), NO_COLOUR));
    }
    while (self->open.length > 0)
        end_region(self);
    return is_well;
}

/* ---- PAPI 6: the sums over the calls of each name, with cycles for their time ---- */

static bool read_sum(struct papi_reader *self, const char *name, const struct papi_node *region)
{
    struct trace *trace = self->request.trace;
    struct open_region sum = { .region = region };
    int64_t calls;
    int64_t cycles;

    if (!papi_file_number(papi_member(region, "region_count"), &calls) || calls < 0 ||
        calls > UINT32_MAX || !papi_file_number(papi_member(region, "cycles"), &cycles) ||
        cycles < 0 || self->mhz <= 0 || cycles / self->mhz >= LENGTH_MAX_NS / (int64_t)NS_PER_US)
        return false;
    if (calls == 0)
        return true;
    sum.length_ns = (int64_t)((long double)cycles * NS_PER_US / self->mhz);
    BUFFER_ADD(self->out, struct task_entry,
               { 0, self->track, ENTRY_REGION, .flags = ENTRY_SUMMED },
               trace_task_kind(trace, label_of(self, name), NO_COLOUR), (uint64_t)calls);
    PAPI_FOR_EACH (at, region)
        if (strcmp(at->key, "region_count") != 0 && strcmp(at->key, "cycles") != 0)
            add_count(self, &sum, at->key, counter_of(self, at->key));
    BUFFER_ADD(self->out, struct entry, sum.length_ns, self->track, ENTRY_POP);
    trace_note(trace, NO_RANK,
               label_of(self, "PAPI 6 does not say which regions are inside which or which events "
                              "were given as instant, and its times "
                              "are estimates from cycles and the CPU's nominal rate"));
    return true;
}

static bool read_sums(struct papi_reader *self, const struct papi_node *regions)
{
    bool is_well = true;

    PAPI_FOR_EACH (item, regions) {
        const struct papi_node *only = papi_next(item, NULL);

        is_well = is_well && only && read_sum(self, only->key, only);
    }
    return is_well;
}

/* ---- Files ---- */

static bool read_thread(struct papi_reader *self, uint32_t program, int64_t number,
                        const struct papi_node *thread)
{
    struct trace *trace = self->request.trace;
    const struct papi_node *regions = papi_member(thread, "regions");

    self->track = trace_add_track(
        trace,
        (struct track){ .kind = TRACK_USER_THREAD,
                        .parent = program,
                        .rank = trace->tracks[program].rank,
                        .thread = number,
                        .name = label_from_format(&trace->labels, "Thread%" PRId64, number) });
    return regions && (regions->is_array ? read_sums : read_calls)(self, regions);
}

static bool read_threads(struct papi_reader *self, const struct papi_node *threads, int rank)
{
    struct trace *trace = self->request.trace;
    uint32_t program = trace_add_program(trace, ARENA_NEW(&trace->arena, struct rank_facts, rank));
    bool is_well = true;
    int64_t number = 0;

    PAPI_FOR_EACH (at, threads)
        is_well &= read_thread(self, program, number++, at);
    return is_well;
}

static bool is_of_the_run(struct papi_reader *self, const char *path, const struct papi_node *root)
{
    const char *named = papi_text(papi_member(root, "run"));
    const struct label *run = label_of(self, named ? named : "");

    if (self->run && run != self->run)
        return !log_error("%s and %s are of different runs", self->run_path, path);
    self->run = run;
    self->run_path = path;
    return true;
}

static enum batch_status fill(struct batch_source *source, struct batch *batch)
{
    struct papi_reader *self = (struct papi_reader *)source;

    if (self->next_file == self->request.path_count)
        return self->request.trace->ranks.length > 0 ? BATCH_NONE_LEFT : BATCH_FAILED;

    const struct papi_file *file = &self->files[self->next_file++];
    struct papi_report report;
    const struct papi_node *root = papi_file_read(&report, file->path, self->request.spool);
    const struct papi_node *threads = papi_member(root, "threads");
    enum batch_status status = BATCH_FILLED;

    self->out = &batch->topics[TOPIC_TIMELINE];
    self->definitions = papi_member(root, "event_definitions");
    self->counters.length = 0;
    PAPI_FOR_EACH (definition, self->definitions)
        BUFFER_ADD(&self->counters, const struct counter *, NULL);
    papi_file_number(papi_member(root, "cpu in mhz"), &self->mhz);
    progress_advance(1);
    if (root && !is_of_the_run(self, file->path, root))
        status = BATCH_FAILED;
    else if (root && !read_threads(self, threads, file->rank))
        log_error("%s: a region lacks its name or its time; the rest of its thread is left out",
                  file->path);
    else if (root && papi_text(papi_member(root, "incomplete")))
        log_error("%s: %.300s", file->path, papi_text(papi_member(root, "incomplete")));
    else if (root)
        self->read_count++;
    papi_file_free(&report);
    batch->tracks = self->request.trace->tracks;
    return status;
}

static bool report(struct reader *reader)
{
    struct papi_reader *self = (struct papi_reader *)reader;
    size_t count = self->request.path_count;
    int *ranks = must_have(calloc(count, sizeof *ranks));
    size_t rank_count = 0;
    bool is_whole = self->read_count == count;
    bool is_launched = self->run && self->run->length > 0;

    for (size_t i = 0; i < count && self->files[i].rank < PAPI_FIRST_NUMBER_OF_NO_RANK; i++)
        ranks[rank_count++] = self->files[i].rank;
    self->request.trace->is_partial =
        (rank_count > (is_launched ? 0 : 1) &&
         warn_of_missing_ranks(ranks, rank_count, ranks[rank_count - 1] + 1)) ||
        !is_whole;
    free(ranks);
    return is_whole;
}

static void close_reader(struct reader *reader)
{
    struct papi_reader *self = (struct papi_reader *)reader;

    buffer_free(&self->open);
    buffer_free(&self->counters);
    free(self->files);
    free(self);
}

static int compare_ranks(const void *left, const void *right)
{
    return COMPARE(((const struct papi_file *)left)->rank, ((const struct papi_file *)right)->rank);
}

struct reader *papi_hl_open(const struct reading_request *request)
{
    struct papi_reader *self = must_have(calloc(1, sizeof *self));
    struct papi_file *files = must_have(calloc(request->path_count, sizeof *files));

    *self = (struct papi_reader){ { { fill }, request->path_count, report, close_reader },
                                  *request,
                                  files };
    for (size_t i = 0; i < request->path_count; i++)
        files[i] = (struct papi_file){ request->paths[i],
                                       papi_file_rank(request->paths[i],
                                                      PAPI_FIRST_NUMBER_OF_NO_RANK + (int)i) };
    qsort(files, request->path_count, sizeof *files, compare_ranks);

    int status = 0;
    for (size_t i = 1; i < request->path_count && status == 0; i++)
        if (files[i].rank == files[i - 1].rank)
            status = log_error("%s and %s are both rank %d", files[i - 1].path, files[i].path,
                               files[i].rank);
    if (status != 0) {
        close_reader(&self->reader);
        return NULL;
    }
    trace_set_ranks(request->trace, request->path_count, files[request->path_count - 1].rank);
    return &self->reader;
}
