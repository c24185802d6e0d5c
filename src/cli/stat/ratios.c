#include "cli/stat/ratios.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"

static const struct ratio {
    const char *part;
    const char *whole; /* NULL for the time on the wall clock */
    double factor;
    const char *label;
} ratios[] = {
    { "task-clock", NULL, 1, " CPUs busy" },
    { "cpu-clock", NULL, 1, " CPUs" },
    { "cycles", "task-clock", 1, " GHz" },
    { "instructions", "cycles", 1, " instructions per cycle" },
    { "branch-misses", "branches", 100, "% of branches" },
    { "cache-misses", "cache-references", 100, "% of cache references" },
    { "stalled-cycles-frontend", "cycles", 100, "% of cycles" },
    { "stalled-cycles-backend", "cycles", 100, "% of cycles" },
    { "L1-dcache-load-misses", "L1-dcache-loads", 100, "% of L1 data loads" },
    { "L1-icache-load-misses", "L1-icache-loads", 100, "% of L1 instruction loads" },
    { "LLC-load-misses", "LLC-loads", 100, "% of last-level loads" },
    { "dTLB-load-misses", "dTLB-loads", 100, "% of data TLB loads" },
};

static const char *const synonyms[][2] = {
    { "cycles", "cpu-cycles" },         { "cycles", "PAPI_TOT_CYC" },
    { "instructions", "PAPI_TOT_INS" }, { "branches", "branch-instructions" },
    { "branches", "PAPI_BR_INS" },      { "branch-misses", "PAPI_BR_MSP" },
};

static const char *modifiers_after(const char *name, const char *stem)
{
    const char *rest = text_after(name, stem);

    return rest && (!*rest || *rest == ':') ? rest : NULL;
}

/* If the result is this event: its modifiers, which may be "". Else NULL. */
static const char *match(const struct result *result, const char *event)
{
    const char *name = tally_event_name(result->event);
    const char *modifiers = modifiers_after(name, event);

    for (size_t i = 0; i < LENGTH(synonyms) && !modifiers; i++)
        if (strcmp(synonyms[i][0], event) == 0)
            modifiers = modifiers_after(name, synonyms[i][1]);
    return result_is_measured(result) ? modifiers : NULL;
}

/* Both sides must have counted the same privilege levels. A clock counts all of them. */
static const struct result *find_whole(const struct results *results, const struct result *part,
                                       const struct ratio *ratio)
{
    const char *modifiers = match(part, ratio->part);

    if (strcmp(ratio->whole, "task-clock") == 0 && (*modifiers || *part->note))
        return NULL;

    const struct result *end = results->items + results->count;
    const struct result *whole = part;
    while (whole > results->items && strcmp(whole[-1].scope, part->scope) == 0)
        whole--;
    for (; whole < end && strcmp(whole->scope, part->scope) == 0; whole++) {
        const char *whole_modifiers = match(whole, ratio->whole);

        if (whole_modifiers && text_same(whole_modifiers, modifiers))
            return whole;
    }
    return NULL;
}

void ratio_describe(char *text, size_t size, const struct results *results, size_t index)
{
    const struct result *part = &results->items[index];

    text[0] = '\0';
    for (size_t i = 0; i < LENGTH(ratios); i++) {
        const struct ratio *ratio = &ratios[i];
        const struct result *whole = NULL;

        if (!match(part, ratio->part) ||
            (ratio->whole && !(whole = find_whole(results, part, ratio))))
            continue;

        long double divisor = whole ? result_value(whole) : results->elapsed_ns.mean;
        bool is_estimate = part->is_estimate || (whole && whole->is_estimate);
        if (divisor > 0)
            snprintf(text, size, "%s%.2Lf%s", is_estimate ? "~" : "",
                     ratio->factor * result_value(part) / divisor, ratio->label);
    }
}
