/* dag.dot: the task graph, for Graphviz. */
#include "trace/write/writer.h"

struct page {
    struct buffer *out;
    const struct writing *writing;
    struct prefix prefix;
};

/* Graphviz expands both \N and &amp; in a label. */
static const char *dot_escape(const char *at)
{
    switch (*at) {
    case '"':
        return "\\\"";
    case '\\':
        return "\\\\";
    case '\n':
        return "\\n";
    case '&':
        return strchr(at, ';') ? "&amp;" : NULL;
    default:
        return flatten(at);
    }
}

static ALWAYS_INLINE void put_task(struct buffer *out, const struct prefix *prefix, uint64_t job)
{
    put(out, "\"task_");
    put_job(out, prefix, job);
    put_char(out, '"');
}

static void put_tag(const struct page *page, uint64_t tag)
{
    put(page->out, "\"tag_");
    put_prefix(page->out, &page->prefix);
    put_hex(page->out, tag, 1);
    put_char(page->out, '"');
}

/* ---- Nodes ---- */

static const char *worker_colour(const struct worker_style *worker)
{
    static const char *const cpus[] = { "/greens9/7", "/greens9/6", "/greens9/5", "/greens9/4",
                                        "/greens9/9", "/greens9/3", "/greens9/2", "/greens9/1" };
    static const char *const others[] = { "/ylorrd9/9", "/ylorrd9/6", "/ylorrd9/3",
                                          "/ylorrd9/1", "/ylorrd9/8", "/ylorrd9/7",
                                          "/ylorrd9/4", "/ylorrd9/2", "/ylorrd9/1" };

    if (worker->is_cpu)
        return cpus[worker->ordinal % LENGTH(cpus)];
    return others[worker->ordinal % LENGTH(others)];
}

static ALWAYS_INLINE void put_colours(const struct page *page, const struct graph_item *item,
                                      const char *otherwise)
{
    struct buffer *out = page->out;
    uint32_t colour = item->colour;
    bool is_by_name = colour == NO_COLOUR && page->writing->options->colours_by_name;

    if (is_by_name) {
        unsigned rgb[3];

        colour_of_name(item->text, rgb);
        colour = rgb[0] / 4 << 16 | rgb[1] / 4 << 8 | rgb[2] / 4;
    }
    put(out, "fillcolor=\"");
    if (colour != NO_COLOUR || is_by_name) {
        put_char(out, '#');
        put_hex(out, colour, 6);
    } else if (item->worker) {
        put(out, worker_colour(item->worker));
    } else {
        put(out, otherwise);
    }
    if ((colour >> 16) + (colour >> 8 & 0xff) + (colour & 0xff) >= 512)
        put(out, "\", fontcolor=\"black\"]");
    else
        put(out, "\", fontcolor=\"white\"]");
}

/* Gives the number of clusters that it opened. A name cannot hold a minus sign. */
static int open_iterations(struct buffer *out, const struct graph_item *item)
{
    unsigned iteration = (unsigned)item->iteration;

    if (item->iteration == NO_ITERATION)
        return 0;
    put_format(out, "subgraph cluster_iterations_%u {\n", iteration);
    if (item->subiteration == NO_ITERATION)
        return 1;
    put_format(out, "subgraph cluster_iterations_%u_sub_%u {\n", iteration,
               (unsigned)item->subiteration);
    return 2;
}

static void write_task(const struct page *page, const struct graph_item *item)
{
    struct buffer *out = page->out;
    int depth = page->writing->options->clusters_iterations ? open_iterations(out, item) : 0;

    put(out, "\t ");
    put_task(out, &page->prefix, item->id);
    put(out, " [ style=filled, label=\"");
    put_label(out, item->text, dot_escape);
    put(out, "\", ");
    put_colours(page, item, "#aaaaaa");
    while (depth-- > 0)
        put(out, "\n}");
}

static void write_source(const struct page *page, const struct graph_item *item)
{
    const char *file = item->text->text;

    put_task(page->out, &page->prefix, item->id);
    put(page->out, " [ href=\"");
    /* A browser would take what is before the colon for a scheme, such as javascript. */
    if (file[strcspn(file, ":/")] == ':')
        put(page->out, "./");
    put_label(page->out, item->text, dot_escape);
    put_char(page->out, '#');
    put_signed(page->out, (int64_t)item->other);
    put(page->out, "\" ]");
}

static void write_nesting(const struct page *page, const struct graph_item *item)
{
    put_task(page->out, &page->prefix, item->id);
    put_format(page->out, " [ bubble=\"%d\"", item->has_subtasks);
    if (item->other)
        put_format(page->out, ", bubble_parent=\"%llu\"", (unsigned long long)item->other);
    put(page->out, " ]");
}

/* ---- Edges ---- */

static void write_task_edge(const struct page *page, const struct graph_item *item)
{
    put_task(page->out, &page->prefix, item->id);
    put(page->out, "->");
    put_task(page->out, &page->prefix, item->other);
    if (!page->writing->options->labels_edges || !item->text)
        return;
    put(page->out, " [label=\"");
    put_label(page->out, item->text, dot_escape);
    put(page->out, "\"]");
}

static void write_tag_edge(const struct page *page, const struct graph_item *item)
{
    put_tag(page, item->id);
    put(page->out, "->");
    if (item->kind == GRAPH_TAG_EDGE) {
        put_tag(page, item->other);
    } else {
        put_task(page->out, &page->prefix, item->other);
        put(page->out, "->");
        put_tag(page, item->id);
        put(page->out, " [style=dashed]");
    }
    if (page->writing->options->labels_edges)
        put(page->out, " [label=\"tag\"]");
}

static void put_message(struct buffer *out, const struct message *message)
{
    put(out, "\"mpi_");
    put_unsigned(out, (uint64_t)message->tag);
    put_char(out, '_');
    put_unsigned(out, message->id);
    put_char(out, '"');
}

static void write_message_end(const struct page *page, const struct message *message,
                              const struct message_end *end)
{
    struct prefix prefix = prefix_of(page->writing->trace, end->rank);
    struct buffer *out = page->out;

    if (end->job_before != NO_JOB) {
        put(out, "\t ");
        put_task(out, &prefix, (uint64_t)end->job_before);
        put(out, "->");
        put_message(out, message);
        put_char(out, '\n');
    }
    if (end->job_after != NO_JOB) {
        put(out, "\t ");
        put_message(out, message);
        put(out, "->");
        put_task(out, &prefix, (uint64_t)end->job_after);
        put_char(out, '\n');
    }
}

/* ---- The file ---- */

static void write_statement(const struct page *page, const struct graph_item *item)
{
    switch (item->kind) {
    case GRAPH_TASK_EDGE:
        write_task_edge(page, item);
        break;
    case GRAPH_TASK_SOURCE:
        write_source(page, item);
        break;
    case GRAPH_TASK_NESTING:
        write_nesting(page, item);
        break;
    case GRAPH_TASK_END_DEPENDENCY:
        put_task(page->out, &page->prefix, item->id);
        put_format(page->out, " [ end_dep=\"%llu\"]", (unsigned long long)item->other);
        break;
    case GRAPH_TAG:
        put_tag(page, item->id);
        put(page->out, " [ style=filled, ");
        put_colours(page, item, "white");
        break;
    default:
        write_tag_edge(page, item);
    }
}

static void write_batch(const struct writing *writing, const struct batch *batch,
                        struct buffer *out)
{
    struct page page = { out, writing, prefix_of(writing->trace, batch->rank) };

    BUFFER_FOR_EACH (const struct graph_item, item, &batch->topics[TOPIC_GRAPH]) {
        if (item->kind == GRAPH_MESSAGE) {
            write_message_end(&page, item->message, &item->message->send);
            write_message_end(&page, item->message, &item->message->receive);
            continue;
        }
        if (item->kind == GRAPH_TASK) {
            write_task(&page, item);
        } else if (item->kind == GRAPH_PHASE) {
            put_format(out, "}\nsubgraph cluster_%llu {\n\tcolor=black;",
                       (unsigned long long)item->id);
        } else {
            put(out, "\t ");
            write_statement(&page, item);
        }
        put_char(out, '\n');
    }
}

static void write_head(struct writing *writing, struct buffer *out)
{
    (void)writing;
    put(out, "digraph G {\n\tcolor=white\n\trankdir=LR;\nsubgraph cluster_0 {\n\tcolor=black;\n");
}

static void write_tail(struct writing *writing, struct buffer *out)
{
    if (writing->options->shows_workers) {
        put(out, "}\nsubgraph cluster_workers {\n\tcolor=green;\n");
        BUFFER_FOR_EACH (const struct worker_style *, each, &writing->trace->workers) {
            const struct worker_style *worker = *each;

            put_format(out,
                       "\t \"worker_%s%d_%s\" [ shape=box, style=filled, fillcolor=\"%s\", "
                       "fontcolor=\"black\"]\n",
                       prefix_of(writing->trace, worker->rank).text, worker->id, worker->kind_name,
                       worker_colour(worker));
        }
    }
    put(out, "}\n}\n");
}

const struct writer dot_writer = {
    "dag", "dag.dot", TOPIC_GRAPH, .begin = write_head, .write = write_batch, .end = write_tail
};
