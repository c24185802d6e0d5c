#include "report/derived.h"

#include <math.h>
#include <sys/param.h>

#include <tally/tally.h>

#include "base/text.h"
#include "report/ratios.h"

static bool has_name(const struct buffer *list, const char *name)
{
    BUFFER_FOR_EACH (const struct derived, derived, list)
        if (text_same(derived->name, name))
            return true;
    return false;
}

static const struct counter *find_named(const struct buffer *counters, const struct label *name)
{
    BUFFER_FOR_EACH (const struct counter *, counter, counters)
        if ((*counter)->name == name)
            return *counter;
    return NULL;
}

/* Where ranks have different formulas for it, sums over all of them suit none. */
static bool is_ambiguous(const struct trace *trace, const struct metric *metric)
{
    BUFFER_FOR_EACH (const struct metric, other, &trace->metrics)
        if (other != metric && other->counter == metric->counter)
            return true;
    return false;
}

static void add_metric(struct buffer *list, const struct metric *metric,
                       const struct buffer *counters)
{
    const struct counter *counter = metric->counter;
    struct derived derived = { counter->name->text, counter->unit->text, metric->formula->text,
                               counter->scale, .term_count = metric->term_count };

    for (size_t i = 0; i < metric->term_count; i++)
        if (strcmp(metric->terms[i]->text, "duration_time") != 0 &&
            !(derived.terms[i] = find_named(counters, metric->terms[i])))
            return;
    buffer_append(list, &derived, sizeof derived);
}

/* Both sides must have counted the same privilege levels. */
static const struct counter *find_event(const struct buffer *counters, const char *event,
                                        const char *modifiers)
{
    BUFFER_FOR_EACH (const struct counter *, counter, counters) {
        const char *own = ratio_modifiers((*counter)->name->text, event);

        if (own && (!modifiers || text_same(own, modifiers)))
            return *counter;
    }
    return NULL;
}

static void add_ratio(struct buffer *list, const struct ratio *ratio, const struct buffer *counters)
{
    const struct counter *part = find_event(counters, ratio->part, NULL);
    const struct counter *whole =
        part && ratio->whole
            ? find_event(counters, ratio->whole, ratio_modifiers(part->name->text, ratio->part))
            : NULL;
    const char *unit = ratio->label[0] == '%'      ? "%"
                       : strchr(ratio->label, '/') ? ratio->label + 1
                                                   : "";

    if (part && (whole || !ratio->whole))
        BUFFER_ADD(list, struct derived, ratio->name, unit, NULL, ratio->factor, { part, whole },
                   2);
}

void find_derived(struct buffer *list, const struct trace *trace, const struct buffer *counters)
{
    BUFFER_FOR_EACH (const struct metric, metric, &trace->metrics)
        if (!is_ambiguous(trace, metric))
            add_metric(list, metric, counters);
    for (size_t i = 0; i < ratio_count; i++)
        if (ratios[i].name && !has_name(list, ratios[i].name))
            add_ratio(list, &ratios[i], counters);
}

struct cell derived_cell(const struct derived *derived, const struct cell *values,
                         long double time_ns)
{
    int64_t counts[TALLY_TERMS_MAX] = { 0 };
    enum certainty certainty = CELL_EXACT;
    struct tally_value value;

    for (size_t i = 0; i < derived->term_count; i++) {
        const struct counter *term = derived->terms[i];
        struct cell cell = term ? values[term->index] : number_cell(time_ns, STYLE_NUMBER);
        long double count = term ? cell.number / term->scale : cell.number;

        if (!cell_has_value(cell) || !(fabsl(count) < 0x1p63L))
            return (struct cell){ CELL_EMPTY };
        counts[i] = llroundl(count);
        certainty = MAX(certainty, cell.certainty);
    }
    if (!derived->formula)
        return cell_if(counts[1] != 0,
                       (struct cell){ certainty, STYLE_NUMBER,
                                      derived->scale * (double)counts[0] / (double)counts[1] });
    if (tally_formula_evaluate(derived->formula, counts, derived->term_count, &value) < 0 ||
        value.quality == TALLY_UNMEASURED)
        return (struct cell){ CELL_EMPTY };
    return (struct cell){ value.quality == TALLY_EXACT ? certainty : CELL_ESTIMATED, STYLE_NUMBER,
                          (double)value.count * derived->scale };
}
