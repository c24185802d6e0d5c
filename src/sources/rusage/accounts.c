#include "sources/rusage/accounts.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "os/files.h"
#include "os/tasks.h"
#include "sources/rusage/io.h"

/* Each level takes 3 KB of stack. */
enum {
    GENERATIONS_MAX = 24
};

static int add_from_stat(struct account *account, const struct task_stat *stat)
{
    const uint64_t values[QUANTITY_COUNT] = {
        [QUANTITY_CPU_TIME] = stat->user_ns + stat->system_ns,
        [QUANTITY_FAULTS] = stat->minor_faults + stat->major_faults,
        [QUANTITY_MINOR_FAULTS] = stat->minor_faults,
        [QUANTITY_MAJOR_FAULTS] = stat->major_faults,
        [QUANTITY_USER_TIME] = stat->user_ns,
        [QUANTITY_SYSTEM_TIME] = stat->system_ns,
    };

    if (account->quantity == QUANTITY_SWITCHES || account->quantity == QUANTITY_MIGRATIONS)
        return -ENODATA;
    account->sum += values[account->quantity];
    return 0;
}

static int add_clock(struct account *account, clockid_t clock)
{
    struct timespec time;

    if (clock_gettime(clock, &time) < 0)
        return -ESRCH;
    account->sum += timespec_ns(time);
    return 0;
}

int account_own(struct account *account, int who)
{
    struct rusage usage;

    if (account->quantity == QUANTITY_CPU_TIME && who != RUSAGE_CHILDREN)
        return add_clock(account,
                         who == RUSAGE_SELF ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_THREAD_CPUTIME_ID);
    if (account->quantity == QUANTITY_MIGRATIONS && who == RUSAGE_THREAD)
        return account_thread(account, own_thread_id());
    /* Reading the thread's clock makes the kernel bring its times up to date. */
    if (account->quantity == QUANTITY_USER_TIME || account->quantity == QUANTITY_SYSTEM_TIME)
        clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (getrusage(who, &usage) < 0)
        return -errno;
    if (account->quantity == QUANTITY_SWITCHES) {
        account->sum += (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
        return 0;
    }
    return add_from_stat(
        account, &(struct task_stat){ (uint64_t)usage.ru_minflt, (uint64_t)usage.ru_majflt,
                                      timeval_ns(usage.ru_utime), timeval_ns(usage.ru_stime) });
}

static int add_thread_field(struct account *account, pid_t thread, const char *file,
                            const char *key)
{
    uint64_t number;
    int result = sys_read_number(&number, key, "/proc/%d/task/%d/%s", thread, thread, file);

    if (result == -ENOENT && sys_exists("/proc/%d", thread))
        return -ENODATA;
    account->sum += number;
    return result;
}

/* The kernel's id of a thread's CPU clock. It works within the thread's own process only. */
static clockid_t thread_clock(pid_t thread)
{
    enum {
        SCHEDULER_CLOCK = 2,
        PER_THREAD = 4
    };

    return (clockid_t)(~(unsigned)thread << 3 | SCHEDULER_CLOCK | PER_THREAD);
}

int account_thread(struct account *account, pid_t thread)
{
    struct task_status status;
    int result;

    if (account->quantity == QUANTITY_MIGRATIONS)
        return add_thread_field(account, thread, "sched", "se.nr_migrations");
    if (account->quantity == QUANTITY_SWITCHES) {
        result = add_thread_field(account, thread, "status", "voluntary_ctxt_switches");
        return result < 0
                   ? result
                   : add_thread_field(account, thread, "status", "nonvoluntary_ctxt_switches");
    }
    if (account->quantity == QUANTITY_CPU_TIME) {
        if (add_clock(account, thread_clock(thread)) == 0)
            return 0;

        long run_ns = sys_read_long(0, "/proc/%d/task/%d/schedstat", thread, thread);
        if (run_ns > 0) {
            account->sum += (uint64_t)run_ns;
            return 0;
        }
    }
    result = tasks_read_status(&status, thread, thread);
    return result < 0 ? result : add_from_stat(account, &status.own);
}

/* A thread that has just ended is no error. */
static int add_living_thread(pid_t thread, void *account)
{
    int result = account_thread(account, thread);

    return result == -ENOENT || result == -ESRCH ? 0 : result;
}

int account_process(struct account *account, pid_t process, bool with_reaped)
{
    struct task_status status;
    clockid_t clock;

    if (is_io(account->quantity))
        return io_process(account, process);

    /* The kernel keeps no such figures for threads that have ended. */
    if (account->quantity == QUANTITY_SWITCHES) {
        account->is_incomplete = true;
        return tasks_visit_threads(process, add_living_thread, account);
    }

    int result = tasks_read_status(&status, process, 0);
    if (result < 0)
        return result;
    if (account->quantity == QUANTITY_CPU_TIME && clock_getcpuclockid(process, &clock) == 0)
        result = add_clock(account, clock);
    else
        result = add_from_stat(account, &status.own);
    return result < 0 || !with_reaped ? result : add_from_stat(account, &status.reaped);
}

struct descent {
    struct account *account;
    int generation;
};

/* A parent is read before its children, so that one it reaps meanwhile is missed for now, rather
 * than counted twice. */
static int add_family(pid_t child, void *context)
{
    const struct descent *above = context;
    struct descent descent = { above->account, above->generation + 1 };
    const struct int_list *older = descent.account->older_children;

    if (older && int_list_has(older, child)) {
        descent.account->older_children_found++;
        return 0;
    }

    int result = account_process(descent.account, child, true);
    descent.account->is_incomplete = true;
    if (result == 0 && descent.generation < GENERATIONS_MAX)
        result = tasks_visit_children(child, add_family, &descent);
    return sys_ran_out(result) ? result : 0;
}

int account_descendants(struct account *account, pid_t process)
{
    const struct int_list *older = account->older_children;
    int result = tasks_visit_children(process, add_family, &(struct descent){ account, 0 });

    /* Once a child has been waited for, its figures cannot be told from those of the others. */
    account->is_incomplete |= older && account->older_children_found < older->count;
    return result;
}

/* ---- Files of "key value" lines ---- */

struct figure {
    const char *file;
    const char *key;
    uint64_t factor;
};

static int add_figure(struct account *account, const struct figure *figures, const char *folder)
{
    enum quantity quantity = account->quantity;
    const struct figure *figure =
        &figures[quantity == QUANTITY_MINOR_FAULTS ? QUANTITY_FAULTS : quantity];
    uint64_t major = 0;
    uint64_t number;
    int result = figure->file ? 0 : -ENODATA;

    if (result == 0 && quantity == QUANTITY_MINOR_FAULTS)
        result = sys_read_number(&major, figures[QUANTITY_MAJOR_FAULTS].key, "%s/%s", folder,
                                 figure->file);
    if (result == 0)
        result = sys_read_number(&number, figure->key, "%s/%s", folder, figure->file);
    if (result == 0)
        account->sum += number * figure->factor - major;
    return result == -ENOENT ? -ENODATA : result;
}

static int add_machine_time(struct account *account)
{
    enum {
        USER,
        NICE,
        SYSTEM,
        IDLE,
        IOWAIT,
        IRQ,
        SOFTIRQ,
        STEAL,
        COLUMN_COUNT
    };
    uint64_t tick_ns = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
    uint64_t ns[COLUMN_COUNT];
    uint64_t all_ns = 0;
    char line[256];
    char *at = line;
    int result = sys_read_field(line, sizeof line, "cpu", "/proc/stat");

    for (int i = 0; i < COLUMN_COUNT; i++) {
        ns[i] = strtoull(at, &at, 10) * tick_ns;
        all_ns += ns[i];
    }
    /* On a CPU, perf's clocks run on while it idles. */
    if (account->quantity == QUANTITY_CPU_TIME)
        account->sum += all_ns;
    else if (account->quantity == QUANTITY_USER_TIME)
        account->sum += ns[USER] + ns[NICE];
    else
        account->sum += ns[SYSTEM] + ns[IRQ] + ns[SOFTIRQ];
    return result;
}

int account_machine(struct account *account)
{
    static const struct figure figures[QUANTITY_COUNT] = {
        [QUANTITY_FAULTS] = { "vmstat", "pgfault", 1 },
        [QUANTITY_MAJOR_FAULTS] = { "vmstat", "pgmajfault", 1 },
        [QUANTITY_SWITCHES] = { "stat", "ctxt", 1 },
    };

    if (account->quantity == QUANTITY_CPU_TIME || account->quantity == QUANTITY_USER_TIME ||
        account->quantity == QUANTITY_SYSTEM_TIME)
        return add_machine_time(account);
    return add_figure(account, figures, "/proc");
}

int account_cgroup(struct account *account, const char *folder)
{
    static const struct figure figures[QUANTITY_COUNT] = {
        [QUANTITY_CPU_TIME] = { "cpu.stat", "usage_usec", NS_PER_US },
        [QUANTITY_USER_TIME] = { "cpu.stat", "user_usec", NS_PER_US },
        [QUANTITY_SYSTEM_TIME] = { "cpu.stat", "system_usec", NS_PER_US },
        [QUANTITY_FAULTS] = { "memory.stat", "pgfault", 1 },
        [QUANTITY_MAJOR_FAULTS] = { "memory.stat", "pgmajfault", 1 },
    };

    /* The kernel gathers a cgroup's memory figures lazily. */
    account->is_incomplete = figures[account->quantity].factor != NS_PER_US;
    return add_figure(account, figures, folder);
}
