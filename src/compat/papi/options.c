/* PAPI_get_opt, PAPI_set_opt, and the calls that are short for them. */
#include <sys/time.h>

#include "base/guest/guest.h"
#include "compat/papi/components/settings.h"
#include "compat/papi/errors.h"
#include "compat/papi/events/user_events_file.h"
#include "compat/papi/machine/hardware.h"
#include "compat/papi/sets/counting.h"
#include "compat/papi/sets/overflow.h"
#include "compat/papi/state.h"
#include "os/files.h"

/* Kept for programs that read them back. The kernel decides when to switch between events. */
static atomic_int multiplex_ns = DEFAULT_INTERVAL_NS;

/* ---- Options of one set ---- */

static int check_domain(int domain)
{
    if (domain <= 0 || domain > PAPI_DOM_ALL)
        return papi_fail(PAPI_EINVAL, "%#x is no combination of PAPI_DOM_* bits", (unsigned)domain);
    if (domain == PAPI_DOM_OTHER)
        return papi_fail(PAPI_EINVAL_DOM, "Linux has nothing to count in PAPI_DOM_OTHER alone");
    return PAPI_OK;
}

static int check_granularity(int granularity)
{
    if (granularity == PAPI_GRN_PROCG)
        return papi_fail(PAPI_ECMP, "Linux cannot count a process group; use PAPI_INHERIT");
    if (granularity != PAPI_GRN_THR && granularity != PAPI_GRN_PROC &&
        granularity != PAPI_GRN_SYS && granularity != PAPI_GRN_SYS_CPU)
        return papi_fail(PAPI_EINVAL, "%d is none of the PAPI_GRN_* values", granularity);
    return PAPI_OK;
}

static int check_unattached(const struct set_settings *settings)
{
    if (settings->attached_thread || settings->attached_cpu != NO_CPU)
        return papi_fail(PAPI_EINVAL, "the set is attached already; call PAPI_detach first");
    return PAPI_OK;
}

static int attach_thread(struct set_settings *settings, unsigned long thread)
{
    int result = check_unattached(settings);

    if (result < 0)
        return result;
    if (thread == 0 || thread > INT_MAX || (kill((pid_t)thread, 0) < 0 && errno == ESRCH))
        return papi_fail(PAPI_EINVAL, "there is no process or thread %lu; gettid() gives an id",
                         thread);
    settings->attached_thread = (int)thread;
    return PAPI_OK;
}

static int attach_cpu(struct set_settings *settings, unsigned cpu)
{
    int result = settings->attached_thread ? check_unattached(settings) : PAPI_OK;

    if (result < 0)
        return result;
    if (cpu > INT_MAX || !sys_exists("/sys/devices/system/cpu/cpu%u", cpu))
        return papi_fail(PAPI_EINVAL, "there is no CPU %u", cpu);
    settings->attached_cpu = (int)cpu;
    return PAPI_OK;
}

static int edit_settings(struct set_settings *settings, int which, const PAPI_option_t *option)
{
    switch (which) {
    case PAPI_DOMAIN:
        settings->domain = option->domain.domain;
        return check_domain(settings->domain);
    case PAPI_GRANUL:
        settings->granularity = option->granularity.granularity;
        return check_granularity(settings->granularity);
    case PAPI_INHERIT:
        settings->inherits = option->inherit.inherit != PAPI_INHERIT_NONE;
        return PAPI_OK;
    case PAPI_MULTIPLEX:
        if (settings->is_multiplexed)
            return papi_fail(PAPI_EINVAL, "the set is multiplexed already");
        settings->is_multiplexed = true;
        return PAPI_OK;
    case PAPI_ATTACH:
        return attach_thread(settings, option->attach.tid);
    case PAPI_CPU_ATTACH:
        return attach_cpu(settings, option->cpu.cpu_num);
    default:
        if (!settings->attached_thread && settings->attached_cpu == NO_CPU)
            return papi_fail(PAPI_EINVAL, "the set is not attached");
        settings->attached_thread = 0;
        settings->attached_cpu = NO_CPU;
        return PAPI_OK;
    }
}

static int read_settings(const struct set_settings *settings, int which, PAPI_option_t *option)
{
    switch (which) {
    case PAPI_DOMAIN:
        option->domain.domain = settings->domain;
        return PAPI_OK;
    case PAPI_GRANUL:
        option->granularity.granularity = settings->granularity;
        return PAPI_OK;
    case PAPI_INHERIT:
        option->inherit.inherit = settings->inherits ? PAPI_INHERIT_ALL : PAPI_INHERIT_NONE;
        return PAPI_OK;
    case PAPI_MULTIPLEX:
        option->multiplex.ns = settings->is_multiplexed ? multiplex_ns : 0;
        option->multiplex.flags = PAPI_MULTIPLEX_DEFAULT;
        return settings->is_multiplexed;
    case PAPI_CPU_ATTACH:
        option->cpu.cpu_num =
            settings->attached_cpu == NO_CPU ? 0 : (unsigned)settings->attached_cpu;
        return settings->attached_cpu != NO_CPU;
    default:
        option->attach.tid = (unsigned long)settings->attached_thread;
        return (settings->attached_thread != 0) == (which == PAPI_ATTACH);
    }
}

static bool is_option_of_set(int which)
{
    return which == PAPI_DOMAIN || which == PAPI_GRANUL || which == PAPI_INHERIT ||
           which == PAPI_MULTIPLEX || which == PAPI_ATTACH || which == PAPI_DETACH ||
           which == PAPI_CPU_ATTACH;
}

/* The handle comes first in each option, except behind a component's index. */
static int handle_in(int which, const PAPI_option_t *option)
{
    return which == PAPI_DOMAIN || which == PAPI_GRANUL ? option->domain.eventset
                                                        : option->inherit.eventset;
}

static int set_option_of_set(int which, const PAPI_option_t *option)
{
    CLAIMED claimed;
    int result = counting_claim_keeping_counts(&claimed, handle_in(which, option), CLAIM_TO_CHANGE);

    if (result == PAPI_OK)
        result = event_set_check_bound(claimed.set);
    if (result < 0)
        return result;

    struct set_settings settings = claimed.set->settings;
    result = edit_settings(&settings, which, option);
    return result < 0 ? result : event_set_change_settings(claimed.set, settings);
}

static int get_option_of_set(int which, PAPI_option_t *option)
{
    CLAIMED claimed;
    int result = handle_claim(&claimed, handle_in(which, option), CLAIM_TO_READ);

    return result < 0 ? result : read_settings(&claimed.set->settings, which, option);
}

int PAPI_attach(int set, unsigned long thread_id)
{
    return PAPI_set_opt(PAPI_ATTACH, &(PAPI_option_t){ .attach = { set, thread_id } });
}

int PAPI_detach(int set)
{
    return PAPI_set_opt(PAPI_DETACH, &(PAPI_option_t){ .attach.eventset = set });
}

int PAPI_multiplex_init(void)
{
    return PAPI_OK;
}

int PAPI_set_multiplex(int set)
{
    return PAPI_set_opt(PAPI_MULTIPLEX, &(PAPI_option_t){ .multiplex.eventset = set });
}

int PAPI_get_multiplex(int set)
{
    return PAPI_get_opt(PAPI_MULTIPLEX, &(PAPI_option_t){ .multiplex.eventset = set });
}

/* ---- Options of a component ---- */

int PAPI_set_cmp_domain(int domain, int component)
{
    REQUIRE_INIT();

    int result = component_check_index(component);
    if (result == PAPI_OK)
        result = check_domain(domain);
    if (result == PAPI_OK)
        component_set_default_domain(component, domain);
    return result;
}

int PAPI_set_domain(int domain)
{
    return PAPI_set_cmp_domain(domain, COMPONENT_CPU);
}

int PAPI_set_cmp_granularity(int granularity, int component)
{
    REQUIRE_INIT();

    int result = component_check_index(component);
    if (result == PAPI_OK)
        result = check_granularity(granularity);
    if (result == PAPI_OK)
        component_set_default_granularity(component, granularity);
    return result;
}

int PAPI_set_granularity(int granularity)
{
    return PAPI_set_cmp_granularity(granularity, COMPONENT_CPU);
}

static int fail_no_such_option(int which, const char *verb)
{
    return papi_fail(PAPI_EINVAL, "%d is no option that this call can %s", which, verb);
}

int PAPI_get_cmp_opt(int which, PAPI_option_t *option, int component)
{
    REQUIRE_INIT();

    int result = component_check_index(component);
    if (result < 0)
        return result;
    switch (which) {
    case PAPI_MAX_HWCTRS:
        return PAPI_num_cmp_hwctrs(component);
    case PAPI_MAX_MPX_CTRS:
        return SET_EVENTS_MAX;
    case PAPI_DEFDOM:
        return component_default_settings(component).domain;
    case PAPI_DEFGRN:
        return component_default_settings(component).granularity;
    case PAPI_SHLIBINFO:
    case PAPI_COMPONENTINFO:
        if (!option)
            return papi_fail_null("the option");
        if (which == PAPI_COMPONENTINFO)
            option->cmp_info = (PAPI_component_info_t *)PAPI_get_component_info(component);
        else if (!(option->shlib_info = (PAPI_shlib_info_t *)PAPI_get_shared_lib_info()))
            return PAPI_ENOMEM;
        return PAPI_OK;
    default:
        return fail_no_such_option(which, "get");
    }
}

/* ---- Options of the library ---- */

static int set_interval(atomic_int *interval, int ns)
{
    if (ns < 0)
        return papi_fail(PAPI_EINVAL, "an interval of %d ns is negative", ns);
    *interval = ns ? ns : DEFAULT_INTERVAL_NS;
    return PAPI_OK;
}

static int set_debug(const PAPI_debug_option_t *debug)
{
    int result = PAPI_set_debug(debug->level);

    if (result == PAPI_OK)
        papi_set_debug_handler(debug->handler);
    return result;
}

int PAPI_set_opt(int which, PAPI_option_t *option)
{
    KEEP_ERRNO;

    if (!option)
        return papi_fail_null("the option");
    if (which == PAPI_DEBUG)
        return set_debug(&option->debug);
    REQUIRE_INIT();
    if (is_option_of_set(which))
        return set_option_of_set(which, option);

    switch (which) {
    case PAPI_DEFDOM:
        return PAPI_set_cmp_domain(option->defdomain.domain, option->defdomain.def_cidx);
    case PAPI_DEFGRN:
        return PAPI_set_cmp_granularity(option->defgranularity.granularity,
                                        option->defgranularity.def_cidx);
    case PAPI_DEF_MPX_NS:
        return set_interval(&multiplex_ns, option->multiplex.ns);
    case PAPI_DEF_ITIMER:
    case PAPI_DEF_ITIMER_NS:
        return set_interval(&overflow_timer_ns, option->itimer.ns);
    case PAPI_USER_EVENTS_FILE:
        return option->events_file ? user_events_load(option->events_file, false)
                                   : papi_fail_null("the file's name");
    case PAPI_DATA_ADDRESS:
    case PAPI_INSTR_ADDRESS:
        return papi_fail(PAPI_ECMP,
                         "only Itanium counted by address range; see mem:ADDRESS events");
    default:
        return fail_no_such_option(which, "set");
    }
}

static int get_structure(int which, PAPI_option_t *option)
{
    if (!option)
        return papi_fail_null("the option");
    switch (which) {
    case PAPI_DEBUG:
        option->debug = papi_get_debug();
        return PAPI_OK;
    case PAPI_DEF_MPX_NS:
        option->multiplex.ns = multiplex_ns;
        return PAPI_OK;
    case PAPI_DEF_ITIMER:
    case PAPI_DEF_ITIMER_NS:
        option->itimer = (PAPI_itimer_option_t){ ITIMER_PROF, SIGPROF, overflow_timer_ns, 0 };
        return PAPI_OK;
    case PAPI_PRELOAD:
        option->preload = (PAPI_preload_info_t){ "LD_PRELOAD", ' ', "LD_LIBRARY_PATH", ':' };
        return PAPI_OK;
    case PAPI_HWINFO:
        option->hw_info = (PAPI_hw_info_t *)PAPI_get_hardware_info();
        return option->hw_info ? PAPI_OK : PAPI_ESYS;
    case PAPI_EXEINFO:
        option->exe_info = (PAPI_exe_info_t *)PAPI_get_executable_info();
        return PAPI_OK;
    default:
        return is_option_of_set(which) ? get_option_of_set(which, option)
                                       : fail_no_such_option(which, "get");
    }
}

int PAPI_get_opt(int which, PAPI_option_t *option)
{
    const PAPI_hw_info_t *hardware;

    switch (which) {
    case PAPI_LIB_VERSION:
        return PAPI_VERSION;
    case PAPI_CLOCKRATE:
        return hardware_cycle_mhz();
    case PAPI_MAX_CPUS:
        hardware = PAPI_get_hardware_info();
        return hardware ? hardware->totalcpus : PAPI_ESYS;
    case PAPI_MAX_HWCTRS:
    case PAPI_MAX_MPX_CTRS:
    case PAPI_DEFDOM:
    case PAPI_DEFGRN:
    case PAPI_SHLIBINFO:
    case PAPI_COMPONENTINFO:
        return PAPI_get_cmp_opt(which, option, COMPONENT_CPU);
    default:
        return get_structure(which, option);
    }
}
