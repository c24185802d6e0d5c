/* The accounts of /proc/PID/io. A process's always include the children that it has waited for.
 * These work as those of accounts.h do. */
#pragma once

#include <sys/types.h>

#include "sources/rusage/account.h"

int io_thread(struct account *account, pid_t thread);
int io_process(struct account *account, pid_t process);

/* Only the children that this process has waited for. */
int io_reaped(struct account *account);
