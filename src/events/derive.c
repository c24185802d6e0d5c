#include "events/derive.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/guest/guest.h"
#include "formula/parser.h"
#include "os/perf/access.h"
#include "os/perf/pmu.h"

struct derivation {
    struct formula_builder builder;
    const struct tally_event *const *operands;
    size_t operand_count;
    event_lookup *find;
    const struct tally_event *terms[TALLY_TERMS_MAX];
    size_t term_count;
};

static int emit_term(struct derivation *derivation, const struct tally_event *term)
{
    size_t index = 0;

    while (index < derivation->term_count && derivation->terms[index] != term)
        index++;
    if (index == TALLY_TERMS_MAX)
        return fail(TALLY_EINVAL, "its formula has more than %d events", TALLY_TERMS_MAX);
    if (index == derivation->term_count)
        derivation->terms[derivation->term_count++] = term;
    return formula_emit(&derivation->builder,
                        (struct formula_step){ .kind = STEP_TERM, .term = (unsigned char)index });
}

static int emit_event(struct derivation *derivation, const struct tally_event *event)
{
    int result = 0;

    if (event->source)
        return emit_term(derivation, event);
    if (!event->formula)
        return derive_fail_undefined(event);
    for (size_t i = 0; i < event->formula->step_count && result == 0; i++) {
        struct formula_step step = event->formula->steps[i];

        result = step.kind == STEP_TERM ? emit_term(derivation, event->terms[step.term])
                                        : formula_emit(&derivation->builder, step);
    }
    return result;
}

static int emit_operand(struct formula_builder *builder, const char *name, size_t index)
{
    struct derivation *derivation = (struct derivation *)builder;
    const struct tally_event *event;

    if (name) {
        int result = derivation->find(&event, name);

        if (result < 0)
            return fail(result, "its formula's event '" NAME_FORMAT "': %s", name,
                        *tally_last_error() ? tally_last_error() : "no such event");
    } else if (index < derivation->operand_count) {
        event = derivation->operands[index];
    } else {
        return fail(TALLY_EINVAL, "its formula has N%zu, but it has only %zu events", index,
                    derivation->operand_count);
    }
    return emit_event(derivation, event);
}

static int keep_terms(struct tally_event *event, const struct tally_event *const *terms,
                      size_t count)
{
    size_t size = count * sizeof(const struct tally_event *);

    event->terms = malloc(size);
    if (!event->terms)
        return fail_no_memory();
    memcpy(event->terms, terms, size);
    event->term_count = count;
    for (size_t i = 0; i < count; i++) {
        event->is_machine_wide |= terms[i]->is_machine_wide;
        event->is_gauge |= terms[i]->is_gauge;
    }
    return 0;
}

int derive(struct tally_event *event, const char *formula,
           const struct tally_event *const *operands, size_t operand_count, event_lookup *find)
{
    struct derivation derivation = {
        .builder.emit_operand = emit_operand,
        .operands = operands,
        .operand_count = operand_count,
        .find = find,
    };
    int result = formula_parse(&derivation.builder, formula);

    if (result < 0)
        return *derivation.builder.error ? fail(result, "%s", derivation.builder.error) : result;
    if (derivation.term_count == 0)
        return fail(TALLY_EINVAL, "its formula has no event in it");

    struct formula *finished = formula_finish(&derivation.builder);
    result =
        finished ? keep_terms(event, derivation.terms, derivation.term_count) : fail_no_memory();
    if (result < 0)
        free(finished);
    else
        event->formula = finished;
    return result;
}

int derive_with_modifiers(struct tally_event *event, const struct tally_event *plain,
                          const char *modifiers, event_lookup *find)
{
    const struct tally_event *terms[TALLY_TERMS_MAX];

    if (plain->term_count == 0)
        return derive_fail_undefined(plain);
    for (size_t i = 0; i < plain->term_count; i++) {
        char name[EVENT_NAME_MAX + 2];

        snprintf(name, sizeof name, "%s%s", plain->terms[i]->name,
                 plain->terms[i]->source->takes_modifiers ? modifiers : "");

        int result = find(&terms[i], name);
        if (result < 0)
            return result;
    }
    *event = *plain;
    return keep_terms(event, terms, plain->term_count);
}

static int look_up_numbered_term(const char *name, size_t index, void *count)
{
    return name || index >= *(size_t *)count || index >= TALLY_TERMS_MAX ? -1 : (int)index;
}

int tally_formula_evaluate(const char *formula, const int64_t *counts, size_t count,
                           struct tally_value *value)
{
    GUEST_CALL;
    struct formula *finished;
    char error[FORMULA_ERROR_MAX];

    if (!formula || (count > 0 && !counts) || !value)
        return fail(TALLY_EINVAL, "%s: an argument is NULL", __func__);

    int result = formula_compile(&finished, formula, look_up_numbered_term, &count, error);
    if (result < 0)
        return fail(result, "%s", error);
    *value = (struct tally_value){ TALLY_NO_COUNT };
    value->quality = formula_evaluate(finished, counts, &value->count);
    free(finished);
    return 0;
}

int derive_fail_undefined(const struct tally_event *event)
{
    if (event->absence)
        return fail(event->absence, "%s", event->note);

    /* A metric's note names something else that it lacks, so a PMU alone would not help. */
    bool has_note = event->note && *event->note;
    if (pmu_count_core_kinds() == 0 && !(has_note && event->kind == TALLY_KIND_METRIC)) {
        struct advice advice = access_explain_no_pmu();

        return fail(TALLY_ENOPMU, "%s; to fix: %s", advice.reason, advice.fix);
    }
    if (has_note)
        return fail(TALLY_EUNSUPPORTED, "%s", event->note);
    return fail(TALLY_EUNSUPPORTED,
                "Tally has no definition of this %s for this CPU; tally "
                "list shows the CPU's own events",
                event->kind == TALLY_KIND_METRIC ? "metric" : "preset");
}
