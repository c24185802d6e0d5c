#include "compat/papi/events/user_events.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/name_map.h"
#include "compat/papi/errors.h"
#include "compat/papi/events/presets.h"
#include "compat/papi/state.h"

/* Guarded by PAPI_LOCK_USER_EVENTS, which programs with no such events never take. */
static atomic_bool has_any;
static struct name_map by_name = { .ignores_case = true };
static struct user_event **numbered;
static size_t numbered_count;

/* Every record ever made, so that the next init can use it again. */
struct kept {
    struct user_event event;
    struct kept *older;
    char text[];
};

static struct name_map kept_by_name;

static bool is_same(const struct user_event *left, const struct user_event *right)
{
    return left->code == right->code && left->event == right->event &&
           strcmp(left->title, right->title) == 0 &&
           strcmp(left->description, right->description) == 0 &&
           strcmp(left->note, right->note) == 0;
}

static struct user_event *keep(const struct user_event *wanted)
{
    struct kept *newest = name_map_get(&kept_by_name, wanted->name);

    for (struct kept *kept = newest; kept; kept = kept->older)
        if (is_same(&kept->event, wanted))
            return &kept->event;

    struct kept *kept = malloc(sizeof *kept + strlen(wanted->title) + strlen(wanted->description) +
                               strlen(wanted->note) + 3);
    if (!kept)
        return NULL;
    *kept = (struct kept){ *wanted, newest };

    char *text = kept->text;
    const char **fields[] = { &kept->event.title, &kept->event.description, &kept->event.note };
    for (size_t i = 0; i < LENGTH(fields); i++) {
        const char *original = *fields[i];

        *fields[i] = text;
        text = stpcpy(text, original) + 1;
    }
    kept->event.name = tally_event_name(wanted->event);
    if (name_map_put(&kept_by_name, kept->event.name, kept))
        return &kept->event;
    free(kept);
    return NULL;
}

static bool define_locked(struct user_event wanted)
{
    const struct user_event *earlier = name_map_get(&by_name, wanted.name);
    bool is_preset = preset_code_of(&wanted.code, wanted.name);

    if (!is_preset)
        wanted.code = earlier ? earlier->code : PAPI_UE_MASK | (int)numbered_count;

    struct user_event *event = keep(&wanted);
    if (!event || !ARRAY_MAKE_ROOM(numbered, numbered_count) ||
        !name_map_put(&by_name, event->name, event))
        return false;
    if (!is_preset) {
        numbered[event->code & PAPI_UE_AND_MASK] = event;
        numbered_count += !earlier;
    }
    has_any = true;
    return true;
}

int user_events_define(const struct user_event *definition)
{
    papi_lock(PAPI_LOCK_USER_EVENTS);

    bool is_defined = define_locked(*definition);
    papi_unlock(PAPI_LOCK_USER_EVENTS);
    return is_defined ? PAPI_OK : papi_fail_no_memory();
}

void user_events_forget(void)
{
    papi_lock(PAPI_LOCK_USER_EVENTS);
    has_any = false;
    name_map_free(&by_name);
    free(numbered);
    numbered = NULL;
    numbered_count = 0;
    papi_unlock(PAPI_LOCK_USER_EVENTS);
}

const struct user_event *user_events_find_code(int code)
{
    const struct user_event *found = NULL;
    size_t index = (size_t)(code & PAPI_UE_AND_MASK);

    if (!has_any)
        return NULL;
    papi_lock(PAPI_LOCK_USER_EVENTS);
    if (preset_row_of(code))
        found = name_map_get(&by_name, preset_row_of(code)->name);
    else if (IS_USER_DEFINED(code) && index < numbered_count)
        found = numbered[index];
    papi_unlock(PAPI_LOCK_USER_EVENTS);
    return found;
}

bool user_events_find_name(int *code, const char *name)
{
    if (!has_any)
        return false;
    papi_lock(PAPI_LOCK_USER_EVENTS);

    const struct user_event *found = name_map_get(&by_name, name);
    papi_unlock(PAPI_LOCK_USER_EVENTS);
    if (found)
        *code = found->code;
    return found != NULL;
}
