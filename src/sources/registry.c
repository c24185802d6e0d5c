#include "sources/registry.h"

#include <stdio.h>
#include <string.h>

#include "base/text/names.h"
#include "base/text/text.h"

/* X(NAME) stands for NAME_source. Names are resolved, and meters opened, in this order. */
#define SOURCES(X)                                                                                 \
    X(perf)                                                                                        \
    X(rusage)                                                                                      \
    X(sde)                                                                                         \
    X(node)                                                                                        \
    X(appio)                                                                                       \
    X(pcp)                                                                                         \
    X(cuda)

#define DECLARE(name) extern const struct source name##_source;
SOURCES(DECLARE)

#define ADDRESS(name) &name##_source,
const struct source *const all_sources[] = { SOURCES(ADDRESS) NULL };

static const char *listed_name(const struct source *source, size_t index)
{
    if (source->family_name)
        return source->family_name(index);
    return index == 0 ? source->name : NULL;
}

static void append(char names[SOURCE_NAMES_MAX], const char *name)
{
    size_t used = strlen(names);

    snprintf(names + used, SOURCE_NAMES_MAX - used, "%s%s", used ? ", " : "", name);
}

const char *registry_join_names(char names[SOURCE_NAMES_MAX])
{
    names[0] = '\0';
    for (const struct source *const *source = all_sources; *source; source++)
        for (size_t i = 0; listed_name(*source, i); i++)
            append(names, listed_name(*source, i));
    return names;
}

bool registry_knows_prefix(const char *prefix)
{
    char names[SOURCE_NAMES_MAX];
    char *rest = names;

    registry_join_names(names);
    for (const struct source *const *source = all_sources; *source; source++)
        if ((*source)->other_prefixes)
            append(names, (*source)->other_prefixes);
    for (const char *name; (name = names_take(&rest));)
        if (text_same(name, prefix))
            return true;
    return false;
}

const struct source_traits *tally_source_traits(size_t index)
{
    for (const struct source *const *source = all_sources; *source; source++)
        for (size_t i = 0; (*source)->traits && (*source)->traits(i); i++)
            if (index-- == 0)
                return (*source)->traits(i);
    return NULL;
}
