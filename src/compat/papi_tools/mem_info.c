/* papi_mem_info: caches and TLBs. */
#include "compat/papi_tools/tools.h"

static const char *kind_of(int type)
{
    if (PAPI_MH_CACHE_TYPE(type) == PAPI_MH_TYPE_INST)
        return "Instruction";
    return PAPI_MH_CACHE_TYPE(type) == PAPI_MH_TYPE_DATA ? "Data" : "Unified";
}

static void print_associativity(int ways)
{
    if (ways == SHRT_MAX)
        puts("  Associativity:       Full\n");
    else
        printf("  Associativity:     %6d\n\n", ways);
}

static void print_tlb(int level, const PAPI_mh_tlb_info_t *tlb)
{
    printf("L%d %s TLB:\n  Page Size:         %6d KB\n  Number of Entries: %6d\n", level,
           kind_of(tlb->type), tlb->page_size / 1024, tlb->num_entries);
    print_associativity(tlb->associativity);
}

static void print_cache(int level, const PAPI_mh_cache_info_t *cache)
{
    printf("L%d %s Cache:\n  Total size:        %6d KB\n  Line size:         %6d B\n"
           "  Number of Lines:   %6d\n",
           level, kind_of(cache->type), cache->size / 1024, cache->line_size, cache->num_lines);
    print_associativity(cache->associativity);
}

int main(int argc, char **argv)
{
    tool_begin(argc, argv, "\nPrints the CPU's TLBs and caches.\n");

    const PAPI_mh_info_t *memory = &tool_hardware()->mem_hierarchy;
    puts("Memory Cache and TLB Hierarchy Information.\n" RULE "TLB Information.\n");
    for (int level = 0; level < memory->levels; level++)
        for (int i = 0; i < PAPI_MH_MAX_LEVELS && memory->level[level].tlb[i].type; i++)
            print_tlb(level + 1, &memory->level[level].tlb[i]);
    puts("\nCache Information.\n");
    for (int level = 0; level < memory->levels; level++)
        for (int i = 0; i < PAPI_MH_MAX_LEVELS && memory->level[level].cache[i].type; i++)
            print_cache(level + 1, &memory->level[level].cache[i]);
    return tool_end();
}
