/* The one loader of optional libraries. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct library_function {
    const char *name;
    void *pointer; /* the address of a function pointer */
};

/* For a list of calls such as CALL(int, member, symbol, parameters...), to make a struct of. */
#define LIBRARY_MEMBER(result, member, symbol, ...) result (*member)(__VA_ARGS__); /* NOLINT */

struct library {
    const char *soname;
    const struct library_function *functions;
    size_t function_count;
    void *handle;
    char reason[300]; /* why the last attempt failed */
    bool lacks_function;
};

/* Binds every function or none, and never unloads. The caller holds a lock for the library. */
bool library_load(struct library *library);
