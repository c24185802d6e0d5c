/* regions STEP...: +NAME begins a region, -NAME ends it and ?NAME reads it; a number takes that
 * many page faults; "fork" goes on in a child and then in the parent; "chdir" leaves the folder;
 * "meet" waits until $RANKS processes have made a file in the folder "meeting".
 * The status is the number of calls that failed. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "papi_support.h"

static void meet(void)
{
    char name[] = "meeting/XXXXXX";
    const char *ranks = getenv("RANKS");
    glob_t present;

    close(mkstemp(name));
    for (long count = 0; ranks && count < strtol(ranks, NULL, 10); globfree(&present)) {
        nap(20);
        glob("meeting/*", 0, NULL, &present);
        count = (long)present.gl_pathc;
    }
    /* Files are stamped by a clock that lags. */
    nap(20);
}

int main(int argc, char **argv)
{
    int failures = 0;

    for (int i = 1; i < argc; i++) {
        const char *step = argv[i];

        if (step[0] == '+')
            failures += PAPI_hl_region_begin(step + 1) != PAPI_OK;
        else if (step[0] == '-')
            failures += PAPI_hl_region_end(step + 1) != PAPI_OK;
        else if (step[0] == '?')
            failures += PAPI_hl_read(step + 1) != PAPI_OK;
        else if (strcmp(step, "chdir") == 0)
            failures += chdir("/") != 0;
        else if (strcmp(step, "meet") == 0)
            meet();
        else if (strcmp(step, "fork") != 0)
            touch_pages(strtol(step, NULL, 10));
        else if (fork() > 0)
            wait(NULL);
    }
    return failures;
}
