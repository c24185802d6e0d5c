/* Users' text. Equal texts are one label, which is valid UTF-8 and lasts as long as the trace. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/containers/arena.h"
#include "base/containers/id_map.h"

struct label {
    struct label *same_hash;
    uint32_t length;
    bool is_plain; /* has nothing that any format would escape */
    char text[];
};

struct labels {
    struct arena arena;
    struct id_map by_hash;
};

/* `bytes` has no NUL. What is not UTF-8 becomes U+FFFD. */
const struct label *label_from_bytes(struct labels *labels, const char *bytes, size_t length);
const struct label *label_from_format(struct labels *labels, const char *format, ...)
    PRINTF_LIKE(2, 3);

void labels_free(struct labels *labels);
