/* The threads that PAPI's calls can list. Counting does not depend on this. */
#pragma once

/* PAPI_OK or PAPI_ENOMEM. */
int threads_register_caller(void);

/* The kernel's id of the calling thread, with no system call after the first. */
int threads_caller_tid(void);

void threads_forget_all(void);
void threads_after_fork(void);
