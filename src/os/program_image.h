/* The executable of this process, as it is loaded. */
#pragma once

#include <stdint.h>

struct address_range {
    uintptr_t start, size;
};

/* The part that has its string literals. That never changes, and is never unloaded as a library's
 * may be. It is empty if it is not known. */
struct address_range program_read_only_range(void);
