#include "trace/util/crew.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"

size_t crew_cpu_count(void)
{
    cpu_set_t allowed;

    /* The call fails where there are more CPUs than a cpu_set_t holds. */
    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0)
        return CPU_SETSIZE;
    return (size_t)CPU_COUNT(&allowed);
}

void crew_run(size_t size, void *(*work)(void *), void *job)
{
    pthread_t *threads = must_have(calloc(size + 1, sizeof *threads));
    size_t started = 0;

    while (started + 1 < size && pthread_create(&threads[started], NULL, work, job) == 0)
        started++;
    work(job);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    free(threads);
}
