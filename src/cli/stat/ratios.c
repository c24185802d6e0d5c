#include "cli/stat/ratios.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "analysis/metrics/ratios.h"
#include "base/text/text.h"

/* NULL unless the result is that term, and has a value. */
static const char *modifiers_of(const struct result *result, const char *term)
{
    return result_is_measured(result) ? ratio_modifiers(tally_event_name(result->event), term)
                                      : NULL;
}

/* A further term, in the scope of the first and with its modifiers. */
static const struct result *find_term(const struct results *results, const struct result *first,
                                      const char *modifiers, const char *term)
{
    const struct result *end = results->items + results->count;
    const struct result *other = first;

    /* A clock counts all privilege levels, so the first term must have done so too. */
    if (strcmp(term, CPU_TIME_TERM) == 0 && (*modifiers || *first->note))
        return NULL;
    while (other > results->items && strcmp(other[-1].scope, first->scope) == 0)
        other--;
    for (; other < end && strcmp(other->scope, first->scope) == 0; other++)
        if (modifiers_of(other, term) && text_same(modifiers_of(other, term), modifiers))
            return other;
    return NULL;
}

/* NaN unless `first` is the ratio's first term, and the others were counted too. */
static double evaluate(const struct ratio *ratio, const struct results *results,
                       const struct result *first, bool *is_estimate)
{
    const char *modifiers = modifiers_of(first, ratio->terms[0]);
    double terms[RATIO_TERMS_MAX] = { (double)result_value(first) };
    double value;

    if (!modifiers)
        return NAN;
    *is_estimate = first->is_estimate;
    for (size_t i = 1; i < ratio->term_count; i++) {
        const struct result *term = find_term(results, first, modifiers, ratio->terms[i]);

        if (strcmp(ratio->terms[i], DURATION_TERM) == 0)
            terms[i] = (double)results->elapsed_ns.mean;
        else
            terms[i] = term ? (double)result_value(term) : NAN;
        *is_estimate |= term && term->is_estimate;
    }
    formula_evaluate_doubles(ratio->formula, terms, &value);
    return value;
}

void ratio_describe(char *text, size_t size, const struct results *results, size_t index)
{
    const struct ratio *ratio;

    text[0] = '\0';
    for (size_t i = 0; (ratio = ratio_at(i)); i++) {
        bool is_estimate = false;
        double value = evaluate(ratio, results, &results->items[index], &is_estimate);

        if (isfinite(value))
            snprintf(text, size, "%s%.2f%s %s", is_estimate ? "~" : "", value,
                     strcmp(ratio->unit, "%") == 0 ? "%" : "", ratio->caption);
    }
}
