#include "os/program_image.h"

#include <link.h>
#include <sys/auxv.h>

/* Linkers put the constants in the last segment before the first that can be written. */
struct address_range program_read_only_range(void)
{
    const ElfW(Phdr) *segments = (const void *)getauxval(AT_PHDR); /* NOLINT(*-int-to-ptr) */
    const ElfW(Phdr) *end = segments + getauxval(AT_PHNUM);
    struct address_range range = { 0 };

    /* This entry comes first if there is one, and tells where the program is loaded. */
    if (segments == end || segments->p_type != PT_PHDR)
        return range;
    for (const ElfW(Phdr) *segment = segments; segment < end; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_flags & PF_W)
            break;
        range.start = (uintptr_t)segments - segments->p_vaddr + segment->p_vaddr;
        range.size = segment->p_filesz;
    }
    return range;
}
