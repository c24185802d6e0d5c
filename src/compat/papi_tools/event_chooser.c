/* papi_event_chooser: the events that fit beside the named ones. */
#include "base/text/text.h"
#include "compat/papi_tools/tools.h"

static struct walk walk;

static int print_presets(int set)
{
    int count = 0;

    puts("    Name        Code    Deriv Description (Note)");
    for (walk.code = PAPI_PRESET_MASK; tool_next_event(&walk);) {
        if (tool_fits(set, walk.code)) {
            tool_print_preset(&walk.info, false);
            count++;
        }
    }
    return count;
}

/* An event that needs a mask is shown if one of its masks fits. */
static bool print_native(int set)
{
    static PAPI_event_info_t event;
    bool is_shown = false;

    event = walk.info;
    do {
        if (!tool_fits(set, walk.code))
            continue;
        if (!is_shown)
            printf("%s\t%#x\n |%s|\n", event.symbol, event.event_code, event.long_descr);
        is_shown = true;
        if (walk.info.event_code != event.event_code)
            printf("    %#x%s  |%s|\n", walk.info.event_code, tool_mask_of(walk.info.symbol),
                   walk.info.long_descr);
    } while (tool_next_mask(&walk));
    return is_shown;
}

static int print_natives(int set)
{
    int count = 0;

    walk.code = PAPI_NATIVE_MASK;
    walk.component = PAPI_num_events(set) ? PAPI_get_eventset_component(set) : 0;
    while (tool_next_event(&walk)) {
        if (print_native(set)) {
            fputs(RULE, stdout);
            count++;
        }
    }
    return count;
}

int main(int argc, char **argv)
{
    static const char HELP[] = "NATIVE|PRESET EVENT...\n"
                               "Lists the events that can be counted together with those named.\n";

    tool_begin(argc, argv, HELP);
    if (argc < 2 || !(text_same(argv[1], "NATIVE") || text_same(argv[1], "PRESET"))) {
        fprintf(stderr, "Usage: papi_event_chooser %s", HELP);
        return 1;
    }

    int set = tool_set_of(argv + 2, argc - 2);
    tool_print_header("Event Chooser: Available events which can be added with given events.");

    int count = text_same(argv[1], "NATIVE") ? print_natives(set) : print_presets(set);
    printf(RULE "Total events reported: %d\n", count);
    return tool_end();
}
