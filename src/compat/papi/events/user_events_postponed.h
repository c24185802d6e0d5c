/* The definitions in a component's section of a file. Reading one would start the component, so
 * that waits until its event is named. */
#pragma once

struct postponed_definition {
    const char *name;
    int component;
    const char *chips;           /* those of the section, with commas between them */
    const char *fields;          /* the line, after EVENT or PRESET */
    int (*define)(char *fields); /* reads them, and may change them */
};

/* Copies it. These two return PAPI_OK, or an error with its sentence. */
int user_events_postpone(const struct postponed_definition *definition);

/* Reads the name's last definition that is for a chip of this machine, if there is one. */
int user_events_define_postponed(const char *name);

void user_events_forget_postponed(void);
