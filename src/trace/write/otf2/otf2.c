/* trace.otf2, with trace.def and the folder trace: the timeline, through libotf2. The library
 * writes into a folder of ours, from which the parts take their places when all outputs are
 * complete.
 *
 * An open location costs a chunk of memory, so ranks are written one after the other, and a
 * location is closed as soon as its track has ended. If many tracks of a rank overlap, most wait in
 * a backlog until then. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/command/log.h"
#include "trace/write/annotations.h"
#include "trace/write/otf2/backlog.h"
#include "trace/write/otf2/definitions.h"
#include "trace/write/otf2/mpi_events.h"
#include "trace/write/writer.h"

#define ARCHIVE "trace"

enum {
    CHUNK_SIZE_MIN = 256 << 10,
    OPEN_LOCATIONS_MAX = 8 /* but for threads with operations of MPI */
};

/* A value of a machine's counter. Several ranks have those, so they are sorted and written last. */
struct machine_value {
    struct entry at;
    uint32_t counter;
    double value;
};

struct exporter {
    const struct trace *trace;
    struct writing *writing;
    char *staging;
    struct otf2_archive *archive;
    struct otf2_attributes *attributes;
    struct otf2_location *locations; /* by track */
    uint64_t *rank_locations;        /* through which each rank communicates */
    const struct rank *rank;         /* that is being written */
    struct buffer free_ids;          /* uint64_t: working ids that can be used again */
    uint64_t next_id;
    size_t open_count;
    struct backlog *backlogs; /* by track */
    struct spool spool;
    struct buffer annotations, machine_values;
    struct buffer no_definitions; /* the bytes of a file that has none */
    struct otf2_mpi mpi;
    int64_t last_ns;
};

/* ---- The library ---- */

static void fail(struct writing *writing, const char *reason)
{
    if (!writing->has_failed)
        log_error("cannot write the OTF2 archive in %s: %s", writing->folder, reason);
    writing->has_failed = true;
}

/* Each of the library's failures comes here, some of them several times. Warnings are negative. */
static int on_error(void *context, const char *file, uint64_t line, const char *function, int error,
                    const char *format, va_list arguments)
{
    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    if (error > 0)
        fail(context, otf2.describe(error));
    return error;
}

static uint8_t before_flush(void *context, uint8_t type, uint64_t location, void *caller,
                            bool is_last)
{
    (void)context, (void)type, (void)location, (void)caller, (void)is_last;
    return OTF2_DO_FLUSH;
}

/* The library would keep 128 MB for each location. If it is refused a second chunk, it writes the
 * first out instead. */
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

/* ---- Locations ---- */

/* For each location that it opens, the library searches a list of all the ids that it has seen. An
 * id shows only in the names of the location's files. So a few working ids, above the tracks'
 * numbers, are used again and again, and the files are renamed when they are complete. */
static uint64_t take_working_id(struct exporter *self)
{
    if (self->free_ids.length == 0)
        return self->trace->track_count + self->next_id++;
    return *BUFFER_POP(&self->free_ids, uint64_t);
}

/* For free(). */
static char *location_path(const struct exporter *self, uint64_t id, const char *suffix)
{
    return must_format("%s/" ARCHIVE "/%" PRIu64 ".%s", self->staging, id, suffix);
}

static void rename_location_file(struct exporter *self, uint32_t track, const char *suffix)
{
    char *from = location_path(self, self->locations[track].working_id, suffix);
    char *to = location_path(self, track, suffix);

    if (!self->writing->has_failed && rename(from, to) < 0)
        fail(self->writing, strerror(errno));
    free(from);
    free(to);
}

static void append_short_file(struct buffer *out, const char *path)
{
    FILE *file = fopen(path, "re");

    if (file) {
        out->length += fread(buffer_reserve(out, BUFSIZ), 1, BUFSIZ, file);
        fclose(file);
    }
}

static bool write_file(const char *path, const struct buffer *bytes)
{
    FILE *file = fopen(path, "we");
    bool is_written = file && fwrite(bytes->bytes, bytes->length, 1, file) == 1;

    return file && fclose(file) == 0 && is_written;
}

/* Readers expect a file of local definitions, though there are none. The library makes the first,
 * and the others are copies, which is several times as fast. */
static void write_local_definitions(struct exporter *self, uint32_t track)
{
    char *path = location_path(self, track, "def");

    if (self->no_definitions.length == 0) {
        otf2.close_local(self->archive,
                         otf2.get_local(self->archive, self->locations[track].working_id));
        rename_location_file(self, track, "def");
        append_short_file(&self->no_definitions, path);
    } else if (!self->writing->has_failed && !write_file(path, &self->no_definitions)) {
        fail(self->writing, strerror(errno));
    }
    free(path);
}

/* NULL after a failure, which the library's calls refuse. */
static struct otf2_events *events_of(struct exporter *self, uint32_t track, bool is_thread)
{
    struct otf2_location *location = &self->locations[track];

    if (!location->exists) {
        location->working_id = take_working_id(self);
        location->events = otf2.get_events(self->archive, location->working_id);
        self->open_count++;
    }
    location->exists = true;
    location->is_thread |= is_thread;
    return self->writing->has_failed ? NULL : location->events;
}

static void close_location(struct exporter *self, uint32_t track)
{
    struct otf2_location *location = &self->locations[track];

    if (!location->events)
        return;
    otf2.count_events(location->events, &location->event_count);
    otf2.close_events(self->archive, location->events);
    location->events = NULL;
    self->open_count--;
    rename_location_file(self, track, "evt");
    write_local_definitions(self, track);
    BUFFER_ADD(&self->free_ids, uint64_t, location->working_id);
}

/* ---- Events ---- */

static void write_leave(struct exporter *self, const struct slice *slice)
{
    struct otf2_events *events = events_of(self, slice->entry.track, true);

    if (slice->kind->category == CATEGORY_MPI) {
        self->locations[slice->entry.track].calls_mpi = true;
        otf2_mpi_end_call(&self->mpi, events, &slice->entry);
    }
    annotations_of(slice, &self->annotations);
    BUFFER_FOR_EACH (const struct annotation, annotation, &self->annotations) {
        double scale = annotation_scale(self->trace, annotation->number);

        if (scale == 1)
            otf2.add_attribute(self->attributes, annotation->number, annotation->count);
        else
            otf2.add_real_attribute(self->attributes, annotation->number,
                                    (double)annotation->count * scale);
    }
    otf2.leave(events, self->attributes, (uint64_t)slice->entry.time_ns, slice->kind->number);
}

static void write_value(struct exporter *self, const struct entry *at, uint32_t counter,
                        double value)
{
    otf2.metric(events_of(self, at->track, false), NULL, (uint64_t)at->time_ns, counter, 1,
                &(uint8_t){ OTF2_DOUBLE }, &value);
}

static void write_message(struct exporter *self, const struct flow_entry *flow)
{
    const struct entry *entry = &flow->entry;

    (entry->kind == ENTRY_FLOW_BEGIN ? otf2.send : otf2.receive)(
        events_of(self, entry->track, true), NULL, (uint64_t)entry->time_ns, flow->peer, OTF2_WORLD,
        flow->tag, flow->bytes);
}

static bool is_flow_end(const struct entry *entry)
{
    return entry->kind == ENTRY_FLOW_BEGIN || entry->kind == ENTRY_FLOW_END;
}

static void write_entry(void *exporter, const struct entry *entry)
{
    struct exporter *self = exporter;
    const struct track *track = self->trace->tracks[entry->track];
    double value;
    const struct counter *counter = curve_point_of(entry, &value);

    if (counter && !track->rank) {
        BUFFER_ADD(&self->machine_values, struct machine_value, *entry, counter->number, value);
    } else if (counter) {
        write_value(self, entry, counter->number, value);
    } else if (entry->kind == ENTRY_SLICE_BEGIN) {
        otf2.enter(events_of(self, entry->track, true), NULL, (uint64_t)entry->time_ns,
                   ((const struct slice_begin *)entry)->kind->number);
    } else if (entry->kind == ENTRY_SLICE) {
        write_leave(self, (const struct slice *)entry);
    } else if (entry->kind == ENTRY_OPERATION) {
        otf2_mpi_take(&self->mpi, events_of(self, entry->track, true), track->rank,
                      (const struct operation_entry *)entry);
    } else if (is_flow_end(entry)) {
        if (((const struct flow_entry *)entry)->kind == FLOW_MESSAGE)
            write_message(self, (const struct flow_entry *)entry);
    }
}

static void write_backlog(struct exporter *self, uint32_t track)
{
    if (!backlog_take(&self->backlogs[track], &self->spool, write_entry, self))
        self->writing->has_failed = true;
}

static void end_track(struct exporter *self, uint32_t track)
{
    write_backlog(self, track);
    close_location(self, track);
}

/* A program may have thousands of threads, one after the other. A message's end can be later than
 * its thread's, unless it is in a call, so a rank with such messages keeps them to its own end. */
static bool is_last_of_track(const struct exporter *self, const struct entry *entry,
                             const struct track *track)
{
    return entry->kind == ENTRY_TRACK_END && track->kind == TRACK_THREAD &&
           (self->trace->has_mpi || self->rank->message_ends.length == 0);
}

/* A rank's threads share their requests, so operations are written in the order of time. */
static void take_entry(struct exporter *self, const struct entry *entry, const struct track *track)
{
    if (is_last_of_track(self, entry, track)) {
        end_track(self, entry->track);
    } else if (self->locations[entry->track].exists || !track->rank) {
        write_entry(self, entry);
    } else if (self->open_count < OPEN_LOCATIONS_MAX || entry->kind == ENTRY_OPERATION) {
        write_backlog(self, entry->track);
        write_entry(self, entry);
    } else if (!self->writing->has_failed) {
        self->writing->has_failed =
            !backlog_add(&self->backlogs[entry->track], &self->spool, entry);
    }
}

/* 0 for a track that cannot stand for its rank. */
static int fitness_of(const struct exporter *self, const struct track *track)
{
    const struct otf2_location *location = &self->locations[track->number];

    if (location->calls_mpi || (location->is_thread && track->kind == TRACK_MPI_THREAD))
        return track->is_main_thread ? 3 : 2;
    return location->is_thread;
}

/* A rank communicates through its MPI thread, or else its first thread, or else its own track. */
static void end_rank(struct exporter *self, const struct rank *rank)
{
    uint32_t chosen = 0;
    int best = 0;

    for (uint32_t i = 0; i < rank->track_count; i++) {
        const struct track *track = rank->tracks[i];

        end_track(self, track->number);
        if (fitness_of(self, track) > best) {
            best = fitness_of(self, track);
            chosen = track->number;
        }
    }
    otf2_mpi_end_rank(&self->mpi);
    self->rank_locations[rank->index] = chosen ? chosen : rank->track->number;
    if (!chosen) {
        events_of(self, rank->track->number, true);
        close_location(self, rank->track->number);
    }
}

static int compare_machine_values(const void *left, const void *right)
{
    const struct machine_value *a = left;
    const struct machine_value *b = right;

    if (a->at.track != b->at.track)
        return COMPARE(a->at.track, b->at.track);
    return a->at.time_ns != b->at.time_ns ? COMPARE(a->at.time_ns, b->at.time_ns)
                                          : COMPARE(a->counter, b->counter);
}

static void write_machines(struct exporter *self)
{
    uint32_t open_track = 0;

    buffer_sort(&self->machine_values, sizeof(struct machine_value), compare_machine_values);
    BUFFER_FOR_EACH (const struct machine_value, each, &self->machine_values) {
        if (each->at.track != open_track)
            close_location(self, open_track);
        open_track = each->at.track;
        write_value(self, &each->at, each->counter, each->value);
    }
    close_location(self, open_track);
}

/* ---- The archive ---- */

static bool open_archive(struct exporter *self)
{
    static const struct otf2_flushing flushing = { before_flush };
    static const struct otf2_memory memory = { allocate, free_chunk };
    struct rlimit descriptors;

    /* Each open location has a file. */
    getrlimit(RLIMIT_NOFILE, &descriptors);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ descriptors.rlim_max, descriptors.rlim_max });
    otf2.on_error(on_error, self->writing);
    /* The list of all ranks is one definition, and must fit a chunk. */
    self->archive = otf2.open(self->staging, ARCHIVE, OTF2_FOR_WRITING, CHUNK_SIZE_MIN,
                              CHUNK_SIZE_MIN + 10 * self->trace->rank_count, OTF2_PLAIN_FILES,
                              OTF2_UNCOMPRESSED);
    self->attributes = otf2.new_attributes();
    return self->archive && otf2.set_flushing(self->archive, &flushing, NULL) == 0 &&
           otf2.set_memory(self->archive, &memory, NULL) == 0 &&
           otf2.set_serial(self->archive) == 0 && otf2.set_creator(self->archive, "Tally") == 0 &&
           otf2.open_event_files(self->archive) == 0 && otf2.open_local_files(self->archive) == 0;
}

static void finish_archive(struct exporter *self)
{
    const struct trace *trace = self->trace;
    struct otf2_archive *archive = self->archive;

    for (size_t i = 0; i < trace->rank_count; i++)
        if (!self->rank_locations[i])
            end_rank(self, trace->ranks[i]);
    write_machines(self);
    otf2.close_event_files(archive);
    otf2.close_local_files(archive);
    otf2_define_all(otf2.get_global(archive), trace, self->last_ns, self->locations,
                    self->rank_locations, &self->mpi.communicators);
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
    return otf2_load();
}

static void begin(struct writing *writing, struct buffer *out)
{
    struct exporter *self = must_have(calloc(1, sizeof *self));

    (void)out;
    self->trace = writing->trace;
    self->writing = writing;
    self->locations = must_have(calloc(writing->trace->track_count, sizeof *self->locations));
    self->backlogs = must_have(calloc(writing->trace->track_count, sizeof *self->backlogs));
    self->spool.folder = writing->folder;
    self->rank_locations = must_have(calloc(self->trace->rank_count + 1, sizeof(uint64_t)));
    self->staging = must_format("%s/.tally-otf2-XXXXXX", writing->folder);
    otf2_communicators_gather(&self->mpi.communicators, self->trace);
    writing->state = self;
    if (!mkdtemp(self->staging))
        writing->has_failed = log_error("cannot write in %s: %s", writing->folder, strerror(errno));
    else
        writing->has_failed |= !open_archive(self);
}

static void write_in_turn(struct writing *writing, const struct batch *batch, struct buffer *out)
{
    struct exporter *self = writing->state;

    (void)out;
    FOR_EACH_ENTRY (entry, &batch->topics[TOPIC_TIMELINE]) {
        const struct track *track = batch->tracks[entry->track];

        /* The calls' operations have these messages, with their tags and communicators. */
        if (self->trace->has_mpi && is_flow_end(entry))
            continue;
        if (track->rank && track->rank != self->rank) {
            if (self->rank)
                end_rank(self, self->rank);
            self->rank = track->rank;
        }
        self->last_ns = MAX(self->last_ns, entry->time_ns);
        take_entry(self, entry, track);
    }
}

/* The archive's anchor file is this writer's own output, and so is put in place with the others. */
static void end(struct writing *writing, struct buffer *out)
{
    struct exporter *self = writing->state;
    char *anchor = must_format("%s/" ARCHIVE ".otf2", self->staging);

    if (!writing->has_failed)
        finish_archive(self);
    if (self->archive)
        otf2.close(self->archive);
    otf2.free_attributes(self->attributes);
    append_short_file(out, anchor);
    unlink(anchor);
    free(anchor);
}

static bool commit(struct writing *writing, bool is_wanted)
{
    struct exporter *self = writing->state;

    if (!self)
        return true;

    int from = open(self->staging, O_DIRECTORY | O_CLOEXEC);
    int to = open(writing->folder, O_DIRECTORY | O_CLOEXEC);

    /* Each of a launcher's processes may be exporting the same run. */
    flock(to, LOCK_EX);

    bool is_done = !is_wanted || (remove_parts(to) && renameat(from, ARCHIVE, to, ARCHIVE) == 0 &&
                                  renameat(from, ARCHIVE ".def", to, ARCHIVE ".def") == 0);
    if (!is_done)
        log_error("cannot write %s/" ARCHIVE ": %s", writing->folder, strerror(errno));
    remove_parts(from);
    unlinkat(from, ARCHIVE ".def", 0);
    close(from);
    close(to);
    rmdir(self->staging);
    otf2_mpi_free(&self->mpi);
    buffer_free(&self->annotations);
    buffer_free(&self->machine_values);
    buffer_free(&self->free_ids);
    buffer_free(&self->no_definitions);
    for (size_t i = 0; i < self->trace->track_count; i++)
        backlog_free(&self->backlogs[i]);
    spool_close(&self->spool);
    free(self->backlogs);
    free(self->rank_locations);
    free(self->staging);
    free(self->locations);
    free(self);
    writing->state = NULL;
    return is_done;
}

const struct writer otf2_writer = { .name = "otf2",
                                    .file_name = ARCHIVE ".otf2",
                                    .topics = WHOLE_TIMELINE,
                                    .order = BY_RANK_AND_TIME,
                                    .sorted_topic = TOPIC_TIMELINE,
                                    .is_on_request = true,
                                    .prepare = prepare,
                                    .begin = begin,
                                    .write_in_turn = write_in_turn,
                                    .end = end,
                                    .commit = commit };
