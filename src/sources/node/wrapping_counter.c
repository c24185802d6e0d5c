#include "sources/node/wrapping_counter.h"

#include <semaphore.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/guest/guest.h"
#include "base/guest/locks.h"
#include "os/files.h"

/* More than any package or GPU draws. */
static const double WATTS_MAX = 1500;

static const uint64_t SHORTEST_WRAP_TIME_NS = NS_PER_S;
static const uint64_t SHORTEST_INTERVAL_NS = 5 * NS_PER_MS;
static const uint64_t LONGEST_INTERVAL_NS = NS_PER_S;

/* Guarded by LOCK_WRAPPING. A forked child has no thread, and none of them. */
static struct {
    struct wrapping_counter *first;
    bool is_running;
    uint64_t interval_ns;
    sem_t wakeup;
} poller;

/* The shortest time in which the counter can run through its whole range. */
static uint64_t wrap_time_ns(const struct wrapping_counter *counter)
{
    return (uint64_t)MIN(counter->probe->wrap.joules / WATTS_MAX * NS_PER_S, 0x1p62);
}

/* A counter that has been reset seems to have wrapped, with more energy than can be drawn. */
static bool was_reset(const struct wrapping_counter *counter, uint64_t step, uint64_t elapsed_ns)
{
    double wraps = (double)step / (double)counter->probe->wrap.range;

    return wraps * (double)wrap_time_ns(counter) > (double)(elapsed_ns + SHORTEST_WRAP_TIME_NS);
}

/* The total is loaded before the counter is read, so it is never the newer of the two. */
int wrapping_counter_read(struct wrapping_counter *counter, int64_t *total)
{
    uint64_t range = counter->probe->wrap.range;
    uint64_t known = counter->total;
    uint64_t last_ns = counter->last_ns;
    int64_t raw;
    int result = probe_read(counter->probe, &raw);

    if (result < 0)
        return result;

    uint64_t now_ns = clock_ns(CLOCK_BOOTTIME);
    uint64_t newer = known + ((uint64_t)raw % range + range - known % range) % range;
    bool has_wrapped = newer % range < known % range;
    if (last_ns && (now_ns - last_ns > MAX(wrap_time_ns(counter), SHORTEST_WRAP_TIME_NS) ||
                    (has_wrapped && was_reset(counter, newer - known, now_ns - last_ns))))
        counter->discontinuities++;
    counter->last_ns = now_ns;
    while (known < newer && !atomic_compare_exchange_weak(&counter->total, &known, newer))
        continue;
    *total = (int64_t)MAX(known, newer);
    return 0;
}

static uint64_t interval_ns(const struct wrapping_counter *counter)
{
    return MIN(MAX(wrap_time_ns(counter) / 4, SHORTEST_INTERVAL_NS), LONGEST_INTERVAL_NS);
}

/* A process ends with its last thread. The main one stays as a zombie until then. */
static bool is_last_thread(void)
{
    char state[32] = "";
    uint64_t threads = 0;

    sys_read_field(state, sizeof state, "State", "/proc/self/status");
    return state[0] == 'Z' && sys_read_number(&threads, "Threads", "/proc/self/status") == 0 &&
           threads == 2;
}

static void *poll_counters(void *unused)
{
    pthread_setname_np(pthread_self(), "tally-energy");
    lock(LOCK_WRAPPING);
    while (poller.first && !is_last_thread()) {
        struct timespec end = timespec_from_ns(clock_ns(CLOCK_REALTIME) + poller.interval_ns);
        int64_t total;

        unlock(LOCK_WRAPPING);
        sem_timedwait(&poller.wakeup, &end);
        lock(LOCK_WRAPPING);
        for (struct wrapping_counter *counter = poller.first; counter; counter = counter->next)
            wrapping_counter_read(counter, &total);
    }
    poller.is_running = false;
    unlock(LOCK_WRAPPING);
    return unused;
}

static int start_poller(void)
{
    pthread_t thread;

    sem_init(&poller.wakeup, 0, 0);

    int error = signals_start_blocking_thread(&thread, poll_counters);
    if (error)
        return fail_errno(error, "cannot start the thread that watches it wrap around");
    pthread_detach(thread);
    poller.is_running = true;
    poller.interval_ns = LONGEST_INTERVAL_NS;
    return 0;
}

int wrapping_counter_watch(struct wrapping_counter *counter)
{
    if (counter->is_watched)
        return 0;

    GUEST_CALL;
    lock(LOCK_WRAPPING);

    int result = poller.is_running ? 0 : start_poller();
    if (result == 0) {
        counter->next = poller.first;
        counter->is_watched = true;
        poller.first = counter;
    }
    if (result == 0 && interval_ns(counter) < poller.interval_ns) {
        poller.interval_ns = interval_ns(counter);
        sem_post(&poller.wakeup);
    }
    unlock(LOCK_WRAPPING);
    return result;
}

void wrapping_counter_unwatch(struct wrapping_counter *counter)
{
    if (!counter->is_watched)
        return;
    lock(LOCK_WRAPPING);

    struct wrapping_counter **link = &poller.first;
    while (*link != counter)
        link = &(*link)->next;
    *link = counter->next;
    unlock(LOCK_WRAPPING);
}

static void forget_parents_poller(void)
{
    poller.first = NULL;
    poller.is_running = false;
}

AT_LOAD_SOURCES static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_parents_poller);
}
