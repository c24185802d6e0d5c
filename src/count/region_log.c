#include "count/region_log.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/error.h"
#include "base/guest.h"
#include "base/locks.h"
#include "os/guest_file.h"
#include "os/own_io.h"

enum {
    BLOCK_SIZE = 64 * 1024
};

struct block_header {
    uint64_t used;       /* with this header */
    uint64_t next_place; /* 0 for none, as only a first block can lie there */
};

static bool is_kept;
static char *folder;
static _Atomic uint64_t file_size;

static struct guest_file file = { .fd = -1 }; /* opened under LOCK_SPILL */

int region_logs_keep(const char *path)
{
    char *copy = path ? strdup(path) : NULL;

    if (path && !copy)
        return fail_no_memory();
    free(folder);
    folder = copy;
    is_kept = true;
    return 0;
}

bool region_logs_are_kept(void)
{
    return is_kept;
}

static const char *chosen_folder(void)
{
    const char *temporary = secure_getenv("TMPDIR");

    return folder ? folder : temporary ? temporary : "/tmp";
}

static int fail_file(int error)
{
    char what[PATH_MAX];

    snprintf(what, sizeof what, "cannot keep the regions in a file in %.200s", chosen_folder());
    return fail_errno(error, what);
}

/* O_TMPFILE would be neater, but NFS and Lustre lack it. */
static int create_file(void)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/.tally-regions-XXXXXX", chosen_folder());

    uint64_t mark = own_io_storage_mark();
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return -errno;
    unlink(path);
    own_io_add_storage(mark);
    return guest_file_adopt(&file, fd);
}

int region_log_put(uint64_t place, const void *bytes, size_t size)
{
    if (!is_kept)
        return 0;

    GUEST_CALL;
    lock(LOCK_SPILL);

    int result = file.fd < 0 ? create_file() : 0;
    unlock(LOCK_SPILL);
    if (result == 0)
        result = guest_file_write(&file, bytes, size, place);
    return result < 0 ? fail_file(-result) : 0;
}

int region_log_get(const struct region_log *log, uint64_t place, void *bytes, size_t size)
{
    if (log->block && place >= log->block_place && place < region_log_place(log, log->next)) {
        memcpy(bytes, log->block + (place - log->block_place), size);
        return 0;
    }

    int result = guest_file_read(&file, bytes, size, place);
    return result < 0 ? fail_file(-result) : 0;
}

static int write_block(const struct region_log *log, uint64_t next_place)
{
    struct block_header header = { (uint64_t)(log->next - log->block), next_place };

    memcpy(log->block, &header, sizeof header);
    return region_log_put(log->block_place, log->block, header.used);
}

int region_log_next_block(struct region_log *log, size_t size)
{
    size_t capacity = MAX(sizeof(struct block_header) + size, BLOCK_SIZE);
    bool fits = log->block && capacity == (size_t)(log->end - log->block);
    char *block = fits ? log->block : malloc(capacity);

    if (!block)
        return fail_no_memory();
    /* Later, these page faults would fall inside the program's regions. */
    if (!fits)
        explicit_bzero(block, capacity);

    uint64_t place = atomic_fetch_add(&file_size, capacity);
    int result = log->block ? write_block(log, place) : 0;
    if (!fits)
        free(result < 0 ? block : log->block);
    if (result < 0)
        return result;
    *log = (struct region_log){
        .block = block,
        .next = block + sizeof(struct block_header),
        .end = block + capacity,
        .block_place = place,
        .first_place = log->is_in_use ? log->first_place : place,
        .is_in_use = true,
    };
    return 0;
}

void region_log_retire(struct region_log *log)
{
    if (log->block && write_block(log, 0) == 0) {
        free(log->block);
        log->block = log->next = log->end = NULL;
    }
}

static int visit_stored_block(const struct region_log *log, uint64_t *place,
                              region_block_visitor *visit, void *context)
{
    struct block_header header = { 0 };
    int result = region_log_get(log, *place, &header, sizeof header);

    if (result < 0)
        return result;

    char *block = malloc(header.used + 1);
    if (!block)
        return fail_no_memory();
    result = region_log_get(log, *place, block, header.used);
    if (result == 0)
        result = visit(block + sizeof header, header.used - sizeof header, context);
    free(block);
    *place = header.next_place;
    return result;
}

int region_log_visit(const struct region_log *log, region_block_visitor *visit, void *context)
{
    uint64_t place = log->first_place;

    while (log->is_in_use) {
        if (log->block && place == log->block_place) {
            const char *records = log->block + sizeof(struct block_header);

            return visit(records, (size_t)(log->next - records), context);
        }

        int result = visit_stored_block(log, &place, visit, context);
        if (result != 0 || place == 0)
            return result;
    }
    return 0;
}

void region_log_forget_file(void)
{
    guest_file_close(&file);
    file_size = 0;
}
