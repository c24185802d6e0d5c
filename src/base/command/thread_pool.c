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

struct start {
    void *(*work)(void *);
    void *job;
    cpu_set_t allowed; /* empty if the threads begin with all of the caller's CPUs anyway */
};

static void *begin_thread(void *argument)
{
    const struct start *start = argument;

    if (CPU_COUNT(&start->allowed) > 0)
        sched_setaffinity(0, sizeof start->allowed, &start->allowed);
    return start->work(start->job);
}

/* The kernel often puts a new thread on its creator's CPU, where it waits for milliseconds while
 * others are idle. So it begins on any other, and is then free to move. */
static void avoid_own_cpu(pthread_attr_t *attributes, struct start *start)
{
    cpu_set_t others;
    int own = sched_getcpu();

    if (own < 0 || sched_getaffinity(0, sizeof others, &others) < 0 || CPU_COUNT(&others) < 2)
        return;
    start->allowed = others;
    CPU_CLR(own, &others);
    pthread_attr_setaffinity_np(attributes, sizeof others, &others);
}

void thread_pool_run(size_t size, void *(*work)(void *), void *job)
{
    pthread_t *threads = must_have(calloc(size + 1, sizeof *threads));
    struct start start = { work, job };
    pthread_attr_t attributes;
    size_t started = 0;

    pthread_attr_init(&attributes);
    if (size > 1)
        avoid_own_cpu(&attributes, &start);

    /* A sandbox may refuse to set the CPUs. */
    while (started + 1 < size &&
           (pthread_create(&threads[started], &attributes, begin_thread, &start) == 0 ||
            pthread_create(&threads[started], NULL, work, job) == 0))
        started++;
    pthread_attr_destroy(&attributes);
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
