/* Lets PAPI's own libpapi read the counters of Tally's libsde. */
#include "vendor/sde/tool_calls.h"

#include <dlfcn.h>
#include <string.h>

#include "base/guest/guest.h"
#include "compat/sde/counter.h"

enum {
    PLEASE_POLL = 0xff
};

typedef void overflow_check(uint32_t id, long long value);

static const struct sde_interface *const sde = &papi_sde_tally_1;

/* libpapi's function that compares a created counter with its threshold. */
static overflow_check *_Atomic check_overflow;

int sde_ti_name_to_code(const char *name, uint32_t *id)
{
    KEEP_ERRNO;

    if (!strstr(name, "::"))
        return SDE_ENOEVNT;

    const struct sde_counter *counter = sde->find(name);
    if (!counter)
        return SDE_ENOMEM;
    *id = counter->index;
    return SDE_OK;
}

int sde_ti_get_num_reg_events(void)
{
    sde_lock();

    size_t total = counter_total();
    sde_unlock();
    return (int)total;
}

/* NULL if there is none, or it has been unregistered. Needs the lock. */
static struct sde_counter *live_counter(uint32_t id)
{
    struct sde_counter *counter = counter_at(id);

    if (counter && counter->is.kind == UNREGISTERED && counter->registration > 0)
        return NULL;
    return counter;
}

char *sde_ti_get_event_name(int id)
{
    sde_lock();

    struct sde_counter *counter = live_counter((uint32_t)id);
    sde_unlock();
    return counter ? counter->name : NULL;
}

char *sde_ti_get_event_description(int id)
{
    char *description = NULL;

    sde_lock();

    struct sde_counter *counter = live_counter((uint32_t)id);
    /* libpapi treats a counter whose description is NULL as missing. */
    if (counter)
        description = counter->description ? counter->description : counter->name;
    sde_unlock();
    return description;
}

int sde_ti_reset_counter(uint32_t id)
{
    KEEP_ERRNO;
    int result = SDE_EINVAL;

    sde_lock();

    struct sde_counter *counter = counter_at(id);
    if (counter)
        result = sde->begin_view(counter, &counter->tool_view) ? SDE_OK : SDE_ENOMEM;
    sde_unlock();
    return result;
}

int sde_ti_read_counter(uint32_t id, long long *value)
{
    KEEP_ERRNO;
    struct sde_value read = { .bits.whole = -1 };

    sde_lock();

    struct sde_counter *counter = live_counter(id);
    bool is_ok = counter && (counter->is.kind == UNREGISTERED ||
                             sde->read(counter, counter->tool_view, true, &read));
    sde_unlock();
    *value = is_ok ? read.bits.whole : -1;
    return is_ok ? SDE_OK : SDE_EINVAL;
}

int sde_ti_write_counter(uint32_t id, long long value)
{
    struct sde_counter *counter = sde->at(id);

    return counter && sde->write(counter, (union sde_bits){ value }) ? SDE_OK : SDE_EINVAL;
}

/* libpapi's next threshold goes on rising across resets, so it gets the total. */
static void report_increment(struct sde_counter *counter)
{
    check_overflow(counter->index, counter->created);
}

int sde_ti_set_counter_overflow(uint32_t id, int threshold)
{
    KEEP_ERRNO;
    struct sde_counter *counter = sde->at(id);
    struct sde_facts facts;

    if (!counter || (sde->describe(counter, &facts) && facts.form == SDE_POINTER && threshold > 0))
        return SDE_EINVAL;
    if (!check_overflow)
        check_overflow = (overflow_check *)dlsym(RTLD_DEFAULT, "papi_sde_check_overflow_status");
    sde_lock();
    counter->has_threshold = threshold > 0;
    counter->on_increment = threshold > 0 && check_overflow ? report_increment : NULL;
    sde_unlock();
    return sde_ti_is_simple_counter(id) ? PLEASE_POLL : SDE_OK;
}

int sde_ti_is_simple_counter(uint32_t id)
{
    sde_lock();

    const struct sde_counter *counter = counter_at(id);
    bool is_polled = counter && (counter->is.kind != CREATED || !check_overflow);
    sde_unlock();
    return is_polled;
}

int sde_ti_is_counter_set_to_overflow(uint32_t id)
{
    sde_lock();

    bool is_set = sde_ti_is_simple_counter(id) && counter_at(id)->has_threshold;
    sde_unlock();
    return is_set;
}

int sde_ti_shutdown(void)
{
    return SDE_OK;
}
