#include "compat/papi/events/user_events_postponed.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/guest/guest.h"
#include "base/text/names.h"
#include "base/text/text.h"
#include "compat/papi/components/settings.h"
#include "compat/papi/errors.h"
#include "compat/papi/state.h"

struct postponed {
    struct postponed *older;
    struct postponed_definition definition;
    char *chips, *fields; /* the same strings, to be cut up */
    char text[];
};

/* Changed under PAPI_LOCK_USER_EVENTS. */
static struct postponed *_Atomic newest;

/* Reading a definition names its terms, and one of them may have its name. */
static _Thread_local struct reading {
    const char *name;
    struct reading *outer;
} * innermost;

static struct postponed *make(const struct postponed_definition *given)
{
    struct postponed *made = malloc(sizeof *made + strlen(given->name) + strlen(given->chips) +
                                    strlen(given->fields) + 3);

    if (!made)
        return NULL;
    made->chips = stpcpy(made->text, given->name) + 1;
    made->fields = stpcpy(made->chips, given->chips) + 1;
    stpcpy(made->fields, given->fields);
    made->definition = (struct postponed_definition){ made->text, given->component, made->chips,
                                                      made->fields, given->define };
    return made;
}

int user_events_postpone(const struct postponed_definition *definition)
{
    struct postponed *made = make(definition);

    if (!made)
        return papi_fail_no_memory();
    papi_lock(PAPI_LOCK_USER_EVENTS);
    made->older = newest;
    newest = made;
    papi_unlock(PAPI_LOCK_USER_EVENTS);
    return PAPI_OK;
}

void user_events_forget_postponed(void)
{
    papi_lock(PAPI_LOCK_USER_EVENTS);
    while (newest) {
        struct postponed *first = newest;

        newest = first->older;
        free(first);
    }
    papi_unlock(PAPI_LOCK_USER_EVENTS);
}

/* A component must not start under a lock, so the work is done on a copy. That is NULL if the name
 * has no more than `skipped` definitions. */
static int copy(struct postponed **found, const char *name, size_t skipped)
{
    papi_lock(PAPI_LOCK_USER_EVENTS);

    const struct postponed *each = newest;
    while (each && (!text_same(each->definition.name, name) || skipped-- > 0))
        each = each->older;
    *found = each ? make(&each->definition) : NULL;
    papi_unlock(PAPI_LOCK_USER_EVENTS);
    return each && !*found ? papi_fail_no_memory() : PAPI_OK;
}

static bool has_one_of(int component, char *chips)
{
    for (const char *chip; (chip = names_take(&chips));)
        if (components[component]->has_chip(chip))
            return true;
    return false;
}

static int define(const char *name)
{
    for (size_t skipped = 0;; skipped++) {
        struct postponed *found;
        int result = copy(&found, name, skipped);

        if (!found)
            return result;
        result = component_check_enabled(found->definition.component);

        bool applies = result == PAPI_OK && has_one_of(found->definition.component, found->chips);
        if (applies)
            result = found->definition.define(found->fields);
        free(found);
        if (applies || result < 0)
            return result;
    }
}

int user_events_define_postponed(const char *name)
{
    if (!newest)
        return PAPI_OK;
    for (const struct reading *each = innermost; each; each = each->outer)
        if (text_same(each->name, name))
            return PAPI_OK;

    GUEST_CALL;
    struct reading reading = { name, innermost };

    innermost = &reading;

    int result = define(name);
    innermost = reading.outer;
    return result;
}
