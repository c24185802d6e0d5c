/* papi_native_avail: every component's own events. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include <sde_lib.h>

#include "compat/papi_tools/tools.h"

#define HEADING_RULE                                                                               \
    "===============================================================================\n"

enum {
    NAME_WIDTH = 77,
    MASK_WIDTH = 73,
    TEXT_WIDTH = 66
};

static const char HELP[] =
    "[OPTION]...\n"
    "Lists the native events of each component.\n"
    "\n"
    "  -c, --check   mark those that cannot be counted here with <NA>\n"
    "  -e EVENT      all about one event\n"
    "  -i TEXT       only events with TEXT in their name\n"
    "  -x TEXT       no events with TEXT in their name\n"
    "  -sde FILE     also the counters that the library FILE exports; this loads it\n"
    "  --noqual      without masks and modifiers\n"
    "  --darr --dear --iarr --iear --opcm\n"
    "                only events with these features of Itanium: none\n"
    "  --nogroups    has no effect\n";

/* What any event of the CPU's component takes, as PAPI shows it. */
static const char *const modifiers[][2] = {
    { ":u=0", "1 counts user space" },
    { ":k=0", "1 counts the kernel" },
    { ":h=0", "1 counts the hypervisor" },
};

static struct {
    bool checks;
    bool hides_qualifiers;
    bool wants_itanium;
    const char *event;
    const char *included;
    const char *excluded;
} options = { .included = "" };

static struct walk walk;

static void load_sde_library(const char *path)
{
    char local[PATH_MAX];
    papi_sde_fptr_struct_t calls;
    papi_handle_t (*hook)(papi_sde_fptr_struct_t *);

    /* Without a slash, dlopen() would search for it. */
    snprintf(local, sizeof local, "%s%s", strchr(path, '/') ? "" : "./", path);

    void *library = dlopen(local, RTLD_LAZY);
    *(void **)&hook = library ? dlsym(library, "papi_sde_hook_list_events") : NULL;
    if (!hook) {
        fprintf(stderr, "papi_native_avail: %s\n", dlerror());
        exit(1);
    }
    POPULATE_SDE_FPTR_STRUCT(calls);
    hook(&calls);
}

static void parse(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (TOOL_IS(argv[i], "-c", "--check", "--validate"))
            options.checks = true;
        else if (TOOL_IS(argv[i], "--noqual", "--noumasks"))
            options.hides_qualifiers = true;
        else if (TOOL_IS(argv[i], "--darr", "--dear", "--iarr", "--iear", "--opcm"))
            options.wants_itanium = true;
        else if (TOOL_IS(argv[i], "-e"))
            options.event = tool_value(argv, &i);
        else if (TOOL_IS(argv[i], "-i"))
            options.included = tool_value(argv, &i);
        else if (TOOL_IS(argv[i], "-x"))
            options.excluded = tool_value(argv, &i);
        else if (TOOL_IS(argv[i], "-sde"))
            load_sde_library(tool_value(argv, &i));
        else if (!TOOL_IS(argv[i], "--nogroups", "-d"))
            tool_refuse(argv[i]);
    }
}

static void print_one_event(const char *name)
{
    tool_find(&walk, name);
    printf("Event name:     %s\nDescription:    %s\n", walk.info.symbol, walk.info.long_descr);
    puts("\nQualifiers:         Name -- Description");
    while (tool_next_mask(&walk))
        printf("      Info:   %10s -- %s\n", tool_mask_of(walk.info.symbol), walk.info.long_descr);
    for (size_t i = 0; i < LENGTH(modifiers) && walk.component == 0; i++)
        printf("      Info:   %10s -- %s\n", modifiers[i][0], modifiers[i][1]);
}

static void print_text(const char *text)
{
    do {
        size_t length = strcspn(text, "\n");

        if (length >= TEXT_WIDTH) {
            const char *space = memrchr(text, ' ', TEXT_WIDTH);

            length = space ? (size_t)(space - text) : TEXT_WIDTH - 1;
        }
        printf("|            %-*.*s|\n", TEXT_WIDTH, (int)length, text);
        text += length + strspn(text + length, " \n");
    } while (*text);
}

static void print_name(const char *indent, int width, const char *name, bool is_missing)
{
    const char *mark = is_missing ? "<NA>" : "";

    printf("|%s%-*s%s|\n", indent, width - (int)strlen(mark), name, mark);
}

static bool is_missing(void)
{
    return options.checks && PAPI_query_event(walk.code) != PAPI_OK;
}

/* An event that needs a mask is there if one of its masks is. */
static bool is_missing_with_any_mask(void)
{
    bool is_found = !is_missing();

    for (int code = walk.code;
         !is_found && PAPI_enum_event(&code, PAPI_NTV_ENUM_UMASKS) == PAPI_OK;)
        is_found = PAPI_query_event(code) == PAPI_OK;
    return !is_found;
}

static void print_event(void)
{
    print_name(" ", NAME_WIDTH, walk.info.symbol, is_missing_with_any_mask());
    print_text(walk.info.long_descr);
    if (walk.info.units[0])
        printf("|     Units: %-*s|\n", TEXT_WIDTH, walk.info.units);
    while (!options.hides_qualifiers && tool_next_mask(&walk)) {
        print_name("     ", MASK_WIDTH, tool_mask_of(walk.info.symbol), is_missing());
        print_text(walk.info.long_descr);
    }
    for (size_t i = 0; i < LENGTH(modifiers) && !options.hides_qualifiers && !walk.component; i++) {
        print_name("     ", MASK_WIDTH, modifiers[i][0], false);
        print_text(modifiers[i][1]);
    }
    fputs(RULE, stdout);
}

static int print_component(int component)
{
    const PAPI_component_info_t *info = tool_component(component);
    int count = 0;

    if (info->disabled)
        return 0;
    printf(HEADING_RULE " Native Events in Component: %s\n" HEADING_RULE, info->name);
    if (info->partially_disabled)
        printf("Some events are left out: %s\n" RULE, info->partially_disabled_reason);
    for (walk = (struct walk){ PAPI_NATIVE_MASK, component }; tool_next_event(&walk);) {
        if (options.wants_itanium || !strstr(walk.info.symbol, options.included) ||
            (options.excluded && strstr(walk.info.symbol, options.excluded)))
            continue;
        print_event();
        count++;
    }
    return count;
}

int main(int argc, char **argv)
{
    int count = 0;

    tool_begin(argc, argv, HELP);
    parse(argc, argv);
    tool_print_header("Available native events and hardware information.");
    if (options.event) {
        print_one_event(options.event);
        return tool_end();
    }
    for (int component = 0; component < PAPI_num_components(); component++)
        count += print_component(component);
    printf("\nTotal events reported: %d\n", count);
    return tool_end();
}
