#include "os/machine/cgroup.h"

#include <errno.h>
#include <mntent.h>
#include <string.h>

#include "base/text/text.h"
#include "os/files.h"

static bool is_cgroup(const char *folder)
{
    return sys_exists("%s/cgroup.procs", folder);
}

/* The controller is in the unified hierarchy unless a version 1 mount has claimed it. */
static int find_mount(char *mount_point, size_t size)
{
    FILE *mounts = sys_fopen("/proc/self/mounts");
    struct mntent mount;
    char line[4096];

    if (!mounts)
        return -errno;
    mount_point[0] = '\0';
    while (getmntent_r(mounts, &mount, line, sizeof line)) {
        bool claims = strcmp(mount.mnt_type, "cgroup") == 0 && hasmntopt(&mount, "perf_event");

        if (claims || (strcmp(mount.mnt_type, "cgroup2") == 0 && !mount_point[0]))
            text_copy(mount_point, size, mount.mnt_dir);
    }
    fclose(mounts);
    return mount_point[0] ? 0 : -ENOENT;
}

int cgroup_find(char *folder, size_t size, const char *name)
{
    if (name[0] == '/' && is_cgroup(name)) {
        text_copy(folder, size, name);
        return 0;
    }

    int result = find_mount(folder, size);
    if (result < 0)
        return result;

    size_t used = strlen(folder);
    if ((size_t)snprintf(folder + used, size - used, "/%s", name) >= size - used)
        return -ENAMETOOLONG;
    return is_cgroup(folder) ? 0 : -ENOENT;
}
