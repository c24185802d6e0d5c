#include "trace/read/starpu/shares.h"

#include <stdlib.h>

#include "trace/marshal/marshal.h"

enum {
    FILES_PER_MESSAGE = 256
};

/* ---- Opening ---- */

/* The first process only says what is wrong with such a file, and reads nothing of it. */
static void marshal_scanned(struct peer *peer, struct trace_file *file)
{
    struct trace_file scanned = *file;

    MARSHAL(peer, scanned);
    if (!peer->is_sending) {
        struct input *input = &scanned.fxt.input;

        input->path = file->fxt.input.path;
        input->fd = -1;
        input->spool = NULL;
        input->pieces = scanned.fxt.ranges = scanned.message_records = (struct buffer){ 0 };
        scanned.helper = peer;
        *file = scanned;
    }
    marshal_copy(peer, &file->fxt.ranges);
}

static bool receive_files(struct run *run, const struct share *share)
{
    for (size_t place = 0; place < BUFFER_COUNT(&share->paths, char *); place++) {
        if (place % FILES_PER_MESSAGE == 0 && !peer_receive(share->helper))
            return false;

        struct trace_file *file = &run->files[run->file_count++];
        file->fxt.input.path = BUFFER_ITEMS(&share->paths, char *)[place];
        marshal_scanned(share->helper, file);
        file->place_in_share = place;
    }
    return true;
}

struct assignment {
    size_t place_in_share; /* SIZE_MAX for another process's rank */
    struct serials first_serials;
};

static void assign_ranks(const struct run *run, struct peer *helper)
{
    marshal_outline(peer_begin_message(helper));
    for (const struct trace_file *file = run->files; file < run->files + run->rank_count; file++) {
        struct assignment assignment = { file->helper == helper ? file->place_in_share : SIZE_MAX,
                                         file->first_serials };

        MARSHAL(helper, assignment);
    }
    peer_send(helper);
    buffer_free(&helper->message);
}

bool shares_open_run(struct run *run, const struct reading_request *request)
{
    size_t file_count = request->path_count;

    for (size_t i = 0; i < request->share_count; i++)
        file_count += BUFFER_COUNT(&request->shares[i].paths, char *);
    run_scan(run, request, file_count);
    for (size_t i = 0; i < request->share_count; i++)
        if (!receive_files(run, &request->shares[i]))
            return false;
    if (!run_add_ranks(run))
        return false;
    for (size_t i = 0; i < run->rank_count; i++)
        run->trace->ranks[i]->helper = run->files[i].helper;
    for (size_t i = 0; i < request->share_count; i++)
        assign_ranks(run, request->shares[i].helper);
    return true;
}

/* Puts each of its files at the index of its rank. */
static void take_assignments(struct run *run, struct peer *first, struct buffer *own_ranks)
{
    size_t rank_count = run->trace->rank_count;
    struct trace_file *files = must_have(calloc(rank_count, sizeof *files));

    for (size_t i = 0; i < rank_count; i++) {
        struct assignment assignment;

        MARSHAL(first, assignment);
        files[i].fxt.input.fd = -1;
        if (assignment.place_in_share != SIZE_MAX) {
            files[i] = run->files[assignment.place_in_share];
            run->files[assignment.place_in_share] = (struct trace_file){ .fxt.input.fd = -1 };
            BUFFER_ADD(own_ranks, struct rank *, run->trace->ranks[i]);
        }
        files[i].first_serials = assignment.first_serials;
    }
    run_close(run);
    run->files = files;
    run->file_count = run->rank_count = rank_count;
}

bool share_open_run(struct run *run, const struct reading_request *request, struct peer *first,
                    struct buffer *own_ranks)
{
    run_scan(run, request, request->path_count);
    for (size_t place = 0; place < run->file_count; place++) {
        if (place % FILES_PER_MESSAGE == 0)
            peer_begin_message(first);
        marshal_scanned(first, &run->files[place]);
        if ((place + 1) % FILES_PER_MESSAGE == 0 || place + 1 == run->file_count)
            peer_send(first);
    }
    if (!peer_receive(first))
        return false;
    marshal_outline(first);
    take_assignments(run, first, own_ranks);
    return true;
}

/* ---- After a rank ---- */

static void marshal_worker(struct peer *peer, const struct worker_style **worker)
{
    struct worker_style style = peer->is_sending ? **worker : (struct worker_style){ 0 };

    MARSHAL(peer, style);
    marshal_constant(peer, &style.kind_name);
    if (!peer->is_sending)
        *worker = memcpy(trace_allocate(peer->trace, sizeof style), &style, sizeof style);
}

void share_marshal_file(struct peer *peer, struct trace_file *file)
{
    MARSHAL(peer, file->fxt.input.problem);
    MARSHAL(peer, file->unfinished_copy_count);
    marshal_buffer(peer, &file->message_sides);
    marshal_buffer(peer, &file->unknown_events);
    marshal_buffer(peer, &file->workers);
    BUFFER_FOR_EACH (const struct worker_style *, worker, &file->workers)
        marshal_worker(peer, worker);
    marshal_buffer(peer, &file->context_uses);
    BUFFER_FOR_EACH (struct context_use, use, &file->context_uses)
        marshal_slice_kind(peer, &use->kind);
}

/* ---- StarPU's own timeline ---- */

/* No writer looks into an ENTRY_TASK_END. */
static void marshal_native_entry(struct peer *peer, struct entry *entry)
{
    if (entry->kind == ENTRY_TASK || entry->kind == ENTRY_DETAILS)
        marshal_slice_kind(peer, &((struct task_entry *)entry)->kind);
    if (entry->kind == ENTRY_DETAILS) {
        marshal_label(peer, &((struct details_entry *)entry)->parameters);
        marshal_label(peer, &((struct details_entry *)entry)->numa_nodes);
    } else if (entry->kind == ENTRY_TEXT) {
        marshal_label(peer, &((struct text_entry *)entry)->text);
    } else if (entry->kind == ENTRY_LINK_BEGIN) {
        marshal_label(peer, &((struct link_begin_entry *)entry)->payload.name);
    }
}

const struct native_marshalling starpu_marshalling = { sizeof(struct starpu_track),
                                                       marshal_native_entry };
