/* Finds the program's MPI at run time. The library links none: so it brings no second MPI into a program, and nothing
 * into a shell. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

typedef void (*any_function)(void);

#define NEEDED_FUNCTIONS(X)                                                                                            \
    X(Allgather) X(Allreduce) X(Barrier) X(Bcast) X(Cart_shift) X(Cartdim_get) X(Comm_create_keyval) X(Comm_dup)       \
    X(Comm_free) X(Comm_get_attr) X(Comm_group) X(Comm_rank) X(Comm_remote_group) X(Comm_remote_size) X(Comm_set_attr) \
    X(Comm_size) X(Comm_split) X(Comm_split_type) X(Comm_test_inter) X(Dist_graph_neighbors)                           \
    X(Dist_graph_neighbors_count) X(Get_count) X(Get_library_version) X(Get_processor_name) X(Graph_neighbors)         \
    X(Graph_neighbors_count) X(Group_free) X(Group_size) X(Group_translate_ranks) X(Query_thread) X(Recv) X(Reduce)    \
    X(Send) X(Topo_test) X(Type_size_x) X(Win_create_keyval) X(Win_get_attr) X(Win_get_group) X(Win_set_attr)

#define AS_POINTER(Name) __typeof__(PMPI_##Name) *Name;
/* The MPI's own functions, past every wrapper. */
extern struct mpi {
    NEEDED_FUNCTIONS(AS_POINTER)
    MPI_Comm world;
    char version[128];
} mpi;

/* Fills `mpi`. False, with a warning, if the program's MPI is not of the kind that the library was built for. */
bool binding_open(void);
/* What the program would have called without this library. */
any_function binding_next(const char *name);
/* The file of another tool that gets the program's calls first, or NULL. */
const char *binding_earlier_tool(void);
void *binding_object(const char *name);

/* Open MPI's predefined handles are the addresses of its variables. */
#ifdef OMPI_PREDEFINED_GLOBAL
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)binding_object(#global))
#endif
