/* make_trace FILE: writes the FxT trace that standard input spells out, one record a line:
 *
 *     TIME_NS HEX_CODE WORD... [:TEXT]
 *
 * In TEXT, \xHH is a byte. What follows a # outside TEXT is a comment. FXT_WORD_SIZE=4 and
 * FXT_BIG_ENDIAN=1 choose another machine's format. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "fxt_writer.h"

enum {
    WORDS_MAX = 254
};

static void unescape(char *text)
{
    char *to = text;

    for (const char *from = text; *from && *from != '\n';) {
        if (from[0] == '\\' && from[1] == 'x' && from[2] && from[3]) {
            *to++ = (char)strtol((char[]){ from[2], from[3], '\0' }, NULL, 16);
            from += 4;
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
}

static void write_line(struct fxt_writer *writer, char *line)
{
    uint64_t words[WORDS_MAX];
    size_t count = 0;
    char *at;
    uint64_t time_ns = strtoull(line, &at, 10);

    if (at == line)
        return;

    uint32_t code = (uint32_t)strtoul(at, &at, 16);
    for (char *end; count < WORDS_MAX; at = end, count++) {
        words[count] = strtoull(at, &end, 0);
        if (end == at)
            break;
    }
    at += strspn(at, " ");
    if (*at == ':')
        unescape(at);
    else if (!strchr("#\n", *at))
        errx(1, "cannot read: %s", line);
    fxt_write(writer, time_ns, code, words, count, *at == ':' ? at + 1 : NULL);
}

int main(int argc, char **argv)
{
    const char *word_size = getenv("FXT_WORD_SIZE");
    const char *big_endian = getenv("FXT_BIG_ENDIAN");
    struct fxt_writer writer = { .word_size = word_size && *word_size == '4' ? 4 : 8,
                                 .is_big_endian = big_endian && *big_endian == '1' };
    char *line = NULL;
    size_t size = 0;

    if (argc != 2)
        errx(2, "usage: make_trace FILE <RECORDS");
    fxt_writer_open(&writer, argv[1]);
    while (getline(&line, &size, stdin) > 0)
        write_line(&writer, line);
    fxt_writer_close(&writer);
    free(line);
    return 0;
}
