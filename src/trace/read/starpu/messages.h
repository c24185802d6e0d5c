/* What StarPU's files say of the messages that were matched. */
#pragma once

#include "trace/read/starpu/rank.h"

/* A number for the message of which `end`, one of `rank`'s, is an end. */
uint64_t message_id(const struct trace_file *files, const struct rank *rank,
                    const struct message_end *end);

/* Adds the steps of the rank's outgoing or incoming bandwidth to its batch. */
void messages_emit_rates(struct starpu_rank *rank, bool is_outgoing);

/* All messages, in the order in which they leave. */
struct message_list {
    const struct trace *trace;
    const struct trace_file *files;
    struct buffer departures;
    size_t next;
};

void message_list_init(struct message_list *list, const struct trace *trace,
                       const struct trace_file *files);
enum batch_status message_list_fill(struct message_list *list, struct batch *batch);
void message_list_free(struct message_list *list);
