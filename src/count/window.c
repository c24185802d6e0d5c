#include "count/window.h"

#include <string.h>
#include <sys/param.h>

#include "count/derived.h"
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

void window_add_part(struct total *totals, const struct tally_set *set, const struct part *part,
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

/* Why a member has no value because its counters move in steps, or NULL. Callers subtract or add
 * running totals, so those may cover any time. A ratio needs terms that cover the same time. */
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

/* A term's failure takes precedence over `reason`, which is the formula's. */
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
            reason = "it was never scheduled on a counter; count fewer events, or for longer";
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

static struct tally_value reported_value(struct tally_set *set, size_t index,
                                         const struct total *totals, bool is_running_total,
                                         const char **loss)
{
    struct member *member = &set->body.members[index];
    const struct formula *formula = member->event->formula;
    struct tally_value value = member_value(set, index, totals, is_running_total, loss);

    if (value.quality == TALLY_EXACT && set->body.may_have_missed)
        value.quality = TALLY_ESTIMATED;
    /* A later estimate may be lower, but callers expect a count never to decrease. */
    if (value.quality == TALLY_ESTIMATED && !member->event->is_gauge &&
        (!formula || formula->is_whole)) {
        value.count = MAX(value.count, member->highest_estimate);
        member->highest_estimate = value.count;
        /* The fast path would not clear it for the next window. */
        atomic_fetch_and(&set->gate, GATE_STOPPED);
    }
    return value;
}

int window_deliver(struct tally_set *set, const struct total *totals, struct output output)
{
    if (!output.values && !output.counts)
        return 0;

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

/* ---- Snapshots ---- */

int window_take_snapshot(struct tally_set *set, struct meter *meter, struct snapshot *snapshot)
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

int window_mark(struct tally_set *set, struct snapshot *mark)
{
    int result = 0;

    for (size_t i = set->body.part_count; i-- > 0;)
        if (window_take_snapshot(set, set->body.parts[i].meter, &mark[i]) < 0)
            result = TALLY_ELOST;
    return result;
}

void window_total_since(struct tally_set *set, const struct snapshot *mark, struct total *totals)
{
    memset(totals, 0, set->body.term_count * sizeof *totals);
    for (size_t i = 0; i < set->body.part_count; i++) {
        struct snapshot now;

        window_take_snapshot(set, set->body.parts[i].meter, &now);
        window_add_part(totals, set, &set->body.parts[i],
                        mark ? &mark[i] : &set->body.parts[i].begin, &now);
    }
}
