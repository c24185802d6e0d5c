#include "cli/validate/kernels.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"
#include "os/files.h"

#define CACHE_FOLDER "/sys/devices/system/cpu/cpu%d/cache/index%d"

enum {
    TURNS = 100000,
    PAGE_TURNS = 500,
    LINE_SIZE = 64
};

static const size_t MEBIBYTE = 1 << 20;

static bool take_memory(struct work *work, size_t size, int advice)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        return false;
    madvise(memory, size, advice);
    work->data = work->memory = memory;
    work->size = size;
    return true;
}

void work_free(struct work *work)
{
    if (work->memory)
        munmap(work->memory, work->size);
    *work = (struct work){ 0 };
}

static bool prepare_loop(struct work *work, int loop)
{
    unsigned short seed[3] = { 1 };

    *work = (struct work){ loop_find(loop), TURNS };
    if (!work->run || !take_memory(work, 2 * TURNS + 1, MADV_NORMAL))
        return false;
    for (size_t i = 0; i < work->size; i++)
        ((char *)work->memory)[i] = (char)(jrand48(seed) < 0);
    return true;
}

/* ---- Cache misses ---- */

__attribute__((no_sanitize("address", "thread"))) static void *chase(uint64_t turns, void *line)
{
    while (turns-- > 0)
        line = *(void *volatile *)line;
    return line;
}

/* Where the kernel does not tell, a size that few caches of the level exceed. */
static size_t cache_size(int level)
{
    int cpu = sched_getcpu();
    size_t size = 0;

    for (int index = 0; sys_exists(CACHE_FOLDER, cpu, index); index++)
        if (sys_read_long(0, CACHE_FOLDER "/level", cpu, index) == level && size == 0)
            size = (size_t)sys_read_long(0, CACHE_FOLDER "/size", cpu, index) * 1024;
    return size ? size : (MEBIBYTE / 16) << (4 * (level - 1));
}

/* One cycle through all lines, in an order that no prefetcher can guess: Sattolo's shuffle. Huge
 * pages keep the misses of page walks out. */
static bool prepare_chase(struct work *work, int level)
{
    const size_t stride = LINE_SIZE / sizeof(void *);
    size_t size = 8 * cache_size(level);
    size_t free_size = (size_t)sysconf(_SC_AVPHYS_PAGES) * (size_t)getpagesize();
    unsigned short seed[3] = { 1 };

    *work = (struct work){ chase, TURNS };
    if (size > 1024 * MEBIBYTE)
        size /= 2;
    if (size > free_size / 2 || !take_memory(work, size, MADV_HUGEPAGE))
        return false;

    void **lines = work->memory;
    for (size_t i = 0; i < size / LINE_SIZE; i++) {
        size_t other = i ? (size_t)nrand48(seed) % i : 0;

        lines[i * stride] = lines[other * stride];
        lines[other * stride] = &lines[i * stride];
    }
    return true;
}

/* ---- Page faults ---- */

__attribute__((no_sanitize("address", "thread"))) static void *fault(uint64_t turns, void *page)
{
    while (turns-- > 0) {
        *(volatile char *)page = 1;
        madvise(page, 1, MADV_DONTNEED);
    }
    return page;
}

static bool prepare_faults(struct work *work, int unused)
{
    (void)unused;
    *work = (struct work){ fault, PAGE_TURNS };
    return take_memory(work, 1, MADV_NOHUGEPAGE);
}

/* ---- What they count ---- */

/* Predictors and prefetchers have their luck. */
#define EXACTLY 0.01
#define ROUGHLY 0.25

/* Four additions, each of this many numbers. */
#define ADDITIONS(singles, doubles)                                                                \
    {                                                                                              \
        { "PAPI_SP_OPS", 4 * (singles) }, { "PAPI_DP_OPS", 4 * (doubles) },                        \
            { "PAPI_FP_OPS", 4 * ((singles) + (doubles)) }, { "PAPI_FP_INS", 4 },                  \
            { "PAPI_FAD_INS", 4 }, { "PAPI_VEC_SP", 4 * ((singles) > 1) },                         \
            { "PAPI_VEC_DP", 4 * ((doubles) > 1) },                                                \
            { "PAPI_VEC_INS", 4 * ((singles) + (doubles) > 1) },                                   \
    }

/* clang-format off */
const struct kernel kernels[] = {
    { "branches", prepare_loop, LOOP_BRANCHES, EXACTLY,
      { { "PAPI_TOT_INS", 5 }, { "PAPI_BR_INS", 3 }, { "PAPI_BR_CN", 2 }, { "PAPI_BR_UCN", 1 },
        { "PAPI_BR_TKN", 1 }, { "PAPI_BR_NTK", 1 }, { "PAPI_BR_PRC", 2 }, { "PAPI_BR_MSP", 0 },
        { "PAPI_TOT_CYC", ANY_BUT_ZERO }, { "PAPI_REF_CYC", ANY_BUT_ZERO },
        { "PAPI_TOT_IIS", ANY_BUT_ZERO } } },
    { "random branches", prepare_loop, LOOP_GUESSES, ROUGHLY, { { "PAPI_BR_MSP", 0.5 } } },
    { "loads and stores", prepare_loop, LOOP_ACCESSES, EXACTLY,
      { { "PAPI_TOT_INS", 8 }, { "PAPI_LD_INS", 4 }, { "PAPI_SR_INS", 2 }, { "PAPI_LST_INS", 6 },
        { "PAPI_L1_DCR", 4 }, { "PAPI_L1_DCW", 2 }, { "PAPI_L1_DCA", 6 }, { "PAPI_L1_DCH", 6 },
        { "PAPI_L1_DCM", 0 }, { "PAPI_L1_TCA", ANY_BUT_ZERO }, { "PAPI_L1_TCH", ANY_BUT_ZERO } } },
    { "scalar single", prepare_loop, LOOP_ADD_SINGLE, EXACTLY, ADDITIONS(1, 0) },
    { "scalar double", prepare_loop, LOOP_ADD_DOUBLE, EXACTLY, ADDITIONS(0, 1) },
    { "128-bit single", prepare_loop, LOOP_ADD_SINGLE_128, EXACTLY, ADDITIONS(4, 0) },
    { "128-bit double", prepare_loop, LOOP_ADD_DOUBLE_128, EXACTLY, ADDITIONS(0, 2) },
    { "256-bit single", prepare_loop, LOOP_ADD_SINGLE_256, EXACTLY, ADDITIONS(8, 0) },
    { "256-bit double", prepare_loop, LOOP_ADD_DOUBLE_256, EXACTLY, ADDITIONS(0, 4) },
    { "512-bit single", prepare_loop, LOOP_ADD_SINGLE_512, EXACTLY, ADDITIONS(16, 0) },
    { "512-bit double", prepare_loop, LOOP_ADD_DOUBLE_512, EXACTLY, ADDITIONS(0, 8) },
    { "multiplications", prepare_loop, LOOP_MULTIPLY, EXACTLY,
      { { "PAPI_FML_INS", 4 }, { "PAPI_FP_OPS", 4 } } },
    { "divisions", prepare_loop, LOOP_DIVIDE, EXACTLY, { { "PAPI_FDV_INS", 4 } } },
    { "square roots", prepare_loop, LOOP_ROOT, EXACTLY, { { "PAPI_FSQ_INS", 4 } } },
    { "multiply-adds", prepare_loop, LOOP_MULTIPLY_ADD, EXACTLY,
      { { "PAPI_FMA_INS", 4 }, { "PAPI_FP_OPS", 8 }, { "PAPI_DP_OPS", 8 } } },
    { "level 1 misses", prepare_chase, 1, ROUGHLY,
      { { "PAPI_L1_DCM", 1 }, { "PAPI_L1_LDM", 1 }, { "PAPI_L1_TCM", 1 }, { "PAPI_L2_DCA", 1 },
        { "PAPI_L2_DCR", 1 }, { "PAPI_L2_TCA", 1 }, { "PAPI_L2_TCR", 1 },
        { "PAPI_L2_DCH", ANY_BUT_ZERO }, { "PAPI_L2_TCH", ANY_BUT_ZERO } } },
    { "level 2 misses", prepare_chase, 2, ROUGHLY,
      { { "PAPI_L2_DCM", 1 }, { "PAPI_L2_LDM", 1 }, { "PAPI_L2_TCM", 1 }, { "PAPI_L3_DCA", 1 },
        { "PAPI_L3_DCR", 1 }, { "PAPI_L3_TCA", 1 }, { "PAPI_L3_TCR", 1 } } },
    { "level 3 misses", prepare_chase, 3, ROUGHLY,
      { { "PAPI_L3_DCM", 1 }, { "PAPI_L3_LDM", 1 }, { "PAPI_L3_TCM", 1 } } },
    { "page faults", prepare_faults, 0, EXACTLY,
      { { "page-faults", 1 }, { "PAPI_TLB_DM", ANY_BUT_ZERO }, { "PAPI_TLB_TL", ANY_BUT_ZERO } } },
    { 0 },
};
/* clang-format on */

_Static_assert(LENGTH(kernels) <= KERNELS_MAX, "a finding has room for each kernel");

const struct known_count *kernel_knows(const struct kernel *kernel, const char *event)
{
    for (size_t i = 0; i < KNOWN_MAX && kernel->known[i].event; i++)
        if (strcmp(kernel->known[i].event, event) == 0)
            return &kernel->known[i];
    return NULL;
}
