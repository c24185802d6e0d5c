/* Turns a set's overflow on or off, which needs new meters. */
#include "base/guest/guest.h"
#include "base/text/text.h"
#include "count/meters.h"
#include "count/overflow/overflow.h"
#include "count/pool.h"

static int reopen_with(struct tally_set *set, struct overflow *overflow)
{
    overflow_attach(set, overflow);
    set->body.reads_in_user_space = false;
    set->body.life = SET_NEEDS_METERS;
    set->has_last_window = false;
    set_close_meters(set, false);
    set->gate = GATE_STOPPED;
    return set_open_meters(set);
}

int tally_set_on_overflow(struct tally_set *set, const uint64_t *periods, uint64_t poll_ns,
                          tally_overflow_handler *handler, void *context)
{
    GUEST_CALL;
    struct overflow *overflow = NULL;
    int result = set_check(set, __func__);

    if (result < 0)
        return result;
    if (set_is_running(set))
        return fail(TALLY_ERUNNING, "%s: stop the set first", __func__);
    if (periods && !handler)
        return fail(TALLY_EINVAL, "%s: the handler is NULL", __func__);
    if (periods &&
        (result = overflow_create(&overflow, set, periods, poll_ns, handler, context)) < 0)
        return result;

    /* Out of the pool meanwhile, so that a fork does not find it half made. */
    struct overflow *old = set->body.overflow;
    pool_withdraw(set);
    result = reopen_with(set, overflow);
    if (result < 0) {
        char reason[ERROR_TEXT_MAX];

        text_copy(reason, sizeof reason, tally_last_error());
        reopen_with(set, old);
        error_set("%s", reason);
    }
    pool_publish(set);
    overflow_free(result < 0 ? overflow : old);
    return result;
}
