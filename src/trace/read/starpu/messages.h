/* Pairs the sends and receives of all ranks. */
#pragma once

#include "trace/model/trace.h"
#include "trace/read/starpu/run.h"

struct send {
    struct message message; /* `receive.rank` is the destination */
    struct cargo cargo;
    uint32_t track;
    struct port *source, *target;
};

struct receipt {
    struct message_end end;
    int64_t tag;
    int source; /* negative for any */
    uint32_t track;
    struct receipt *next; /* with the same source, destination and tag */
};

struct messages {
    struct buffer sends, receipts; /* by rank, then as in the file */

    /* From messages_match() */
    struct arena arena;
    struct id_map channels, ports;
    struct buffer departures, arrivals;
    size_t departed, arrived;
    uint64_t unreceived_count, unsent_count, cut_off_count, reversed_count;
};

void messages_match(struct messages *messages, const struct run *run);

/* Adds the next of them to the batch, in time order. False if none is left. */
bool messages_fill(struct messages *messages, struct batch *batch);

void messages_report(const struct messages *messages);
void messages_free(struct messages *messages);
