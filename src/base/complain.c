#include "base/complain.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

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

void reserve_standard_descriptors(void)
{
    int fd;

    do
        fd = open("/", O_PATH | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    close(fd);
}

void exit_for_lack_of_memory(void)
{
    exit(complain("out of memory"));
}

void *must_have(void *allocation)
{
    if (!allocation)
        exit_for_lack_of_memory();
    return allocation;
}

char *must_format(const char *format, ...)
{
    char *text;
    va_list arguments;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must_have(length < 0 ? NULL : text);
}
