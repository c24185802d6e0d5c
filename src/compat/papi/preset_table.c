#include "compat/papi/preset_table.h"

#include <string.h>

#include "base/text.h"
#include "base/util.h"

static const struct preset_row rows[] = {
#define ROW(name, topics, title, description) { name, topics, title, description },
#include "presets.inc"
#undef ROW
};

/* An older version of PAPI has fewer, and its programs may have arrays of PAPI_END_idx. */
_Static_assert(LENGTH(rows) >= PAPI_END_idx, "data/presets.tsv has a line for each code");

#define FMA(kind) "sm__sass_thread_inst_executed_op_" kind "fma_pred_on"
#define HALF_NOTE                                                                                  \
    "one metric counts both kinds of 16-bit number, and an instruction may work on two"

/* In the order of papi_cuda_std_event_defs.h. */
static const struct preset_row cuda_rows[] = {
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

const struct preset_row *preset_row_of(int code)
{
    size_t index = (size_t)(code & PAPI_PRESET_AND_MASK);

    if (!IS_PRESET(code))
        return NULL;
    if (index < PAPI_MAX_PRESET_EVENTS)
        return index < PAPI_END_idx ? &rows[index] : NULL;
    /* Components have had presets since PAPI 7.2. */
    index -= PAPI_MAX_PRESET_EVENTS;
    return TALLY_PAPI_ABI >= 702 && index < LENGTH(cuda_rows) ? &cuda_rows[index] : NULL;
}

bool preset_code_of(int *code, const char *name)
{
    if (!text_after(name, "PAPI_"))
        return false;

    int first = text_after(name, "PAPI_CUDA_") ? FIRST_CUDA_PRESET : PAPI_PRESET_MASK;
    for (int each = first; preset_row_of(each); each++) {
        if (text_same(name, preset_row_of(each)->name)) {
            *code = each;
            return true;
        }
    }
    return false;
}

unsigned preset_topic_bits(const struct preset_row *row)
{
    /* In the order of their bits. None is part of another. */
    static const char *const topics[] = { "MSC",  "INS", "IDL", "BR", "CND", "MEM",
                                          "CACH", "L1",  "L2",  "L3", "TLB", "FP" };
    unsigned bits = 0;

    for (size_t i = 0; i < LENGTH(topics); i++)
        if (strstr(row->topics, topics[i]))
            bits |= (unsigned)PAPI_PRESET_BIT_MSC << i;
    return bits;
}
