#include "sources/target.h"

#include <errno.h>

#include "base/error.h"
#include "os/files.h"
#include "os/machine/cgroup.h"
#include "os/machine/cpus.h"

static int check_online(const struct int_list *cpus, const struct int_list *online)
{
    for (size_t i = 0; i < cpus->count; i++)
        if (!int_list_has(online, cpus->items[i]))
            return fail(TALLY_ENOTARGET, "CPU %d is not online; the highest that is, is %d",
                        cpus->items[i], online->items[online->count - 1]);
    return 0;
}

int target_cpus(struct int_list *cpus, const struct tally_set_options *options)
{
    struct int_list online;
    int result = cpus_online(&online);

    *cpus = (struct int_list){ 0 };
    if (result < 0)
        return fail_errno(-result, "cannot read which CPUs are online");
    if (!options->cpus) {
        *cpus = online;
        return 0;
    }

    result = cpus_parse(cpus, options->cpus);
    if (result == -ENOMEM)
        result = fail_no_memory();
    else if (result < 0)
        result =
            fail(TALLY_EINVAL, "'" NAME_FORMAT "' is no list of CPUs such as 0-3,8", options->cpus);
    else
        result = check_online(cpus, &online);
    int_list_free(&online);
    if (result < 0)
        int_list_free(cpus);
    return result;
}

int target_cgroup(char *folder, size_t size, const struct tally_set_options *options)
{
    int result = cgroup_find(folder, size, options->cgroup);

    if (sys_ran_out(result))
        return fail_errno(-result, "cannot look for the cgroup");
    if (result < 0)
        return fail(TALLY_ENOTARGET,
                    "there is no cgroup '" NAME_FORMAT "'; /proc/PID/cgroup names a process's",
                    options->cgroup);
    return 0;
}

int target_fail_task(int result, int id)
{
    if (result == -ENOENT || result == -ESRCH)
        return fail(TALLY_ENOTARGET, "there is no running process or thread %d", id);
    return fail_errno(-result, "cannot read /proc");
}
