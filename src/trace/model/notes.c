/* Remarks and warnings, kept for every format of a report. */
#include <stdarg.h>
#include <stdio.h>

#include "base/command/log.h"
#include "trace/model/trace.h"

static struct note *add_note(struct trace *trace, int rank, const struct label *text)
{
    struct note *note = id_map_get(&trace->notes_by_text, (uintptr_t)text);

    if (note) {
        note->rank_count += rank != note->last_rank;
        note->last_rank = rank;
        return note;
    }
    note = trace_allocate(trace, sizeof *note);
    *note = (struct note){ text, rank, rank, 1 };
    BUFFER_ADD(&trace->notes, struct note *, note);
    id_map_put(&trace->notes_by_text, (uintptr_t)text, note);
    return note;
}

void trace_note(struct trace *trace, int rank, const struct label *text)
{
    if (text->length > 0)
        add_note(trace, rank, text);
}

void rank_note(struct rank *rank, const struct label *text, bool is_of_run)
{
    if (id_map_add(&rank->noted, (uintptr_t)text))
        BUFFER_ADD(&rank->notes, struct note, text, is_of_run ? NO_RANK : rank->number);
}

PRINTF_LIKE(3, 0)
static void log_and_keep(struct trace *trace, const char *prefix, const char *format,
                         va_list arguments)
{
    char text[2048];

    vsnprintf(text, sizeof text, format, arguments);
    log_error("%s%s", prefix, text);
    add_note(trace, NO_RANK, label_from_format(&trace->labels, "%s%s", prefix, text))->is_printed =
        true;
}

void trace_log_error(struct trace *trace, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    log_and_keep(trace, "", format, arguments);
    va_end(arguments);
}

void trace_log_warning(struct trace *trace, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    log_and_keep(trace, "warning: ", format, arguments);
    va_end(arguments);
}

void trace_log_note(struct trace *trace, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    log_and_keep(trace, "note: ", format, arguments);
    va_end(arguments);
}
