/* names COUNT CALLS: that many regions with different names, each called that often. */
#include <stdio.h>
#include <stdlib.h>

#include <tally/tally.h>

int main(int argc, char **argv)
{
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    long calls = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    int failures = 0;

    for (long i = 0; i < count; i++) {
        char name[32];

        snprintf(name, sizeof name, "region-%ld", i);
        for (long call = 0; call < calls; call++)
            failures |= tally_region_begin(name) | tally_region_end(name);
    }
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
