/* A writer turns one topic of the model into the text of one file. */
#pragma once

#include "base/containers/put.h"
#include "trace/model/trace.h"

struct style_options {
    bool colours_by_name;
    bool colours_contexts_by_task;
    bool labels_edges;
    bool shows_workers;
    bool clusters_iterations;
};

struct writing {
    const struct trace *trace;
    const struct style_options *options;
    const char *folder;
    void *state;     /* the writer's own */
    bool has_failed; /* and has logged the error */
};

/* Any function may be NULL. */
struct writer {
    const char *name;
    const char *file_name;
    enum topic topic;
    bool needs_time_order; /* it then begins only when the whole trace has been read */
    bool is_on_request;

    /* Before anything is read. Logs an error if the output cannot be made. */
    bool (*prepare)(const struct writing *writing);
    void (*begin)(struct writing *writing, struct buffer *out);
    /* Runs for several batches at once. */
    void (*write)(const struct writing *writing, const struct batch *batch, struct buffer *out);
    /* Instead, for one batch after the other. */
    void (*write_in_turn)(struct writing *writing, const struct batch *batch, struct buffer *out);
    /* Runs if `begin` did, even after a failure. */
    void (*end)(struct writing *writing, struct buffer *out);
    /* Last, and in any case: puts further files in their places, or removes them. */
    bool (*settle)(struct writing *writing, bool is_wanted);
};

enum {
    WRITER_COUNT = 14
};

extern const struct writer paje_writer, dot_writer, tasks_writer, data_writer, messages_writer,
    queue_writer, counts_writer, states_writer, activity_writer, executions_writer, codes_writer,
    animation_writer, perfetto_writer, otf2_writer;
extern const struct writer *const writers[WRITER_COUNT];

/* What the names of a rank's things begin with: nothing for NO_RANK, else as in "07_". */
struct prefix {
    char text[15];
    uint8_t length;
};

struct prefix prefix_of(const struct trace *trace, int rank);

static inline void put_prefix(struct buffer *out, const struct prefix *prefix)
{
    size_t length = out->length;

    memcpy(buffer_reserve(out, sizeof *prefix), prefix, sizeof *prefix);
    out->length = length + prefix->length;
}

static inline void put_job(struct buffer *out, const struct prefix *prefix, uint64_t job)
{
    put_prefix(out, prefix);
    put_unsigned(out, job);
}

/* `escape` gives what stands for the letter at `at`, or NULL if it stands for itself. */
typedef const char *letter_escape(const char *at);

void put_escaped_slowly(struct buffer *out, const struct label *label, letter_escape *escape);

static inline void put_label(struct buffer *out, const struct label *label, letter_escape *escape)
{
    if (likely(label->is_plain))
        buffer_append(out, label->text, label->length);
    else
        put_escaped_slowly(out, label, escape);
}

/* For formats with no escapes: a control character becomes a space. */
letter_escape flatten;

const char *message_type_name(enum message_type type);

/* Red, green and blue from 0 to 1023: the colour that StarPU's tools give a name. */
void colour_of_name(const struct label *name, unsigned rgb[3]);
