#include "trace/model/flow.h"

void timeline_add_transfer(struct buffer *timeline, const struct flow *flow, const char *name,
                           uint32_t rank_index, uint64_t number)
{
    static const uint64_t NO_MESSAGE = 1ULL << 63; /* keeps the id apart from those of messages */
    uint64_t id = NO_MESSAGE | (uint64_t)rank_index << 40 | number;

    TIMELINE_ADD(timeline, struct flow_entry,
                 { flow->from.time_ns, flow->from.track, ENTRY_FLOW_BEGIN }, name, flow->to.time_ns,
                 id, flow->bytes, FLOW_TRANSFER);
    TIMELINE_ADD(timeline, struct flow_entry, { flow->to.time_ns, flow->to.track, ENTRY_FLOW_END },
                 name, flow->from.time_ns, id, flow->bytes, FLOW_TRANSFER);
}
