#include "compat/papi/components/sde.h"

#include <stdlib.h>
#include <string.h>

#include "base/guest/guest.h"
#include "base/text/text.h"
#include "base/wrapping.h"
#include "compat/papi/errors.h"
#include "vendor/sde/interface.h"

struct sde_member {
    struct sde_counter *counter;
    struct sde_view *view;
    struct sde_value last; /* at the stop */
    bool was_registered;   /* at any call of this set */
};

static void describe(PAPI_component_info_t *info)
{
    if (!sde_find_interface()) {
        info->disabled = PAPI_ECMP;
        text_copy(info->disabled_reason, sizeof info->disabled_reason, SDE_MISSING);
        return;
    }
    info->num_cntrs = SET_EVENTS_MAX;
    info->num_mpx_cntrs = SET_EVENTS_MAX;
    info->default_granularity = info->available_granularities = PAPI_GRN_THR;
}

/* Events of this component exist only once libsde does. */
static struct sde_counter *counter_named(const char *event_name)
{
    return sde_find_interface()->find(event_name + strlen(SDE_PREFIX));
}

static void describe_event(PAPI_event_info_t *info, const struct tally_event *event)
{
    static const int data_types[] = { [SDE_WHOLE] = PAPI_DATATYPE_INT64,
                                      [SDE_REAL] = PAPI_DATATYPE_FP64,
                                      [SDE_POINTER] = PAPI_DATATYPE_BIT64 };
    struct sde_counter *counter = counter_named(tally_event_name(event));
    struct sde_facts facts;

    if (!counter || !sde_find_interface()->describe(counter, &facts))
        return;
    text_copy(info->long_descr, sizeof info->long_descr, facts.description);
    info->data_type = data_types[facts.form];
    info->value_type = facts.is_gauge ? PAPI_VALUETYPE_ABSOLUTE : PAPI_VALUETYPE_RUNNING_SUM;
}

static int fail_unregistered(const struct tally_event *event)
{
    return papi_fail(PAPI_ENOEVNT, "no library has '" NAME_FORMAT "' registered, or it is empty",
                     tally_event_name(event));
}

static int fail_unread(const struct tally_event *event)
{
    if (!sde_is_foreign())
        return fail_unregistered(event);
    return papi_fail(
        PAPI_ECLOST,
        "'" NAME_FORMAT "' was unregistered, or another set has started it since, and "
        "PAPI's own libsde keeps one start for each counter; to fix: use Tally's libsde",
        tally_event_name(event));
}

static int check_overflow(void)
{
    if (!sde_is_foreign())
        return PAPI_OK;
    return papi_fail(PAPI_ENOSUPP, "counters of PAPI's own libsde cannot overflow here, as it does "
                                   "not tell their types; to fix: use Tally's libsde");
}

static int query(const struct tally_event *event)
{
    struct sde_counter *counter = counter_named(tally_event_name(event));
    struct sde_facts facts;

    return counter && sde_find_interface()->describe(counter, &facts) ? PAPI_OK
                                                                      : fail_unregistered(event);
}

static void free_state(void *state)
{
    sde_find_interface()->free_view(((struct sde_member *)state)->view);
    free(state);
}

static int prepare(struct set_member *member)
{
    struct sde_member *own = member->state;

    if (!own && (member->state = own = calloc(1, sizeof *own)))
        own->counter = counter_named(tally_event_name(member->event));
    return own && own->counter ? PAPI_OK : papi_fail_no_memory();
}

static long long add_values(long long sum, struct sde_value value)
{
    union sde_bits total = { .whole = sum };

    if (value.is_gauge || value.form == SDE_POINTER)
        return value.bits.whole;
    if (value.form == SDE_REAL)
        total.real += value.bits.real;
    else
        total.whole = wrapping_add(sum, value.bits.whole);
    return total.whole;
}

static int count_member(struct set_member *member, enum operation operation, bool is_live,
                        long long *out)
{
    const struct sde_interface *sde = sde_find_interface();
    struct sde_member *own = member->state;
    struct sde_value value = own->last;
    bool has_value = !is_live || sde->read(own->counter, own->view, out != NULL, &value);
    struct sde_facts facts;

    own->was_registered = own->was_registered || sde->describe(own->counter, &facts);
    if (!has_value)
        value = (struct sde_value){ .bits.whole = TALLY_NO_COUNT, .is_gauge = true };
    if (out)
        *out = operation == ACCUMULATE ? add_values(*out, value) : value.bits.whole;
    /* The caller frees what a pointer points to, so it is handed out once. */
    own->last = operation == STOP && value.form != SDE_POINTER ? value : own->last;
    if (operation == START || operation == RESET || operation == ACCUMULATE) {
        own->last = (struct sde_value){ 0 };
        if (!sde->begin_view(own->counter, &own->view))
            return papi_fail_no_memory();
    }
    /* Programs count on reading -1, with no error, while they wait for a library to start. */
    return has_value || !out || !own->was_registered ? PAPI_OK : fail_unread(member->event);
}

static int count_members(struct set_member *members, size_t count, enum operation operation,
                         bool is_running, long long *values)
{
    GUEST_CALL;
    bool is_live =
        operation == STOP || (is_running && (operation == READ || operation == ACCUMULATE));
    int first_error = PAPI_OK;

    for (size_t i = 0; i < count; i++) {
        int result = prepare(&members[i]);

        if (result == PAPI_OK)
            result = count_member(&members[i], operation, is_live, values ? values + i : NULL);
        first_error = first_error ? first_error : result;
    }
    return first_error;
}

static int write_members(struct set_member *members, size_t count, const long long *values)
{
    for (size_t i = 0; i < count; i++) {
        struct set_member *member = &members[i];
        int result = prepare(member);

        if (result < 0)
            return result;

        const struct sde_member *own = member->state;
        if (!sde_find_interface()->write(own->counter, (union sde_bits){ values[i] }))
            return papi_fail(PAPI_EINVAL, "'" NAME_FORMAT "' is not registered with PAPI_SDE_RW",
                             tally_event_name(member->event));
    }
    return (int)count;
}

const struct component sde_component = {
    .name = "sde",
    .description = "Counters that libraries export through libsde",
    .prefix = SDE_PREFIX,
    .is_case_sensitive = true,
    .gains_events = true,
    .polls_overflow = true,
    .describe = describe,
    .describe_event = describe_event,
    .query = query,
    .check_overflow = check_overflow,
    .count = count_members,
    .free_state = free_state,
    .write = write_members,
};
