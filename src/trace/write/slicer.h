/* The timeline as formats of nested slices have it: each state, task and region has a beginning and
 * an end, and each curve has numbered values. It needs the entries in time order. */
#pragma once

#include "trace/model/trace.h"

/* What is known of a slice by its end. */
struct annotation {
    uint32_t number;
    int64_t count; /* its value is this times annotation_scale() */
};

enum {
    JOB_ANNOTATION,
    UNFINISHED_ANNOTATION,
    ESTIMATED_ANNOTATION, /* some of the counts are */
    FIRST_COUNTER_ANNOTATION
};

struct slicer {
    const struct slicer_calls *calls;
    const struct trace *trace;
    struct labels labels;
    struct slicer_track *tracks;
    struct buffer annotations;
    int64_t last_ns;
};

/* Each gets the time and the track from `at`. */
struct slicer_calls {
    void (*enter)(struct slicer *slicer, const struct entry *at, uint32_t slice);
    void (*leave)(struct slicer *slicer, const struct entry *at, uint32_t slice);
    void (*value)(struct slicer *slicer, const struct entry *at, uint32_t curve, double value);
    void (*other)(struct slicer *slicer, const struct entry *entry);
};

void slicer_begin(struct slicer *slicer, const struct slicer_calls *calls,
                  const struct trace *trace);
void slicer_take(struct slicer *slicer, const struct batch *batch);

/* Leaves what is still open, and frees all but the labels. */
void slicer_end(struct slicer *slicer);

/* Slices are the states and then the kinds of task. Curves are the variables and then the counters.
 */
uint32_t slice_count(const struct trace *trace);
uint32_t curve_count(const struct trace *trace);
const char *slice_name(const struct trace *trace, uint32_t slice);
const char *curve_name(const struct trace *trace, uint32_t curve);
const char *curve_unit_name(struct slicer *slicer, uint32_t curve);
const char *annotation_name(const struct trace *trace, uint32_t number);
double annotation_scale(const struct trace *trace, uint32_t number);

/* Such as "rank 2 on node17" or "CPU3". */
const char *track_title(struct labels *labels, const struct trace *trace, uint32_t track);
