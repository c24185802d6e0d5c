/* Reads one quantity of one subject from the kernel's accounting. These allocate nothing. They add
 * to the account, and return 0 or a negative errno value: -ENODATA if the kernel keeps no such
 * figure. */
#pragma once

#include <sys/types.h>

#include "sources/rusage/account.h"

/* `who` is RUSAGE_THREAD, RUSAGE_SELF or RUSAGE_CHILDREN. */
int account_own(struct account *account, int who);

int account_thread(struct account *account, pid_t thread);

/* With `with_reaped`, also the children that it has waited for. */
int account_process(struct account *account, pid_t process, bool with_reaped);

/* The process's living children, theirs, and all that those have waited for. */
int account_descendants(struct account *account, pid_t process);

int account_machine(struct account *account);
int account_cgroup(struct account *account, const char *folder);
