/* load STEP...: does known amounts of work. A step is faults=N, thread=N (faults in a new thread),
 * child=N (in a new process), spin=MS, naps=N or loop=N (iterations of two instructions each). */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"
#include "support.h"

static void touch_pages_in_child(long pages)
{
    if (fork() == 0) {
        touch_pages(pages);
        _exit(0);
    }
    wait(NULL);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        char *number = argv[i];
        const char *step = strsep(&number, "=");
        long amount = number ? strtol(number, NULL, 10) : 0;

        if (strcmp(step, "faults") == 0)
            touch_pages(amount);
        else if (strcmp(step, "thread") == 0)
            touch_pages_in_thread(amount);
        else if (strcmp(step, "child") == 0)
            touch_pages_in_child(amount);
        else if (strcmp(step, "spin") == 0)
            spin_ns(amount * MS);
        else if (strcmp(step, "naps") == 0)
            nap((int)amount);
        else if (strcmp(step, "loop") == 0)
            run_loop(amount);
        else
            return 2;
    }
    /* A sanitizer's leak check at exit would take faults, and start a thread. */
    _exit(0);
}
