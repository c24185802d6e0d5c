/* The threads that PAPI's calls can list. Counting does not depend on this. */
#pragma once

/* PAPI_OK or PAPI_ENOMEM. */
int threads_register_caller(void);

void threads_forget_all(void);
void threads_after_fork(void);
