/* What StarPU 1.4's files call the things of the model. StarVZ and others look for these names. */
#pragma once

#include "trace/model/timeline.h"

#define ON(kind) (1U << TRACK_##kind)

struct track_words {
    const char *alias;
    const char *name;
    enum track_kind parent;
    const char *state_alias; /* of its type of states, if it has one */
    const char *state_name;
};

struct state_words {
    const char *alias;
    const char *name;
    const char *colour;
    unsigned tracks;       /* the kinds that can be in this state */
    unsigned terse_tracks; /* those for which trace.rec has the alias instead of the name */
};

/* A type of variable, point or link. */
struct type_words {
    const char *alias;
    const char *name;
    enum track_kind track; /* that has it; for a link, of its two ends */
};

extern const struct track_words track_words[TRACK_KIND_COUNT];
extern const struct state_words state_words[STATE_COUNT];
extern const struct type_words variable_words[VARIABLE_COUNT];
extern const struct type_words point_words[POINT_COUNT];
extern const struct type_words link_words[LINK_COUNT];
