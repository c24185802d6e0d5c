#include "count/options.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/error.h"

enum {
    OPTIONS_SIZE_MAX = 4096
};

static const char *find_fault(const struct tally_set_options *options)
{
    bool is_task =
        options->target == TALLY_TARGET_THREAD || options->target == TALLY_TARGET_PROCESS;
    bool is_cgroup = options->target == TALLY_TARGET_CGROUP;

    if ((unsigned)options->target > TALLY_TARGET_CGROUP)
        return "`target` is not a TALLY_TARGET_* value";
    if ((unsigned)options->domain > TALLY_DOMAIN_PERMITTED)
        return "`domain` is not a TALLY_DOMAIN_* value";
    if (options->id < 0 || (options->id && !is_task))
        return "`id` is a positive number, and goes with a thread or a process as the target";
    if (options->cpus && !is_cgroup && options->target != TALLY_TARGET_CPUS)
        return "`cpus` goes with TALLY_TARGET_CPUS or TALLY_TARGET_CGROUP";
    if (is_cgroup != (options->cgroup != NULL))
        return "`cgroup` and TALLY_TARGET_CGROUP go together";
    return NULL;
}

static bool has_zero_tail(const struct tally_set_options *given)
{
    for (size_t i = sizeof *given; i < given->size; i++)
        if (((const char *)given)[i])
            return false;
    return true;
}

static bool copy_string(const char **copy, const char *text)
{
    *copy = text ? strdup(text) : NULL;
    return *copy || !text;
}

int options_copy(struct tally_set_options *copy, const struct tally_set_options *given)
{
    struct tally_set_options known = { 0 };

    if (!given)
        return 0;
    if (given->size < offsetof(struct tally_set_options, reserved) ||
        given->size > OPTIONS_SIZE_MAX)
        return fail(TALLY_EINVAL, "cannot open a set: set options.size to sizeof options");
    if (!has_zero_tail(given))
        return fail(TALLY_EINVAL, "cannot open a set: an option needs a newer Tally than %s",
                    tally_version());
    memcpy(&known, given, MIN(given->size, sizeof known));

    const char *fault = find_fault(&known);
    if (fault)
        return fail(TALLY_EINVAL, "cannot open a set: %s", fault);
    *copy = known;

    bool has_cpus = copy_string(&copy->cpus, known.cpus);
    bool has_cgroup = copy_string(&copy->cgroup, known.cgroup);
    return has_cpus && has_cgroup ? 0 : fail_no_memory();
}

void options_free(struct tally_set_options *copy)
{
    free((void *)copy->cpus);
    free((void *)copy->cgroup);
}
