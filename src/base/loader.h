/* The one loader of optional libraries. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct library_function {
    const char *name;
    void *pointer; /* the address of a function pointer */
};

struct library {
    const char *soname;
    const struct library_function *functions;
    size_t function_count;
    void *handle;
    char reason[200]; /* why the last attempt failed */
};

/* Binds every function or none, and never unloads. The caller holds a lock for the library. */
bool library_load(struct library *library);
