#include "compat/papi/components/cuda.h"

#include <stdio.h>
#include <string.h>

#include "base/text/text.h"
#include "base/util.h"
#include "compat/papi/components/source.h"
#include "compat/papi/errors.h"
#include "vendor/nvidia/driver.h"

#define DEVICE_DESCRIPTION "CUDA's number for the GPU"

#define FMA(kind) "sm__sass_thread_inst_executed_op_" kind "fma_pred_on"
#define HALF_NOTE                                                                                  \
    "one metric counts both kinds of 16-bit number, and an instruction may work on two"

/* In the order of papi_cuda_std_event_defs.h. */
static const struct preset_row presets[] = {
    { "PAPI_CUDA_FP16_FMA",
      "MSC",
      "GPU half FMAs",
      "Fused multiply-adds of the GPU's threads, in half precision",
      { FMA("h") },
      HALF_NOTE },
    { "PAPI_CUDA_BF16_FMA",
      "MSC",
      "GPU bfloat16 FMAs",
      "Fused multiply-adds of the GPU's threads, in bfloat16",
      { FMA("h") },
      HALF_NOTE },
    { "PAPI_CUDA_FP32_FMA",
      "MSC",
      "GPU single FMAs",
      "Fused multiply-adds of the GPU's threads, in single precision",
      { FMA("f") } },
    { "PAPI_CUDA_FP64_FMA",
      "MSC",
      "GPU double FMAs",
      "Fused multiply-adds of the GPU's threads, in double precision",
      { FMA("d") } },
    { "PAPI_CUDA_FP_FMA",
      "MSC",
      "GPU FMAs",
      "Fused multiply-adds of the GPU's threads, in any precision",
      { FMA("h"), FMA("f"), FMA("d") } },
    { "PAPI_CUDA_FP8_OPS",
      "MSC",
      "GPU FP8 operations",
      "Operations of the tensor cores on 8-bit floating-point numbers",
      { "sm__ops_path_tensor_src_fp8" } },
};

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
        result = visit_mask(visitor, base, ":device=0", DEVICE_DESCRIPTION);
    return result;
}

/* Visits each metric without its statistic, and then its masks :stat= and :device= as variants. */
static int list(tally_event_visitor *visit, void *context)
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

/* PAPI_EMULPASS if the event, or one of its terms, needs several passes by itself. */
static int check_passes(const struct tally_event *event)
{
    int result = PAPI_OK;

    if (tally_event_kind(event) == TALLY_KIND_GPU && exists(tally_event_name(event), "pass", "2"))
        return papi_fail(TALLY_PAPI_ABI >= 700 ? PAPI_EMULPASS : PAPI_ENOEVNT,
                         "'" NAME_FORMAT "' takes several passes over the GPU's work; tally stat "
                         "--passes runs a command once for each",
                         tally_event_name(event));
    for (size_t i = 0; result == PAPI_OK && tally_event_term(event, i); i++)
        result = check_passes(tally_event_term(event, i));
    return result;
}

static int derive_preset(const struct tally_event **event, const struct preset_row *preset,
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
static bool has_chip(const char *chip)
{
    return exists("cuda:::gpu__time_duration.sum", "chip", chip);
}

const struct component cuda_component = {
    SOURCE_COMPONENT("cuda", "Hardware counters of NVIDIA's GPUs"),
    .starts_on_demand = true,
    .lists_once = true,
    .scope = SCOPE_MACHINE,
    .scaling = SCALE_TO_WHOLE,
    .list = list,
    .describe_event = source_component_describe_event,
    .check_event = check_passes,
    .presets = presets,
    .preset_count = LENGTH(presets),
    .qualifier = ":device=0",
    .qualifier_description = DEVICE_DESCRIPTION,
    .derive_preset = derive_preset,
    .has_devices = driver_is_in_kernel,
    .has_chip = has_chip,
};
