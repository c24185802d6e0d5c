#include "base/containers/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/command/log.h"

static bool fail_to(struct spool *spool, const char *verb)
{
    if (!atomic_flag_test_and_set(&spool->has_logged_error))
        log_error("cannot %s a temporary file in %s: %s", verb, spool->folder, strerror(errno));
    return false;
}

const char *spool_usual_folder(void)
{
    const char *folder = getenv("TMPDIR");

    return folder && *folder ? folder : P_tmpdir;
}

/* The file has a name for a moment, since cluster file systems lack O_TMPFILE. */
bool spool_open(struct spool *spool, const char *folder)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/.tally-XXXXXX", folder);
    *spool = (struct spool){ .fd = mkostemp(path, O_CLOEXEC), .folder = folder };
    if (spool->fd < 0)
        return fail_to(spool, "create");
    unlink(path);
    return true;
}

bool spool_append(struct spool *spool, const void *bytes, size_t size, uint64_t *offset)
{
    *offset = atomic_fetch_add(&spool->length, size);
    for (size_t done = 0; done < size;) {
        ssize_t written =
            pwrite(spool->fd, (const char *)bytes + done, size - done, (off_t)(*offset + done));

        if (written < 0)
            return fail_to(spool, "write");
        done += (size_t)written;
    }
    return true;
}

bool spool_read(struct spool *spool, void *bytes, size_t size, uint64_t offset)
{
    errno = EIO;
    return pread(spool->fd, bytes, size, (off_t)offset) == (ssize_t)size || fail_to(spool, "read");
}

void spool_discard(struct spool *spool, uint64_t offset, size_t size)
{
    fallocate(spool->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
}

void spool_close(struct spool *spool)
{
    if (spool->fd >= 0)
        close(spool->fd);
    spool->fd = -1;
}
