/* Counts the page faults and CPU time of filling 64 MiB, with Tally's own API. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <tally/tally.h>

char memory[64 << 20];

int main(void)
{
    struct tally_set *set;
    struct tally_value values[2];

    if (tally_set_open(&set, "page-faults,task-clock", NULL) < 0 || tally_set_start(set) < 0) {
        fprintf(stderr, "%s\n", tally_last_error());
        return 1;
    }
    memset(memory, 1, sizeof memory);
    tally_set_stop(set, values);

    printf("%" PRId64 " page faults in %" PRId64 " ns\n", values[0].count, values[1].count);
    tally_set_close(set);
    return 0;
}
