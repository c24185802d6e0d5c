#include "cli/report/options.h"

#include "base/text.h"
#include "cli/cli.h"

int take_printing_option(struct printing *printing, int letter, char **argv, const char *help)
{
    if (letter == OPTION_JSON || letter == OPTION_CSV) {
        if (printing->format == (letter == OPTION_JSON ? AS_CSV : AS_JSON))
            return log_error("choose one of --csv and --json");
        printing->format = letter == OPTION_JSON ? AS_JSON : AS_CSV;
    } else if (letter == OPTION_TABLE) {
        printing->table = optarg;
    } else if (letter == OPTION_ALL) {
        printing->shows_all = true;
    } else {
        return letter == 'h' ? print_help(help) : log_option_error(letter, argv);
    }
    if (printing->table && printing->format == AS_JSON)
        return log_error("--table does not go with --json, which has every table");
    return GO_ON;
}

static const struct sheet *find_sheet(const struct document *document, const char *key)
{
    char known[200] = "";

    BUFFER_FOR_EACH (struct sheet *, sheet, &document->sheets) {
        if (text_same(key, (*sheet)->key))
            return *sheet;
        snprintf(known + strlen(known), sizeof known - strlen(known), " %s", (*sheet)->key);
    }
    log_error("there is no table '%.100s'; this report has%s", key, known);
    return NULL;
}

int print_document(const struct document *document, const struct printing *printing)
{
    const struct sheet *only = printing->table ? find_sheet(document, printing->table) : NULL;

    if (printing->table && !only)
        return EXIT_TALLY_FAILED;
    if (printing->format == AS_JSON)
        print_document_json(stdout, document);
    else if (printing->format == AS_CSV)
        print_sheet_csv(stdout, only ? only : *BUFFER_ITEMS(&document->sheets, struct sheet *));
    else
        print_screen(stdout, document, only, printing->shows_all);
    return finish_output(stdout, "standard output");
}
