/* papi_clockres: how fine PAPI's timers are. */
#include <stdlib.h>

#include "compat/papi_tools/timing.h"
#include "compat/papi_tools/tools.h"

enum {
    READS = 200000
};

static const struct {
    const char *name;
    long long (*read)(void);
} timers[] = {
    { "PAPI_get_real_cyc", PAPI_get_real_cyc },
    { "PAPI_get_real_usec", PAPI_get_real_usec },
    { "PAPI_get_virt_cyc", PAPI_get_virt_cyc },
    { "PAPI_get_virt_usec", PAPI_get_virt_usec },
};

int main(int argc, char **argv)
{
    tool_begin(argc, argv, "\nPrints the steps between reads of each timer, in its own unit.\n");

    struct timing steps = { tool_allocate(READS, sizeof(long long)) };
    fputs("Printing Clock latency and resolution.\n" RULE, stdout);
    for (size_t t = 0; t < LENGTH(timers); t++) {
        long long first = timers[t].read();
        long long last = first;
        int reads = 0;

        for (steps.count = 0; reads < READS || steps.count == 0; reads++) {
            long long now = timers[t].read();

            if (now != last)
                steps.samples[steps.count++] = now - last;
            last = now;
        }
        timing_summarise(&steps);
        printf("%s: min %.3f  max %.3f \n                   average %.3f std %.3f\n",
               timers[t].name, (double)steps.samples[0], (double)timing_percentile(&steps, 100),
               steps.mean, steps.deviation);
        printf("%s : %7.3f   <%7.3f\n", timers[t].name, (double)(last - first) / reads, steps.mean);
    }
    free(steps.samples);
    return tool_end();
}
