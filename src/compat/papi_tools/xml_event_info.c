/* papi_xml_event_info: the machine and its events, as XML. */
#include "base/text/escape.h"
#include "compat/papi_tools/tools.h"

static const char HELP[] =
    "[OPTION]... [EVENT]...\n"
    "Prints events as XML. With events named, only those that fit beside them.\n"
    "\n"
    "  -p     only presets\n"
    "  -n     only native events\n"
    "  -c N   only component number N\n";

static struct walk walk;

static void print_attribute(const char *name, const char *text)
{
    printf(" %s=", name);
    write_xml_attribute(stdout, text);
}

static void print_hardware(const PAPI_hw_info_t *cpu)
{
    const struct {
        const char *tag;
        int value;
    } figures[] = {
        { "cpuMaxMegahertz", cpu->cpu_max_mhz },
        { "cpuMinMegahertz", cpu->cpu_min_mhz },
        { "threads", cpu->threads },
        { "cores", cpu->cores },
        { "sockets", cpu->sockets },
        { "nodes", cpu->nnodes },
        { "cpuPerNode", cpu->ncpu },
        { "totalCPUs", cpu->totalcpus },
    };

    fputs("<hardware>\n  <vendor", stdout);
    print_attribute("string", cpu->vendor_string);
    printf("/>\n  <vendorCode value=\"%d\"/>\n  <model", cpu->vendor);
    print_attribute("string", cpu->model_string);
    printf("/>\n  <modelCode value=\"%d\"/>\n  <cpuRevision value=\"%f\"/>\n", cpu->model,
           cpu->revision);
    printf("  <cpuID>\n    <family value=\"%d\"/>\n    <model value=\"%d\"/>\n"
           "    <stepping value=\"%d\"/>\n  </cpuID>\n",
           cpu->cpuid_family, cpu->cpuid_model, cpu->cpuid_stepping);
    for (size_t i = 0; i < LENGTH(figures); i++)
        printf("  <%s value=\"%d\"/>\n", figures[i].tag, figures[i].value);
    puts("</hardware>");
}

static void print_name_and_description(void)
{
    print_attribute("name", walk.info.symbol);
    print_attribute("desc", walk.info.long_descr);
}

static bool is_wanted(int set, int code)
{
    return (IS_NATIVE(code) && PAPI_num_events(set) == 0) || tool_fits(set, code);
}

static bool is_wanted_with_any_mask(int set)
{
    int code = walk.code;
    bool is_found = is_wanted(set, code);

    while (!is_found && IS_NATIVE(code) && PAPI_enum_event(&code, PAPI_NTV_ENUM_UMASKS) == PAPI_OK)
        is_found = is_wanted(set, code);
    return is_found;
}

static void print_events(int set, int component, int first_code)
{
    printf("  <eventset type=\"%s\">\n", IS_NATIVE(first_code) ? "NATIVE" : "PRESET");
    walk = (struct walk){ first_code, component };
    for (int index = 0; tool_next_event(&walk); index++) {
        if (!is_wanted_with_any_mask(set))
            continue;
        printf("    <event index=\"%d\"", index);
        print_name_and_description();
        puts(">");
        while (tool_next_mask(&walk)) {
            if (!is_wanted(set, walk.code))
                continue;
            fputs("        <modifier", stdout);
            print_name_and_description();
            puts("> </modifier>");
        }
        puts("    </event>");
    }
    puts("  </eventset>");
}

int main(int argc, char **argv)
{
    int only_component = -1;
    char only_kind = 0;

    tool_begin(argc, argv, HELP);

    int set = tool_set_of(NULL, 0);
    for (int i = 1; i < argc; i++) {
        if (TOOL_IS(argv[i], "-c"))
            only_component = tool_number(argv, &i, 0);
        else if (TOOL_IS(argv[i], "-p", "-n"))
            only_kind = argv[i][1];
        else
            tool_check(PAPI_add_named_event(set, argv[i]), argv[i]);
    }
    if (only_component >= 0)
        tool_check(PAPI_num_cmp_hwctrs(only_component), "-c");

    puts("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<eventinfo>");
    print_hardware(tool_hardware());
    for (int component = 0; component < PAPI_num_components(); component++) {
        if (only_component >= 0 && component != only_component)
            continue;
        printf("<component index=\"%d\" type=\"%s\" id=\"%s\">\n", component,
               component ? "Unknown" : "CPU", PAPI_get_component_info(component)->name);
        if (only_kind != 'p')
            print_events(set, component, PAPI_NATIVE_MASK);
        if (only_kind != 'n' && component == 0)
            print_events(set, component, PAPI_PRESET_MASK);
        puts("</component>");
    }
    puts("</eventinfo>");
    return tool_end();
}
