#include "recorder/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "os/guest_file.h"

/* Each takes one of the process's 65,530 mappings. */
enum {
    FILES_MAX = 10000
};

/* The program may close the descriptor. A mapping then keeps the file alive and readable, and a new
 * file takes what comes later. */
struct spill_file {
    struct guest_file file;
    char *mapping;
    size_t mapped_size;
    uint64_t size;
    struct spill_file *next;
};

static char *folder;
static struct spill_file *first_file, *last_file;
static size_t file_count;
static struct chunk_list unwritten;

int spill_choose_folder(const char *path)
{
    return folder || !path || (folder = strdup(path)) ? 0 : fail_no_memory();
}

static const char *chosen_folder(void)
{
    const char *temporary = secure_getenv("TMPDIR");

    return folder ? folder : temporary ? temporary : "/tmp";
}

static int fail_file(int error)
{
    char what[300];

    snprintf(what, sizeof what, "cannot keep the regions in a file in %.200s", chosen_folder());
    return fail_errno(error, what);
}

/* ---- Writing ---- */

/* O_TMPFILE would be neater, but NFS and Lustre lack it. */
static int add_file(void)
{
    char path[PATH_MAX];
    struct guest_file file;

    snprintf(path, sizeof path, "%s/.tally-regions-XXXXXX", chosen_folder());
    if (file_count == FILES_MAX)
        return -EBADF;

    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return -errno;
    unlink(path);

    int result = guest_file_adopt(&file, fd);
    struct spill_file *added = result < 0 ? NULL : malloc(sizeof *added);
    if (!added) {
        guest_file_close(&file);
        return result < 0 ? result : -ENOMEM;
    }
    *added = (struct spill_file){ file, mmap(NULL, 1, PROT_READ, MAP_SHARED, file.fd, 0), 1 };
    *(last_file ? &last_file->next : &first_file) = added;
    last_file = added;
    file_count++;
    return 0;
}

int spill_write(struct chunk_header header, const uint8_t *records)
{
    size_t size = header.size;
    int result = last_file && guest_file_is_open(&last_file->file) ? 0 : add_file();

    if (result < 0 || !last_file)
        return fail_file(-result);
    result = guest_file_write(&last_file->file, &header, sizeof header, last_file->size);
    if (result == 0)
        result = guest_file_write(&last_file->file, records, size, last_file->size + sizeof header);
    if (result < 0)
        return fail_file(-result);
    last_file->size += sizeof header + size;
    return 0;
}

int spill_write_anyhow(struct chunk_header header, const uint8_t *records)
{
    return spill_write(header, records) == 0 ? 0 : chunk_list_add_copy(&unwritten, header, records);
}

/* ---- Reading ---- */

static int read_mapped(struct spill_file *file, void *bytes, size_t size, uint64_t offset)
{
    if (file->mapping == MAP_FAILED)
        return -EBADF;
    if (file->mapped_size < file->size) {
        char *whole = mremap(file->mapping, file->mapped_size, file->size, MREMAP_MAYMOVE);

        if (whole == MAP_FAILED)
            return -errno;
        file->mapping = whole;
        file->mapped_size = file->size;
    }
    memcpy(bytes, file->mapping + offset, size);

    /* The pages would add to the program's resident memory. */
    madvise(file->mapping, file->mapped_size, MADV_DONTNEED);
    return 0;
}

static int read_file(struct spill_file *file, void *bytes, size_t size, uint64_t offset)
{
    int result;

    if (guest_file_is_open(&file->file))
        result = pread(file->file.fd, bytes, size, (off_t)offset) == (ssize_t)size ? 0 : -EIO;
    else
        result = read_mapped(file, bytes, size, offset);
    return result < 0 ? fail_file(-result) : 0;
}

static int add_chunk(struct chunk_list *list, struct chunk chunk)
{
    struct chunk *added = page_array_add(&list->chunks, sizeof chunk);

    if (!added)
        return fail_no_memory();
    *added = chunk;
    return 0;
}

int chunk_list_add_copy(struct chunk_list *list, struct chunk_header header, const uint8_t *records)
{
    size_t size = header.size;
    char *copy = page_array_add(&list->memory, size);

    if (!copy)
        return fail_no_memory();
    memcpy(copy, records, size);
    return add_chunk(list, (struct chunk){ header, NULL, list->memory.length - size });
}

static int list_file(struct chunk_list *list, struct spill_file *file)
{
    struct chunk chunk = { .file = file };
    int result = 0;

    for (uint64_t at = 0; at < file->size && result == 0;) {
        chunk.offset = at + sizeof chunk.header;
        result = read_file(file, &chunk.header, sizeof chunk.header, at);
        at = chunk.offset + chunk.header.size;
        if (result == 0)
            result = at <= file->size ? add_chunk(list, chunk) : fail_file(EIO);
    }
    return result;
}

int spill_list(struct chunk_list *list)
{
    const struct chunk *chunks = PAGE_ARRAY_ITEMS(unwritten.chunks, struct chunk);
    int result = 0;

    for (struct spill_file *file = first_file; file && result == 0; file = file->next)
        result = list_file(list, file);
    for (size_t i = 0; i < PAGE_ARRAY_COUNT(unwritten.chunks, struct chunk) && result == 0; i++)
        result = chunk_list_add_copy(list, chunks[i].header,
                                     (const uint8_t *)(unwritten.memory.bytes + chunks[i].offset));
    return result;
}

int chunk_list_read(const struct chunk_list *list, const struct chunk *chunk, uint8_t *records)
{
    size_t size = chunk->header.size;

    if (chunk->file)
        return read_file(chunk->file, records, size, chunk->offset);
    memcpy(records, list->memory.bytes + chunk->offset, size);
    return 0;
}

void chunk_list_free(struct chunk_list *list)
{
    page_array_free(&list->chunks);
    page_array_free(&list->memory);
}

/* The files are left in memory, since the child may be in the middle of a visit. */
void spill_after_fork(void)
{
    static struct spill_file *parents_files;

    if (last_file) {
        guest_file_close(&last_file->file);
        last_file->next = parents_files;
        parents_files = first_file;
    }
    first_file = last_file = NULL;
    file_count = 0;
    chunk_list_free(&unwritten);
}
