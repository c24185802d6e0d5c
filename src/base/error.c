#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/guest/guest.h"

static _Thread_local char last_error[ERROR_TEXT_MAX];

const char *tally_last_error(void)
{
    return last_error;
}

const char *tally_version(void)
{
    return TALLY_VERSION;
}

void error_set(const char *format, ...)
{
    KEEP_ERRNO;
    char text[ERROR_TEXT_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(last_error, text, strlen(text) + 1);
}

int fail_errno(int error, const char *what)
{
    struct rlimit limit = { 0 };

    switch (error) {
    case ENOMEM:
        return fail(TALLY_ENOMEM, "%s: out of memory", what);
    case EACCES:
    case EPERM:
        return fail(TALLY_EPERM, "%s: %s", what, strerror(error));
    case EMFILE:
        getrlimit(RLIMIT_NOFILE, &limit);
        return fail(TALLY_ESYSTEM,
                    "%s: no file descriptors are left (the limit is %llu); raise it with ulimit -n",
                    what, (unsigned long long)limit.rlim_cur);
    default:
        return fail(TALLY_ESYSTEM, "%s: %s", what, strerror(error));
    }
}
