/* papi_component_avail: the components, and why any is disabled. */
#include "compat/papi_tools/tools.h"

#define INDENT "                                "

static void print_compiled(const PAPI_component_info_t *info, bool in_detail)
{
    printf("Name:   %-23s %s\n", info->name, info->description);
    if (info->disabled)
        printf("   \\-> Disabled: %s\n", info->disabled_reason);
    if (info->partially_disabled)
        printf("   \\-> Partially disabled: %s\n", info->partially_disabled_reason);
    if (in_detail)
        printf(INDENT "Version:\t\t\t%s\n" INDENT "Number of native events:\t%d\n" INDENT
                      "Number of preset events:\t%d\n\n",
               info->version, info->num_native_events, info->num_preset_events);
}

static void print_active(const PAPI_component_info_t *info, bool in_detail)
{
    printf("Name:   %-23s %s\n", info->name, info->description);
    printf(INDENT "Native: %d, Preset: %d, Counters: %d\n", info->num_native_events,
           info->num_preset_events, info->num_cntrs);
    for (int i = 0; i < PAPI_PMU_MAX && info->pmu_names[i]; i++)
        printf("%s%s", i ? ", " : INDENT "PMUs supported: ", info->pmu_names[i]);
    puts(info->pmu_names[0] ? "\n" : "");
    if (in_detail)
        printf(INDENT "Version:\t\t\t%s\n" INDENT "Fast counter read:\t\t%d\n\n", info->version,
               info->fast_counter_read);
}

int main(int argc, char **argv)
{
    tool_begin(argc, argv, "[-d]\nLists the components. -d adds their versions and sizes.\n");
    for (int i = 1; i < argc; i++)
        if (!TOOL_IS(argv[i], "-d"))
            tool_refuse(argv[i]);

    tool_print_header("Available components and hardware information.");
    puts("Compiled-in components:");
    for (int i = 0; i < PAPI_num_components(); i++)
        print_compiled(tool_component(i), argc > 1);
    puts("\nActive components:");
    for (int i = 0; i < PAPI_num_components(); i++)
        if (!PAPI_get_component_info(i)->disabled)
            print_active(PAPI_get_component_info(i), argc > 1);
    fputs("\n" RULE, stdout);
    return tool_end();
}
