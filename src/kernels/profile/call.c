#include "call.h"

#include "requests.h"

_Thread_local int call_depth;

void call_sends(struct call *call, struct members *members, int peer, uint64_t bytes)
{
    if (!members || peer < 0 || peer >= members->peers)
        return;
    int world_rank = members_world_rank(members, peer);
    if (call->is_persistent) {
        plan_add_message(&call->plan, world_rank, bytes);
        return;
    }
    call->outcome.bytes += bytes;
    tally_message(call->outcome.function, world_rank, bytes);
}

void call_joins(struct call *call, struct members *members, uint64_t size, uint64_t bytes)
{
    if (!members)
        return;
    uint64_t key = key_of(ROW_COLLECTIVE, call->outcome.function, members->ranks, members_nodes(members), size);
    if (call->is_persistent) {
        plan_set_collective(call->plan, key, size, bytes);
        return;
    }
    call->outcome.bytes = bytes;
    call->outcome.collective_key = key;
    call->outcome.collective_size = size;
}
