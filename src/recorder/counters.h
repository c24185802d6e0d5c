/* The set that counts one thread's regions. It keeps running, and a region takes differences. */
#pragma once

#include "count/fast_path.h"
#include "recorder/columns.h"

enum beginning_state {
    BEGINNING_WHOLE,
    BEGINNING_CARRIED, /* the region began under other counters */
    BEGINNING_LOST
};

/* The counters at the beginning of a region. */
struct beginning {
    enum beginning_state state;
    bool is_estimate;      /* of what is carried */
    uint64_t *counts;      /* for a plain set: as its counters have them */
    struct snapshot *mark; /* for any other */
    int64_t *carried;
};

/* A read has its depth and its estimates first. */
enum {
    RECORD_NUMBERS_BEFORE_COUNTS = 2
};

struct counters {
    const struct columns *columns;
    size_t count;          /* of the columns */
    struct tally_set *set; /* NULL with no events, and unless it is started */
    bool is_started;
    struct tally_set *plain_set; /* the same if its counts are exact or missing, or NULL */
    size_t claimed_descriptors;
    struct total *totals;
    struct beginning start; /* for the absolute columns */

    /* The last measurement */
    uint64_t *record; /* the numbers of its record, which end with `counts` */
    int64_t *counts;
    uint64_t estimates; /* by counter_bit() */
    const char *loss;   /* why a count is missing, or NULL */
};

/* These are for within a GUEST_CALL. */
int counters_start(struct counters *counters);
int counters_prepare(const struct counters *counters, struct beginning *beginning);

/* Before the counters are replaced by others for the columns `next`. A beginning is then marked
 * anew. */
void counters_carry(struct counters *counters, struct beginning *beginning,
                    const struct columns *next);
void counters_stop(struct counters *counters, const struct columns *next);

/* They can be started again, with the absolute columns at zero. */
void counters_free(struct counters *counters);
void beginning_free(struct beginning *beginning);

void counters_after_fork(void);

/* Whether the program has closed their descriptors. */
static inline bool counters_are_closed(const struct counters *counters)
{
    return counters->set && !tally_set_is_intact(counters->set);
}

/* ---- Measuring ---- */

/* False if a count will be missing. */
bool counters_mark_slowly(struct counters *counters, struct beginning *beginning);

/* Leaves the last measurement in `counters`. */
void counters_measure(struct counters *counters, const struct beginning *beginning);

static ALWAYS_INLINE bool counters_mark(struct counters *counters, struct beginning *beginning)
{
    struct tally_set *set = counters->plain_set;

    /* Whether the counters have lost time is asked at the end, which covers all before it. */
    return likely(admits(set, USER_RUNNING) &&
                  read_pages_from(set, STORE_RAW, NULL, beginning->counts)) ||
           counters_mark_slowly(counters, beginning);
}

/* As counters_measure(), for counts that need no system call and are all exact. */
static ALWAYS_INLINE bool counters_try_measure(const struct counters *counters,
                                               const struct beginning *beginning)
{
    return likely(beginning->state == BEGINNING_WHOLE) &&
           read_in_user_space(counters->plain_set, STORE_ELAPSED, beginning->counts,
                              (uint64_t *)counters->counts);
}
