/* The public calls that start, read and stop. A set of plain events in one group, used on its own
 * thread, is served here in a few dozen instructions. Whatever is unusual (a counter off the PMU,
 * time lost, a wrong state) goes to slow_path.c, which needs nothing undone first.
 *
 * The paths that read in user space are leaves with no stack frame. That is why the other paths
 * are separate functions, reached by tail calls. */
#include "count/fast_path.h"

#include "count/slow_path.h"
#include "os/perf/perf.h"

static ALWAYS_INLINE void set_gate(struct tally_set *set, uintptr_t state)
{
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&set->gate, thread_token() + state, memory_order_relaxed);
}

/* A signal handler may jump out of a start or a stop at any point. With the stores in this order,
 * the set never reports a window that it lacks, and never drops a hold that belongs to another set.
 */
static ALWAYS_INLINE bool try_hold(struct tally_set *set)
{
    if (unlikely(set->first_part.is_started) || !claim_try_hold(set->access.claim))
        return false;
    set->first_part.is_started = true;
    set->has_last_window = false;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

static ALWAYS_INLINE void let_go(struct tally_set *set)
{
    set->first_part.is_started = false;
    claim_drop(set->access.claim);
}

static ALWAYS_INLINE bool must_yield(const struct tally_set *set)
{
    return unlikely(atomic_load_explicit(&set->access.claim->must_yield, memory_order_relaxed));
}

/* ---- In user space ---- */

static ALWAYS_INLINE bool read_pages(struct tally_set *set, enum use use, uint64_t *out)
{
    return read_pages_from(set, use, set->first_part.begin.counts, out);
}

static ALWAYS_INLINE bool begin_from_pages(struct tally_set *set)
{
    set->first_part.begin.clock = user_read_clock(set->access.pages[0]);
    return read_pages(set, STORE_RAW, set->first_part.begin.counts);
}

static ALWAYS_INLINE void store_elapsed(const struct tally_set *set, const uint64_t *now,
                                        int64_t *counts)
{
    size_t i = set->body.member_count;

    /* A set is never empty, and counting down takes the fewest instructions. */
    do {
        i--;
        counts[i] = (int64_t)(now[i] - set->first_part.begin.counts[i]);
    } while (i > 0);
}

static ALWAYS_INLINE int finish_stop(struct tally_set *set, uintptr_t state, int64_t *counts)
{
    set->has_last_window = true;
    set_gate(set, state);
    atomic_signal_fence(memory_order_seq_cst);
    let_go(set);
    if (counts)
        store_elapsed(set, set->first_part.end.counts, counts);
    return TALLY_EXACT;
}

/* ---- By system call ---- */

static ALWAYS_INLINE bool read_group(const struct tally_set *set, struct group_reading *reading)
{
    return group_reading_take(reading, set->access.leader, set->body.member_count);
}

static ALWAYS_INLINE bool read_exact_group(const struct tally_set *set,
                                           struct group_reading *reading)
{
    return read_group(set, reading) && lost_no_time(set, reading->enabled_ns - reading->running_ns);
}

static ALWAYS_INLINE void keep_reading(struct snapshot *snapshot,
                                       const struct group_reading *reading)
{
    snapshot->clock = (struct page_clock){ .origin_ns = reading->enabled_ns,
                                           .lost_ns = reading->enabled_ns - reading->running_ns };
    for (size_t i = 0; i < reading->count; i++)
        snapshot->counts[i] = reading->counts[i];
}

static int fail_null(const char *call)
{
    return fail(TALLY_EINVAL, "%s: the array for the results is NULL", call);
}

/* ---- Start ---- */

static NOINLINE int start_otherwise(struct tally_set *set)
{
    struct group_reading reading;

    if (admits(set, SYSTEM_STOPPED) && try_hold(set)) {
        if (claim_confirm(set->access.claim, set->access.leader) && read_group(set, &reading)) {
            keep_reading(&set->first_part.begin, &reading);
            set_gate(set, SYSTEM_RUNNING);
            return 0;
        }
        let_go(set);
    }
    return slow_path_start(set, "tally_set_start");
}

int tally_set_start(struct tally_set *set)
{
    if (admits(set, USER_STOPPED) && try_hold(set)) {
        if (likely(begin_from_pages(set))) {
            set_gate(set, USER_RUNNING);
            return 0;
        }
        let_go(set);
    }
    return start_otherwise(set);
}

/* ---- Read ---- */

static NOINLINE int read_counts_otherwise(struct tally_set *set, int64_t *counts)
{
    static const char call[] = "tally_set_read_counts";
    struct group_reading reading;

    if (unlikely(!counts))
        return fail_null(call);
    if (admits(set, SYSTEM_RUNNING) && read_exact_group(set, &reading)) {
        store_elapsed(set, reading.counts, counts);
        return TALLY_EXACT;
    }
    return slow_path_measure(set, WINDOW_READ, (struct output){ .counts = counts }, call);
}

int tally_set_read_counts(struct tally_set *set, int64_t *counts)
{
    if (likely(counts) && likely(set) &&
        read_in_user_space(set, STORE_ELAPSED, set->first_part.begin.counts, (uint64_t *)counts))
        return TALLY_EXACT;
    return read_counts_otherwise(set, counts);
}

static ALWAYS_INLINE int store_values(const struct tally_set *set, const uint64_t *now,
                                      uint64_t now_ns, struct tally_value *values)
{
    const struct snapshot *begin = &set->first_part.begin;
    uint64_t ns = window_elapsed(window_enabled_ns(set, begin->clock), now_ns);

    for (size_t i = 0; i < set->body.member_count; i++)
        values[i] =
            (struct tally_value){ (int64_t)(now[i] - begin->counts[i]), ns, ns, TALLY_EXACT };
    return 0;
}

int tally_set_read(struct tally_set *set, struct tally_value *values)
{
    struct group_reading reading;

    if (unlikely(!values))
        return fail_null(__func__);
    if (admits(set, USER_RUNNING) && read_pages(set, STORE_RAW, reading.counts)) {
        struct page_clock clock = user_read_clock(set->access.pages[0]);

        if (lost_no_time(set, clock.lost_ns))
            return store_values(set, reading.counts, window_enabled_ns(set, clock), values);
    }
    if (admits(set, SYSTEM_RUNNING) && read_exact_group(set, &reading))
        return store_values(set, reading.counts, reading.enabled_ns, values);
    return slow_path_measure(set, WINDOW_READ, (struct output){ .values = values }, __func__);
}

/* ---- Reset ---- */

static NOINLINE int accumulate_otherwise(struct tally_set *set, int64_t *sums)
{
    static const char call[] = "tally_set_accumulate";
    struct group_reading reading;

    if (unlikely(!sums))
        return fail_null(call);
    if (admits(set, SYSTEM_RUNNING) && read_exact_group(set, &reading)) {
        for (size_t i = 0; i < reading.count; i++)
            ((uint64_t *)sums)[i] += reading.counts[i] - set->first_part.begin.counts[i];
        keep_reading(&set->first_part.begin, &reading);
        return TALLY_EXACT;
    }
    return slow_path_measure(set, WINDOW_RESET, (struct output){ .counts = sums, .adds = true },
                             call);
}

int tally_set_accumulate(struct tally_set *set, int64_t *sums)
{
    if (likely(sums) && admits(set, USER_RUNNING)) {
        struct page_clock clock = user_read_clock(set->access.pages[0]);

        if (lost_no_time(set, clock.lost_ns) &&
            likely(read_pages(set, ADD_AND_RESET, (uint64_t *)sums))) {
            set->first_part.begin.clock = clock;
            return TALLY_EXACT;
        }
    }
    return accumulate_otherwise(set, sums);
}

int tally_set_reset(struct tally_set *set, struct tally_value *values)
{
    if (!values && admits(set, USER_RUNNING) && likely(begin_from_pages(set)))
        return 0;
    return slow_path_measure(set, WINDOW_RESET, (struct output){ .values = values }, __func__);
}

/* ---- Stop ---- */

static NOINLINE int stop_otherwise(struct tally_set *set, int64_t *counts)
{
    struct group_reading reading;

    if (admits(set, SYSTEM_RUNNING) && !must_yield(set) && read_exact_group(set, &reading)) {
        keep_reading(&set->first_part.end, &reading);
        return finish_stop(set, SYSTEM_STOPPED, counts);
    }
    return slow_path_measure(set, WINDOW_STOP, (struct output){ .counts = counts },
                             "tally_set_stop");
}

static ALWAYS_INLINE int stop(struct tally_set *set, int64_t *counts)
{
    if (admits(set, USER_RUNNING) &&
        likely(read_pages(set, STORE_RAW, set->first_part.end.counts))) {
        struct page_clock clock = user_read_clock(set->access.pages[0]);

        if (lost_no_time(set, clock.lost_ns) && !must_yield(set)) {
            set->first_part.end.clock = clock;
            return finish_stop(set, USER_STOPPED, counts);
        }
    }
    return stop_otherwise(set, counts);
}

int tally_set_stop_counts(struct tally_set *set, int64_t *counts)
{
    return stop(set, counts);
}

int tally_set_stop(struct tally_set *set, struct tally_value *values)
{
    int result = stop(set, NULL);

    if (result < 0 || !values)
        return result;
    return slow_path_measure(set, WINDOW_READ, (struct output){ .values = values }, __func__);
}
