/* Describers read from a call's arguments what it sends. Each names the arguments by position, as far as needed. */
#pragma once

#include "call.h"

typedef void describer(struct call *call);

describer describe_send, describe_sendrecv, describe_sendrecv_replace, describe_partitioned_send, describe_testsome;
describer describe_put, describe_accumulate, describe_get_accumulate, describe_fetch_and_op, describe_compare_and_swap;
describer describe_neighbor_allgather, describe_neighbor_allgatherv, describe_neighbor_alltoallv,
    describe_neighbor_alltoallw;

describer describe_barrier, describe_bcast, describe_reduce, describe_allreduce, describe_reduce_scatter;
describer describe_gather, describe_gatherv, describe_scatter, describe_scatterv;
describer describe_allgather, describe_allgatherv, describe_alltoallv, describe_alltoallw;
