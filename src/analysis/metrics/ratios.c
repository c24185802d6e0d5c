#include "analysis/metrics/ratios.h"

#include <string.h>

#include "base/command/log.h"
#include "base/text/text.h"
#include "formula/parser.h"

#define ROW(...) { __VA_ARGS__ },

static const struct metric_row {
    const char *name, *unit, *formula, *description, *papi_name;
} metric_rows[] = {
#include "metrics.inc"
};

static const struct ratio_row {
    const char *name, *caption, *unit, *formula;
} ratio_rows[] = {
#include "ratios.inc"
};

/* A term, and another name of the same event. */
static const char *const synonyms[][2] = {
    { "cycles", "cpu-cycles" },
    { "cycles", "PAPI_TOT_CYC" },
    { "instructions", "PAPI_TOT_INS" },
    { "PAPI_BR_INS", "branches" },
    { "PAPI_BR_INS", "branch-instructions" },
    { "mispredicted_branches", "branch-misses" },
    { "mispredicted_branches", "PAPI_BR_MSP" },
    { "task-clock", "perf::TASK-CLOCK" },
};

static int add_term(const char *name, size_t index, void *context)
{
    struct ratio *ratio = context;

    (void)index;
    if (!name || ratio->term_count == RATIO_TERMS_MAX)
        return -1;
    text_copy(ratio->terms[ratio->term_count], sizeof ratio->terms[0], name);
    return (int)ratio->term_count++;
}

static void compile(struct ratio *ratio, struct ratio_row row)
{
    for (size_t i = 0; i < LENGTH(metric_rows) && !row.formula; i++) {
        if (strcmp(metric_rows[i].name, row.name) == 0) {
            row.unit = metric_rows[i].unit;
            row.formula = metric_rows[i].formula;
        }
    }
    *ratio = (struct ratio){ strcmp(row.name, "-") == 0 ? NULL : row.name, row.caption, row.unit };
    /* The formulas are compiled in, so only memory can be lacking. */
    if (!row.formula || formula_compile(&ratio->formula, row.formula, add_term, ratio, NULL) < 0)
        exit_for_lack_of_memory();
}

const struct ratio *ratio_at(size_t index)
{
    static struct ratio ratios[LENGTH(ratio_rows)];

    if (index >= LENGTH(ratios))
        return NULL;
    if (!ratios[index].formula)
        compile(&ratios[index], ratio_rows[index]);
    return &ratios[index];
}

static const char *modifiers_after(const char *event, const char *stem)
{
    const char *rest = text_after(event, stem);

    return rest && (!*rest || *rest == ':') ? rest : NULL;
}

const char *ratio_modifiers(const char *event, const char *term)
{
    const char *modifiers = modifiers_after(event, term);

    for (size_t i = 0; i < LENGTH(synonyms) && !modifiers; i++)
        if (strcmp(synonyms[i][0], term) == 0)
            modifiers = modifiers_after(event, synonyms[i][1]);
    return modifiers;
}
