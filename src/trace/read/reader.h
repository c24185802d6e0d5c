/* A reader turns the files of one run into the model. */
#pragma once

#include "base/containers/spool.h"
#include "trace/model/trace.h"

struct starpu_options;

/* The files that a helper opens. */
struct share {
    struct peer *helper;
    struct buffer paths; /* char * */
};

/* All that it points to must outlive the reader. */
struct reading_request {
    struct trace *trace;
    char *const *paths;
    size_t path_count;
    struct spool *spool; /* takes what has to be unpacked */
    size_t thread_count;
    const struct starpu_options *starpu; /* may be NULL */

    /* Under mpirun, in the first process: the helpers' files, which `paths` lacks. */
    const struct share *shares;
    size_t share_count;
};

/* The calls come in this order. Those with a rank run for several ranks at once, on any threads,
 * but one at a time for each rank. They may change only what is that rank's, and print nothing but
 * the reason for BATCH_FAILED. */
struct reader {
    uint64_t byte_count; /* the sum of what it gives to progress_advance() */
    bool is_sequential;  /* a rank may be read only after the last batch of the one before it */

    /* May be NULL. Fills `rank->message_ends`. */
    void (*list_messages)(struct reader *reader, struct rank *rank);

    /* Returns what the next two get. */
    void *(*open_rank)(struct reader *reader, struct rank *rank);
    /* Adds to the topics of an empty batch: about 100 KB, so that they stay in the cache. */
    enum batch_status (*fill)(void *rank_state, struct batch *batch);
    /* May be NULL. A thread that would be idle calls it, even during `fill`. It does a little of
     * the next batches' work, and returns false if there was none. */
    bool (*work_ahead)(void *rank_state);
    /* When the rank's last batch has been written, or after a failure. */
    void (*close_rank)(void *rank_state);

    /* As a sink's: brings what `fill_run` and `finish` need of the ranks that a helper has read. */
    void (*marshal)(struct reader *reader, struct peer *peer, const struct rank *rank);

    /* May be NULL. For what is between ranks, other than the messages' flows. */
    enum batch_status (*fill_run)(struct reader *reader, struct batch *batch);

    /* Says what was odd or lost, with trace_log_warning() and its like, and sets `is_partial`.
     * False if a file was damaged. */
    bool (*finish)(struct reader *reader);
    void (*close)(struct reader *reader);
};

/* A kind of input. Each is one line in the list in inputs.c. */
struct input_format {
    const char *key, *title;  /* for the trace's `format` and `format_title` */
    const char *description;  /* for messages, such as "a recording" */
    const char *name_pattern; /* of its files in a folder, for fnmatch() with FNM_EXTMATCH */
    const char *name_example; /* the same, for messages */
    const char *subfolder;    /* may be NULL; where the files are if a folder has none */

    /* For a file of another name. `head` has its first bytes, and then zeros. */
    bool (*recognises)(const char *path, const char *head);

    unsigned topics;
    bool has_times, has_tasks, has_counters;

    /* Adds the ranks. Logs the error and returns NULL unless the files are one run. */
    struct reader *(*open)(const struct reading_request *request);

    /* May be NULL, and one process then reads all. A helper's side of `open`, which sets the
     * `helper` of each rank. It lists the ranks that it is to read, as struct rank *. */
    struct reader *(*open_share)(const struct reading_request *request, struct peer *first,
                                 struct buffer *own_ranks);
};

/* Warns of the ranks below `world_size` that are not among the first `present` of the trace's.
 * Returns how many those are. */
size_t warn_of_missing_ranks(struct trace *trace, size_t present, int world_size);
