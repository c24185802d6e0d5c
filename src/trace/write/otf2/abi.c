#include "trace/write/otf2/abi.h"

#include "base/command/log.h"

struct otf2_calls otf2;

bool otf2_load(void)
{
    static const struct library_function functions[] = {
#define CALL(result, member, symbol, ...) { #symbol, &otf2.member },
        OTF2_CALLS(CALL)
#undef CALL
    };
    /* Debian has renamed it. */
    static struct library own = { "libotf2.so.10", functions, LENGTH(functions) };
    static struct library debians = { "libopen-trace-format2.so.10", functions, LENGTH(functions) };

    return library_load(&own) || library_load(&debians) ||
           !log_error("writing OTF2 needs libotf2 3, which Debian has in otf2-tools (%s)",
                      own.reason);
}
