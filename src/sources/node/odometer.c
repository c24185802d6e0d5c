#include "sources/node/odometer.h"

#include <semaphore.h>
#include <signal.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/guest.h"
#include "base/locks.h"
#include "os/files.h"

/* More than any package or GPU draws. */
static const double WATTS_MAX = 1500;

static const uint64_t SHORTEST_LAP_NS = NS_PER_S;
static const uint64_t SHORTEST_NAP_NS = 5 * NS_PER_MS;
static const uint64_t LONGEST_NAP_NS = NS_PER_S;

/* Guarded by LOCK_ODOMETERS. A forked child has no thread, and none of them. */
static struct {
    struct odometer *first;
    bool is_running;
    uint64_t nap_ns;
    sem_t alarm;
} keeper;

/* The least time in which the counter can go all the way round. */
static uint64_t lap_ns(const struct odometer *odometer)
{
    return (uint64_t)MIN(odometer->probe->wrap.joules / WATTS_MAX * NS_PER_S, 0x1p62);
}

/* A counter that has been reset seems to have wrapped, with more energy than can be drawn. */
static bool was_reset(const struct odometer *odometer, uint64_t step, uint64_t elapsed_ns)
{
    double laps = (double)step / (double)odometer->probe->wrap.range;

    return laps * (double)lap_ns(odometer) > (double)(elapsed_ns + SHORTEST_LAP_NS);
}

/* The total is loaded before the counter is read, so it is never the newer of the two. */
int odometer_read(struct odometer *odometer, int64_t *total)
{
    uint64_t range = odometer->probe->wrap.range;
    uint64_t known = odometer->total;
    uint64_t last_ns = odometer->last_ns;
    int64_t raw;
    int result = probe_read(odometer->probe, &raw);

    if (result < 0)
        return result;

    uint64_t now_ns = clock_ns(CLOCK_BOOTTIME);
    uint64_t newer = known + ((uint64_t)raw % range + range - known % range) % range;
    bool has_wrapped = newer % range < known % range;
    if (last_ns && (now_ns - last_ns > MAX(lap_ns(odometer), SHORTEST_LAP_NS) ||
                    (has_wrapped && was_reset(odometer, newer - known, now_ns - last_ns))))
        odometer->lapses++;
    odometer->last_ns = now_ns;
    while (known < newer && !atomic_compare_exchange_weak(&odometer->total, &known, newer))
        continue;
    *total = (int64_t)MAX(known, newer);
    return 0;
}

static uint64_t nap_ns(const struct odometer *odometer)
{
    return MIN(MAX(lap_ns(odometer) / 4, SHORTEST_NAP_NS), LONGEST_NAP_NS);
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

static void *keep_looking(void *unused)
{
    pthread_setname_np(pthread_self(), "tally-energy");
    lock(LOCK_ODOMETERS);
    while (keeper.first && !is_last_thread()) {
        struct timespec end = timespec_from_ns(clock_ns(CLOCK_REALTIME) + keeper.nap_ns);
        int64_t total;

        unlock(LOCK_ODOMETERS);
        sem_timedwait(&keeper.alarm, &end);
        lock(LOCK_ODOMETERS);
        for (struct odometer *odometer = keeper.first; odometer; odometer = odometer->next)
            odometer_read(odometer, &total);
    }
    keeper.is_running = false;
    unlock(LOCK_ODOMETERS);
    return unused;
}

/* The program's signals are not for it. */
static int start_keeper(void)
{
    sigset_t all, old;
    pthread_t thread;

    sem_init(&keeper.alarm, 0, 0);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);

    int error = pthread_create(&thread, NULL, keep_looking, NULL);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    if (error)
        return fail_errno(error, "cannot start the thread that watches it wrap around");
    pthread_detach(thread);
    keeper.is_running = true;
    keeper.nap_ns = LONGEST_NAP_NS;
    return 0;
}

int odometer_keep(struct odometer *odometer)
{
    if (odometer->is_kept)
        return 0;

    GUEST_CALL;
    lock(LOCK_ODOMETERS);

    int result = keeper.is_running ? 0 : start_keeper();
    if (result == 0) {
        odometer->next = keeper.first;
        odometer->is_kept = true;
        keeper.first = odometer;
    }
    if (result == 0 && nap_ns(odometer) < keeper.nap_ns) {
        keeper.nap_ns = nap_ns(odometer);
        sem_post(&keeper.alarm);
    }
    unlock(LOCK_ODOMETERS);
    return result;
}

void odometer_drop(struct odometer *odometer)
{
    if (!odometer->is_kept)
        return;
    lock(LOCK_ODOMETERS);

    struct odometer **link = &keeper.first;
    while (*link != odometer)
        link = &(*link)->next;
    *link = odometer->next;
    unlock(LOCK_ODOMETERS);
}

static void forget_parents_keeper(void)
{
    keeper.first = NULL;
    keeper.is_running = false;
}

AT_LOAD_SOURCES static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_parents_keeper);
}
