/* Does what profilers do as they start: describes each component, and tries each preset. */
#include "../papi/papi_support.h"

int main(void)
{
    PAPI_event_info_t info;
    int code = PAPI_PRESET_MASK;

    init();
    assert_non_null(PAPI_get_hardware_info());
    for (int i = 0; i < PAPI_num_components(); i++)
        assert_non_null(PAPI_get_component_info(i));
    do {
        papi_ok(PAPI_get_event_info(code, &info));
    } while (PAPI_enum_event(&code, PAPI_ENUM_EVENTS) == PAPI_OK);
    assert_papi(PAPI_query_named_event("NO_SUCH_EVENT"), PAPI_ENOEVNT);
    return 0;
}
