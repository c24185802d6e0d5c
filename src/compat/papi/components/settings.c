#include "compat/papi/components/settings.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/names.h"
#include "base/text/text.h"
#include "compat/papi/errors.h"
#include "compat/papi/state.h"

static struct {
    atomic_int domain;
    atomic_int granularity;
    atomic_bool inherits;
    atomic_bool is_disabled;
    atomic_bool was_asked_for;
} settings[COMPONENTS_MAX];

void components_begin(void)
{
    const char *setting = getenv("PAPI_DISABLE_COMPONENTS");
    char names[PAPI_HUGE_STR_LEN];
    char *rest = names;

    text_copy(names, sizeof names, setting ? setting : "");
    for (const char *name; (name = names_take(&rest));)
        if (component_named(name) != NO_COMPONENT)
            settings[component_named(name)].is_disabled = true;
    for (int i = 0; i < component_count; i++) {
        settings[i].domain = PAPI_DOM_USER;
        settings[i].granularity = PAPI_GRN_THR;
        settings[i].inherits = false;
    }
}

void components_end(void)
{
    for (int i = 0; i < component_count; i++)
        settings[i].is_disabled = false;
}

void component_note_asked_for(int component)
{
    settings[component].was_asked_for = true;
}

bool component_was_asked_for(int component)
{
    return settings[component].was_asked_for;
}

bool component_is_disabled(int component)
{
    return settings[component].is_disabled;
}

int component_check_index(int component)
{
    if (component >= 0 && component < component_count)
        return PAPI_OK;
    return papi_fail(PAPI_ENOCMP, "%d is not from 0 to %d", component, component_count - 1);
}

int component_check_enabled(int component)
{
    int result = component_check_index(component);

    if (result == PAPI_OK && settings[component].is_disabled)
        return papi_fail(PAPI_ECMP_DISABLED, "the program or PAPI_DISABLE_COMPONENTS disabled %s",
                         components[component]->name);
    return result;
}

struct set_settings component_default_settings(int component)
{
    return (struct set_settings){ .domain = settings[component].domain,
                                  .granularity = settings[component].granularity,
                                  .attached_cpu = NO_CPU,
                                  .inherits = settings[component].inherits };
}

void component_set_default_domain(int component, int domain)
{
    settings[component].domain = domain;
}

void component_set_default_granularity(int component, int granularity)
{
    settings[component].granularity = granularity;
}

void component_set_default_inherit(int component, bool inherits)
{
    settings[component].inherits = inherits;
}

int PAPI_num_components(void)
{
    return component_count;
}

int PAPI_get_component_index(const char *name)
{
    if (!name)
        return papi_fail_null("the name");

    int component = component_named(name);
    return component != NO_COMPONENT
               ? component
               : papi_fail(PAPI_ENOCMP, "none is called '" NAME_FORMAT "'", name);
}

int PAPI_disable_component(int component)
{
    int result = component_check_index(component);

    if (result < 0)
        return result;
    if (papi_is_ready())
        return papi_fail(PAPI_ENOINIT, "disable a component before PAPI_library_init, not after");
    settings[component].is_disabled = true;
    return PAPI_OK;
}

int PAPI_disable_component_by_name(const char *name)
{
    int component = PAPI_get_component_index(name);

    return component < 0 ? component : PAPI_disable_component(component);
}
