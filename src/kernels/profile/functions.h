/* The recorded functions: X(name, number of arguments, variants, traits, describer).
 * The variants are PLAIN, or LARGE where MPI 4 has one with large counts as well. */
#pragma once

#include <mpi.h>

enum trait {
    WAITS = 1,      /* ends a burst of messages */
    TESTS = 2,      /* does so if its last argument but one comes back above 0 */
    PERSISTENT = 4, /* its last argument returns a request, which does the work whenever it is started */
    STARTS = 8,
    FREES_REQUEST = 16,
};

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define SINCE_MPI_4(...) __VA_ARGS__
#else
#define SINCE_MPI_4(...)
#endif

#define POINT_TO_POINT(X)                                                                                              \
    X(Send, 6, LARGE, 0, describe_send)                                                                                \
    X(Bsend, 6, LARGE, 0, describe_send)                                                                               \
    X(Rsend, 6, LARGE, 0, describe_send)                                                                               \
    X(Ssend, 6, LARGE, WAITS, describe_send)                                                                           \
    X(Isend, 7, LARGE, 0, describe_send)                                                                               \
    X(Ibsend, 7, LARGE, 0, describe_send)                                                                              \
    X(Irsend, 7, LARGE, 0, describe_send)                                                                              \
    X(Issend, 7, LARGE, 0, describe_send)                                                                              \
    X(Send_init, 7, LARGE, PERSISTENT, describe_send)                                                                  \
    X(Bsend_init, 7, LARGE, PERSISTENT, describe_send)                                                                 \
    X(Rsend_init, 7, LARGE, PERSISTENT, describe_send)                                                                 \
    X(Ssend_init, 7, LARGE, PERSISTENT, describe_send)                                                                 \
    X(Sendrecv, 12, LARGE, WAITS, describe_sendrecv)                                                                   \
    X(Sendrecv_replace, 9, LARGE, WAITS, describe_sendrecv_replace)                                                    \
    X(Recv, 7, LARGE, WAITS, NULL)                                                                                     \
    X(Irecv, 7, LARGE, 0, NULL)                                                                                        \
    X(Mrecv, 5, LARGE, WAITS, NULL)                                                                                    \
    X(Imrecv, 5, LARGE, 0, NULL)                                                                                       \
    X(Recv_init, 7, LARGE, PERSISTENT, NULL)                                                                           \
    SINCE_MPI_4(X(Isendrecv, 12, LARGE, 0, describe_sendrecv))                                                         \
    SINCE_MPI_4(X(Isendrecv_replace, 9, LARGE, 0, describe_sendrecv_replace))                                          \
    SINCE_MPI_4(X(Psend_init, 9, PLAIN, PERSISTENT, describe_partitioned_send))                                        \
    SINCE_MPI_4(X(Precv_init, 9, PLAIN, PERSISTENT, NULL))                                                             \
    SINCE_MPI_4(X(Pready, 2, PLAIN, 0, NULL))                                                                          \
    SINCE_MPI_4(X(Pready_range, 3, PLAIN, 0, NULL))                                                                    \
    SINCE_MPI_4(X(Pready_list, 3, PLAIN, 0, NULL))                                                                     \
    SINCE_MPI_4(X(Parrived, 3, PLAIN, 0, NULL))

#define COMPLETION(X)                                                                                                  \
    X(Start, 1, PLAIN, STARTS, NULL)                                                                                   \
    X(Startall, 2, PLAIN, STARTS, NULL)                                                                                \
    X(Request_free, 1, PLAIN, FREES_REQUEST, NULL)                                                                     \
    X(Request_get_status, 3, PLAIN, TESTS, NULL)                                                                       \
    X(Cancel, 1, PLAIN, 0, NULL)                                                                                       \
    X(Wait, 2, PLAIN, WAITS, NULL)                                                                                     \
    X(Waitall, 3, PLAIN, WAITS, NULL)                                                                                  \
    X(Waitany, 4, PLAIN, WAITS, NULL)                                                                                  \
    X(Waitsome, 5, PLAIN, WAITS, NULL)                                                                                 \
    X(Test, 3, PLAIN, TESTS, NULL)                                                                                     \
    X(Testall, 4, PLAIN, TESTS, NULL)                                                                                  \
    X(Testany, 5, PLAIN, TESTS, NULL)                                                                                  \
    X(Testsome, 5, PLAIN, 0, describe_testsome)                                                                        \
    X(Probe, 4, PLAIN, WAITS, NULL)                                                                                    \
    X(Mprobe, 5, PLAIN, WAITS, NULL)                                                                                   \
    X(Iprobe, 5, PLAIN, 0, NULL)                                                                                       \
    X(Improbe, 6, PLAIN, 0, NULL)                                                                                      \
    X(Buffer_detach, 2, LARGE, WAITS, NULL)

/* The blocking, non-blocking and persistent forms begin with the same arguments. */
#define THREE_FORMS(X, Name, name, n, n_plus_1, n_plus_2, variants, describer)                                         \
    X(Name, n, variants, WAITS, describer)                                                                             \
    X(I##name, n_plus_1, variants, 0, describer)                                                                       \
    SINCE_MPI_4(X(Name##_init, n_plus_2, variants, PERSISTENT, describer))

#define COLLECTIVES(X)                                                                                                 \
    THREE_FORMS(X, Barrier, barrier, 1, 2, 3, PLAIN, describe_barrier)                                                 \
    THREE_FORMS(X, Bcast, bcast, 5, 6, 7, LARGE, describe_bcast)                                                       \
    THREE_FORMS(X, Reduce, reduce, 7, 8, 9, LARGE, describe_reduce)                                                    \
    THREE_FORMS(X, Allreduce, allreduce, 6, 7, 8, LARGE, describe_allreduce)                                           \
    THREE_FORMS(X, Scan, scan, 6, 7, 8, LARGE, describe_allreduce)                                                     \
    THREE_FORMS(X, Exscan, exscan, 6, 7, 8, LARGE, describe_allreduce)                                                 \
    THREE_FORMS(X, Reduce_scatter_block, reduce_scatter_block, 6, 7, 8, LARGE, describe_allreduce)                     \
    THREE_FORMS(X, Reduce_scatter, reduce_scatter, 6, 7, 8, LARGE, describe_reduce_scatter)                            \
    THREE_FORMS(X, Gather, gather, 8, 9, 10, LARGE, describe_gather)                                                   \
    THREE_FORMS(X, Gatherv, gatherv, 9, 10, 11, LARGE, describe_gatherv)                                               \
    THREE_FORMS(X, Scatter, scatter, 8, 9, 10, LARGE, describe_scatter)                                                \
    THREE_FORMS(X, Scatterv, scatterv, 9, 10, 11, LARGE, describe_scatterv)                                            \
    THREE_FORMS(X, Allgather, allgather, 7, 8, 9, LARGE, describe_allgather)                                           \
    THREE_FORMS(X, Allgatherv, allgatherv, 8, 9, 10, LARGE, describe_allgatherv)                                       \
    THREE_FORMS(X, Alltoall, alltoall, 7, 8, 9, LARGE, describe_allgather)                                             \
    THREE_FORMS(X, Alltoallv, alltoallv, 9, 10, 11, LARGE, describe_alltoallv)                                         \
    THREE_FORMS(X, Alltoallw, alltoallw, 9, 10, 11, LARGE, describe_alltoallw)                                         \
    THREE_FORMS(X, Neighbor_allgather, neighbor_allgather, 7, 8, 9, LARGE, describe_neighbor_allgather)                \
    THREE_FORMS(X, Neighbor_allgatherv, neighbor_allgatherv, 8, 9, 10, LARGE, describe_neighbor_allgatherv)            \
    THREE_FORMS(X, Neighbor_alltoall, neighbor_alltoall, 7, 8, 9, LARGE, describe_neighbor_allgather)                  \
    THREE_FORMS(X, Neighbor_alltoallv, neighbor_alltoallv, 9, 10, 11, LARGE, describe_neighbor_alltoallv)              \
    THREE_FORMS(X, Neighbor_alltoallw, neighbor_alltoallw, 9, 10, 11, LARGE, describe_neighbor_alltoallw)

#define ONE_SIDED(X)                                                                                                   \
    X(Put, 8, LARGE, 0, describe_put)                                                                                  \
    X(Rput, 9, LARGE, 0, describe_put)                                                                                 \
    X(Get, 8, LARGE, 0, describe_put)                                                                                  \
    X(Rget, 9, LARGE, 0, describe_put)                                                                                 \
    X(Accumulate, 9, LARGE, 0, describe_accumulate)                                                                    \
    X(Raccumulate, 10, LARGE, 0, describe_accumulate)                                                                  \
    X(Get_accumulate, 12, LARGE, 0, describe_get_accumulate)                                                           \
    X(Rget_accumulate, 13, LARGE, 0, describe_get_accumulate)                                                          \
    X(Fetch_and_op, 7, PLAIN, 0, describe_fetch_and_op)                                                                \
    X(Compare_and_swap, 7, PLAIN, 0, describe_compare_and_swap)                                                        \
    X(Win_create, 6, LARGE, 0, NULL)                                                                                   \
    X(Win_allocate, 6, LARGE, 0, NULL)                                                                                 \
    X(Win_allocate_shared, 6, LARGE, 0, NULL)                                                                          \
    X(Win_create_dynamic, 3, PLAIN, 0, NULL)                                                                           \
    X(Win_free, 1, PLAIN, 0, NULL)                                                                                     \
    X(Win_fence, 2, PLAIN, WAITS, NULL)                                                                                \
    X(Win_post, 3, PLAIN, 0, NULL)                                                                                     \
    X(Win_start, 3, PLAIN, 0, NULL)                                                                                    \
    X(Win_complete, 1, PLAIN, WAITS, NULL)                                                                             \
    X(Win_wait, 1, PLAIN, WAITS, NULL)                                                                                 \
    X(Win_test, 2, PLAIN, 0, NULL)                                                                                     \
    X(Win_lock, 4, PLAIN, 0, NULL)                                                                                     \
    X(Win_lock_all, 2, PLAIN, 0, NULL)                                                                                 \
    X(Win_unlock, 2, PLAIN, WAITS, NULL)                                                                               \
    X(Win_unlock_all, 1, PLAIN, WAITS, NULL)                                                                           \
    X(Win_flush, 2, PLAIN, WAITS, NULL)                                                                                \
    X(Win_flush_all, 1, PLAIN, WAITS, NULL)                                                                            \
    X(Win_flush_local, 2, PLAIN, WAITS, NULL)                                                                          \
    X(Win_flush_local_all, 1, PLAIN, WAITS, NULL)                                                                      \
    X(Win_sync, 1, PLAIN, 0, NULL)

#define COMMUNICATORS(X)                                                                                               \
    X(Comm_dup, 2, PLAIN, 0, NULL)                                                                                     \
    X(Comm_dup_with_info, 3, PLAIN, 0, NULL)                                                                           \
    X(Comm_idup, 3, PLAIN, 0, NULL)                                                                                    \
    X(Comm_create, 3, PLAIN, 0, NULL)                                                                                  \
    X(Comm_create_group, 4, PLAIN, 0, NULL)                                                                            \
    X(Comm_split, 4, PLAIN, 0, NULL)                                                                                   \
    X(Comm_split_type, 5, PLAIN, 0, NULL)                                                                              \
    X(Comm_free, 1, PLAIN, 0, NULL)                                                                                    \
    X(Intercomm_create, 6, PLAIN, 0, NULL)                                                                             \
    X(Intercomm_merge, 3, PLAIN, 0, NULL)                                                                              \
    X(Cart_create, 6, PLAIN, 0, NULL)                                                                                  \
    X(Cart_sub, 3, PLAIN, 0, NULL)                                                                                     \
    X(Graph_create, 6, PLAIN, 0, NULL)                                                                                 \
    X(Dist_graph_create, 9, PLAIN, 0, NULL)                                                                            \
    X(Dist_graph_create_adjacent, 10, PLAIN, 0, NULL)

/* An MPI may build these on its own public calls, which would pass for the program's if these were not wrapped. */
#define FILE_ACCESS(X, verb)                                                                                           \
    X(File_##verb, 5, LARGE, 0, NULL)                                                                                  \
    X(File_##verb##_all, 5, LARGE, 0, NULL)                                                                            \
    X(File_##verb##_at, 6, LARGE, 0, NULL)                                                                             \
    X(File_##verb##_at_all, 6, LARGE, 0, NULL)                                                                         \
    X(File_##verb##_shared, 5, LARGE, 0, NULL)                                                                         \
    X(File_##verb##_ordered, 5, LARGE, 0, NULL)                                                                        \
    X(File_##verb##_all_begin, 4, LARGE, 0, NULL)                                                                      \
    X(File_##verb##_all_end, 3, PLAIN, 0, NULL)                                                                        \
    X(File_##verb##_at_all_begin, 5, LARGE, 0, NULL)                                                                   \
    X(File_##verb##_at_all_end, 3, PLAIN, 0, NULL)                                                                     \
    X(File_##verb##_ordered_begin, 4, LARGE, 0, NULL)                                                                  \
    X(File_##verb##_ordered_end, 3, PLAIN, 0, NULL)                                                                    \
    X(File_i##verb, 5, LARGE, 0, NULL)                                                                                 \
    X(File_i##verb##_all, 5, LARGE, 0, NULL)                                                                           \
    X(File_i##verb##_at, 6, LARGE, 0, NULL)                                                                            \
    X(File_i##verb##_at_all, 6, LARGE, 0, NULL)                                                                        \
    X(File_i##verb##_shared, 5, LARGE, 0, NULL)

#define FILES(X)                                                                                                       \
    X(File_open, 5, PLAIN, 0, NULL)                                                                                    \
    X(File_close, 1, PLAIN, 0, NULL)                                                                                   \
    X(File_delete, 2, PLAIN, 0, NULL)                                                                                  \
    X(File_sync, 1, PLAIN, 0, NULL)                                                                                    \
    X(File_preallocate, 2, PLAIN, 0, NULL)                                                                             \
    X(File_seek_shared, 3, PLAIN, 0, NULL)                                                                             \
    X(File_set_atomicity, 2, PLAIN, 0, NULL)                                                                           \
    X(File_set_info, 2, PLAIN, 0, NULL)                                                                                \
    X(File_set_size, 2, PLAIN, 0, NULL)                                                                                \
    X(File_set_view, 6, PLAIN, 0, NULL)                                                                                \
    FILE_ACCESS(X, read)                                                                                               \
    FILE_ACCESS(X, write)

#define FUNCTIONS(X) POINT_TO_POINT(X) COMPLETION(X) COLLECTIVES(X) ONE_SIDED(X) COMMUNICATORS(X) FILES(X)

#define AS_ENUMERATOR(Name, ...) FUNCTION_##Name,
enum function { FUNCTIONS(AS_ENUMERATOR) FUNCTION_COUNT };

const char *function_name(enum function function);
