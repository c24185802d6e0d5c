/* papi_decode: the presets' definitions, as CSV. */
#include "base/text/escape.h"
#include "compat/papi_tools/tools.h"

/* PAPI quotes every text, whatever is in it. */
static void print_text(const char *text)
{
    putchar(',');
    if (*text)
        write_csv_quoted(stdout, text);
}

int main(int argc, char **argv)
{
    static struct walk walk = { PAPI_PRESET_MASK };

    tool_begin(argc, argv,
               "[-a]\nPrints the presets' definitions as CSV. -a: only available ones.\n");
    for (int i = 1; i < argc; i++)
        if (!TOOL_IS(argv[i], "-a"))
            tool_refuse(argv[i]);

    puts("name,derived,postfix,short_descr,long_descr,note,[native,...]\n");
    while (tool_next_event(&walk)) {
        if (argc > 1 && walk.info.count == 0)
            continue;
        printf("%s,%s,%s", walk.info.symbol, walk.info.derived, walk.info.postfix);
        print_text(walk.info.short_descr);
        print_text(walk.info.long_descr);
        print_text(walk.info.note);
        for (unsigned i = 0; i < walk.info.count; i++) {
            putchar(',');
            write_csv_field(stdout, walk.info.name[i]);
        }
        putchar('\n');
    }
    return tool_end();
}
