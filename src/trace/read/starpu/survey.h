/* What must be known of a file before its first event can be read. */
#pragma once

#include "trace/read/fxt.h"

/* The mask of events while the program has paused tracing. */
enum {
    PAUSED_MASK = 1
};

/* For the few events whose shape does not tell their meaning. */
struct dialect {
    bool is_before_1_4;       /* numbers kinds of worker and levels of prefetch differently */
    bool has_old_mpi_codes;   /* up to 1.2 */
    bool has_receive_endings; /* from 1.2.2 */
};

/* From a file's own time to the run's. Both count from their beginning. */
struct clock_map {
    int64_t first_barrier_ns, second_barrier_ns;
    int64_t offset_ns;
    double drift; /* between the barriers */
};

struct survey {
    struct fxt_file file;
    bool is_readable;
    struct dialect dialect;

    bool has_rank;
    int rank;
    int world_size;
    bool has_run_key;
    uint32_t run_key;
    int barrier_count;           /* up to 2 */
    bool has_lost_first_barrier; /* its only one is the second */
    struct clock_map clock;

    bool is_unfinished; /* its workers never ended, though tracing was on */
};

/* `survey->file.input.path` is set. Prints nothing. */
void survey_file(struct survey *survey, struct spool *spool);

/* Far more than a run lasts, and little enough that sums of times cannot overflow. */
#define TIME_MAX_NS ((int64_t)1 << 58)

static inline int64_t survey_elapsed_ns(const struct survey *survey, uint64_t stamp_ns)
{
    int64_t elapsed = (int64_t)(stamp_ns - survey->file.first_ns);

    if (unlikely(elapsed < 0))
        return 0;
    return unlikely(elapsed > TIME_MAX_NS) ? TIME_MAX_NS : elapsed;
}

/* When a barrier released its ranks, by the file's clock. */
uint64_t survey_barrier_stamp(const struct fxt_file *file, const struct fxt_record *record);

static inline double clock_map_drift_ns(const struct clock_map *clock, int64_t elapsed_ns)
{
    if (elapsed_ns <= clock->first_barrier_ns)
        return 0;
    if (elapsed_ns > clock->second_barrier_ns)
        elapsed_ns = clock->second_barrier_ns;
    return clock->drift * (double)(elapsed_ns - clock->first_barrier_ns);
}

static inline int64_t clock_map_ns(const struct clock_map *clock, int64_t elapsed_ns)
{
    double drift_ns = clock_map_drift_ns(clock, elapsed_ns);
    int64_t time_ns =
        elapsed_ns + clock->offset_ns + (int64_t)(drift_ns + __builtin_copysign(0.5, drift_ns));

    return unlikely(time_ns < 0) ? 0 : time_ns;
}

/* Not rounded, for the rates of short tasks. */
static inline double clock_map_span_ns(const struct clock_map *clock, int64_t from_ns,
                                       int64_t to_ns)
{
    return (double)(to_ns - from_ns) + clock_map_drift_ns(clock, to_ns) -
           clock_map_drift_ns(clock, from_ns);
}
