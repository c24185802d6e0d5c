#include "run/counters/groups.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/command/log.h"
#include "base/text/comma_list.h"
#include "base/text/names.h"
#include "base/text/text.h"

static int add_sum(struct groups *groups, const struct tally_event **members, size_t count)
{
    char formula[TALLY_TERMS_MAX * sizeof "+N99"] = "N0";

    if (count < 2)
        return 0;
    for (size_t i = 1; i < count; i++)
        snprintf(formula + strlen(formula), sizeof "+N99", "+N%u", (unsigned)i % 100);
    if (!ARRAY_MAKE_ROOM(groups->sums, groups->count))
        exit_for_lack_of_memory();
    if (tally_event_derive(&groups->sums[groups->count], "a group", formula, members, count) < 0)
        return log_error("%s", tally_last_error());
    groups->count++;
    return 0;
}

/* An event of the form pmu/terms/ has its modifiers straight after the slash. */
static char *modify(const char *name, const char *modifiers)
{
    bool ends_in_slash = name[strlen(name) - 1] == '/';

    return must_format("%s%s", name, modifiers + (ends_in_slash && *modifiers));
}

/* One that this machine lacks cannot, and is shown as not counted. */
static bool can_be_in_formula(const struct tally_event *event)
{
    const struct tally_event *alone;

    return tally_event_derive(&alone, "a group", "N0", &event, 1) == 0;
}

/* Adds the members to `list`. */
static int take_group(struct groups *groups, char **list, char *names, const char *modifiers)
{
    const struct tally_event *members[TALLY_TERMS_MAX];
    size_t count = 0;
    int status = 0;

    if (*modifiers && *modifiers != ':')
        return log_error("a comma must follow a group, and not '%.100s'", modifiers);
    for (const char *name; status == 0 && (name = names_take(&names));) {
        char *whole = modify(name, modifiers);
        const struct tally_event *event;

        comma_list_add(list, whole);
        if (tally_event_find(&event, whole) < 0)
            status = log_error("%s", tally_last_error());
        else if (count == TALLY_TERMS_MAX)
            status = log_error("a group has at most %d events", TALLY_TERMS_MAX);
        else if (can_be_in_formula(event))
            members[count++] = event;
        free(whole);
    }
    return status ? status : add_sum(groups, members, count);
}

int groups_take(struct groups *groups, char **list)
{
    char *text = *list;
    char *rest = text;
    int status = 0;

    if (!text || !strpbrk(text, "{}"))
        return 0;
    *list = NULL;
    while (status == 0 && rest) {
        char *before = strsep(&rest, "{");
        char *names = strsep(&rest, "}");

        if (strchr(before, '}') || (names && (!rest || strchr(names, '{')))) {
            status = log_error(
                "the braces of a group do not match; write it as in {cycles,instructions}");
            break;
        }
        comma_list_add(list, before);
        if (names)
            status = take_group(groups, list, names, text_trim(strsep(&rest, ",\r\n")));
    }
    free(text);
    return status;
}

void groups_free(struct groups *groups)
{
    free(groups->sums);
}
