#include "compat/papi/codes.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/guest.h"
#include "base/name_map.h"
#include "base/text.h"
#include "compat/papi/components.h"
#include "compat/papi/cpu_component.h"
#include "compat/papi/cuda_component.h"
#include "compat/papi/errors.h"
#include "compat/papi/library.h"
#include "compat/papi/preset_table.h"
#include "compat/papi/topdown_component.h"
#include "compat/papi/user_events.h"

enum {
    NOT_LISTED = -1
};

struct native {
    int code;
    int component;
    int position; /* in the listing */
    bool is_variant;
    bool is_from_libpfm;
    const struct tally_event *event; /* resolved on first use */
    char *description;
    char name[];
};

/* Guarded by PAPI_LOCK_CODES. A forked child keeps them. */
static struct native **natives;
static size_t native_count;
static struct name_map by_name = { .ignores_case = true };
static struct name_map by_exact_name; /* counters and interfaces may differ in case alone */
static struct int_list listing;
static bool is_listed;
static atomic_bool is_cuda_listed; /* which takes long, and always gives the same */

static const struct tally_event *_Atomic preset_events[PAPI_END_idx];

/* NULL if memory ran out. */
static struct native *intern(const char *name, int component)
{
    struct name_map *table =
        component == COMPONENT_SDE || component == COMPONENT_NET ? &by_exact_name : &by_name;
    struct native *native = name_map_get(table, name);
    size_t size = strlen(name) + 1;

    if (native)
        return native;
    if (!ARRAY_MAKE_ROOM(natives, native_count) || !(native = malloc(sizeof *native + size)))
        return NULL;
    *native = (struct native){ .code = PAPI_NATIVE_MASK | (int)native_count,
                               .component = component,
                               .position = NOT_LISTED };
    memcpy(native->name, name, size);
    if (!name_map_put(table, native->name, native)) {
        free(native);
        return NULL;
    }
    natives[native_count++] = native;
    return native;
}

static struct native *native_of(int code)
{
    size_t index = (size_t)(code & PAPI_UE_AND_MASK);

    return IS_NATIVE(code) && index < native_count ? natives[index] : NULL;
}

static int fail_unknown_code(int code)
{
    if (IS_PRESET(code))
        return papi_fail(PAPI_ENOTPRESET, "no preset has the code %#x", (unsigned)code);
    if (code & PAPI_UE_MASK)
        return papi_fail(PAPI_ENOEVNT, "no event has the code %#x in this process", (unsigned)code);
    return papi_fail(PAPI_EINVAL, "%#x is no event's code", (unsigned)code);
}

int codes_label(struct code_label *label, int code)
{
    const struct preset_row *preset = preset_row_of(code);
    const struct user_event *own = user_events_find_code(code);

    if (own && !preset) {
        *label = (struct code_label){ own->name, own->description, own->component, false };
        return PAPI_OK;
    }
    if (preset) {
        int component = preset_is_of_cuda(preset) ? COMPONENT_CUDA : COMPONENT_CPU;

        *label = (struct code_label){ preset->name, preset->description,
                                      own ? own->component : component, false };
        return PAPI_OK;
    }
    papi_lock(PAPI_LOCK_CODES);

    const struct native *native = native_of(code);
    if (native)
        *label = (struct code_label){ native->name, native->description, native->component,
                                      native->is_from_libpfm };
    papi_unlock(PAPI_LOCK_CODES);
    return native ? PAPI_OK : fail_unknown_code(code);
}

static int look_up_preset(struct coded_event *found, const struct preset_row *preset)
{
    const struct tally_event *_Atomic *known = &preset_events[found->code & PAPI_PRESET_AND_MASK];

    found->event = *known;
    if (found->event)
        return PAPI_OK;

    int result = tally_event_find(&found->event, preset->name);
    if (result < 0)
        return papi_fail_native(result);
    *known = found->event;
    return PAPI_OK;
}

static int look_up_cuda_preset(struct coded_event *found, const struct preset_row *preset,
                               const char *qualifiers)
{
    int result = component_check_enabled(COMPONENT_CUDA);

    if (result < 0)
        return result;
    component_note_asked_for(COMPONENT_CUDA);
    found->component = COMPONENT_CUDA;
    return cuda_component_derive_preset(&found->event, preset, qualifiers);
}

int codes_resolve(struct coded_event *found, int code)
{
    const struct preset_row *preset = preset_row_of(code);
    int result = preset_is_of_cuda(preset) ? user_events_define_postponed(preset->name) : PAPI_OK;
    const struct user_event *own = user_events_find_code(code);

    *found =
        (struct coded_event){ code, own ? own->component : COMPONENT_CPU, own ? own->event : NULL };
    if (own || result < 0)
        return result;
    if (preset_is_of_cuda(preset))
        return look_up_cuda_preset(found, preset, "");
    if (preset)
        return look_up_preset(found, preset);
    papi_lock(PAPI_LOCK_CODES);

    struct native *native = native_of(code);
    if (native && !native->event) {
        GUEST_CALL;
        result = tally_event_find(&native->event, native->name);
    }
    if (native)
        *found = (struct coded_event){ code, native->component, native->event };
    papi_unlock(PAPI_LOCK_CODES);

    if (!native)
        return fail_unknown_code(code);
    return result < 0 ? papi_fail_native(result) : PAPI_OK;
}

int codes_look_up(struct coded_event *found, int code)
{
    int result = codes_resolve(found, code);

    if (result == PAPI_OK && found->component == COMPONENT_CUDA)
        return cuda_component_check_passes(found->event);
    return result;
}

static int give_code(int *code, const char *name, int component, const struct tally_event *event)
{
    papi_lock(PAPI_LOCK_CODES);

    struct native *native = intern(name, component);
    if (native && !native->event)
        native->event = event;
    papi_unlock(PAPI_LOCK_CODES);

    if (!native)
        return papi_fail_no_memory();
    *code = native->code;
    return PAPI_OK;
}

/* The preset of a name such as PAPI_CUDA_FP32_FMA:device=1, or NULL. */
static const struct preset_row *find_qualified_preset(const char *name)
{
    char bare[PAPI_MIN_STR_LEN];
    int code;

    snprintf(bare, sizeof bare, "%.*s", (int)strcspn(name, ":"), name);
    if (preset_code_of(&code, bare) && preset_is_of_cuda(preset_row_of(code)))
        return preset_row_of(code);
    return NULL;
}

/* It gets a code of its own, so that sets can count the preset on different GPUs. */
static int code_qualified_preset(int *code, const char *name, const struct preset_row *preset)
{
    struct coded_event found = { 0 };
    int result = look_up_cuda_preset(&found, preset, name + strlen(preset->name));

    return result < 0 ? result : give_code(code, name, found.component, found.event);
}

struct completion {
    const char *typed;
    char whole[PAPI_HUGE_STR_LEN];
};

/* The exact spelling wins: READ_BYTES is appio's, and read_bytes is io's. */
static int complete_name(const struct tally_listed_event *listed, void *context)
{
    struct completion *completion = context;
    char spelled[PAPI_HUGE_STR_LEN];
    const char *spellings[] = { listed->name, spelled };

    text_copy(spelled, sizeof spelled, listed->name);
    component_spell_event(spelled);
    for (size_t i = 0; i < LENGTH(spellings); i++) {
        const char *bare = strstr(spellings[i], ":::") + strlen(":::");
        bool is_exact = strcmp(bare, completion->typed) == 0;

        if (is_exact || (!completion->whole[0] && text_same(bare, completion->typed)))
            text_copy(completion->whole, sizeof completion->whole, spellings[i]);
        if (is_exact)
            return 1;
    }
    return 0;
}

/* PAPI looks a name with no component up in all. The GPUs' are left out of that. */
static int find_unprefixed(int *code, const char *name)
{
    char reason[PAPI_HUGE_STR_LEN];
    struct completion completion = { name };

    text_copy(reason, sizeof reason, tally_last_error());
    if (!strstr(name, ":::"))
        tally_event_list(TALLY_KIND_NODE, complete_name, &completion);
    if (completion.whole[0])
        return codes_of_name(code, completion.whole);
    return papi_fail(PAPI_ENOEVNT, "%s", reason);
}

int codes_of_name(int *code, const char *name)
{
    const struct tally_event *event;

    if (preset_code_of(code, name) || user_events_find_name(code, name))
        return PAPI_OK;

    int result = user_events_define_postponed(name);
    if (result < 0 || user_events_find_name(code, name))
        return result;
    if (find_qualified_preset(name))
        return code_qualified_preset(code, name, find_qualified_preset(name));

    int component = component_of_event(name, false);
    result = component == COMPONENT_CUDA || component == COMPONENT_NVML
                 ? component_check_enabled(component)
                 : PAPI_OK;
    if (result < 0)
        return result;
    component_note_asked_for(component);
    result = tally_event_find(&event, name);
    if (result == TALLY_ENOEVENT)
        return find_unprefixed(code, name);
    if (result < 0)
        return papi_fail_native(result);
    if (tally_event_kind(event) == TALLY_KIND_METRIC && !text_after(name, TOPDOWN_PREFIX))
        return papi_fail(PAPI_ENOEVNT,
                         "'" NAME_FORMAT "' is a ratio, and PAPI's values are counts; Tally's own "
                         "API and tally stat -M have it",
                         name);
    return give_code(code, name, component_of_event(name, tally_event_is_machine_wide(event)),
                     event);
}

/* ---- The listing ---- */

/* PAPI's users know the kernel's events by libpfm4's names, such as perf::PAGE-FAULTS. */
static void spell(char *name, size_t size, const struct tally_listed_event *listed)
{
    bool is_generic = listed->kind & (TALLY_KIND_SOFTWARE | TALLY_KIND_HARDWARE);

    snprintf(name, size, "%s%s", is_generic ? "perf::" : "", listed->name);
    for (char *letter = name + strlen("perf::"); is_generic && *letter; letter++)
        *letter = text_upper(*letter);
    component_spell_event(name);
}

static int add_to_listing(const struct tally_listed_event *listed, void *context)
{
    char name[PAPI_HUGE_STR_LEN];

    (void)context;
    /* libpfm4 has the core's events under other names. */
    if (listed->kind == TALLY_KIND_PMU && !listed->is_machine_wide)
        return 0;
    spell(name, sizeof name, listed);

    struct native *native = intern(name, component_of_event(name, listed->is_machine_wide));
    if (!native)
        return TALLY_ENOMEM;
    if (native->position != NOT_LISTED)
        return 0;
    if (!native->description && !(native->description = strdup(listed->description)))
        return TALLY_ENOMEM;
    if (!int_list_add(&listing, native->code))
        return TALLY_ENOMEM;
    native->position = (int)listing.count - 1;
    native->is_variant = listed->is_variant;
    native->is_from_libpfm = listed->kind == TALLY_KIND_NATIVE;
    return 0;
}

static int lock_and_add_to_listing(const struct tally_listed_event *listed, void *context)
{
    papi_lock(PAPI_LOCK_CODES);

    int result = add_to_listing(listed, context);
    papi_unlock(PAPI_LOCK_CODES);
    return result;
}

/* The kernel's few events are tried. The CPU's thousands stand or fall with its counters. */
static int add_if_countable(const struct tally_listed_event *listed, void *has_counters)
{
    bool is_countable =
        listed->is_machine_wide || listed->kind == TALLY_KIND_SOFTWARE || *(bool *)has_counters;

    if (is_countable && listed->kind & (TALLY_KIND_SOFTWARE | TALLY_KIND_HARDWARE))
        is_countable = cpu_component_has_event(listed->name);
    return is_countable ? add_to_listing(listed, NULL) : 0;
}

static int step_locked(int *code, int component, enum native_step step)
{
    const struct native *current = native_of(*code);
    size_t position = 0;

    if (step != NATIVE_FIRST) {
        if (!current || current->position == NOT_LISTED)
            return PAPI_ENOEVNT;
        position = (size_t)current->position + 1;
    }
    for (; position < listing.count; position++) {
        const struct native *next = native_of(listing.items[position]);

        if (step == NATIVE_NEXT_MASK && !next->is_variant)
            break;
        if (next->component == component && next->is_variant == (step == NATIVE_NEXT_MASK)) {
            *code = next->code;
            return PAPI_OK;
        }
    }
    return PAPI_ENOEVNT;
}

int codes_step_native(int *code, int component, enum native_step step)
{
    unsigned kinds = TALLY_KIND_SOFTWARE | TALLY_KIND_HARDWARE | TALLY_KIND_NATIVE | TALLY_KIND_PMU;
    int listed = 0;

    /* Libraries add counters at any time. */
    if (component == COMPONENT_SDE && step == NATIVE_FIRST)
        listed = tally_event_list(TALLY_KIND_SDE, lock_and_add_to_listing, NULL);
    if (component == COMPONENT_TOPDOWN && step == NATIVE_FIRST)
        listed = topdown_component_list(lock_and_add_to_listing, NULL);
    if (component == COMPONENT_CUDA && !is_cuda_listed) {
        component_note_asked_for(component);
        listed = cuda_component_list(lock_and_add_to_listing, NULL);
        is_cuda_listed = listed == 0;
    } else if (component != COMPONENT_CUDA && component_is_source(component) &&
               step == NATIVE_FIRST) {
        component_note_asked_for(component);
        listed = tally_source_list(component_name(component), NULL, lock_and_add_to_listing, NULL);
    }

    papi_lock(PAPI_LOCK_CODES);
    if (!is_listed && (component == COMPONENT_CPU || component == COMPONENT_UNCORE)) {
        GUEST_CALL;
        bool has_counters = cpu_component_has_counters();

        listed = tally_event_list(kinds, add_if_countable, &has_counters);
        is_listed = listed == 0;
    }

    int result = step_locked(code, component, step);
    papi_unlock(PAPI_LOCK_CODES);

    if (listed == TALLY_ENOMEM)
        return papi_fail_no_memory();
    return listed < 0 ? papi_fail_native(listed) : result;
}

int codes_count_native(int component)
{
    int code = PAPI_NATIVE_MASK;
    int count = 0;

    while (codes_step_native(&code, component, count ? NATIVE_NEXT_EVENT : NATIVE_FIRST) == 0)
        count++;
    return count;
}
