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
    if (options->domain > TALLY_DOMAIN_PERMITTED)
        return "`domain` is not a TALLY_DOMAIN_* value";
    if (options->id < 0 || (options->id && !is_task))
        return "`id` is a positive number, and goes with a thread or a process as the target";
    if (is_cgroup != (options->cgroup != NULL))
        return "`cgroup` and TALLY_TARGET_CGROUP go together";
    return NULL;
}

int options_take_sized(void *known, size_t known_size, const void *given)
{
    size_t size;

    memcpy(&size, given, sizeof size);
    if (size < sizeof size || size > OPTIONS_SIZE_MAX)
        return fail(TALLY_EINVAL, "cannot use the options: set options.size to sizeof options");
    for (size_t i = known_size; i < size; i++)
        if (((const char *)given)[i])
            return fail(TALLY_EINVAL, "cannot use the options: one needs a newer Tally than %s",
                        tally_version());
    memcpy(known, given, MIN(size, known_size));
    return 0;
}

static bool copy_string(const char **copy, const char *text)
{
    *copy = text ? strdup(text) : NULL;
    return *copy || !text;
}

int options_copy(struct tally_set_options *copy, const struct tally_set_options *given)
{
    struct tally_set_options known = { 0 };
    int result = given ? options_take_sized(&known, sizeof known, given) : 0;

    if (result < 0)
        return result;

    const char *fault = find_fault(&known);
    if (fault)
        return fail(TALLY_EINVAL, "cannot open a set: %s", fault);
    *copy = known;
    if (!copy->domain)
        copy->domain = TALLY_DOMAIN_USER;

    bool has_cpus = copy_string(&copy->cpus, known.cpus);
    bool has_cgroup = copy_string(&copy->cgroup, known.cgroup);
    return has_cpus && has_cgroup ? 0 : fail_no_memory();
}

bool options_are_equal(const struct tally_set_options *a, const struct tally_set_options *b)
{
    return a->target == b->target && a->id == b->id && a->domain == b->domain &&
           a->inherit == b->inherit && a->exact == b->exact && a->partial == b->partial &&
           a->cpus == b->cpus && a->cgroup == b->cgroup;
}

void options_free(struct tally_set_options *copy)
{
    free((void *)copy->cpus);
    free((void *)copy->cgroup);
}
