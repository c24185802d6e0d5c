/* What Tally knows of each CPU: the files of data/cpus, which docs/cpus.md describes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* No field is NULL. */
struct cpu_row {
    const char *kind;
    const char *name;
    const char *definition; /* "-" takes it away */
    const char *remark;
    const char *aliases;
};

struct cpu_model {
    const char *name;
    const char *title;
    size_t row_count;
    struct cpu_row rows[];
};

/* Models are never freed. These give NULL if memory ran out, and the second for an unknown name
 * too. */
const struct cpu_model *cpu_model_of_id(const char *id);
const struct cpu_model *cpu_model_named(const char *name);

/* NULL past the last. */
const char *cpu_model_name(size_t index);

/* The first row with this name, in any letter case, after `previous` if that is not NULL. */
const struct cpu_row *cpu_find_row(const struct cpu_model *model, const char *name,
                                   const struct cpu_row *previous);

/* NULL unless the CPU has the event. */
const struct cpu_row *cpu_find_event(const struct cpu_model *model, const char *name);
