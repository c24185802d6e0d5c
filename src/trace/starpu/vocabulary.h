/* What StarPU 1.4's files call the things of their timeline. StarVZ and others look for these
 * names. */
#pragma once

#include "trace/starpu/timeline.h"

#define ON(kind) (1U << TRACK_##kind)

struct track_names {
    const char *alias;
    const char *name;
    enum track_kind parent;
    const char *state_alias; /* of its type of states, if it has one */
    const char *state_name;
};

struct state_names {
    const char *alias;
    const char *name;
    const char *colour;
    unsigned tracks;       /* the kinds that can be in this state */
    unsigned terse_tracks; /* those for which trace.rec has the alias instead of the name */
};

/* A type of variable, point or link. */
struct type_names {
    const char *alias;
    const char *name;
    enum track_kind track; /* that has it; for a link, of its two ends */
};

extern const struct track_names track_names[TRACK_KIND_COUNT]; /* no alias for others' kinds */
extern const struct state_names state_names[STATE_COUNT];
extern const struct type_names variable_names[VARIABLE_COUNT];
extern const struct type_names point_names[POINT_COUNT];
extern const struct type_names link_names[LINK_COUNT];

const char *message_type_name(enum message_type type);
