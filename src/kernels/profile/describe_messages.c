#include "describe.h"

static void send_in_comm(struct call *call, int comm)
{
    enum { BUFFER, COUNT, TYPE, PEER };
    call_sends(call, call_comm(call, comm), call_int(call, PEER), call_bytes(call, COUNT, TYPE));
}

void describe_send(struct call *call)
{
    enum { BUFFER, COUNT, TYPE, PEER, TAG, COMM };
    send_in_comm(call, COMM);
}

void describe_sendrecv(struct call *call)
{
    enum { BUFFER, COUNT, TYPE, PEER, TAG, IN_BUFFER, IN_COUNT, IN_TYPE, SOURCE, IN_TAG, COMM };
    send_in_comm(call, COMM);
}

void describe_sendrecv_replace(struct call *call)
{
    enum { BUFFER, COUNT, TYPE, PEER, TAG, SOURCE, IN_TAG, COMM };
    send_in_comm(call, COMM);
}

void describe_partitioned_send(struct call *call)
{
    enum { BUFFER, PARTITIONS, COUNT, TYPE, PEER, TAG, COMM };
    uint64_t bytes = bytes_of(call_int(call, PARTITIONS) * (MPI_Count)call->arguments[COUNT], call_type(call, TYPE));
    call_sends(call, call_comm(call, COMM), call_int(call, PEER), bytes);
}

void describe_testsome(struct call *call)
{
    enum { COUNT, REQUESTS, COMPLETED };
    call->outcome.has_waited = *(const int *)call->arguments[COMPLETED] > 0;
}

static void send_in_window(struct call *call, int window, int peer, uint64_t bytes)
{
    call_sends(call, members_of_window((MPI_Win)call->arguments[window]), call_int(call, peer), bytes);
}

void describe_put(struct call *call)
{
    enum { BUFFER, COUNT, TYPE, PEER, PLACE, PEER_COUNT, PEER_TYPE, WINDOW };
    send_in_window(call, WINDOW, PEER, call_bytes(call, COUNT, TYPE));
}

void describe_accumulate(struct call *call)
{
    enum { BUFFER, COUNT, TYPE, PEER, PLACE, PEER_COUNT, PEER_TYPE, OPERATION, WINDOW };
    send_in_window(call, WINDOW, PEER, call_bytes(call, COUNT, TYPE));
}

void describe_get_accumulate(struct call *call)
{
    /* With MPI_NO_OP the first three mean nothing. */
    enum { BUFFER, COUNT, TYPE, IN_BUFFER, IN_COUNT, IN_TYPE, PEER, PLACE, PEER_COUNT, PEER_TYPE, OPERATION, WINDOW };
    send_in_window(call, WINDOW, PEER, call_bytes(call, PEER_COUNT, PEER_TYPE));
}

void describe_fetch_and_op(struct call *call)
{
    enum { BUFFER, IN_BUFFER, TYPE, PEER, PLACE, OPERATION, WINDOW };
    send_in_window(call, WINDOW, PEER, bytes_of(1, call_type(call, TYPE)));
}

void describe_compare_and_swap(struct call *call)
{
    enum { BUFFER, EXPECTED, IN_BUFFER, TYPE, PEER, PLACE, WINDOW };
    send_in_window(call, WINDOW, PEER, bytes_of(1, call_type(call, TYPE)));
}

static void send_to_each_neighbour(struct call *call, int comm)
{
    enum { BUFFER, COUNT, TYPE };
    struct members *members = call_comm(call, comm);
    for (int i = 0; members && i < members->neighbour_count; i++)
        call_sends(call, members, members->neighbours[i], call_bytes(call, COUNT, TYPE));
}

void describe_neighbor_allgather(struct call *call)
{
    enum { BUFFER, COUNT, TYPE, IN_BUFFER, IN_COUNT, IN_TYPE, COMM };
    send_to_each_neighbour(call, COMM);
}

void describe_neighbor_allgatherv(struct call *call)
{
    enum { BUFFER, COUNT, TYPE, IN_BUFFER, IN_COUNTS, IN_PLACES, IN_TYPE, COMM };
    send_to_each_neighbour(call, COMM);
}

static void send_blocks_to_neighbours(struct call *call, bool has_many_types)
{
    enum { BUFFER, COUNTS, PLACES, TYPES, IN_BUFFER, IN_COUNTS, IN_PLACES, IN_TYPES, COMM };
    struct members *members = call_comm(call, COMM);
    for (int i = 0; members && i < members->neighbour_count; i++) {
        if (members->neighbours[i] == MPI_PROC_NULL)
            continue;
        MPI_Datatype type = has_many_types ? call_type_in(call, TYPES, i) : call_type(call, TYPES);
        call_sends(call, members, members->neighbours[i], bytes_of(call_count_in(call, COUNTS, i), type));
    }
}

void describe_neighbor_alltoallv(struct call *call)
{
    send_blocks_to_neighbours(call, false);
}

void describe_neighbor_alltoallw(struct call *call)
{
    send_blocks_to_neighbours(call, true);
}
