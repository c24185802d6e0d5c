/* dag.dot: the task graph, for Graphviz. */
#include "trace/starpu/options.h"
#include "trace/starpu/records.h"
#include "trace/write/writer.h"

struct printer {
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

static void put_tag(const struct printer *printer, uint64_t tag)
{
    put(printer->out, "\"tag_");
    put_prefix(printer->out, &printer->prefix);
    put_hex(printer->out, tag, 1);
    put_char(printer->out, '"');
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

static ALWAYS_INLINE void put_colours(const struct printer *printer, const struct graph_item *item,
                                      const char *otherwise)
{
    struct buffer *out = printer->out;
    uint32_t colour = item->colour;
    bool is_by_name = colour == NO_COLOUR && printer->writing->starpu->colours_by_name;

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

/* Returns the number of clusters that it opened. Numbers are unsigned, since a cluster's name
 * cannot have a minus sign. */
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

static void write_task(const struct printer *printer, const struct graph_item *item)
{
    struct buffer *out = printer->out;
    int depth = printer->writing->starpu->clusters_iterations ? open_iterations(out, item) : 0;

    put(out, "\t ");
    put_task(out, &printer->prefix, item->id);
    put(out, " [ style=filled, label=\"");
    put_label(out, item->text, dot_escape);
    put(out, "\", ");
    put_colours(printer, item, "#aaaaaa");
    while (depth-- > 0)
        put(out, "\n}");
}

static void write_source(const struct printer *printer, const struct graph_item *item)
{
    const char *file = item->text->text;

    put_task(printer->out, &printer->prefix, item->id);
    put(printer->out, " [ href=\"");
    /* A browser would take what is before the colon for a scheme, such as javascript. */
    if (file[strcspn(file, ":/")] == ':')
        put(printer->out, "./");
    put_label(printer->out, item->text, dot_escape);
    put_char(printer->out, '#');
    put_signed(printer->out, (int64_t)item->other);
    put(printer->out, "\" ]");
}

static void write_nesting(const struct printer *printer, const struct graph_item *item)
{
    put_task(printer->out, &printer->prefix, item->id);
    put_format(printer->out, " [ bubble=\"%d\"", item->has_subtasks);
    if (item->other)
        put_format(printer->out, ", bubble_parent=\"%llu\"", (unsigned long long)item->other);
    put(printer->out, " ]");
}

/* ---- Edges ---- */

static void write_task_edge(const struct printer *printer, const struct graph_item *item)
{
    put_task(printer->out, &printer->prefix, item->id);
    put(printer->out, "->");
    put_task(printer->out, &printer->prefix, item->other);
    if (!printer->writing->starpu->labels_edges || !item->text)
        return;
    put(printer->out, " [label=\"");
    put_label(printer->out, item->text, dot_escape);
    put(printer->out, "\"]");
}

static void write_tag_edge(const struct printer *printer, const struct graph_item *item)
{
    put_tag(printer, item->id);
    put(printer->out, "->");
    if (item->kind == GRAPH_TAG_EDGE) {
        put_tag(printer, item->other);
    } else {
        put_task(printer->out, &printer->prefix, item->other);
        put(printer->out, "->");
        put_tag(printer, item->id);
        put(printer->out, " [style=dashed]");
    }
    if (printer->writing->starpu->labels_edges)
        put(printer->out, " [label=\"tag\"]");
}

static void put_message(struct buffer *out, const struct message *message)
{
    put(out, "\"mpi_");
    put_unsigned(out, (uint64_t)message->tag);
    put_char(out, '_');
    put_unsigned(out, message->id);
    put_char(out, '"');
}

static void write_message_side(const struct printer *printer, const struct message *message,
                               const struct message_side *end, int rank)
{
    struct prefix prefix = prefix_of(printer->writing->trace, rank);
    struct buffer *out = printer->out;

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

static void write_statement(const struct printer *printer, const struct graph_item *item)
{
    switch (item->kind) {
    case GRAPH_TASK_EDGE:
        write_task_edge(printer, item);
        break;
    case GRAPH_TASK_SOURCE:
        write_source(printer, item);
        break;
    case GRAPH_TASK_NESTING:
        write_nesting(printer, item);
        break;
    case GRAPH_TASK_END_DEPENDENCY:
        put_task(printer->out, &printer->prefix, item->id);
        put_format(printer->out, " [ end_dep=\"%llu\"]", (unsigned long long)item->other);
        break;
    case GRAPH_TAG:
        put_tag(printer, item->id);
        put(printer->out, " [ style=filled, ");
        put_colours(printer, item, "white");
        break;
    default:
        write_tag_edge(printer, item);
    }
}

static void write_batch(const struct writing *writing, const struct batch *batch,
                        struct buffer *out)
{
    struct printer printer = { out, writing, prefix_of(writing->trace, shown_rank(batch->rank)) };

    BUFFER_FOR_EACH (const struct graph_item, item, &batch->topics[TOPIC_GRAPH]) {
        if (item->kind == GRAPH_TASK) {
            write_task(&printer, item);
        } else if (item->kind == GRAPH_PHASE) {
            put_format(out, "}\nsubgraph cluster_%llu {\n\tcolor=black;",
                       (unsigned long long)item->id);
        } else {
            put(out, "\t ");
            write_statement(&printer, item);
        }
        put_char(out, '\n');
    }
    BUFFER_FOR_EACH (const struct message, message, &batch->topics[TOPIC_MESSAGES]) {
        write_message_side(&printer, message, message->send, message->source);
        write_message_side(&printer, message, message->receive, message->destination);
    }
}

static void write_head(struct writing *writing, struct buffer *out)
{
    (void)writing;
    put(out, "digraph G {\n\tcolor=white\n\trankdir=LR;\nsubgraph cluster_0 {\n\tcolor=black;\n");
}

static void write_tail(struct writing *writing, struct buffer *out)
{
    if (writing->starpu->shows_workers) {
        put(out, "}\nsubgraph cluster_workers {\n\tcolor=green;\n");
        BUFFER_FOR_EACH (const struct worker_style *, each,
                         &starpu_facts_of(writing->trace)->workers) {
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

const struct writer dot_writer = { "dag",
                                   "dag.dot",
                                   TOPIC_BIT(TOPIC_GRAPH) | TOPIC_BIT(TOPIC_MESSAGES),
                                   .begin = write_head,
                                   .write = write_batch,
                                   .end = write_tail };
