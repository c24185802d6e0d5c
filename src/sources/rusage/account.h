/* One reading of a quantity from the kernel's accounting. */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "sources/quantity.h"

struct account {
    enum quantity quantity;
    const char *io_key; /* for I/O, the name of its line in /proc/PID/io */
    uint64_t sum;
    bool is_incomplete;

    /* Children of the process that are no part of the subject, or NULL */
    const struct int_list *older_children;
    size_t older_children_found;
};
