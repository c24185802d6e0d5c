/* Sends a process's calls of a shared library's function to another function. */
#pragma once

#include <stddef.h>

struct redirection {
    void *from; /* as dlsym() gave it; NULL is skipped */
    void *to;
};

/* Covers the calls of libraries that are loaded, and all later look-ups, by the loader or by
 * dlsym(). An address that dlsym() has already given still leads to the original. It cannot be
 * undone. Returns 0, or a negative errno value. */
int redirect_calls(const struct redirection *list, size_t count);
