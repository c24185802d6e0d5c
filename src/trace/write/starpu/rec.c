/* The record files that have one short record for each item of a topic. */
#include "trace/write/starpu/rec.h"

#include "trace/starpu/vocabulary.h"

/* A backslash at the end of a line would join the next line to it. */
const char *rec_escape(const char *at)
{
    if (*at == '\n')
        return "\n+ ";
    if (*at == '\\' && (at[1] == '\n' || at[1] == '\0'))
        return "\\ ";
    return NULL;
}

static void write_datum(struct buffer *out, const struct datum *datum, int rank)
{
    rec_hex(out, "Handle: ", datum->handle);
    rec_signed(out, "HomeNode: ", datum->home_node);
    if (rank != NO_RANK)
        rec_signed(out, "MPIRank: ", rank);
    if (datum->name)
        rec_text(out, "Name: ", datum->name);
    rec_unsigned(out, "Size: ", datum->size);
    if (datum->max_size != -1)
        rec_signed(out, "MaxSize: ", datum->max_size);
    if (datum->description && datum->description->length > 0)
        rec_text(out, "Description: ", datum->description);
    if (datum->parent_handle)
        rec_hex(out, "ParentHandle: ", datum->parent_handle);
    for (int i = 0; i < datum->dimensions; i++) {
        put(out, i ? " " : "Coordinates: ");
        put_signed(out, datum->coordinates[i]);
    }
    if (datum->dimensions > 0)
        put_char(out, '\n');
    if (datum->owner >= 0)
        rec_signed(out, "MPIOwner: ", datum->owner);
    if (datum->mpi_tag >= 0)
        rec_signed(out, "MPITag: ", datum->mpi_tag);
    rec_end(out);
}

static void write_data(const struct writing *writing, const struct batch *batch, struct buffer *out)
{
    (void)writing;
    BUFFER_FOR_EACH (const struct datum, datum, &batch->topics[TOPIC_DATA])
        write_datum(out, datum, shown_rank(batch->rank));
}

static void write_message(struct buffer *out, const struct trace *trace,
                          const struct message *message)
{
    struct prefix sender = prefix_of(trace, message->source);
    struct prefix receiver = prefix_of(trace, message->destination);

    rec_signed(out, "Src: ", message->source);
    rec_signed(out, "Dst: ", message->destination);
    rec_signed(out, "Tag: ", message->tag);
    rec_time(out, "SendTime: ", message->send_ns);
    rec_time(out, "RecvTime: ", message->receive_ns);
    rec_hex(out, "SendHandle: ", message->send->handle);
    rec_hex(out, "RecvHandle: ", message->receive->handle);
    if (message->send->job_before != NO_JOB)
        rec_job(out, "SendJobId: ", &sender, (uint64_t)message->send->job_before);
    if (message->receive->job_after != NO_JOB)
        rec_job(out, "RecvJobId: ", &receiver, (uint64_t)message->receive->job_after);
    rec_unsigned(out, "Size: ", message->size);
    rec_signed(out, "Priority: ", message->send->priority);
    rec_word(out, "Type: ", message_type_name(message->send->type));
    put(out, "SendNumaNodes: ");
    put_bit_numbers(out, message->send->numa_nodes);
    put(out, "\nRecvNumaNodes: ");
    put_bit_numbers(out, message->receive->numa_nodes);
    put_char(out, '\n');
    rec_end(out);
}

static void write_messages(const struct writing *writing, const struct batch *batch,
                           struct buffer *out)
{
    BUFFER_FOR_EACH (const struct message, message, &batch->topics[TOPIC_MESSAGES])
        write_message(out, writing->trace, message);
}

static void write_queue(const struct writing *writing, const struct batch *batch,
                        struct buffer *out)
{
    struct prefix prefix = prefix_of(writing->trace, shown_rank(batch->rank));

    BUFFER_FOR_EACH (const struct queue_move, move, &batch->topics[TOPIC_QUEUE]) {
        rec_word(out, "Type: ", move->is_pop ? "pop" : "push");
        rec_time(out, "Time: ", move->time_ns);
        rec_signed(out, "Priority: ", move->priority);
        if (move->job != NO_JOB)
            rec_job(out, "JobId: ", &prefix, (uint64_t)move->job);
        rec_end(out);
    }
}

static void write_counts(const struct writing *writing, const struct batch *batch,
                         struct buffer *out)
{
    (void)writing;
    BUFFER_FOR_EACH (const struct task_count, count, &batch->topics[TOPIC_COUNTS]) {
        const char *name = papi_code_name(count->papi_code);

        rec_unsigned(out, "JobId: ", count->job);
        if (name)
            rec_word(out, "Event: ", name);
        else
            rec_unsigned(out, "Event: ", count->papi_code);
        rec_signed(out, "Value: ", count->value);
        if (shown_rank(batch->rank) != NO_RANK)
            rec_signed(out, "MPIRank: ", shown_rank(batch->rank));
        rec_end(out);
    }
}

const struct writer data_writer = { "data", "data.rec", TOPIC_BIT(TOPIC_DATA),
                                    .write = write_data };
const struct writer messages_writer = { "comms", "comms.rec", TOPIC_BIT(TOPIC_MESSAGES),
                                        .write = write_messages };
const struct writer queue_writer = { "sched_tasks", "sched_tasks.rec", TOPIC_BIT(TOPIC_QUEUE),
                                     .write = write_queue };
const struct writer counts_writer = { "papi", "papi.rec", TOPIC_BIT(TOPIC_COUNTS),
                                      .write = write_counts };
