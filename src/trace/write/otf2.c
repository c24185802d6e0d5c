/* trace.otf2, with trace.def and the folder trace: the timeline, through libotf2. The library
 * writes into a folder of ours, from which the parts take their places when all outputs are
 * complete. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "trace/write/otf2_definitions.h"
#include "trace/write/writer.h"

#define ARCHIVE "trace"

enum {
    CHUNK_SIZE_MIN = 256 << 10
};

struct otf2_calls otf2;

struct export
{
    struct slicer slicer;
    struct writing *writing;
    char *staging;
    struct otf2_archive *archive;
    struct otf2_attributes *attributes;
    struct otf2_location *locations; /* by track */
};

/* ---- The library ---- */

static bool load_library(void)
{
    static const struct library_function functions[] = {
#define CALL(result, member, symbol, ...) { #symbol, &otf2.member },
        OTF2_CALLS(CALL)
#undef CALL
    };
    /* Debian has renamed it. */
    static struct library own = { "libotf2.so.10", functions, LENGTH(functions) };
    static struct library debians = { "libopen-trace-format2.so.10", functions, LENGTH(functions) };

    return library_load(&own) || library_load(&debians) ||
           !log_error("writing OTF2 needs libotf2 3, which Debian has in otf2-tools (%s)",
                      own.reason);
}

/* Every failure comes here, some of them several times. Warnings are negative. */
static int on_error(void *context, const char *file, uint64_t line, const char *function, int error,
                    const char *format, va_list arguments)
{
    struct writing *writing = context;

    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    if (error > 0 && !writing->has_failed)
        log_error("cannot write the OTF2 archive in %s: %s", writing->folder, otf2.describe(error));
    writing->has_failed |= error > 0;
    return error;
}

static uint8_t before_flush(void *context, uint8_t type, uint64_t location, void *caller,
                            bool is_last)
{
    (void)context, (void)type, (void)location, (void)caller, (void)is_last;
    return OTF2_DO_FLUSH;
}

/* Refused a second chunk, the library writes the first out. It would keep 128 MB of each track. */
static void *allocate(void *context, uint8_t type, uint64_t location, void **chunk, uint64_t size)
{
    (void)context, (void)type, (void)location;
    return *chunk ? NULL : (*chunk = must_have(malloc(size)));
}

static void free_chunk(void *context, uint8_t type, uint64_t location, void **chunk, bool is_last)
{
    (void)context, (void)type, (void)location, (void)is_last;
    free(*chunk);
    *chunk = NULL;
}

/* ---- Events ---- */

/* NULL after a failure, which the library's calls refuse. */
static struct otf2_events *events_of(struct export *self, uint32_t track, bool is_thread)
{
    struct otf2_location *location = &self->locations[track];

    if (!location->exists)
        location->events = otf2.get_events(self->archive, track);
    location->exists = true;
    location->is_thread |= is_thread;
    return self->writing->has_failed ? NULL : location->events;
}

static void close_location(struct export *self, uint32_t track)
{
    struct otf2_location *location = &self->locations[track];

    if (!location->events)
        return;
    otf2.count_events(location->events, &location->event_count);
    otf2.close_events(self->archive, location->events);
    location->events = NULL;
}

static void on_enter(struct slicer *slicer, const struct entry *at, uint32_t slice)
{
    otf2.enter(events_of((struct export *)slicer, at->track, true), NULL, (uint64_t)at->time_ns,
               slice);
}

static void on_leave(struct slicer *slicer, const struct entry *at, uint32_t slice)
{
    struct export *self = (struct export *)slicer;

    BUFFER_FOR_EACH (const struct annotation, annotation, &slicer->annotations) {
        double scale = annotation_scale(slicer->trace, annotation->number);

        if (scale == 1)
            otf2.add_attribute(self->attributes, annotation->number, annotation->count);
        else
            otf2.add_real_attribute(self->attributes, annotation->number,
                                    (double)annotation->count * scale);
    }
    otf2.leave(events_of(self, at->track, true), self->attributes, (uint64_t)at->time_ns, slice);
}

static void on_value(struct slicer *slicer, const struct entry *at, uint32_t curve, double value)
{
    otf2.metric(events_of((struct export *)slicer, at->track, false), NULL, (uint64_t)at->time_ns,
                curve, 1, &(uint8_t){ OTF2_DOUBLE }, &value);
}

static void on_other(struct slicer *slicer, const struct entry *entry)
{
    const struct link_entry *link = (const struct link_entry *)entry;
    const struct track *tracks = slicer->trace->tracks;

    /* A program may have thousands of threads, one after the other. */
    if (entry->kind == ENTRY_TRACK_END && tracks[entry->track].kind == TRACK_USER_THREAD)
        close_location((struct export *)slicer, entry->track);
    if ((entry->kind != ENTRY_LINK_BEGIN && entry->kind != ENTRY_LINK_END) ||
        entry->what != LINK_MESSAGE)
        return;
    (entry->kind == ENTRY_LINK_BEGIN ? otf2.send : otf2.receive)(
        events_of((struct export *)slicer, entry->track, true), NULL, (uint64_t)entry->time_ns,
        (uint32_t)tracks[tracks[link->peer].program].node, OTF2_WORLD, link->short_tag, link->size);
}

/* ---- The archive ---- */

static bool open_archive(struct export *self)
{
    static const struct otf2_flushing flushing = { before_flush };
    static const struct otf2_memory memory = { allocate, free_chunk };
    struct rlimit descriptors;

    /* Each track has a file. */
    getrlimit(RLIMIT_NOFILE, &descriptors);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ descriptors.rlim_max, descriptors.rlim_max });
    otf2.on_error(on_error, self->writing);
    /* The list of all ranks is one definition, and must fit a chunk. */
    self->archive = otf2.open(self->staging, ARCHIVE, OTF2_FOR_WRITING, CHUNK_SIZE_MIN,
                              CHUNK_SIZE_MIN + 10 * self->slicer.trace->rank_count,
                              OTF2_PLAIN_FILES, OTF2_UNCOMPRESSED);
    self->attributes = otf2.new_attributes();
    return self->archive && otf2.set_flushing(self->archive, &flushing, NULL) == 0 &&
           otf2.set_memory(self->archive, &memory, NULL) == 0 &&
           otf2.set_serial(self->archive) == 0 && otf2.set_creator(self->archive, "Tally") == 0 &&
           otf2.open_event_files(self->archive) == 0;
}

/* A rank's MPI thread, or else its first thread, or else the rank itself. */
static uint64_t *choose_rank_locations(struct export *self)
{
    const struct trace *trace = self->slicer.trace;
    size_t rank_count = BUFFER_COUNT(&trace->ranks, void *);
    uint64_t *chosen = must_have(calloc(rank_count + 1, sizeof *chosen));

    for (uint32_t i = 0; i < trace->track_count; i++) {
        uint64_t *of_rank = &chosen[trace->tracks[trace->tracks[i].program].node];

        if (self->locations[i].is_thread &&
            (!*of_rank || trace->tracks[i].kind == TRACK_MPI_THREAD))
            *of_rank = i;
    }
    for (size_t i = 0; i < rank_count; i++) {
        if (!chosen[i])
            chosen[i] = BUFFER_ITEMS(&trace->ranks, struct rank_facts *)[i]->track;
        events_of(self, (uint32_t)chosen[i], true);
    }
    return chosen;
}

static void finish_archive(struct export *self)
{
    uint64_t *rank_locations = choose_rank_locations(self);
    struct otf2_archive *archive = self->archive;

    otf2.open_local_files(archive);
    for (uint32_t i = 0; i < self->slicer.trace->track_count && !self->writing->has_failed; i++) {
        close_location(self, i);
        if (self->locations[i].exists)
            otf2.close_local(archive, otf2.get_local(archive, i));
    }
    otf2.close_event_files(archive);
    otf2.close_local_files(archive);
    otf2_define_all(otf2.get_global(archive), &self->slicer, self->locations, rank_locations);
    free(rank_locations);
}

/* ---- Its files ---- */

/* Removes only what an archive consists of. False if the folder of events stays. */
static bool remove_parts(int folder)
{
    DIR *entries = fdopendir(openat(folder, ARCHIVE, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));

    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (fnmatch("+([0-9]).@(evt|def)", entry->d_name, FNM_EXTMATCH) == 0)
            unlinkat(dirfd(entries), entry->d_name, 0);
    if (entries)
        closedir(entries);
    return unlinkat(folder, ARCHIVE, AT_REMOVEDIR) == 0 || errno == ENOENT;
}

static bool exists(const char *folder, const char *name)
{
    char *path = must_format("%s/%s", folder, name);
    bool is_there = faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;

    free(path);
    return is_there;
}

static bool prepare(const struct writing *writing)
{
    const char *folder = writing->folder;

    if ((exists(folder, ARCHIVE) || exists(folder, ARCHIVE ".def")) &&
        !exists(folder, ARCHIVE ".otf2"))
        return !log_error("refusing to replace %s/" ARCHIVE "%s: it is no part of an OTF2 archive",
                          folder, exists(folder, ARCHIVE) ? "" : ".def");
    return load_library();
}

static void begin(struct writing *writing, struct buffer *out)
{
    static const struct slicer_calls calls = { on_enter, on_leave, on_value, on_other };
    struct export *self = must_have(calloc(1, sizeof *self));

    (void)out;
    slicer_begin(&self->slicer, &calls, writing->trace);
    self->writing = writing;
    self->locations = must_have(calloc(writing->trace->track_count, sizeof *self->locations));
    self->staging = must_format("%s/.tally-%d-otf2", writing->folder, getpid());
    writing->state = self;
    writing->has_failed |= !open_archive(self);
}

static void write_in_turn(struct writing *writing, const struct batch *batch, struct buffer *out)
{
    (void)out;
    slicer_take(writing->state, batch);
}

/* The small file that names the archive becomes this writer's own output. */
static void end(struct writing *writing, struct buffer *out)
{
    struct export *self = writing->state;
    char *anchor = must_format("%s/" ARCHIVE ".otf2", self->staging);

    slicer_end(&self->slicer);
    if (!writing->has_failed)
        finish_archive(self);
    if (self->archive)
        otf2.close(self->archive);
    otf2.free_attributes(self->attributes);

    FILE *file = fopen(anchor, "re");
    if (file) {
        out->length += fread(buffer_reserve(out, BUFSIZ), 1, BUFSIZ, file);
        fclose(file);
    }
    unlink(anchor);
    free(anchor);
}

static bool settle(struct writing *writing, bool is_wanted)
{
    struct export *self = writing->state;

    if (!self)
        return true;

    int from = open(self->staging, O_DIRECTORY | O_CLOEXEC);
    int to = open(writing->folder, O_DIRECTORY | O_CLOEXEC);
    bool is_done = !is_wanted || (remove_parts(to) && renameat(from, ARCHIVE, to, ARCHIVE) == 0 &&
                                  renameat(from, ARCHIVE ".def", to, ARCHIVE ".def") == 0);
    if (!is_done)
        log_error("cannot write %s/" ARCHIVE ": %s", writing->folder, strerror(errno));
    remove_parts(from);
    unlinkat(from, ARCHIVE ".def", 0);
    close(from);
    close(to);
    rmdir(self->staging);
    labels_free(&self->slicer.labels);
    free(self->staging);
    free(self->locations);
    free(self);
    writing->state = NULL;
    return is_done;
}

const struct writer otf2_writer = { .name = "otf2",
                                    .file_name = ARCHIVE ".otf2",
                                    .topic = TOPIC_TIMELINE,
                                    .needs_time_order = true,
                                    .is_on_request = true,
                                    .prepare = prepare,
                                    .begin = begin,
                                    .write_in_turn = write_in_turn,
                                    .end = end,
                                    .settle = settle };
