/* without_perf ERRNO COMMAND...: runs a command as a container's seccomp filter would. */
#include <stdlib.h>
#include <unistd.h>

#include "support.h"

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    forbid_perf((int)strtol(argv[1], NULL, 10));
    execvp(argv[2], argv + 2);
    return 127;
}
