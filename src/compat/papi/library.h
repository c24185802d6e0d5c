/* Initialises the library and shuts it down. */
#pragma once

/* For the calls that need no init. */
int papi_ensure_ready(void);
