/* What a trace defines once, and its items refer to: tracks, kinds of slice, counters and stacks.
 * A definition lasts as long as the trace, and its address identifies it.
 *
 * Ranks are read in parallel, so the order in which definitions appear is not known until all are
 * read. `number` is set then. It is the same for any number of threads, and outputs use only that.
 */
#pragma once

#include "trace/model/label.h"

enum track_kind {
    TRACK_RUN, /* the root of all tracks */
    TRACK_RANK,
    TRACK_SCHEDULER,
    TRACK_MEMORY_NODE,
    TRACK_MEMORY_MANAGER,
    TRACK_WORKER_THREAD, /* drives one or more workers */
    TRACK_WORKER,        /* runs tasks */
    TRACK_THREAD,        /* one of the program's own */
    TRACK_MPI_THREAD,
    TRACK_MACHINE, /* has what is sampled for all the ranks on it */
    TRACK_PROCESS,
    TRACK_STREAM, /* of a GPU */
    TRACK_KIND_COUNT
};

struct track {
    enum track_kind kind;
    const struct track *parent;
    const struct label *name;   /* one plain word */
    const struct label *detail; /* such as a host's name; may be NULL */
    const char *device;         /* of a worker, such as "CPU" */
    int64_t id;                 /* of its thread, worker, memory node or machine */
    const void *native;         /* for the writers of the input's own formats; may be NULL */

    /* The trace fills these in. */
    const struct rank *rank; /* NULL for the run and for machines */
    uint32_t index;          /* among its rank's tracks */
    uint32_t number;
};

enum category {
    CATEGORY_REGION,
    CATEGORY_TASK,
    CATEGORY_IDLE,     /* a thread or worker has nothing to do */
    CATEGORY_OVERHEAD, /* the runtime's own work */
    CATEGORY_SETUP,    /* a worker starts or stops */
    CATEGORY_COUNT
};

/* What the slices of one name and category share. */
struct slice_kind {
    const struct label *name;
    enum category category;
    uint32_t colour; /* 0xRRGGBB, or NO_COLOUR. Like `number`, final when all ranks are read */
    uint32_t number;
};

enum {
    NO_COLOUR = 0
};

/* An event or a metric. Its value is a count times `scale`, in `unit`. */
struct counter {
    const struct label *name, *unit;
    double scale;
    bool is_gauge;
    bool is_machine_wide;
    bool is_metric; /* and so a gauge */
    bool is_signed; /* it may fall as well as rise */
    bool is_level;  /* it has ENTRY_LEVEL, and no counts */

    /* Dense and known at once, for arrays. It depends on the timing of threads. */
    uint32_t index;
    uint32_t number;
};

/* The innermost frame of a call stack stands for the whole stack. */
struct frame {
    const struct frame *caller; /* NULL for the outermost */
    const struct label *function;
    const struct label *module, *file; /* may be NULL */
    uint32_t line;
};
