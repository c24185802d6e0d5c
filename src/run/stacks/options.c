#include "run/stacks/options.h"

#include "os/launcher.h"

/* Primes, so that they do not keep step with the program's own timers. */
enum {
    USUAL_RATE = 199,
    USUAL_RATE_OF_RANKS = 149
};

/* Ranks in lock-step each lose the time of every rank's samples. Together they still have more
 * samples than one process. */
unsigned profiler_usual_rate(void)
{
    struct launch launch = launch_find();

    return launch_has_peers(&launch) ? USUAL_RATE_OF_RANKS : USUAL_RATE;
}
