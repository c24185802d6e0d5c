/* PAPI's numbers for events. A preset's is fixed. A native event gets the next free one when it is
 * first named or listed, and keeps it until the process ends. */
#pragma once

#include <stdbool.h>

#include <tally/tally.h>

struct coded_event {
    int code;
    int component;
    const struct tally_event *event;
};

/* What is known of a code without resolving its event. The strings stay valid. */
struct code_label {
    const char *name;
    const char *description; /* NULL if it was not listed */
    int component;
    bool is_complete; /* resolving its event would add nothing, and may fail for lack of a mask */
};

/* These return PAPI_OK, or an error with its sentence. */
int codes_look_up(struct coded_event *found, int code);
int codes_resolve(struct coded_event *found, int code); /* also one that cannot be added */
int codes_label(struct code_label *label, int code);
int codes_of_name(int *code, const char *name);

enum native_step {
    NATIVE_FIRST,
    NATIVE_NEXT_EVENT,
    NATIVE_NEXT_MASK
};

/* Moves through a component's native events. At the end it gives PAPI_ENOEVNT, with no sentence. */
int codes_step_native(int *code, int component, enum native_step step);
int codes_count_native(int component);
