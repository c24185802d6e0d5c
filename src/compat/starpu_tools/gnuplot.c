#include "compat/starpu_tools/gnuplot.h"

#include "base/containers/put.h"

/* For a string in double quotes, where gnuplot would run what is between backquotes. */
static void put_text(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        unsigned char letter = (unsigned char)*text;

        if (letter == '"' || letter == '\\')
            put_format(out, "\\%c", letter);
        else if (letter == '`')
            put(out, "\\140");
        else if (letter < ' ')
            put_format(out, "\\%04o", letter); /* after a 0, gnuplot takes four digits */
        else
            put_char(out, *text);
    }
}

static void put_path(struct buffer *out, const char *folder, const char *name)
{
    put_char(out, '"');
    /* To gnuplot, such a name is a command, a block of data or the home folder. */
    if (strchr("<|$~", folder[0]))
        put(out, "./");
    put_text(out, folder);
    put_char(out, '/');
    put_text(out, name);
    put_char(out, '"');
}

void gnuplot_begin(struct buffer *out, const char *folder)
{
    put(out, "#!/usr/bin/gnuplot -persist\n\n"
             "set term postscript eps enhanced color\n"
             "set output ");
    put_path(out, folder, "data_trace.eps");
    put(out, "\nset title \"Data trace\"\n"
             "set logscale x\n"
             "set logscale y\n"
             "set xlabel \"data size (B)\"\n"
             "set ylabel \"tasks size (ms)\"\n"
             "plot ");
}

void gnuplot_add_series(struct buffer *out, bool is_first, const char *folder,
                        const char *file_name, const char *title)
{
    if (!is_first)
        put(out, ", ");
    put_path(out, folder, file_name);
    put(out, " using 2:1 with dots lw 1 title \"");
    put_text(out, title);
    put_char(out, '"');
    /* These would be taken for markup. */
    if (strpbrk(title, "_^@&~{}\\"))
        put(out, " noenhanced");
}

void gnuplot_end(struct buffer *out)
{
    put_char(out, '\n');
}
