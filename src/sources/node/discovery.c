#include "sources/node/discovery.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"

struct discovery {
    struct probe_list *probes;
    unsigned number;
    int error;
    bool has_run_out;

    struct name_list *lists;
    size_t list_count;
    char **texts;
    size_t text_count;
};

PRINTF_LIKE(2, 0)
static const char *format_text(struct discovery *discovery, const char *format, va_list arguments)
{
    char *text;

    if (!ARRAY_MAKE_ROOM(discovery->texts, discovery->text_count) ||
        vasprintf(&text, format, arguments) < 0) {
        discovery->has_run_out = true;
        return "";
    }
    return discovery->texts[discovery->text_count++] = text;
}

/* The text that the enclosing function's variable arguments describe. */
#define FORMAT_ARGUMENTS(text, discovery, format)                                                  \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        (text) = format_text(discovery, format, arguments);                                        \
        va_end(arguments);                                                                         \
    } while (0)

const char *discovery_text(struct discovery *discovery, const char *format, ...)
{
    const char *text;

    FORMAT_ARGUMENTS(text, discovery, format);
    return text;
}

struct name_list discovery_list(struct discovery *discovery, const char *path, ...)
{
    struct name_list list = { 0 };
    const char *folder;

    FORMAT_ARGUMENTS(folder, discovery, path);
    if (!ARRAY_MAKE_ROOM(discovery->lists, discovery->list_count) ||
        sys_ran_out(sys_list(&list, "%s", folder)))
        discovery->has_run_out = true;
    else
        discovery->lists[discovery->list_count++] = list;
    return list;
}

void discovery_explain(struct discovery *discovery, int error, const char *reason)
{
    discovery->error = fail(error, "%s", reason);
}

/* One allocation has the named and its strings. */
static struct named_probe *copy(struct probe probe, const char *name)
{
    const char **strings[] = { &name,       &probe.description, &probe.unit,
                               &probe.note, &probe.path,        &probe.key };
    size_t size = sizeof(struct named_probe);

    for (size_t i = 0; i < LENGTH(strings); i++)
        size += *strings[i] ? strlen(*strings[i]) + 1 : 0;

    struct named_probe *named = malloc(size);
    if (!named)
        return NULL;

    char *room = (char *)(named + 1);
    for (size_t i = 0; i < LENGTH(strings); i++) {
        const char *original = *strings[i];

        if (original) {
            *strings[i] = room;
            room = stpcpy(room, original) + 1;
        }
    }
    *named = (struct named_probe){ .name = name, .probe = probe };
    return named;
}

static void add_named(struct discovery *discovery, struct probe probe, const char *name)
{
    struct probe_list *probes = discovery->probes;
    struct named_probe *earlier = name_map_get(&probes->by_name, name);

    if (discovery->has_run_out || (earlier && earlier->discovery_number != discovery->number))
        return;

    struct named_probe *named = copy(probe, name);
    if (!named || (!earlier && !name_map_put(&probes->by_name, named->name, named))) {
        discovery->has_run_out = true;
        free(named);
        return;
    }
    named->discovery_number = discovery->number;
    named->probe.is_alias |= earlier != NULL;
    if (earlier) {
        named->probe.next_part = earlier->probe.next_part;
        earlier->probe.next_part = &named->probe;
    }
    *(probes->last ? &probes->last->next : &probes->first) = named;
    probes->last = named;
    probes->count++;
}

void discovery_add(struct discovery *discovery, struct probe probe, const char *name, ...)
{
    const char *text;

    FORMAT_ARGUMENTS(text, discovery, name);
    add_named(discovery, probe, text);
}

void discovery_add_file(struct discovery *discovery, struct probe probe, const char *folder,
                        const char *file, const char *name, ...)
{
    const char *text;

    if (!sys_exists("%s/%s", folder, file))
        return;
    probe.path = discovery_text(discovery, "%s/%s", folder, file);
    FORMAT_ARGUMENTS(text, discovery, name);
    add_named(discovery, probe, text);
}

/* After a failed search, its probes are dropped: a sum might lack some of its parts. */
static void forget_since(struct probe_list *probes, struct probe_list before)
{
    struct named_probe **link = before.last ? &before.last->next : &probes->first;

    for (struct named_probe *named = *link; named; named = named->next)
        named->probe.is_alias = true;
    for (struct named_probe *named = *link; named; named = named->next)
        if (name_map_get(&probes->by_name, named->name) == named)
            name_map_put(&probes->by_name, named->name, NULL);
}

int discovery_run(const struct family *family, struct probe_list *probes)
{
    static unsigned count;
    struct probe_list before = *probes;
    struct discovery discovery = { probes, ++count };

    family->find(&discovery);
    while (discovery.list_count > 0)
        name_list_free(&discovery.lists[--discovery.list_count]);
    while (discovery.text_count > 0)
        free(discovery.texts[--discovery.text_count]);
    free(discovery.lists);
    free(discovery.texts);
    if (discovery.has_run_out) {
        forget_since(probes, before);
        return fail(TALLY_ESYSTEM, "cannot look for %s's events: memory or descriptors ran out",
                    family->name);
    }
    if (probes->count > 0)
        return 0;
    return discovery.error ? discovery.error : fail(TALLY_EUNSUPPORTED, "%s", family->absence);
}
