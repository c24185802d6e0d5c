#include "base/text/names.h"

#include <string.h>

#include "base/text/text.h"

static char *find_end(char *name)
{
    /* A breakpoint's one slash comes after a colon, and encloses nothing. */
    char *end = name + strcspn(name, ",\r\n/:");

    if (*end == '/')
        end += 1 + strcspn(end + 1, "/");
    return end + strcspn(end, ",\r\n");
}

char *names_take(char **list)
{
    while (**list) {
        char *name = *list;
        char *end = find_end(name);

        *list = *end ? end + 1 : end;
        *end = '\0';
        name = text_trim(name);
        if (*name)
            return name;
    }
    return NULL;
}
