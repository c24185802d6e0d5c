#include "events/presets.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "events/catalog.h"
#include "events/derive.h"
#include "os/access.h"
#include "os/machine.h"
#include "os/pmu.h"

static const struct preset {
    const char *name;
    const char *description;
} presets[] = {
#define ROW(name, topics, title, description) { name, description },
#include "presets.inc"
#undef ROW
};

/* The files of data/cpus, one after the other. A "cpu" row begins each. */
static const struct row {
    const char *kind;
    const char *name;
    const char *definition;
    const char *remark;
} rows[] = {
#define ROW(...) { .kind = __VA_ARGS__ },
#include "cpus.inc"
#undef ROW
};

/* With no CPU, the first of any. A name ends at its modifiers. */
static const struct row *find_row(const char *cpu, const char *kind, const char *name)
{
    bool is_this_cpu = false;

    for (size_t i = 0; i < LENGTH(rows); i++) {
        const char *rest = is_this_cpu ? text_after(name, rows[i].name) : NULL;

        if (strcmp(rows[i].kind, "cpu") == 0)
            is_this_cpu = !cpu || strcmp(rows[i].name, cpu) == 0;
        else if (rest && (!*rest || *rest == ':') && strcmp(rows[i].kind, kind) == 0)
            return &rows[i];
    }
    return NULL;
}

static int find_definition(const struct row **row, const char *kind, const char *name)
{
    /* Guarded by the catalog's lock. */
    static char cpu[32];
    static bool is_known;

    if (!is_known) {
        int result = machine_cpu_id(cpu, sizeof cpu);

        if (result < 0)
            return fail_errno(-result, "cannot tell which CPU this is");
        is_known = true;
    }
    *row = find_row(cpu, kind, name);
    if (!*row)
        *row = find_row("generic", kind, name);
    return 0;
}

/* The events that presets are made of have names without libpfm4. */
static int resolve_native(const char *name, struct tally_event *event)
{
    const struct row *row = NULL;
    const struct tally_event *raw;
    char spelling[EVENT_NAME_MAX + 1];
    int result = find_row(NULL, "event", name) ? find_definition(&row, "event", name) : 0;

    if (result < 0 || !row)
        return result < 0 ? result : TALLY_ENOEVENT;
    snprintf(spelling, sizeof spelling, "%s%s", row->definition, name + strlen(row->name));
    result = catalog_find_locked(&raw, spelling);
    if (result < 0)
        return result;
    *event = *raw;
    event->description = row->remark;
    return 0;
}

static int resolve_plain(const struct preset *preset, struct tally_event *event)
{
    const struct row *row = NULL;
    int result = find_definition(&row, "preset", preset->name);

    *event = (struct tally_event){ .description = preset->description,
                                   .scale = 1,
                                   .kind = TALLY_KIND_PRESET };
    if (result < 0 || !row)
        return result;
    event->note = row->remark;
    return derive(event, row->definition, NULL, 0);
}

int presets_resolve(const char *name, struct tally_event *event)
{
    for (size_t i = 0; i < LENGTH(presets); i++) {
        const char *modifiers = text_after(name, presets[i].name);
        const struct tally_event *plain;

        if (modifiers && !*modifiers)
            return resolve_plain(&presets[i], event);
        if (modifiers && *modifiers == ':') {
            int result = catalog_find_locked(&plain, presets[i].name);

            return result < 0 ? result : derive_with_modifiers(event, plain, modifiers);
        }
    }
    return resolve_native(name, event);
}

int presets_list(tally_event_visitor *visit, void *context)
{
    int result = 0;

    for (size_t i = 0; i < LENGTH(presets) && result == 0; i++)
        result = visit(&(struct tally_listed_event){ presets[i].name, presets[i].description,
                                                     TALLY_KIND_PRESET, false },
                       context);
    return result;
}

int presets_fail_undefined(void)
{
    if (pmu_count_core_kinds() == 0) {
        struct advice advice = access_explain_no_pmu();

        return fail(TALLY_ENOPMU, "%s; to fix: %s", advice.reason, advice.fix);
    }
    return fail(TALLY_EUNSUPPORTED, "Tally has no definition of this preset for this CPU; tally "
                                    "list shows the CPU's own events");
}
