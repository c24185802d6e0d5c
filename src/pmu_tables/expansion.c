#include "pmu_tables/expansion.h"

#include <stdio.h>
#include <string.h>

#include "base/text/text.h"
#include "base/util.h"
#include "os/machine/machine.h"

enum {
    NAME_MAX_LENGTH = 200,
    DEPTH_MAX = 12
};

/* Conditions: each is the operand 1 on a CPU that meets it, and is undefined on others. */
static const struct {
    const char *name;
    bool (*holds)(void);
} conditions[] = {
    { "smt_on", machine_has_smt_on },
    { "one_node_per_socket", machine_has_one_node_per_socket },
};

static bool expand_formula(struct expansion *expansion, const char *formula, int depth);

static bool append(struct expansion *expansion, const char *text, size_t length)
{
    if (expansion->length + length >= sizeof expansion->text)
        return false;
    memcpy(expansion->text + expansion->length, text, length);
    expansion->length += length;
    expansion->text[expansion->length] = '\0';
    return true;
}

static bool append_all(struct expansion *expansion, const char *text)
{
    return append(expansion, text, strlen(text));
}

static bool append_event(struct expansion *expansion, const char *prefix, const char *name)
{
    const char *pmu = strcmp(name, "duration_time") == 0 ? NULL : expansion->pmu;

    return append_all(expansion, "{") &&
           (!pmu || (append_all(expansion, pmu) && append_all(expansion, "/"))) &&
           append_all(expansion, prefix) && append_all(expansion, name) &&
           append_all(expansion, pmu ? "/}" : "}");
}

static bool append_foreign_event(struct expansion *expansion, const char *name)
{
    const char *on_core = expansion->pmu ? text_after(name, "cpu/") : NULL;
    char spelling[2 * NAME_MAX_LENGTH];

    snprintf(spelling, sizeof spelling, "%s%s%s", on_core ? expansion->pmu : "", on_core ? "/" : "",
             on_core ? on_core : name);
    return (!expansion->exists || expansion->exists(spelling)) && append_all(expansion, "{") &&
           append_all(expansion, spelling) && append_all(expansion, "}");
}

static bool append_row(struct expansion *expansion, const struct cpu_row *row, int depth)
{
    size_t begin = expansion->length;
    bool is_bare = !strchr(row->definition, ' ');

    if (!*expansion->note)
        expansion->note = row->remark;
    if (!append_all(expansion, is_bare ? "" : "(") ||
        !expand_formula(expansion, row->definition, depth + 1) ||
        !append_all(expansion, is_bare ? "" : ")"))
        return false;
    if (!expansion->keeps_counts || strcmp(row->kind, "define") == 0)
        return true;
    expansion->length = begin;
    return append_event(expansion, strcmp(row->kind, "count") == 0 ? COUNT_PREFIX : "", row->name);
}

static bool expand_name(struct expansion *expansion, const char *name, int depth)
{
    size_t begin = expansion->length;
    const char *note = expansion->note;

    if (strchr(name, '/') || strstr(name, ":::"))
        return append_foreign_event(expansion, name);
    for (size_t i = 0; i < LENGTH(conditions); i++)
        if (strcmp(name, conditions[i].name) == 0)
            return conditions[i].holds() && append_all(expansion, "1");
    for (const struct cpu_row *row = NULL; (row = cpu_find_row(expansion->model, name, row));) {
        if (row->definition[0] == '-') {
            expansion->note = row->remark;
            return false;
        }
        if (strcmp(row->kind, "event") == 0 || strcmp(row->kind, "kernel") == 0)
            return append_event(expansion, "", row->name);
        if (append_row(expansion, row, depth))
            return true;
        expansion->length = begin;
        expansion->note = note;
    }
    return false;
}

static bool expand_formula(struct expansion *expansion, const char *formula, int depth)
{
    char name[NAME_MAX_LENGTH];

    if (depth > DEPTH_MAX)
        return false;
    for (const char *at = formula;;) {
        size_t before = strcspn(at, "{");

        if (!append(expansion, at, before))
            return false;
        if (!at[before])
            return true;
        at += before + 1;

        size_t length = strcspn(at, "}");
        text_copy(name, length < sizeof name ? length + 1 : sizeof name, at);
        if (!at[length] || !expand_name(expansion, name, depth))
            return false;
        at += length + 1;
    }
}

bool expand(struct expansion *expansion, const char *formula)
{
    expansion->length = 0;
    expansion->note = "";
    return expand_formula(expansion, formula, 0);
}
