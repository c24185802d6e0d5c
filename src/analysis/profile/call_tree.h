/* The regions of a run by where they were entered, and how much of each rank's time they cover.
 *
 * A call inside another of the same name belongs to the outer one's node, so recursion does not
 * make the tree grow. */
#pragma once

#include "analysis/profile/usage.h"

struct call_sums {
    uint64_t calls;
    wide inclusive_ns, exclusive_ns;
    bool lacks_exclusive;
};

struct call_node {
    const struct call_node *parent; /* NULL for an outermost region */
    const char *name;
    uint32_t index; /* above its parent's */
    uint32_t depth;
    struct call_sums sums;
    struct call_node *same_hash;
};

/* The time in which a node was the innermost open one of a thread, even if it never ended. */
struct visit {
    uint32_t node, thread;
    int64_t own_ns;
};

struct rank_coverage {
    int64_t length_ns;
    uint32_t concurrency; /* the most threads that the rank had at once; 1 or more */
    bool has_workers;     /* which are there all the time, to share the work */
    size_t visit_count;
    struct visit *visits; /* thread after thread */
};

/* Start from zeros. */
struct call_tree {
    struct arena arena;
    struct buffer nodes; /* struct call_node *, by index */
    struct id_map nodes_by_hash;
    struct buffer ranks; /* struct rank_coverage, in no order */
};

/* Adds the node if it is new. Names are told apart by their addresses. */
struct call_node *call_tree_child(struct call_tree *tree, const struct call_node *parent,
                                  const char *name);

/* Makes the tree last longer than the trace, by copying its names to `labels`. No node can be
 * added afterwards. */
void call_tree_keep_names(struct call_tree *tree, struct labels *labels);

typedef bool region_filter(const char *name, void *context);

/* For how long a rank was in regions: the mean of its workers, or else its busiest thread, where
 * threads that follow each other count as one. `is_counted` is by node; NULL stands for all. */
int64_t rank_covered_ns(const struct rank_coverage *rank, const bool *is_counted);

/* The longest that a rank was outside the regions for which `counts` is true. */
int64_t call_tree_longest_outside(const struct call_tree *tree, region_filter *counts,
                                  void *context);

void call_tree_free(struct call_tree *tree);
