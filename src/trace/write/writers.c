#include "trace/write/writers.h"

const struct writer *const writers[WRITER_COUNT] = {
#define ADDRESS(name) &name##_writer,
    WRITERS(ADDRESS)
#undef ADDRESS
};
