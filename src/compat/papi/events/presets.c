#include "compat/papi/events/presets.h"

#include <string.h>

#include "base/text/text.h"
#include "base/util.h"

static const struct preset_row rows[] = {
#define ROW(name, topics, title, description) { name, topics, title, description },
#include "presets.inc"
#undef ROW
};

/* An older version of PAPI has fewer, and its programs may have arrays of PAPI_END_idx. */
_Static_assert(LENGTH(rows) >= PAPI_END_idx, "data/presets.tsv has a line for each code");

/* The presets of components follow the CPU's, in the order of the components. */
enum {
    FIRST_COMPONENT_PRESET = PAPI_PRESET_MASK | PAPI_MAX_PRESET_EVENTS
};

/* Components have had presets since PAPI 7.2. */
static int count_of(int component)
{
    return TALLY_PAPI_ABI >= 702 ? (int)components[component]->preset_count : 0;
}

struct preset_range presets_of_component(int component)
{
    int first = FIRST_COMPONENT_PRESET;

    if (component == COMPONENT_CPU)
        return (struct preset_range){ PAPI_PRESET_MASK, PAPI_END_idx };
    for (int i = 0; i < component; i++)
        first += count_of(i);
    return (struct preset_range){ first, count_of(component) };
}

int preset_component(int code)
{
    int index = (code & PAPI_PRESET_AND_MASK) - PAPI_MAX_PRESET_EVENTS;

    if (index < 0)
        return COMPONENT_CPU;
    for (int i = 0; i < component_count; i++) {
        if (index < count_of(i))
            return i;
        index -= count_of(i);
    }
    return NO_COMPONENT;
}

static NOINLINE const struct preset_row *component_row_of(int code)
{
    int component = preset_component(code);

    if (component == NO_COMPONENT)
        return NULL;
    return &components[component]->presets[code - presets_of_component(component).first];
}

const struct preset_row *preset_row_of(int code)
{
    size_t index = (size_t)(code & PAPI_PRESET_AND_MASK);

    if (!IS_PRESET(code))
        return NULL;
    if (index < PAPI_MAX_PRESET_EVENTS)
        return index < PAPI_END_idx ? &rows[index] : NULL;
    return component_row_of(code);
}

static bool find_from(int *code, int first, const char *name)
{
    for (int each = first; preset_row_of(each); each++) {
        if (text_same(name, preset_row_of(each)->name)) {
            *code = each;
            return true;
        }
    }
    return false;
}

bool preset_code_of(int *code, const char *name)
{
    return text_after(name, "PAPI_") && (find_from(code, PAPI_PRESET_MASK, name) ||
                                         find_from(code, FIRST_COMPONENT_PRESET, name));
}

unsigned preset_topic_bits(const struct preset_row *row)
{
    /* In the order of their bits. None is part of another. */
    static const char *const topics[] = { "MSC",  "INS", "IDL", "BR", "CND", "MEM",
                                          "CACH", "L1",  "L2",  "L3", "TLB", "FP" };
    unsigned bits = 0;

    for (size_t i = 0; i < LENGTH(topics); i++)
        if (strstr(row->topics, topics[i]))
            bits |= (unsigned)PAPI_PRESET_BIT_MSC << i;
    return bits;
}
