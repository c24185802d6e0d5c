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

/* Takes every good line. With `warns`, prints a line for each bad one; else returns the first's
 * error, whose sentence has the file and line. */
int user_events_load(const char *path, bool warns);
void user_events_load_from_environment(void);
void user_events_forget(void);

/* `code` is ignored. A later definition of a name replaces an earlier one. */
int user_events_define(const struct user_event *definition);

/* The fields of a line after EVENT or PRESET, which it changes. */
int user_events_define_from(char *line);

/* Reading a definition in a section for GPUs would start CUDA, so that waits until its event is
 * named. `chips` are those of the section, with commas between them. */
int user_events_postpone(const char *name, const char *chips, const char *fields);

/* Reads the last such definition that is for this machine's GPU. PAPI_OK if there is none. */
int user_events_define_postponed(const char *name);
void user_events_forget_postponed(void);

const struct user_event *user_events_find_code(int code);
bool user_events_find_name(int *code, const char *name);
