#include <dlfcn.h>
#include <stdatomic.h>

#include "sde/interface.h"

/* The weak reference makes a program that links libsde.a export it. A plug-in brings libsde later,
 * and may keep it to itself. */
const struct sde_interface *sde_find_interface(void)
{
    static const struct sde_interface *_Atomic found;

    if (&papi_sde_tally_1)
        return &papi_sde_tally_1;
    if (!found) {
        void *library = dlopen("libsde.so.1", RTLD_NOW | RTLD_NOLOAD);

        found = library ? dlsym(library, "papi_sde_tally_1") : NULL;
    }
    return found;
}
