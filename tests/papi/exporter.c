/* A library with a counter for `papi_native_avail -sde` to list. */
#include <sde_lib.h>

papi_handle_t papi_sde_hook_list_events(papi_sde_fptr_struct_t *calls)
{
    papi_handle_t library = calls->init("Exporter");

    calls->create_counter(library, "calls", PAPI_SDE_DELTA, NULL);
    return library;
}
