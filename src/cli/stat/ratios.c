#include "cli/stat/ratios.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "report/ratios.h"

static const char *match(const struct result *result, const char *event)
{
    return result_is_measured(result) ? ratio_modifiers(tally_event_name(result->event), event)
                                      : NULL;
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
    for (size_t i = 0; i < ratio_count; i++) {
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
