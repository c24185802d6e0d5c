#include "base/guest/loader.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* A failure is not remembered: it may be a passing lack of descriptors or memory. */
bool library_load(struct library *library)
{
    if (library->handle)
        return true;

    void *handle = dlopen(library->soname, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    library->lacks_function = handle != NULL;
    if (!handle) {
        snprintf(library->reason, sizeof library->reason, "%s", dlerror());
        return false;
    }
    for (size_t i = 0; i < library->function_count; i++) {
        void *address = dlsym(handle, library->functions[i].name);

        if (!address) {
            snprintf(library->reason, sizeof library->reason, "%s", dlerror());
            return false;
        }
        memcpy(library->functions[i].pointer, &address, sizeof address);
    }
    library->handle = handle;
    return true;
}
