/* Reads the files that PAPI's regions leave, a file for each rank. They have lengths but no
 * times, so every region is given as beginning at 0. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/command/log.h"
#include "base/command/progress.h"
#include "base/command/thread_pool.h"
#include "base/text/text.h"
#include "trace/read/papi/report_file.h"
#include "trace/read/reader.h"

static const int64_t LENGTH_MAX_NS = 1LL << 60;

/* Each file is parsed when the run is opened, to see whether it is a rank. Past this many bytes the
 * trees are dropped, and parsed again when their turn comes. */
static const uint64_t KEPT_BYTES_MAX = 64 << 20;

struct papi_file {
    const char *path;
    int rank;
    struct papi_report report; /* may have no text */
    char *run;                 /* that it names; NULL if it cannot be read */
    char *problem;             /* what is wrong with it, or NULL */
};

struct papi_reader {
    struct reader reader;
    struct reading_request request;
    struct papi_file *files; /* by rising rank */
    struct buffer ranks;     /* struct papi_file *, for each rank of the trace */
    _Atomic uint64_t kept_bytes;
};

struct rank_reader {
    struct papi_file *file;
    struct rank *rank;
    struct spool *spool;

    const struct papi_node *definitions;
    struct buffer counters; /* const struct counter *: for each definition, NULL until it is used */
    int64_t mhz;
    struct buffer *out;
    struct slice_stack stack;
    struct buffer open; /* struct open_region */
    struct buffer arguments;
};

struct open_region {
    const char *id;
    const struct papi_node *region;
    int64_t length_ns;
};

static const struct label *label_of(struct rank_reader *self, const char *text)
{
    return label_from_bytes(&self->rank->labels, text, strlen(text));
}

/* Whether it is one of PAPI's presets, which never fall. The name may have a kind of core, as in
 * cpu_atom/PAPI_BR_UCN/. */
static bool is_preset(const char *name)
{
    return strstr(name, "PAPI_") == name || strstr(name, "/PAPI_");
}

static const struct counter *counter_of(struct rank_reader *self, const char *name)
{
    const struct papi_node *definition = papi_member(self->definitions, name);
    bool is_clock = text_contains(name, "task-clock") || text_contains(name, "cpu-clock");
    struct counter counter = { .name = label_of(self, name),
                               .unit = label_of(self, is_clock ? "ns" : ""),
                               .scale = 1,
                               .is_gauge = papi_file_is_gauge(name, definition),
                               .is_machine_wide = papi_file_is_machine_wide(name, definition),
                               .is_signed = !is_preset(name) };

    return rank_counter(self->rank, counter);
}

static void add_count(struct rank_reader *self, const struct open_region *open, const char *event,
                      const struct counter *counter)
{
    struct argument *count =
        BUFFER_ADD(&self->arguments, struct argument, ARGUMENT_COUNT, .counter = counter);

    if (!papi_file_number(papi_member(open->region, event), &count->value))
        count->value = NO_COUNT;
}

static void begin_slice(struct rank_reader *self, const char *name)
{
    struct slice_kind kind = { label_of(self, name), CATEGORY_REGION };

    slice_stack_begin(&self->stack, self->out, 0, rank_slice_kind(self->rank, kind));
}

static void end_slice(struct rank_reader *self, int64_t length_ns)
{
    slice_stack_end(&self->stack, self->out, length_ns, 0,
                    BUFFER_ITEMS(&self->arguments, struct argument),
                    BUFFER_COUNT(&self->arguments, struct argument));
    self->arguments.length = 0;
}

/* ---- PAPI 7: each call ---- */

static void end_region(struct rank_reader *self)
{
    self->open.length -= sizeof(struct open_region);

    const struct open_region *open = (struct open_region *)(self->open.bytes + self->open.length);
    const struct counter **counter = BUFFER_ITEMS(&self->counters, const struct counter *);
    PAPI_FOR_EACH (definition, self->definitions) {
        if (!*counter)
            *counter = counter_of(self, definition->key);
        add_count(self, open, definition->key, *counter++);
    }
    end_slice(self, open->length_ns);
}

static bool is_in_innermost(const struct rank_reader *self, const struct papi_node *region)
{
    const struct open_region *end = (struct open_region *)(self->open.bytes + self->open.length);

    return papi_file_has_text(region, "parent_region_id", end[-1].id);
}

/* A thread's regions are in the order in which they began. */
static bool read_calls(struct rank_reader *self, const struct papi_node *regions)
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
        begin_slice(self, name);
    }
    while (self->open.length > 0)
        end_region(self);
    return is_well;
}

/* ---- PAPI 6: the sums over the calls of each name, with cycles for their time ---- */

static bool read_sum(struct rank_reader *self, const char *name, const struct papi_node *region)
{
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
    begin_slice(self, name);
    BUFFER_ADD(&self->arguments, struct argument, ARGUMENT_CALLS, .value = calls);
    PAPI_FOR_EACH (at, region)
        if (strcmp(at->key, "region_count") != 0 && strcmp(at->key, "cycles") != 0)
            add_count(self, &sum, at->key, counter_of(self, at->key));
    end_slice(self, sum.length_ns);
    rank_note(self->rank,
              label_of(self, "PAPI 6 does not say which regions are inside which or which events "
                             "were given as instant, and its times "
                             "are estimates from cycles and the CPU's nominal rate"),
              true);
    return true;
}

static bool read_sums(struct rank_reader *self, const struct papi_node *regions)
{
    bool is_well = true;

    PAPI_FOR_EACH (item, regions) {
        const struct papi_node *only = papi_next(item, NULL);

        is_well = is_well && only && read_sum(self, only->key, only);
    }
    return is_well;
}

/* ---- One rank ---- */

static bool read_thread(struct rank_reader *self, int64_t number, const struct papi_node *thread)
{
    const struct papi_node *regions = papi_member(thread, "regions");
    const struct label *name = label_from_format(&self->rank->labels, "Thread%" PRId64, number);

    self->stack.track =
        rank_add_track(self->rank, (struct track){ TRACK_THREAD, .name = name, .id = number });
    return regions && (regions->is_array ? read_sums : read_calls)(self, regions);
}

static void *open_rank(struct reader *any, struct rank *rank)
{
    const struct papi_reader *reader = (struct papi_reader *)any;
    struct rank_reader *self = must_have(malloc(sizeof *self));

    *self = (struct rank_reader){ BUFFER_ITEMS(&reader->ranks, struct papi_file *)[rank->index],
                                  rank, reader->request.spool };
    return self;
}

static enum batch_status fill(void *any, struct batch *batch)
{
    struct rank_reader *self = any;
    struct papi_file *file = self->file;
    const struct papi_node *root = BUFFER_ITEMS(&file->report.nodes, struct papi_node);
    bool is_well = true;
    int64_t number = 0;

    if (!root && !(root = papi_file_read(&file->report, file->path, self->spool))) {
        log_error("%s", file->report.problem);
        return BATCH_FAILED;
    }
    self->out = &batch->topics[TOPIC_TIMELINE];
    self->definitions = papi_member(root, "event_definitions");
    PAPI_FOR_EACH (definition, self->definitions)
        BUFFER_ADD(&self->counters, const struct counter *, NULL);
    papi_file_number(papi_member(root, "cpu in mhz"), &self->mhz);
    PAPI_FOR_EACH (thread, papi_member(root, "threads"))
        is_well &= read_thread(self, number++, thread);

    const char *incomplete = papi_text(papi_member(root, "incomplete"));
    if (!is_well)
        file->problem = must_format(
            "%s: a region lacks its name or its time; the rest of its thread is left out",
            file->path);
    else if (incomplete)
        file->problem = must_format("%s: %.300s", file->path, incomplete);
    papi_file_free(&file->report);
    progress_advance(1);
    return BATCH_LAST;
}

static void close_rank(void *any)
{
    struct rank_reader *self = any;

    slice_stack_free(&self->stack);
    buffer_free(&self->open);
    buffer_free(&self->counters);
    buffer_free(&self->arguments);
    free(self);
}

/* ---- The run ---- */

/* Returns whether there are none. */
static bool log_problems(const struct papi_reader *self)
{
    bool is_whole = true;

    for (size_t i = 0; i < self->request.path_count; i++) {
        if (self->files[i].problem) {
            trace_log_error(self->request.trace, "%s", self->files[i].problem);
            is_whole = false;
        }
    }
    return is_whole;
}

static bool finish(struct reader *reader)
{
    struct papi_reader *self = (struct papi_reader *)reader;
    struct trace *trace = self->request.trace;
    bool is_whole = log_problems(self);
    bool is_launched = (*BUFFER_ITEMS(&self->ranks, struct papi_file *))->run[0] != '\0';
    size_t count = 0;

    while (count < trace->rank_count && trace->ranks[count]->number < PAPI_FIRST_NUMBER_OF_NO_RANK)
        count++;
    trace->is_partial =
        (count > (is_launched ? 0 : 1) &&
         warn_of_missing_ranks(trace, count, trace->ranks[count - 1]->number + 1)) ||
        !is_whole;
    return is_whole;
}

static void close_reader(struct reader *reader)
{
    struct papi_reader *self = (struct papi_reader *)reader;

    for (size_t i = 0; i < self->request.path_count; i++) {
        papi_file_free(&self->files[i].report);
        free(self->files[i].run);
        free(self->files[i].problem);
    }
    buffer_free(&self->ranks);
    free(self->files);
    free(self);
}

static void check_file(void *any, size_t index)
{
    struct papi_reader *self = any;
    struct papi_file *file = &self->files[index];
    const struct papi_node *root = papi_file_read(&file->report, file->path, self->request.spool);
    const char *run = papi_text(papi_member(root, "run"));
    struct stat status;

    if (root)
        file->run = must_format("%s", run ? run : "");
    else
        file->problem = must_format("%s", file->report.problem);

    /* A pipe cannot be read again, and a single file is read at once. */
    bool must_keep =
        self->request.path_count == 1 || stat(file->path, &status) < 0 || !S_ISREG(status.st_mode);
    uint64_t size = must_keep ? 0 : file->report.nodes.capacity + (uint64_t)status.st_size;
    if (!root || (!must_keep && atomic_fetch_add(&self->kept_bytes, size) + size > KEPT_BYTES_MAX))
        papi_file_free(&file->report);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct papi_file *a = left;
    const struct papi_file *b = right;

    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : strcmp(a->path, b->path);
}

static bool add_ranks(struct papi_reader *self)
{
    const struct papi_file *last = NULL;

    for (struct papi_file *file = self->files; file < self->files + self->request.path_count;
         file++) {
        if (file > self->files && file->rank == file[-1].rank)
            return !log_error("%s and %s are both rank %d", file[-1].path, file->path, file->rank);
        if (!file->run)
            continue;
        if (last && strcmp(last->run, file->run) != 0)
            return !log_error("%s and %s are of different runs", last->path, file->path);
        last = file;
        trace_add_rank(self->request.trace, file->rank, NULL);
        BUFFER_ADD(&self->ranks, struct papi_file *, file);
    }
    if (!last)
        log_problems(self);
    return last != NULL;
}

static struct reader *open_reader(const struct reading_request *request)
{
    struct papi_reader *self = must_have(calloc(1, sizeof *self));
    size_t count = request->path_count;

    self->reader = (struct reader){ .byte_count = count,
                                    .open_rank = open_rank,
                                    .fill = fill,
                                    .close_rank = close_rank,
                                    .finish = finish,
                                    .close = close_reader };
    self->request = *request;
    self->files = must_have(calloc(count, sizeof *self->files));
    for (size_t i = 0; i < count; i++) {
        self->files[i].path = request->paths[i];
        self->files[i].rank =
            papi_file_rank(request->paths[i], PAPI_FIRST_NUMBER_OF_NO_RANK + (int)i);
    }
    qsort(self->files, count, sizeof *self->files, compare_ranks);
    thread_pool_for_each(request->thread_count, count, check_file, self);
    if (add_ranks(self))
        return &self->reader;
    close_reader(&self->reader);
    return NULL;
}

static bool recognises(const char *path, const char *head)
{
    (void)head;
    return fnmatch("*.json", path, 0) == 0;
}

const struct input_format papi_format = {
    .key = "papi_hl",
    .title = "PAPI's regions",
    .description = "a report of PAPI's regions",
    .name_pattern = "rank_@(*.json|[[:alnum:]][[:alnum:]][[:alnum:]]+([[:alnum:]]))",
    .name_example = "rank_*",
    .subfolder = "papi_hl_output",
    .recognises = recognises,
    .topics = WHOLE_MODEL,
    .open = open_reader,
};
