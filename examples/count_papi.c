/* The same as count.c, as a program written for PAPI does it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <papi.h>

char memory[64 << 20];

static void check(int result)
{
    if (result < 0) {
        fprintf(stderr, "%s\n", PAPI_strerror(result));
        exit(1);
    }
}

int main(void)
{
    int set = PAPI_NULL;
    long long values[2];

    check(PAPI_library_init(PAPI_VER_CURRENT));
    check(PAPI_create_eventset(&set));
    check(PAPI_add_named_event(set, "perf::PAGE-FAULTS"));
    check(PAPI_add_named_event(set, "perf::TASK-CLOCK"));
    check(PAPI_start(set));
    memset(memory, 1, sizeof memory);
    check(PAPI_stop(set, values));

    printf("%lld page faults in %lld ns\n", values[0], values[1]);
    PAPI_shutdown();
    return 0;
}
