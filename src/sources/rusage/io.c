#include "sources/rusage/io.h"

#include <errno.h>

#include "os/files.h"
#include "os/overhead_calls.h"
#include "os/tasks.h"

static enum overhead_kind kind_of(const struct account *account)
{
    return (enum overhead_kind)(account->quantity - QUANTITY_FIRST_IO);
}

static uint64_t own_share(const struct account *account, pid_t thread)
{
    return thread == own_thread_id() ? overhead_of_thread(kind_of(account)) : 0;
}

/* `own` is the overhead before this read, since the figure does not yet include the read itself. */
static int add(struct account *account, pid_t process, pid_t thread, uint64_t own)
{
    const char *key = account->io_key;
    uint64_t number;
    int result = thread ? sys_read_number(&number, key, "/proc/%d/task/%d/io", process, thread)
                        : sys_read_number(&number, key, "/proc/%d/io", process);

    if (result == -ENOENT && sys_exists("/proc/%d/stat", thread ? thread : process))
        return -ENODATA;
    if (result < 0)
        return result;
    account->sum += number - own;
    return 0;
}

int io_thread(struct account *account, pid_t thread)
{
    return add(account, thread, thread, 0);
}

int io_process(struct account *account, pid_t process)
{
    return add(account, process, 0, 0);
}

static int add_own_thread(pid_t thread, void *account)
{
    int result = add(account, getpid(), thread, own_share(account, thread));

    return result == -ENOENT || result == -ESRCH ? 0 : result;
}

/* The reaped children's share is the process's figure minus those of its threads. Another thread
 * may do I/O between the readings. */
int io_reaped(struct account *account)
{
    enum {
        TRIES = 5
    };

    for (int try = 1;; try++) {
        struct account before = { account->quantity, account->io_key };
        struct account whole = before;
        struct account after = before;
        int result = tasks_visit_threads(getpid(), add_own_thread, &before);

        if (result == 0)
            result = add(&whole, getpid(), 0, own_share(account, own_thread_id()));
        if (result == 0)
            result = tasks_visit_threads(getpid(), add_own_thread, &after);
        if (result < 0 || before.sum == after.sum || try == TRIES) {
            account->is_incomplete |= before.sum != after.sum;
            account->sum += whole.sum - after.sum;
            return result;
        }
    }
}
