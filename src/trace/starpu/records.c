#include "trace/starpu/records.h"

const char *papi_code_name(uint32_t papi_code)
{
    static const uint32_t FIRST_PRESET = 0x80000000;
    static const char *const names[] = {
#define ROW(name, topics, title, description) name,
#include "presets.inc"
#undef ROW
    };

    return papi_code - FIRST_PRESET < LENGTH(names) ? names[papi_code - FIRST_PRESET] : NULL;
}
