#include "sources/node/probe.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

int probe_read(const struct probe *probe, int64_t *raw)
{
    char text[400];
    const char *word = text;
    char *end;

    if (probe->read)
        return probe->read(probe, raw);

    int result = probe->key ? sys_read_field(text, sizeof text, probe->key, "%s", probe->path)
                            : sys_read(text, sizeof text, "%s", probe->path);
    *raw = 0;
    if (result < 0)
        return result == -ENODATA && probe->is_zero_if_missing ? 0 : result;
    for (int column = 0; column < probe->column; column++) {
        word += strcspn(word, " \t");
        word += strspn(word, " \t");
    }
    *raw = (int64_t)strtoull(word, &end, 10);
    return end == word ? -ENODATA : 0;
}
