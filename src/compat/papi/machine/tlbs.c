#include "compat/papi/machine/tlbs.h"

#if defined(__x86_64__)
#include <cpuid.h>
#include <stddef.h>
#include <sys/param.h>

#include "base/util.h"

enum {
    KIB = 1024,
    FULLY_ASSOCIATIVE = SHRT_MAX
};

static void add(PAPI_mh_info_t *memory, unsigned level, PAPI_mh_tlb_info_t tlb)
{
    if (tlb.num_entries == 0 || level < 1 || level > PAPI_MAX_MEM_HIERARCHY_LEVELS)
        return;
    for (int i = 0; i < PAPI_MH_MAX_LEVELS; i++) {
        if (memory->level[level - 1].tlb[i].type == PAPI_MH_TYPE_EMPTY) {
            memory->level[level - 1].tlb[i] = tlb;
            memory->levels = MAX(memory->levels, (int)level);
            return;
        }
    }
}

/* Leaf 0x18 has a subleaf for each TLB. One that serves several page sizes is listed with its
 * smallest. */
static void read_intel(PAPI_mh_info_t *memory)
{
    static const int page_sizes[] = { 4 * KIB, 2 * KIB * KIB, 4 * KIB * KIB, KIB * KIB * KIB };
    static const int types[] = { PAPI_MH_TYPE_EMPTY,   PAPI_MH_TYPE_DATA, PAPI_MH_TYPE_INST,
                                 PAPI_MH_TYPE_UNIFIED, PAPI_MH_TYPE_DATA, PAPI_MH_TYPE_DATA };
    unsigned last = 0;
    unsigned eax, ebx, ecx, edx;

    for (unsigned i = 0; i <= last && __get_cpuid_count(0x18, i, &eax, &ebx, &ecx, &edx); i++) {
        unsigned type = edx & 0x1f;
        unsigned ways = ebx >> 16;

        last = i == 0 ? MIN(eax, 64) : last;
        if (type == 0 || type >= LENGTH(types) || (ebx & 0xf) == 0)
            continue;
        add(memory, edx >> 5 & 7,
            (PAPI_mh_tlb_info_t){ types[type], (int)(ways * ecx), page_sizes[__builtin_ctz(ebx)],
                                  edx >> 8 & 1 ? FULLY_ASSOCIATIVE : (int)ways });
    }
}

/* Each half of a register describes one: instructions in the low half, and data in the high. */
static void add_amd_pair(PAPI_mh_info_t *memory, unsigned level, unsigned bits, int page_size)
{
    static const int coded_ways[16] = { 0,  1, 2,  3,  4,  6,  8,   0,
                                        16, 0, 32, 48, 64, 96, 128, FULLY_ASSOCIATIVE };

    for (int half = 0; half < 2; half++, bits >>= 16) {
        int plain_ways = (bits >> 8 & 0xff) == 0xff ? FULLY_ASSOCIATIVE : (int)(bits >> 8 & 0xff);

        add(memory, level,
            (PAPI_mh_tlb_info_t){ half ? PAPI_MH_TYPE_DATA : PAPI_MH_TYPE_INST,
                                  (int)(bits & (level == 1 ? 0xff : 0xfff)), page_size,
                                  level == 1 ? plain_ways : coded_ways[bits >> 12 & 0xf] });
    }
}

static void read_amd(PAPI_mh_info_t *memory)
{
    enum {
        LEVEL_2_IN_32S = 1 << 14
    };
    unsigned eax, ebx, ecx, edx;
    /* From Zen 5 on, the level 2 sizes are in another unit; leave those out. */
    unsigned levels =
        __get_cpuid(0x80000021, &eax, &ebx, &ecx, &edx) && eax & LEVEL_2_IN_32S ? 1 : 2;

    for (unsigned level = 1; level <= levels; level++) {
        if (__get_cpuid(0x80000004 + level, &eax, &ebx, &ecx, &edx)) {
            add_amd_pair(memory, level, eax, 2 * KIB * KIB);
            add_amd_pair(memory, level, ebx, 4 * KIB);
        }
    }
}

/* Intel's CPUID leaves are empty on AMD's CPUs, and the other way round. */
void tlbs_read(PAPI_mh_info_t *memory)
{
    read_intel(memory);
    read_amd(memory);
}

#else

void tlbs_read(PAPI_mh_info_t *memory)
{
    (void)memory;
}

#endif
