/* The notes and warnings that reading the trace has given. */
#include "analysis/analysis.h"
#include "base/text/text.h"

static void add_printed(struct document *document, const char *line)
{
    const char *of_note = text_after(line, "note: ");
    const char *of_warning = text_after(line, "warning: ");
    const char *text = of_note
                           ? DOCUMENT_TEXT(document, "Note: %s", of_note)
                           : DOCUMENT_TEXT(document, "Warning: %s", of_warning ? of_warning : line);

    BUFFER_ADD(&document->notes, struct note_line, text, .is_on_stderr = true);
}

static void describe(void *state, struct run *run)
{
    struct document *document = &run->document;

    (void)state;
    BUFFER_FOR_EACH (struct note *, each, &run->trace.notes) {
        const struct note *note = *each;
        const char *text = note->text->text;

        if (note->is_printed)
            add_printed(document, text);
        else if (note->first_rank == NO_RANK || note->rank_count == run->trace.rank_count)
            ADD_NOTE(document, "Note: %s", text);
        else if (note->rank_count == 1)
            ADD_NOTE(document, "Note on rank %d: %s", note->first_rank, text);
        else
            ADD_NOTE(document, "Note on rank %d and %zu more: %s", note->first_rank,
                     note->rank_count - 1, text);
    }
}

const struct analysis notes_analysis = { .describe = describe };
