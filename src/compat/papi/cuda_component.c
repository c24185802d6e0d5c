#include "compat/papi/cuda_component.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"
#include "compat/papi/errors.h"

struct visitor {
    tally_event_visitor *visit;
    void *context;
};

/* Turns sm__cycles_active.sum.per_second into sm__cycles_active.per_second. A ratio has no
 * statistic to cut. */
static bool cut_statistic(char *name)
{
    char *dot = strchr(name, '.');
    const char *rest = dot ? text_after(dot, ".sum") : NULL;

    if (dot && !rest)
        rest = text_after(dot, ".avg");
    if (rest)
        memmove(dot, rest, strlen(rest) + 1);
    return rest != NULL;
}

static int visit_mask(const struct visitor *visitor, const char *base, const char *mask,
                      const char *description)
{
    char name[PAPI_HUGE_STR_LEN];

    snprintf(name, sizeof name, "%s%s", base, mask);
    return visitor->visit(
        &(struct tally_listed_event){ name, description, TALLY_KIND_GPU, .is_variant = true },
        visitor->context);
}

static int visit_metric(const struct tally_listed_event *metric, void *context)
{
    const struct visitor *visitor = context;
    struct tally_listed_event listed = *metric;
    char base[PAPI_2MAX_STR_LEN];

    text_copy(base, sizeof base, metric->name);
    listed.name = base;

    bool has_statistic = cut_statistic(base);
    int result = visitor->visit(&listed, visitor->context);
    if (result == 0 && has_statistic)
        result = visit_mask(visitor, base, ":stat=avg",
                            "How to combine the chip's units [avg, max, min, sum]");
    if (result == 0)
        result = visit_mask(visitor, base, ":device=0", CUDA_DEVICE_DESCRIPTION);
    return result;
}

int cuda_component_list(tally_event_visitor *visit, void *context)
{
    return tally_source_list("cuda", NULL, visit_metric, &(struct visitor){ visit, context });
}

/* Where the GPU cannot be used, any name is found, and has only a note of why. */
static bool exists(const char *name, const char *modifier, const char *value)
{
    char whole[2 * PAPI_HUGE_STR_LEN];
    const struct tally_event *event;

    snprintf(whole, sizeof whole, "%s:%s=%s", name, modifier, value);
    return tally_event_find(&event, whole) == 0 && *tally_event_description(event);
}

int cuda_component_check_passes(const struct tally_event *event)
{
    int result = PAPI_OK;

    if (tally_event_kind(event) == TALLY_KIND_GPU && exists(tally_event_name(event), "pass", "2"))
        return papi_fail(TALLY_PAPI_ABI >= 700 ? PAPI_EMULPASS : PAPI_ENOEVNT,
                         "'" NAME_FORMAT "' takes several passes over the GPU's work; tally stat "
                         "--passes runs a command once for each",
                         tally_event_name(event));
    for (size_t i = 0; result == PAPI_OK && tally_event_term(event, i); i++)
        result = cuda_component_check_passes(tally_event_term(event, i));
    return result;
}

int cuda_component_make_whole(const struct tally_event **event)
{
    const struct tally_event *term = *event;
    char formula[PAPI_MIN_STR_LEN];

    if (tally_event_scale(term) >= 1)
        return PAPI_OK;
    snprintf(formula, sizeof formula, "N0/%.0f", 1 / tally_event_scale(term));

    int result = tally_event_derive(event, tally_event_name(term), formula, &term, 1);
    return result < 0 ? papi_fail_native(result) : PAPI_OK;
}

int cuda_component_derive_preset(const struct tally_event **event, const struct preset_row *preset,
                                 const char *qualifiers)
{
    char sum[PAPI_MIN_STR_LEN] = "";
    const char *statistic = text_contains(qualifiers, ":stat=") ? "" : ":stat=sum";
    const struct tally_event *terms[LENGTH(preset->metrics)] = { NULL };
    char name[2 * PAPI_HUGE_STR_LEN];
    size_t count = 0;
    int result = 0;

    for (; result == 0 && count < LENGTH(terms) && preset->metrics[count]; count++) {
        snprintf(name, sizeof name, "cuda:::%s%s%s", preset->metrics[count], statistic, qualifiers);
        result = tally_event_find(&terms[count], name);
        snprintf(sum + strlen(sum), sizeof sum - strlen(sum), "%sN%zu", count ? "+" : "", count);
    }
    if (result == 0 && tally_event_is_gauge(terms[0]))
        return papi_fail(PAPI_EATTR, "%s takes :stat=sum or :stat=avg", preset->name);
    snprintf(name, sizeof name, "%s%s", preset->name, qualifiers);
    if (result == 0)
        result = tally_event_derive(event, name, sum, terms, count);
    return result < 0 ? papi_fail_native(result) : PAPI_OK;
}

/* Every chip has this metric. */
bool cuda_component_has_chip(const char *chip)
{
    return exists("cuda:::gpu__time_duration.sum", "chip", chip);
}
