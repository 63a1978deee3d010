/* Only arguments that MPI calls significant on this rank are read: the others may hold anything. */
#include "describe.h"

static bool is_in_place(const struct call *call, int buffer)
{
    return (void *)call->arguments[buffer] == MPI_IN_PLACE;
}

/* In an intercommunicator, the root's group names no rank. */
static bool is_on_root_side(const struct call *call, int root)
{
    return call_int(call, root) == MPI_ROOT || call_int(call, root) == MPI_PROC_NULL;
}

static uint64_t own_block(const struct call *call, int counts, int type, int comm)
{
    const struct members *members = call_comm(call, comm);
    return members ? bytes_of(call_count_in(call, counts, members->rank), call_type(call, type)) : 0;
}

static void join(struct call *call, int comm, uint64_t size)
{
    call_joins(call, call_comm(call, comm), size, size);
}

void describe_barrier(struct call *call)
{
    enum { COMM };
    join(call, COMM, 0);
}

void describe_bcast(struct call *call)
{
    enum { BUFFER, COUNT, TYPE, ROOT, COMM };
    join(call, COMM, call_int(call, ROOT) == MPI_PROC_NULL ? 0 : call_bytes(call, COUNT, TYPE));
}

void describe_reduce(struct call *call)
{
    enum { BUFFER, IN_BUFFER, COUNT, TYPE, OPERATION, ROOT, COMM };
    join(call, COMM, call_int(call, ROOT) == MPI_PROC_NULL ? 0 : call_bytes(call, COUNT, TYPE));
}

void describe_allreduce(struct call *call)
{
    enum { BUFFER, IN_BUFFER, COUNT, TYPE, OPERATION, COMM };
    join(call, COMM, call_bytes(call, COUNT, TYPE));
}

void describe_reduce_scatter(struct call *call)
{
    enum { BUFFER, IN_BUFFER, COUNTS, TYPE, OPERATION, COMM };
    join(call, COMM, own_block(call, COUNTS, TYPE, COMM));
}

void describe_gather(struct call *call)
{
    enum { BUFFER, COUNT, TYPE, IN_BUFFER, IN_COUNT, IN_TYPE, ROOT, COMM };
    join(call, COMM,
         is_on_root_side(call, ROOT) ? 0
         : is_in_place(call, BUFFER) ? call_bytes(call, IN_COUNT, IN_TYPE)
                                     : call_bytes(call, COUNT, TYPE));
}

void describe_gatherv(struct call *call)
{
    enum { BUFFER, COUNT, TYPE, IN_BUFFER, IN_COUNTS, IN_PLACES, IN_TYPE, ROOT, COMM };
    join(call, COMM,
         is_on_root_side(call, ROOT) ? 0
         : is_in_place(call, BUFFER) ? own_block(call, IN_COUNTS, IN_TYPE, COMM)
                                     : call_bytes(call, COUNT, TYPE));
}

void describe_scatter(struct call *call)
{
    enum { BUFFER, COUNT, TYPE, IN_BUFFER, IN_COUNT, IN_TYPE, ROOT, COMM };
    join(call, COMM,
         is_on_root_side(call, ROOT)    ? 0
         : is_in_place(call, IN_BUFFER) ? call_bytes(call, COUNT, TYPE)
                                        : call_bytes(call, IN_COUNT, IN_TYPE));
}

void describe_scatterv(struct call *call)
{
    enum { BUFFER, COUNTS, PLACES, TYPE, IN_BUFFER, IN_COUNT, IN_TYPE, ROOT, COMM };
    join(call, COMM,
         is_on_root_side(call, ROOT)    ? 0
         : is_in_place(call, IN_BUFFER) ? own_block(call, COUNTS, TYPE, COMM)
                                        : call_bytes(call, IN_COUNT, IN_TYPE));
}

void describe_allgather(struct call *call)
{
    enum { BUFFER, COUNT, TYPE, IN_BUFFER, IN_COUNT, IN_TYPE, COMM };
    join(call, COMM, is_in_place(call, BUFFER) ? call_bytes(call, IN_COUNT, IN_TYPE) : call_bytes(call, COUNT, TYPE));
}

void describe_allgatherv(struct call *call)
{
    enum { BUFFER, COUNT, TYPE, IN_BUFFER, IN_COUNTS, IN_PLACES, IN_TYPE, COMM };
    join(call, COMM,
         is_in_place(call, BUFFER) ? own_block(call, IN_COUNTS, IN_TYPE, COMM) : call_bytes(call, COUNT, TYPE));
}

static void join_with_blocks(struct call *call, bool has_many_types)
{
    enum { BUFFER, COUNTS, PLACES, TYPES, IN_BUFFER, IN_COUNTS, IN_PLACES, IN_TYPES, COMM };
    struct members *members = call_comm(call, COMM);
    if (!members)
        return;
    int counts = is_in_place(call, BUFFER) ? IN_COUNTS : COUNTS, types = is_in_place(call, BUFFER) ? IN_TYPES : TYPES;
    uint64_t bytes = 0;
    MPI_Count elements = 0;
    for (int i = 0; i < members->peers; i++) {
        if (has_many_types)
            bytes += bytes_of(call_count_in(call, counts, i), call_type_in(call, types, i));
        else
            elements += call_count_in(call, counts, i);
    }
    bytes += bytes_of(elements, call_type(call, types));
    call_joins(call, members, bytes / (uint64_t)members->peers, bytes);
}

void describe_alltoallv(struct call *call)
{
    join_with_blocks(call, false);
}

void describe_alltoallw(struct call *call)
{
    join_with_blocks(call, true);
}
