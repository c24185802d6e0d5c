#include "count/derived.h"

#include <sys/param.h>

#include "base/error.h"
#include "formula/formula.h"
#include "sources/source.h"

/* Two counters are not read at one instant, and may disagree about interrupts and speculation. */
enum {
    SKEW_EVENTS = 1000,
    SKEW_PERCENT = 1
};

static bool ran_less(const struct tally_value *left, const struct tally_value *right)
{
    return (double)left->running_ns * (double)right->enabled_ns <
           (double)right->running_ns * (double)left->enabled_ns;
}

static bool is_skew(int64_t difference, const int64_t *counts, size_t count)
{
    int64_t largest = 0;

    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, counts[i]);
    return difference >= -(SKEW_EVENTS + largest / 100 * SKEW_PERCENT);
}

struct tally_value derived_evaluate(const struct tally_event *event,
                                    const struct tally_value *terms, const char **loss)
{
    int64_t counts[TALLY_TERMS_MAX] = { 0 };
    struct tally_value worst = terms[0];
    enum tally_quality quality = TALLY_EXACT;

    for (size_t i = 0; i < event->term_count; i++) {
        counts[i] = terms[i].count;
        quality = MAX(quality, terms[i].quality);
        if (worst.enabled_ns == 0 || ran_less(&terms[i], &worst))
            worst = terms[i];
    }

    enum tally_quality of_formula = formula_evaluate(event->formula, counts, &worst.count);
    worst.quality = MAX(quality, of_formula);
    if (worst.quality == TALLY_UNMEASURED)
        *loss = formula_is_partial(event->formula)
                    ? "it ran only on cores that lack the event"
                    : "what it divides by did not happen, or it is too large";

    /* A preset counts what has happened. Users' own formulas may well be negative. */
    if (event->kind == TALLY_KIND_PRESET && worst.count < 0) {
        if (worst.quality == TALLY_EXACT && !is_skew(worst.count, counts, event->term_count)) {
            worst.quality = TALLY_UNMEASURED;
            *loss = "its formula came out far below 0; count its terms to see why";
        }
        worst.count = 0;
    }
    if (worst.quality == TALLY_UNMEASURED)
        worst.count = TALLY_NO_COUNT;
    return worst;
}

int tally_event_evaluate(const struct tally_event *event, const struct tally_value *terms,
                         struct tally_value *value)
{
    const char *loss = NULL;

    if (!event || !event->formula || !terms || !value)
        return fail(TALLY_EINVAL, "%s: an argument is NULL, or the event has no formula", __func__);
    *value = derived_evaluate(event, terms, &loss);
    for (size_t i = 0; i < event->term_count; i++)
        if (terms[i].quality == TALLY_UNMEASURED)
            loss = "one of its terms was not measured";
    return value->quality == TALLY_UNMEASURED ? fail(TALLY_ELOST, "%s", loss) : 0;
}
