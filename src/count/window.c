#include "count/window.h"

#include <string.h>
#include <sys/param.h>

#include "base/guest.h"
#include "base/text.h"
#include "count/derived.h"
#include "count/overflow.h"
#include "formula/formula.h"

/* ---- From snapshots to values ---- */

static uint64_t scale(uint64_t count, uint64_t whole_ns, uint64_t part_ns)
{
    double scaled = (double)count * ((double)whole_ns / (double)part_ns);

    return scaled < 0x1p62 ? MAX((uint64_t)scaled, count) : UINT64_C(1) << 62;
}

/* A total that has a `loss` and has not failed is only good for sums: see step_loss(). */
static void apply_step(struct total *total, enum step_fit fit, bool is_carried)
{
    total->is_estimate |= fit != STEP_EXACT || is_carried;
    if (total->has_failed)
        return;
    total->has_failed = fit == STEP_STALLED;
    if (fit >= STEP_TOO_SHORT)
        total->loss = fit == STEP_STALLED ? STEP_LOSS_STALLED : STEP_LOSS_TOO_SHORT;
    else if (is_carried && !total->loss)
        total->loss = STEP_LOSS_CARRIED;
}

static void add_part(struct total *totals, const struct tally_set *set, const struct part *part,
                     const struct snapshot *begin, const struct snapshot *now)
{
    bool needs_begin = !now->is_gauge || now->epoch_step;
    bool has_failed =
        now->has_failed || now->is_absent ||
        (needs_begin && (begin->has_failed || now->epoch - begin->epoch != now->epoch_step));
    bool is_incomplete =
        begin->is_incomplete || now->is_incomplete || now->is_stale || set->body.misses_descendants;
    uint64_t lost_ns = window_elapsed(begin->clock.lost_ns, now->clock.lost_ns);
    uint64_t enabled_ns =
        window_elapsed(window_enabled_ns(set, begin->clock), window_enabled_ns(set, now->clock));
    uint64_t running_ns = window_elapsed(lost_ns, enabled_ns);

    for (size_t i = 0; i < part->meter->count; i++) {
        struct total *total = &totals[part->meter->terms[i]];

        if (has_failed || (now->is_stale && enabled_ns == 0)) {
            total->has_failed = true;
            total->loss = begin->has_failed && !now->has_failed ? begin->loss : now->loss;
            continue;
        }

        uint64_t count = now->counts[i] - (now->is_gauge ? 0 : begin->counts[i]);
        struct step step = set->body.terms[part->meter->terms[i]].step;

        apply_step(total, step_fit(step, count, running_ns), begin->is_carried);
        total->enabled_ns += running_ns + lost_ns;
        total->running_ns += running_ns;
        total->is_gauge = now->is_gauge;
        total->is_estimate |= lost_ns > 0 || is_incomplete;
        if (lost_ns == 0 || running_ns > 0) {
            total->count += lost_ns ? scale(count, enabled_ns, running_ns) : count;
            total->covered_ns += running_ns + lost_ns;
        }
    }
}

static struct tally_value term_value(const struct term *term, const struct total *total)
{
    struct tally_value value = { (int64_t)total->count, total->enabled_ns, total->running_ns,
                                 total->is_estimate ? TALLY_ESTIMATED : TALLY_EXACT };

    if (term->status < 0 || total->has_failed || (total->enabled_ns > 0 && total->covered_ns == 0))
        value.quality = TALLY_UNMEASURED;
    else if (total->covered_ns < total->enabled_ns)
        value.count = (int64_t)scale(total->count, total->enabled_ns, total->covered_ns);
    return value;
}

static struct tally_value derived_value(const struct tally_set *set, const struct member *member,
                                        const struct total *totals, const char **loss)
{
    struct tally_value terms[TALLY_TERMS_MAX];
    size_t count = 0;

    do {
        size_t term = member->terms[count];

        terms[count++] = term_value(&set->body.terms[term], &totals[term]);
    } while (count < member->term_count);
    return derived_evaluate(member->event, terms, loss);
}

/* Why its counters' steps leave a member with no value, or NULL. Callers subtract or add up running
 * totals, so those may be of any length. A ratio needs terms that cover the same time. */
static const char *step_loss(const struct member *member, const struct total *totals,
                             bool is_running_total)
{
    bool adds_up = !member->event->formula || member->event->formula->is_whole;

    for (size_t i = 0; i < member->term_count; i++) {
        const char *loss = totals[member->terms[i]].loss;

        if (loss && !(adds_up && (is_running_total || loss == STEP_LOSS_CARRIED)))
            return loss;
    }
    return NULL;
}

/* `loss` is as for derived_evaluate(). */
static struct tally_value member_value(const struct tally_set *set, size_t index,
                                       const struct total *totals, bool is_running_total,
                                       const char **loss)
{
    const struct member *member = &set->body.members[index];
    struct tally_value value =
        member->event->formula
            ? derived_value(set, member, totals, loss)
            : term_value(&set->body.terms[member->terms[0]], &totals[member->terms[0]]);
    const char *loss_to_steps = step_loss(member, totals, is_running_total);

    if (loss_to_steps) {
        value.quality = TALLY_UNMEASURED;
        *loss = loss_to_steps;
    }
    if (value.quality == TALLY_UNMEASURED)
        value.count = TALLY_NO_COUNT;
    return value;
}

struct tally_value window_member_value(const struct tally_set *set, size_t index,
                                       const struct total *totals)
{
    const char *unused;

    return member_value(set, index, totals, false, &unused);
}

static struct tally_value reported_value(struct tally_set *set, size_t index,
                                         const struct total *totals, bool is_running_total,
                                         const char **loss)
{
    struct member *member = &set->body.members[index];
    const struct formula *formula = member->event->formula;
    struct tally_value value = member_value(set, index, totals, is_running_total, loss);

    if (value.quality == TALLY_EXACT && overflow_may_have_missed(set->body.overflow))
        value.quality = TALLY_ESTIMATED;
    /* A better estimate may be a lower one, but no caller expects a count to go back. */
    if (value.quality == TALLY_ESTIMATED && !member->event->is_gauge &&
        (!formula || formula->is_whole)) {
        value.count = MAX(value.count, member->highest_estimate);
        member->highest_estimate = value.count;
        /* The fast path would not clear it for the next window. */
        atomic_fetch_and(&set->gate, GATE_STOPPED);
    }
    return value;
}

/* What befell a term comes before `reason`, the formula's. */
static const char *explain_unmeasured(const struct tally_set *set, const struct member *member,
                                      const struct total *totals, const char *reason)
{
    for (size_t i = 0; i < member->term_count; i++) {
        const struct term *term = &set->body.terms[member->terms[i]];
        const struct total *total = &totals[member->terms[i]];

        if (term->status < 0)
            reason = term->reason;
        else if (total->has_failed && total->loss)
            reason = total->loss;
        else if (total->has_failed)
            reason = "its counter was taken or closed by others, or its target is not there";
        else if (term_value(term, total).quality == TALLY_UNMEASURED)
            reason = "it never had its turn on a counter; count fewer events, or for longer";
    }
    return reason;
}

const char *window_member_loss(const struct tally_set *set, size_t index,
                               const struct total *totals)
{
    const char *loss = NULL;

    member_value(set, index, totals, false, &loss);
    return explain_unmeasured(set, &set->body.members[index], totals, loss);
}

static int deliver(struct tally_set *set, const struct total *totals, struct output output)
{
    bool is_running_total =
        output.counts && (set_is_running(set) || set->body.parts[0].begin.continues_sum);
    int result = TALLY_EXACT;

    for (size_t i = 0; i < set->body.member_count; i++) {
        struct member *member = &set->body.members[i];
        const char *loss = NULL;
        struct tally_value value = reported_value(set, i, totals, is_running_total, &loss);

        member->loss = value.quality == TALLY_UNMEASURED
                           ? explain_unmeasured(set, member, totals, loss)
                           : NULL;
        if (output.values) {
            output.values[i] = value;
            continue;
        }
        if (value.quality == TALLY_UNMEASURED && result >= 0)
            result = fail(TALLY_ELOST, "'" NAME_FORMAT "' was not measured: %s",
                          member->event->name, member->loss);
        else if (result >= 0)
            result = MAX(result, (int)value.quality);
        if (!output.adds || totals[member->terms[0]].is_gauge || member->event->is_gauge ||
            member->event->kind == TALLY_KIND_METRIC)
            output.counts[i] = value.count;
        else if (value.quality != TALLY_UNMEASURED)
            output.counts[i] = (int64_t)((uint64_t)output.counts[i] + (uint64_t)value.count);
    }
    return result;
}

/* ---- Meters ---- */

static int take_snapshot(struct tally_set *set, struct meter *meter, struct snapshot *snapshot)
{
    snapshot->is_incomplete = false;
    snapshot->is_stale = false;
    snapshot->is_absent = false;
    snapshot->is_gauge = false;
    snapshot->has_failed = false;
    snapshot->continues_sum = snapshot->is_carried = false;
    snapshot->epoch = snapshot->epoch_step = 0;
    snapshot->loss = NULL;

    int result = meter->ops->read(meter, snapshot);
    if (result < 0) {
        snapshot->has_failed = true;
        snapshot->clock = (struct page_clock){ 0 };
        /* The fast path knows nothing of failed snapshots. */
        atomic_fetch_and(&set->gate, GATE_STOPPED);
    }
    return result;
}

/* A part is marked only while its meter is surely started, so that a jump stops none twice. */
void window_stop_started_meters(struct tally_set *set)
{
    for (size_t i = 0; i < set->body.part_count; i++) {
        struct part *part = &set->body.parts[i];

        if (!part->is_started)
            continue;
        part->is_started = false;
        if (part->meter->ops->stop)
            part->meter->ops->stop(part->meter);
    }
}

void window_stop_meters(struct tally_set *set)
{
    overflow_end(set->body.overflow);
    atomic_fetch_or(&set->gate, GATE_STOPPED);
    window_stop_started_meters(set);
}

static int start_meters(struct tally_set *set)
{
    window_stop_started_meters(set);
    for (size_t i = 0; i < set->body.part_count; i++) {
        struct part *part = &set->body.parts[i];

        struct meter *meter = part->meter;
        int result = meter->ops->start ? meter->ops->start(meter) : 0;

        if (result < 0) {
            set_name_error(set, meter->terms[0], "start");
            window_stop_started_meters(set);
            return result;
        }
        part->is_started = true;
    }
    return 0;
}

/* Lets the calling thread take the fast path from now on, if the set allows it. */
static void open_gate(struct tally_set *set)
{
    struct meter *meter = set->body.meters;

    if (!meter || !meter->ops->grant_access ||
        !meter->ops->grant_access(meter, &set->access, &set->gate))
        return;

    bool in_user_space = set->access.pages[0] && set->access.pages[0]->index != 0;
    set->body.reads_in_user_space = in_user_space;
    if (set->body.is_plain)
        set->gate =
            thread_token() | (in_user_space ? 0 : GATE_SYSTEM_CALL) | (set->gate & GATE_STOPPED);
}

static void note_new_window(struct tally_set *set)
{
    for (size_t i = 0; i < set->body.member_count; i++)
        set->body.members[i].highest_estimate = 0;
    set->body.windows_begun++;
}

/* ---- Marks ---- */

int window_mark(struct tally_set *set, struct snapshot *mark)
{
    int result = 0;

    for (size_t i = set->body.part_count; i-- > 0;)
        if (take_snapshot(set, set->body.parts[i].meter, &mark[i]) < 0)
            result = TALLY_ELOST;
    return result;
}

void window_total_since(struct tally_set *set, const struct snapshot *mark, struct total *totals)
{
    memset(totals, 0, set->body.term_count * sizeof *totals);
    for (size_t i = 0; i < set->body.part_count; i++) {
        struct snapshot now;

        take_snapshot(set, set->body.parts[i].meter, &now);
        add_part(totals, set, &set->body.parts[i], mark ? &mark[i] : &set->body.parts[i].begin,
                 &now);
    }
}

/* ---- The calls ---- */

/* In the opposite order to a read, so that the first meter sees least of the others. */
static int take_first_snapshots(struct tally_set *set)
{
    for (size_t i = set->body.part_count; i-- > 0;) {
        struct part *part = &set->body.parts[i];
        int result = take_snapshot(set, part->meter, &part->begin);

        if (result == 0 && part->begin.is_stale)
            result = fail(TALLY_ENOTARGET, "its target has ended");
        if (result < 0) {
            set_name_error(set, part->meter->terms[0], "start");
            return result;
        }
    }
    return 0;
}

static int try_start(struct tally_set *set)
{
    int result = set->body.overflow ? overflow_prepare(set) : 0;

    if (result == 0)
        result = start_meters(set);
    if (result < 0) {
        overflow_end(set->body.overflow);
        return result;
    }
    set->has_last_window = false;
    note_new_window(set);
    set->first_part.end.has_failed = false;
    open_gate(set);
    result = take_first_snapshots(set);
    if (result < 0) {
        window_stop_meters(set);
        return result;
    }
    atomic_fetch_and(&set->gate, ~(uintptr_t)GATE_STOPPED);
    if (set->body.overflow)
        overflow_begin(set->body.overflow);
    return 0;
}

/* Overflow has a timer and a listener to set up, which a jump must not leave half done. */
static int try_start_safely(struct tally_set *set)
{
    if (!set->body.overflow)
        return try_start(set);

    DEFER_SIGNALS;
    return try_start(set);
}

static int open_meters_again(struct tally_set *set)
{
    GUEST_CALL;

    return set->body.life == SET_NEEDS_METERS ? set_open_meters(set) : set_reopen_meters(set);
}

int window_start(struct tally_set *set, const char *call)
{
    KEEP_ERRNO;
    int result = set_check(set, call);

    if (result < 0)
        return result;
    if (set_is_running(set))
        return fail(TALLY_ERUNNING, "%s: the set is running already", call);
    if (set->body.life != SET_OPEN && (result = open_meters_again(set)) < 0)
        return result;

    if ((result = try_start_safely(set)) != TALLY_ELOST)
        return result;

    /* Counters that others took while the set was stopped come back when they are enabled anew. */
    result = tally_set_is_intact(set) ? 0 : set_reopen_meters(set);
    return result < 0 ? result : try_start_safely(set);
}

/* A signal handler may begin a new window meanwhile, which would mix two. */
static void total_up(struct total *totals, struct tally_set *set, bool reads_meters)
{
    unsigned window;

    do {
        window = set->body.windows_begun;
        memset(totals, 0, set->body.term_count * sizeof *totals);
        for (size_t i = 0; i < set->body.part_count; i++) {
            const struct part *part = &set->body.parts[i];
            struct snapshot now;

            if (reads_meters)
                take_snapshot(set, part->meter, &now);
            add_part(totals, set, part, &part->begin, reads_meters ? &now : &part->end);
        }
    } while (window != set->body.windows_begun);
}

static int report(struct tally_set *set, struct total *totals, struct output output,
                  bool reads_meters)
{
    if (!output.values && !output.counts)
        return 0;
    total_up(totals, set, reads_meters);
    return deliver(set, totals, output);
}

static void take_last_snapshots(struct tally_set *set)
{
    for (size_t i = 0; i < set->body.part_count; i++)
        take_snapshot(set, set->body.parts[i].meter, &set->body.parts[i].end);
}

/* Counts that were too short to hand out stay in the next window, so that sums lose nothing. So
 * does a window in which nothing moved, or a stalled counter would never show in short ones. */
static bool carries_over(const struct tally_set *set, const struct part *part,
                         const struct total *totals, struct output output)
{
    const struct total *total = &totals[part->meter->terms[0]];

    return set_is_running(set) && (output.values || output.counts) &&
           total->loss == STEP_LOSS_TOO_SHORT && (output.values || total->count == 0);
}

static void begin_next_window(struct tally_set *set, const struct total *totals,
                              struct output output)
{
    for (size_t i = 0; i < set->body.part_count; i++) {
        struct part *part = &set->body.parts[i];

        /* An empty window is exactly zero, whatever became of the last one. */
        if (!set_is_running(set) && !part->end.is_gauge)
            part->end = (struct snapshot){ 0 };
        if (carries_over(set, part, totals, output))
            part->begin.is_carried = true;
        else
            part->begin = part->end;
        part->begin.continues_sum = output.adds;
    }
    note_new_window(set);
    if (set_is_running(set) && set->body.is_plain && !set->first_part.begin.has_failed)
        open_gate(set);
}

static bool has_failed_meter(const struct tally_set *set)
{
    for (size_t i = 0; i < set->body.part_count; i++)
        if (set->body.parts[i].end.has_failed)
            return true;
    return false;
}

/* The caller has yet to see why the last window was lost, so its error stays unless this fails. */
static int restart_with_new_meters(struct tally_set *set, int result)
{
    GUEST_CALL;
    char error[ERROR_TEXT_MAX];

    text_copy(error, sizeof error, tally_last_error());
    window_stop_meters(set);

    int restarted = set_reopen_meters(set);
    if (restarted == 0)
        restarted = try_start(set);
    if (restarted < 0)
        return restarted;
    error_set("%s", error);
    return result;
}

static int measure(struct tally_set *set, struct total *totals, enum window_action action,
                   struct output output)
{
    bool is_running = set_is_running(set);

    if (action == WINDOW_READ)
        return report(set, totals, output, is_running);
    if (action == WINDOW_STOP)
        overflow_end(set->body.overflow);
    if (is_running)
        take_last_snapshots(set);
    if (action == WINDOW_STOP) {
        set->has_last_window = true;
        window_stop_meters(set);
    }

    int result = report(set, totals, output, false);
    if (action == WINDOW_STOP)
        return result;
    if (is_running && has_failed_meter(set) && !tally_set_is_intact(set))
        return restart_with_new_meters(set, result);
    begin_next_window(set, totals, output);
    return result;
}

/* A handler's read needs totals of its own. A set with too many for the stack keeps handlers out.
 */
static int measure_with_totals(struct tally_set *set, enum window_action action,
                               struct output output)
{
    struct total totals[32];

    if (set->body.term_count <= LENGTH(totals))
        return measure(set, totals, action, output);

    DEFER_SIGNALS;
    return measure(set, set->body.totals, action, output);
}

int window_measure(struct tally_set *set, enum window_action action, struct output output,
                   const char *call)
{
    KEEP_ERRNO;
    int result = set_check(set, call);

    if (result == 0 && set->body.overflow)
        overflow_recover(set->body.overflow);
    if (result == 0 && action == WINDOW_STOP && set->body.overflow) {
        overflow_drain(set->body.overflow);
        result = set_check(set, call);
    }
    if (result < 0)
        return result;
    if (!set_is_running(set) && (action == WINDOW_STOP || !set->has_last_window))
        return fail(TALLY_ESTOPPED, "%s: the set %s", call,
                    set->has_last_window ? "is not running" : "has not been started");
    return measure_with_totals(set, action, output);
}
