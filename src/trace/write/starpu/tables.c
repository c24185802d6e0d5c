/* The files of tab-separated columns. */
#include <inttypes.h>

#include "trace/starpu/records.h"
#include "trace/write/writer.h"

static void put_time_column(struct buffer *out, int64_t time_ns)
{
    put_char(out, '\t');
    put_millionths(out, time_ns);
}

static void write_activity(struct buffer *out, const struct activity *activity)
{
    static const char *const titles[] = { [ACTIVITY_READY] = "cnt_ready",
                                          [ACTIVITY_SUBMITTED] = "cnt_submitted",
                                          [ACTIVITY_PROFILING] = "set_profiling" };
    const struct worker_style *worker = activity->worker;

    if (activity->kind == ACTIVITY_WORKER) {
        put_format(out, "name\t%d\t%s %d", worker->id, worker->kind_name, worker->device);
    } else if (activity->kind == ACTIVITY_PERIOD) {
        put_signed(out, worker->id);
        put_time_column(out, activity->time_ns);
        put_time_column(out, activity->elapsed_ns);
        put_time_column(out, activity->executing_ns);
        put_time_column(out, activity->sleeping_ns);
    } else {
        put(out, titles[activity->kind]);
        put_time_column(out, activity->time_ns);
        put_char(out, '\t');
        put_signed(out, activity->number);
    }
    put_char(out, '\n');
}

static void write_activities(const struct writing *writing, const struct batch *batch,
                             struct buffer *out)
{
    (void)writing;
    BUFFER_FOR_EACH (const struct activity, activity, &batch->topics[TOPIC_ACTIVITY])
        write_activity(out, activity);
}

static void write_executions(const struct writing *writing, const struct batch *batch,
                             struct buffer *out)
{
    struct prefix prefix = prefix_of(writing->trace, shown_rank(batch->rank));

    BUFFER_FOR_EACH (const struct execution, execution, &batch->topics[TOPIC_EXECUTIONS]) {
        put_label(out, execution->kind->name, flatten);
        put_char(out, '\t');
        put_prefix(out, &prefix);
        put_signed(out, execution->worker);
        put_char(out, '\t');
        put_unsigned(out, execution->size);
        put_char(out, '\t');
        put_hex(out, execution->footprint, 1);
        put_time_column(out, execution->end_ns - execution->begin_ns);
        put_char(out, '\n');
    }
}

static void write_codes(struct writing *writing, struct buffer *out)
{
    put(out, "# Each event code, and how many events have it.\n");
    BUFFER_FOR_EACH (const struct code_count, item, &starpu_facts_of(writing->trace)->code_counts)
        put_format(out, "0x%" PRIx64 "\t%" PRIu64 "\n", item->code, item->count);
}

const struct writer activity_writer = { "activity", "activity.data", TOPIC_BIT(TOPIC_ACTIVITY),
                                        .write = write_activities };
const struct writer executions_writer = { "distrib", "distrib.data", TOPIC_BIT(TOPIC_EXECUTIONS),
                                          .write = write_executions };
const struct writer codes_writer = { "number_events", "number_events.data", TOPIC_BIT(TOPIC_CODES),
                                     .is_on_request = true, .end = write_codes };
