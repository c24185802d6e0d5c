#include "base/command/thread_pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/command/log.h"

size_t usable_cpu_count(void)
{
    cpu_set_t allowed;

    /* The call fails where there are more CPUs than a cpu_set_t holds. */
    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0)
        return CPU_SETSIZE;
    return (size_t)CPU_COUNT(&allowed);
}

void thread_pool_run(size_t size, void *(*work)(void *), void *job)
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

struct loop {
    size_t count;
    void (*work)(void *job, size_t index);
    void *job;
    _Atomic size_t next;
};

static void *run_loop(void *argument)
{
    struct loop *loop = argument;

    for (size_t i = loop->next++; i < loop->count; i = loop->next++)
        loop->work(loop->job, i);
    return NULL;
}

void thread_pool_for_each(size_t size, size_t count, void (*work)(void *job, size_t index),
                          void *job)
{
    struct loop loop = { count, work, job };

    thread_pool_run(size < count ? size : count, run_loop, &loop);
}
