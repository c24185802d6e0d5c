/* Finds out whether an event can be counted, by opening it. */
#pragma once

#include <tally/tally.h>

struct availability {
    int status;
    bool is_gauge;
    char unit[32];
    char remark[704]; /* why not, or a note on the count, or "" */
};

/* For the user's own program, as `tally stat` would count it. */
struct availability availability_of(const char *name);

struct availability availability_with(const char *name, struct tally_set_options options);
