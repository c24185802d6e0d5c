#include "cli/availability.h"

#include <string.h>

#include "base/text/text.h"

struct availability availability_with(const char *name, struct tally_set_options options)
{
    struct availability found = { 0 };
    struct tally_set *set;

    options.size = sizeof options;
    options.partial = true;
    found.status = tally_set_open(&set, name, &options);
    if (found.status < 0) {
        /* Without "cannot count 'NAME': ". */
        const char *reason = strstr(tally_last_error(), "': ");

        text_copy(found.remark, sizeof found.remark, reason ? reason + 3 : tally_last_error());
        return found;
    }
    found.status = tally_set_status(set, 0);
    found.is_gauge = tally_event_is_gauge(tally_set_event(set, 0));
    text_copy(found.unit, sizeof found.unit, tally_event_unit(tally_set_event(set, 0)));
    text_copy(found.remark, sizeof found.remark, tally_set_note(set, 0));
    tally_set_close(set);
    return found;
}

struct availability availability_of(const char *name)
{
    /* As tally stat would: the kernel's accounting knows more of a thread than of a command. */
    struct tally_set_options options = { .target = TALLY_TARGET_COMMANDS,
                                         .domain = TALLY_DOMAIN_PERMITTED };

    return availability_with(name, options);
}
