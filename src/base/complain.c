#include "base/complain.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/escape.h"

int complain(const char *format, ...)
{
    char text[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    flockfile(stderr);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    write_printable(stderr, text);
    fputc('\n', stderr);
    funlockfile(stderr);
    return EXIT_TALLY_FAILED;
}

void *must_have(void *allocation)
{
    if (!allocation)
        exit(complain("out of memory"));
    return allocation;
}
