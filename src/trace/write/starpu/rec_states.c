/* trace.rec: every change of a thread's state, rank after rank. */
#include "trace/starpu/vocabulary.h"
#include "trace/write/starpu/rec.h"
#include "trace/write/starpu/text_cache.h"

static void write_legend(struct writing *writing, struct buffer *out)
{
    (void)writing;
    put(out, "#\n"
             "# E: what happens\n"
             "# N: the state's name\n"
             "# C: its category\n"
             "# W: the worker, or -1\n"
             "# T: the thread\n"
             "# S: the time in milliseconds\n"
             "#\n\n");
}

static void write_actor(struct buffer *out, int worker, int64_t thread)
{
    rec_signed(out, "W: ", worker);
    rec_signed(out, "T: ", thread);
    put(out, "S: ");
}

static NOINLINE void write_state(struct buffer *out, const struct track *track,
                                 const struct entry *entry)
{
    static const char *const categories[] = {
        [WHOSE_RUNTIME] = "Runtime", [WHOSE_OTHER] = "Other", [WHOSE_USER] = "User",
        [WHOSE_UNKNOWN] = "UNK",     [WHOSE_MPI] = "MPI",     [WHOSE_TASK] = "Task",
    };
    const struct state_names *state = &state_names[entry->what];
    const struct starpu_track *native = track->native;
    bool is_of_worker = track->kind == TRACK_WORKER && !(entry->flags & ENTRY_OF_THREAD);

    if (entry->kind == ENTRY_POP) {
        rec_word(out, "E: ", "PopState");
    } else {
        rec_word(out, "E: ", entry->kind == ENTRY_PUSH ? "PushState" : "SetState");
        rec_word(out, "N: ", state->terse_tracks & 1U << track->kind ? state->alias : state->name);
        rec_word(out, "C: ", categories[entry->whose]);
    }
    write_actor(out, native->worker, is_of_worker ? -1 : native->thread);
}

/* False if this file has no record for it. */
static bool write_other(struct buffer *out, const struct track *track, const struct entry *entry)
{
    const struct starpu_track *native = track->native;

    switch (entry->kind) {
    case ENTRY_SET_IN_JOB:
        write_state(out, track, entry);
        return true;
    case ENTRY_TRACK_END:
        put(out, "E: SetState\nN: End\n");
        write_actor(out, native->worker, native->thread);
        return true;
    case ENTRY_TASK:
        rec_text(out, "E: SetState\nN: ", ((const struct task_entry *)entry)->kind->name);
        rec_word(out, "C: ", "Task");
        write_actor(out, native->worker, -1);
        return true;
    case ENTRY_TEXT:
        rec_text(out, "E: ProgEvent\nN: ", ((const struct text_entry *)entry)->text);
        rec_word(out, "C: ", "Program");
        write_actor(out, NO_WORKER, 0);
        return true;
    default:
        return false;
    }
}

static void write_batch(const struct writing *writing, const struct batch *batch,
                        struct buffer *out)
{
    struct text_cache cache;

    (void)writing;
    text_cache_init(&cache);
    FOR_EACH_ENTRY (entry, &batch->topics[TOPIC_STARPU_TIMELINE]) {
        if (entry->flags & ENTRY_DRAWN_ONLY)
            continue;
        if (entry->kind < ENTRY_SET || entry->kind > ENTRY_POP) {
            if (!write_other(out, batch->tracks[entry->track], entry))
                continue;
        } else if (!text_cache_put(&cache, entry, out)) {
            size_t begin = out->length;

            write_state(out, batch->tracks[entry->track], entry);
            text_cache_store(&cache, entry, out, begin);
        }
        put_millionths(out, entry->time_ns);
        put(out, "\n\n");
    }
}

const struct writer states_writer = { "trace", "trace.rec", TOPIC_BIT(TOPIC_STARPU_TIMELINE),
                                      .begin = write_legend, .write = write_batch };
