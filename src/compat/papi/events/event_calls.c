/* The calls that name, query, walk through and describe events. */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/text/text.h"
#include "compat/papi/components/settings.h"
#include "compat/papi/components/values.h"
#include "compat/papi/errors.h"
#include "compat/papi/events/codes.h"
#include "compat/papi/events/presets.h"
#include "compat/papi/events/user_events.h"
#include "compat/papi/sets/event_set.h"
#include "compat/papi/state.h"

int PAPI_event_name_to_code(const char *name, int *code)
{
    KEEP_ERRNO;

    if (!name || !code)
        return papi_fail(PAPI_EINVAL, "the event's name, or the place for its code, is NULL");
    REQUIRE_INIT();
    return codes_of_name(code, name);
}

int PAPI_event_code_to_name(int code, char *name)
{
    struct code_label label;

    if (!name)
        return papi_fail_null("the place for the name");

    int result = codes_label(&label, code);
    if (result < 0)
        return result;
    text_copy(name, PAPI_MAX_STR_LEN, label.name);
    if (strlen(label.name) >= PAPI_MAX_STR_LEN)
        return papi_fail(PAPI_EBUF, "the name is cut short; PAPI_get_event_info has all of it");
    return PAPI_OK;
}

int PAPI_get_event_component(int code)
{
    struct code_label label;
    int result = codes_label(&label, code);

    return result < 0 ? result : label.component;
}

int PAPI_query_event(int code)
{
    KEEP_ERRNO;
    struct coded_event found;

    REQUIRE_INIT();

    int result = codes_look_up(&found, code);
    if (result == PAPI_OK)
        result = component_check_enabled(found.component);
    return result < 0 ? result : event_set_try_event(found.event, found.component);
}

int PAPI_query_named_event(const char *name)
{
    int code = 0;
    int result = PAPI_event_name_to_code(name, &code);

    return result < 0 ? result : PAPI_query_event(code);
}

static bool is_available(int code)
{
    papi_begin_quiet();

    int result = PAPI_query_event(code);
    papi_end_quiet();
    return result == PAPI_OK;
}

/* ---- Walking ---- */

static bool preset_matches(int code, int modifier)
{
#if TALLY_PAPI_ABI >= 702
    if (modifier == PAPI_PRESET_ENUM_CPU_AVAIL)
        modifier = PAPI_PRESET_ENUM_AVAIL;
#endif
    if (modifier == PAPI_PRESET_ENUM_AVAIL)
        return is_available(code);
    if (modifier >= PAPI_PRESET_ENUM_MSC && modifier <= PAPI_PRESET_ENUM_FP)
        return preset_topic_bits(preset_row_of(code)) >> modifier & 1;
    return true;
}

#if TALLY_PAPI_ABI >= 702
static int first_component_preset(int *code)
{
    for (int i = COMPONENT_CPU + 1; i < component_count; i++) {
        const struct component *component = components[i];

        if (component->preset_count > 0 &&
            (component_was_asked_for(i) || (component->has_devices && component->has_devices()))) {
            *code = presets_of_component(i).first;
            return PAPI_OK;
        }
    }
    return PAPI_ENOEVNT;
}
#endif

static int step_preset(int *code, int modifier, int component)
{
    struct preset_range range = presets_of_component(component);
    int first = range.first;

#if TALLY_PAPI_ABI >= 702
    if (modifier == PAPI_PRESET_ENUM_FIRST_COMP)
        return first_component_preset(code);
#endif
    if (range.count == 0)
        return PAPI_ENOEVNT;
    if (modifier == PAPI_ENUM_FIRST) {
        *code = first;
        return PAPI_OK;
    }
    for (int next = MAX(*code + 1, first); preset_row_of(next); next++) {
        if (preset_matches(next, modifier)) {
            *code = next;
            return PAPI_OK;
        }
    }
    return PAPI_ENOEVNT;
}

static int step_user_event(int *code, int modifier)
{
    int next = modifier == PAPI_ENUM_FIRST ? PAPI_UE_MASK : *code + 1;

    while (modifier == PAPI_PRESET_ENUM_AVAIL && user_events_find_code(next) && !is_available(next))
        next++;
    if (!user_events_find_code(next))
        return PAPI_ENOEVNT;
    *code = next;
    return PAPI_OK;
}

static int step_native(int *code, int modifier, int component)
{
    switch (modifier) {
    case PAPI_ENUM_FIRST:
        return codes_step_native(code, component, NATIVE_FIRST);
    case PAPI_ENUM_EVENTS:
        return codes_step_native(code, component, NATIVE_NEXT_EVENT);
    case PAPI_NTV_ENUM_UMASKS:
    case PAPI_NTV_ENUM_UMASK_COMBOS:
        return codes_step_native(code, component, NATIVE_NEXT_MASK);
    default:
        return PAPI_ENOEVNT;
    }
}

int PAPI_enum_cmp_event(int *code, int modifier, int component)
{
    KEEP_ERRNO;

    REQUIRE_INIT();
    if (!code)
        return papi_fail_null("the code's address");
    if (modifier < 0 || modifier > PAPI_NTV_ENUM_GROUPS)
        return papi_fail(PAPI_EINVAL, "%d is none of the PAPI_*ENUM_* modifiers", modifier);

    int result = component_check_enabled(component);
    if (result < 0)
        return result;
    if (IS_PRESET(*code))
        return step_preset(code, modifier, component);
    if (IS_NATIVE(*code))
        return step_native(code, modifier, component);
    if (IS_USER_DEFINED(*code))
        return component == COMPONENT_CPU ? step_user_event(code, modifier) : PAPI_ENOEVNT;
    return papi_fail(PAPI_EINVAL, "begin with PAPI_PRESET_MASK or PAPI_NATIVE_MASK as the code");
}

int PAPI_enum_event(int *code, int modifier)
{
    int component = COMPONENT_CPU;

    if (code && IS_NATIVE(*code) && modifier != PAPI_ENUM_FIRST)
        component = PAPI_get_event_component(*code);
    if (component < 0)
        return component;

    int result = PAPI_enum_cmp_event(code, modifier, component);
    if (!code || !IS_PRESET(*code) ||
        (modifier != PAPI_ENUM_EVENTS && modifier != PAPI_PRESET_ENUM_AVAIL))
        return result;
    /* Describing a component's presets starts it, so a walk goes on only to those in use. */
    for (int i = COMPONENT_CPU + 1; i < component_count && result == PAPI_ENOEVNT; i++)
        if (component_was_asked_for(i))
            result = step_preset(code, modifier, i);
    return result;
}

/* ---- Describing ---- */

/* PAPI has names for the commonest formulas. */
static const char *name_formula(const char *formula, unsigned term_count)
{
    static const char *const names[] = { "DERIVED_ADD", "DERIVED_SUB" };

    if (strcmp(formula, "N0|") == 0)
        return "NOT_DERIVED";
    for (size_t kind = 0; kind < LENGTH(names); kind++) {
        char chain[PAPI_2MAX_STR_LEN] = "N0|";

        for (unsigned i = 1; i < term_count; i++)
            snprintf(chain + strlen(chain), sizeof chain - strlen(chain), "N%u|%c|", i, "+-"[kind]);
        if (strcmp(formula, chain) == 0)
            return names[kind];
    }
    return "DERIVED_POSTFIX";
}

static int describe_terms(PAPI_event_info_t *info, const struct tally_event *event)
{
    const char *formula = tally_event_formula(event);
    const struct tally_event *term;

    while (info->count < PAPI_MAX_INFO_TERMS && (term = tally_event_term(event, info->count))) {
        int code;
        int result = codes_of_name(&code, tally_event_name(term));

        if (result < 0)
            return result;
        info->code[info->count] = (unsigned)code;
        text_copy(info->name[info->count++], sizeof *info->name, tally_event_name(term));
    }
    text_copy(info->derived, sizeof info->derived, name_formula(formula, info->count));
    if (strcmp(info->derived, "DERIVED_POSTFIX") == 0)
        text_copy(info->postfix, sizeof info->postfix, formula);
    return PAPI_OK;
}

static int describe_event(PAPI_event_info_t *info, int code)
{
    struct coded_event found;
    int result = codes_resolve(&found, code);

    if (result < 0)
        return result;
    if (!info->long_descr[0])
        text_copy(info->long_descr, sizeof info->long_descr, tally_event_description(found.event));
    text_copy(info->units, sizeof info->units, tally_event_unit(found.event));
    if (!info->note[0])
        text_copy(info->note, sizeof info->note, tally_event_note(found.event));

    const struct component *component = components[found.component];
    if (tally_event_scale(found.event) != 1 && component->scaling == SCALE_IN_UNITS)
        snprintf(info->units, sizeof info->units, "%g %.40s", tally_event_scale(found.event),
                 tally_event_unit(found.event));
    if (value_is_double(component, found.event))
        info->data_type = PAPI_DATATYPE_FP64;
    if (component->describe_event)
        component->describe_event(info, found.event);

    const struct user_event *own = user_events_find_code(code);
    if (own && own->title[0])
        text_copy(info->short_descr, sizeof info->short_descr, own->title);
    if (own && own->description[0])
        text_copy(info->long_descr, sizeof info->long_descr, own->description);
    if (own)
        text_copy(info->note, sizeof info->note, own->note);
    /* Programs assume that a preset is available if it has terms. */
    if (!IS_NATIVE(code) && is_available(code))
        return describe_terms(info, found.event);
    return PAPI_OK;
}

static void describe_component_preset(PAPI_event_info_t *info, const struct preset_row *preset)
{
    text_copy(info->note, sizeof info->note, preset->note ? preset->note : "");
#if TALLY_PAPI_ABI >= 702
    const struct component *component = components[preset_component((int)info->event_code)];

    info->num_quals = 1;
    text_copy(info->quals[0], sizeof info->quals[0], component->qualifier);
    text_copy(info->quals_descrs[0], sizeof info->quals_descrs[0],
              component->qualifier_description);
#endif
}

int PAPI_get_event_info(int code, PAPI_event_info_t *info)
{
    KEEP_ERRNO;
    const struct preset_row *preset = preset_row_of(code);
    struct code_label label;

    if (!info)
        return papi_fail_null("the place for the description");

    int result = codes_label(&label, code);
    if (result < 0)
        return result;
    memset(info, 0, sizeof *info);
    info->event_code = (unsigned)code;
    info->component_index = label.component;
    text_copy(info->symbol, sizeof info->symbol, label.name);
    text_copy(info->long_descr, sizeof info->long_descr,
              label.description ? label.description : "");
    if (preset) {
        text_copy(info->short_descr, sizeof info->short_descr, preset->title);
        info->event_type = preset_topic_bits(preset);
    }
    if (preset_is_of_component(preset)) {
        describe_component_preset(info, preset);
        if (!is_available(code))
            return PAPI_OK;
    }
    return label.is_complete ? PAPI_OK : describe_event(info, code);
}
