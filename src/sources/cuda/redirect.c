#include "sources/cuda/redirect.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdint.h>
#include <unistd.h>

struct job {
    const struct redirection *list;
    size_t count;
    int memory; /* writes to read-only pages, with no mprotect() that could race with the loader */
};

static int write_word(const struct job *job, uintptr_t address, uintptr_t word)
{
    return pwrite(job->memory, &word, sizeof word, (off_t)address) < 0 ? -errno : 0;
}

static const void *as_pointer(uintptr_t address)
{
    return (const void *)address; /* NOLINT(performance-no-int-to-ptr): ELF has numbers */
}

/* ---- Later look-ups: the library's symbol table ---- */

static int change_symbol(const struct job *job, const struct redirection *redirection)
{
    const Elf64_Sym *symbol = NULL;
    Dl_info library;

    if (!dladdr1(redirection->from, &library, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
        return -ENOENT;

    uintptr_t distance = (uintptr_t)redirection->to - (uintptr_t)redirection->from;
    return write_word(job, (uintptr_t)&symbol->st_value, symbol->st_value + distance);
}

/* ---- Calls that are bound already: each loaded object's relocations ---- */

static uintptr_t find_dynamic(const Elf64_Dyn *entry, Elf64_Sxword tag)
{
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* Some relocations are in the padding that AddressSanitizer puts around variables. */
__attribute__((no_sanitize("address"))) static int change_slot(const struct job *job,
                                                               uintptr_t slot)
{
    const void *target = *(void *const *)as_pointer(slot);

    for (size_t i = 0; target && i < job->count; i++)
        if (target == job->list[i].from)
            return write_word(job, slot, (uintptr_t)job->list[i].to);
    return 0;
}

static int change_slots(const struct job *job, uintptr_t base, uintptr_t table, size_t size)
{
    /* The loader has added the base to the table's address, unless it could not write there. */
    const Elf64_Rela *relocations = as_pointer(table < base ? base + table : table);
    int result = 0;

    for (size_t i = 0; table && i < size / sizeof *relocations && result == 0; i++) {
        uintptr_t slot = base + relocations[i].r_offset;

        if (ELF64_R_SYM(relocations[i].r_info) != STN_UNDEF && slot % sizeof slot == 0)
            result = change_slot(job, slot);
    }
    return result;
}

static int change_object(struct dl_phdr_info *object, size_t size, void *job)
{
    uintptr_t base = object->dlpi_addr;
    const Elf64_Dyn *dynamic = NULL;

    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            dynamic = as_pointer(base + object->dlpi_phdr[i].p_vaddr);
    if (!dynamic)
        return 0;

    int result = change_slots(job, base, find_dynamic(dynamic, DT_JMPREL),
                              find_dynamic(dynamic, DT_PLTRELSZ));
    if (result < 0)
        return result;
    return change_slots(job, base, find_dynamic(dynamic, DT_RELA),
                        find_dynamic(dynamic, DT_RELASZ));
}

int redirect_calls(const struct redirection *list, size_t count)
{
    struct job job = { list, count, open("/proc/self/mem", O_WRONLY | O_CLOEXEC) };
    int result = 0;

    if (job.memory < 0)
        return -errno;
    for (size_t i = 0; i < count && result == 0; i++)
        if (list[i].from)
            result = change_symbol(&job, &list[i]);
    if (result == 0)
        result = dl_iterate_phdr(change_object, &job);
    close(job.memory);
    return result;
}
