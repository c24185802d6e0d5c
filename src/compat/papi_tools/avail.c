/* papi_avail: the presets, and users' own events. */
#include <string.h>

#include "compat/papi_tools/tools.h"

#define HEADING_RULE                                                                               \
    "================================================================================\n"

static const char HELP[] =
    "[OPTION]...\n"
    "Lists PAPI's presets and your own derived events.\n"
    "\n"
    "  -a, --avail    only those that can be counted here\n"
    "  -c, --check    the same: each is always tried\n"
    "  -d, --detail   with the native events of each\n"
    "  -e EVENT       all about one event\n"
    "  --br --cache --cnd --fp --idl --ins --l1 --l2 --l3 --mem --msc --tlb\n"
    "                 only presets on any of these topics\n";

static const struct {
    const char *option;
    unsigned bit;
} topics[] = {
    { "--br", PAPI_PRESET_BIT_BR },   { "--cache", PAPI_PRESET_BIT_CACH },
    { "--cnd", PAPI_PRESET_BIT_CND }, { "--fp", PAPI_PRESET_BIT_FP },
    { "--idl", PAPI_PRESET_BIT_IDL }, { "--ins", PAPI_PRESET_BIT_INS },
    { "--l1", PAPI_PRESET_BIT_L1 },   { "--l2", PAPI_PRESET_BIT_L2 },
    { "--l3", PAPI_PRESET_BIT_L3 },   { "--mem", PAPI_PRESET_BIT_MEM },
    { "--msc", PAPI_PRESET_BIT_MSC }, { "--tlb", PAPI_PRESET_BIT_TLB },
};

static struct {
    bool only_available;
    bool in_detail;
    unsigned topics;
    const char *event;
} options;

static struct {
    int possible, available, derived;
} totals;

static struct walk walk;

static void parse(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        size_t topic = 0;

        while (topic < LENGTH(topics) && strcmp(argv[i], topics[topic].option) != 0)
            topic++;
        if (topic < LENGTH(topics))
            options.topics |= topics[topic].bit;
        else if (TOOL_IS(argv[i], "-a", "--avail", "-c", "--check"))
            options.only_available = true;
        else if (TOOL_IS(argv[i], "-d", "--detail"))
            options.in_detail = true;
        else if (TOOL_IS(argv[i], "-e"))
            options.event = tool_value(argv, &i);
        else
            tool_refuse(argv[i]);
    }
}

static void print_derived_event(const PAPI_event_info_t *info)
{
    static PAPI_event_info_t native;

    printf("Number of Native Events:      %u\n", info->count);
    printf("Short Description:           |%s|\n", info->short_descr);
    printf("Long Description:            |%s|\n", info->long_descr);
    printf("Developer's Notes:           |%s|\n", info->note);
    printf("Derived Type:                |%s|\n", *info->derived ? info->derived : "NOT_DERIVED");
    printf("Postfix Processing String:   |%s|\n", info->postfix);
    for (unsigned i = 0; i < info->count; i++) {
        tool_check(PAPI_get_event_info((int)info->code[i], &native), info->name[i]);
        printf(" Native Code[%u]: %#x |%s|\n", i, info->code[i], info->name[i]);
        printf(" Number of Register Values: 0\n Native Event Description: |%s|\n\n",
               native.long_descr);
    }
}

static void print_one_event(const char *name)
{
    int result;

    tool_find(&walk, name);
    printf("Event name:                   %s\n", walk.info.symbol);
    printf("Event Code:                   %#x\n", walk.info.event_code);
    if ((result = PAPI_query_event(walk.code)) < 0)
        printf("Not available:               |%s|\n", PAPI_strerror(result));
    if (!IS_NATIVE(walk.code)) {
        print_derived_event(&walk.info);
        if (result < 0)
            printf("\nPRESET event %s is NOT available on this architecture!\n\n",
                   walk.info.symbol);
        return;
    }
    printf("Number of Register Values:    0\n");
    printf("Description:                 |%s|\n\nUnit Masks:\n", walk.info.long_descr);
    while (tool_next_mask(&walk))
        printf(" Mask Info:                  |%s|%s|\n", tool_mask_of(walk.info.symbol),
               walk.info.long_descr);
}

static void print_detail(const PAPI_event_info_t *info)
{
    printf("%s\t%#x\t%u\t|%s|\n |%s|\n |%s|\n |%s|\n |%s|\n", info->symbol, info->event_code,
           info->count, info->short_descr, info->long_descr, info->note, info->derived,
           info->postfix);
    for (unsigned i = 0; i < info->count; i++)
        printf(" Native Code[%u]: %#x |%s|\n", i, info->code[i], info->name[i]);
}

static void print_heading(const char *title)
{
    printf(HEADING_RULE "  %s\n" HEADING_RULE, title);
    if (options.in_detail)
        puts("Symbol       Event Code Count   |Short Description|\n |Long Description|\n"
             " |Developer's Notes|\n |Derived|\n |PostFix|\n Native Code[n]: <hex> |name|");
    else
        printf("    Name        Code    %sDeriv Description (Note)\n",
               options.only_available ? "" : "Avail ");
}

static void print_table(int first_code, int component, const char *title)
{
    walk = (struct walk){ first_code, component };
    for (bool is_first = true; tool_next_event(&walk); is_first = false) {
        const PAPI_event_info_t *info = &walk.info;

        if (is_first)
            print_heading(title);
        if (options.topics && !(options.topics & info->event_type))
            continue;
        totals.possible++;
        totals.available += info->count > 0;
        totals.derived += tool_is_derived(info);
        if (options.only_available && info->count == 0)
            continue;
        if (options.in_detail)
            print_detail(info);
        else
            tool_print_preset(info, !options.only_available);
    }
}

static void print_totals(void)
{
    const char *verb = totals.derived == 1 ? "is" : "are";

    if (options.only_available)
        printf("Of %d available events, %d %s derived.\n\n", totals.available, totals.derived,
               verb);
    else
        printf("Of %d possible events, %d are available, of which %d %s derived.\n\n",
               totals.possible, totals.available, totals.derived, verb);

    if (totals.available == 0)
        puts("No events detected!");

    int result = PAPI_query_event(PAPI_TOT_INS);
    if (result < 0)
        printf("%s\n\n", PAPI_strerror(result));
}

int main(int argc, char **argv)
{
    int code = PAPI_PRESET_MASK;

    tool_begin(argc, argv, HELP);
    parse(argc, argv);
    tool_print_header("Available PAPI preset and user defined events plus hardware information.");
    if (options.event) {
        print_one_event(options.event);
        fputs(RULE, stdout);
        return tool_end();
    }
    print_table(PAPI_PRESET_MASK, 0, "PAPI Preset Events");
    if (PAPI_enum_event(&code, PAPI_PRESET_ENUM_FIRST_COMP) == PAPI_OK)
        print_table(code, PAPI_get_event_component(code), "PAPI Component Preset Events");
    print_table(PAPI_UE_MASK, 0, "User Defined Events");
    fputs(RULE, stdout);
    print_totals();
    return tool_end();
}
