/* Events that users define in files. They last until shutdown. */
#pragma once

#include <stdbool.h>

#include <tally/tally.h>

/* Never freed, so that another thread may go on reading one. */
struct user_event {
    int code; /* a preset's, if it takes that one's place */
    int component;
    const struct tally_event *event;
    const char *name;
    const char *title;
    const char *description;
    const char *note;
};

void user_events_forget(void);

/* `code` is ignored. A later definition of a name replaces an earlier one. */
int user_events_define(const struct user_event *definition);

const struct user_event *user_events_find_code(int code);
bool user_events_find_name(int *code, const char *name);
