/* The table of regions by where they were entered: each row is followed by those inside it. */
#include <stdlib.h>

#include "analysis/analysis.h"
#include "base/command/log.h"

enum {
    SCREEN_NODES = 10
};

struct region_tree {
    const struct profile *profile;
    struct buffer rows; /* const struct call_node * */
};

static size_t parent_slot(const struct call_node *node)
{
    return node->parent ? node->parent->index + 1 : 0;
}

/* Siblings become neighbours, the longest first. */
static int compare_nodes(const void *left, const void *right)
{
    const struct call_node *a = *(const struct call_node *const *)left;
    const struct call_node *b = *(const struct call_node *const *)right;

    if (a->parent != b->parent)
        return COMPARE(parent_slot(a), parent_slot(b));
    if (a->sums.inclusive_ns != b->sums.inclusive_ns)
        return COMPARE(b->sums.inclusive_ns, a->sums.inclusive_ns);
    return strcmp(a->name, b->name);
}

/* With no recursion, since a tree may be as deep as the program has regions. */
static void list_depth_first(struct buffer *rows, const struct call_tree *tree)
{
    size_t count = BUFFER_COUNT(&tree->nodes, void *);
    const struct call_node **sorted = must_have(calloc(count + 1, sizeof(void *)));
    size_t *next_child = must_have(calloc(count + 1, sizeof *next_child)); /* by parent_slot() */

    for (size_t i = 0; i < count; i++)
        sorted[i] = BUFFER_ITEMS(&tree->nodes, struct call_node *)[i];
    qsort(sorted, count, sizeof(void *), compare_nodes);
    for (size_t i = count; i-- > 0;)
        next_child[parent_slot(sorted[i])] = i;
    for (const struct call_node *open = NULL;;) {
        size_t *next = &next_child[open ? open->index + 1 : 0];

        if (sorted[*next] && sorted[*next]->parent == open) {
            open = sorted[(*next)++];
            BUFFER_ADD(rows, const struct call_node *, open);
        } else if (open) {
            open = open->parent;
        } else {
            break;
        }
    }
    free(next_child);
    free(sorted);
}

static void fill_row(struct table *table, size_t row)
{
    const struct region_tree *self = table->source;
    const struct call_node *node = BUFFER_ITEMS(&self->rows, const struct call_node *)[row];
    const struct call_sums *sums = &node->sums;
    struct cell name = text_cell(node->name);

    name.number = node->depth;
    table_put(table, column("name", "name"), name);
    table_put(table, column("depth", NULL), number_cell(node->depth, STYLE_ID));
    table_put(table, column("parent", NULL), text_cell(node->parent ? node->parent->name : NULL));
    table_put(table, column("calls", "calls"), number_cell(sums->calls, STYLE_NUMBER));
    table_put(table, column("time", "time"),
              cell_if(sums->calls > 0, time_cell((long double)sums->inclusive_ns)));
    table_put(table, (struct column){ "exclusive_time", "exclusive", .may_repeat = true },
              cell_if(sums->calls > 0 && !sums->lacks_exclusive,
                      time_cell((long double)sums->exclusive_ns)));
    table_put(table, column("inclusive_share", "inclusive share"),
              cell_if(sums->calls > 0, profile_share_cell(self->profile, sums->portion_ns)));
}

static void describe(void *state, struct run *run)
{
    struct region_tree *self = state;
    bool is_nested = false;

    self->profile = &run->profile;
    BUFFER_FOR_EACH (struct call_node *, node, &run->profile.tree.nodes)
        is_nested |= (*node)->parent != NULL;
    list_depth_first(&self->rows, &run->profile.tree);
    document_add_table(
        &run->document,
        (struct table){ "region_tree", "Regions as a tree", SCREEN_NODES, TABLE_LISTING,
                        .row_count = BUFFER_COUNT(&self->rows, void *), .fill_row = fill_row,
                        .is_redundant = !is_nested, .source = self });
}

static void close_tree(void *state)
{
    buffer_free(&((struct region_tree *)state)->rows);
}

const struct analysis region_tree_analysis = { sizeof(struct region_tree), .describe = describe,
                                               .close = close_tree };
