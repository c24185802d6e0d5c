#include "compat/papi/sde_component.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/wrapping.h"
#include "compat/papi/codes.h"
#include "compat/papi/errors.h"

struct sde_member {
    struct sde_counter *counter;
    struct sde_view *view;
    struct sde_value last; /* at the stop */
    bool was_registered;   /* at any call of this set */
};

void sde_component_describe(PAPI_component_info_t *info)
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

void sde_component_describe_event(PAPI_event_info_t *info)
{
    static const int data_types[] = { [SDE_WHOLE] = PAPI_DATATYPE_INT64,
                                      [SDE_REAL] = PAPI_DATATYPE_FP64,
                                      [SDE_POINTER] = PAPI_DATATYPE_BIT64 };
    struct sde_counter *counter = counter_named(info->symbol);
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

int sde_component_check_overflow(void)
{
    if (!sde_is_foreign())
        return PAPI_OK;
    return papi_fail(PAPI_ENOSUPP, "counters of PAPI's own libsde cannot overflow here, as it does "
                                   "not tell their types; to fix: use Tally's libsde");
}

int sde_component_query(const struct tally_event *event)
{
    struct sde_counter *counter = counter_named(tally_event_name(event));
    struct sde_facts facts;

    return counter && sde_find_interface()->describe(counter, &facts) ? PAPI_OK
                                                                      : fail_unregistered(event);
}

void sde_member_free(struct sde_member *member)
{
    if (member)
        sde_find_interface()->free_view(member->view);
    free(member);
}

static int prepare(struct set_member *member)
{
    if (!member->sde && (member->sde = calloc(1, sizeof *member->sde)))
        member->sde->counter = counter_named(tally_event_name(member->event));
    return member->sde && member->sde->counter ? PAPI_OK : papi_fail_no_memory();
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
    struct sde_member *own = member->sde;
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

int sde_component_count(struct event_set *set, enum operation operation, long long *values)
{
    GUEST_CALL;
    bool is_running = tally_set_is_running(event_set_counters(set));
    bool is_live =
        operation == STOP || (is_running && (operation == READ || operation == ACCUMULATE));
    int first_error = PAPI_OK;

    for (size_t i = 0; i < set->member_count; i++) {
        int result = prepare(&set->members[i]);

        if (result == PAPI_OK)
            result = count_member(&set->members[i], operation, is_live, values ? values + i : NULL);
        first_error = first_error ? first_error : result;
    }
    return first_error;
}

int sde_component_write(struct event_set *set, const long long *values)
{
    for (size_t i = 0; i < set->member_count; i++) {
        struct set_member *member = &set->members[i];
        int result = prepare(member);

        if (result < 0)
            return result;
        if (!sde_find_interface()->write(member->sde->counter, (union sde_bits){ values[i] }))
            return papi_fail(PAPI_EINVAL, "'" NAME_FORMAT "' is not registered with PAPI_SDE_RW",
                             tally_event_name(member->event));
    }
    return PAPI_OK;
}
