#include "layout.h"

#include <stdlib.h>

#include "digest.h"

struct layout layout;

static MPI_Comm ranks_of_this_node(void)
{
    char name[MPI_MAX_PROCESSOR_NAME + 1] = "";
    int length;
    MPI_Comm sharing, node;
    mpi.Get_processor_name(name, &length);
    mpi.Comm_split_type(layout.all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &sharing);
    mpi.Comm_split(sharing, digest_of(name), 0, &node);
    mpi.Comm_free(&sharing);
    return node;
}

bool layout_open(void)
{
    int threading;
    mpi.Query_thread(&threading);
    layout.is_concurrent = threading == MPI_THREAD_MULTIPLE;
    /* Now, since a later copy would run the program's attribute callbacks. */
    mpi.Comm_dup(mpi.world, &layout.all);
    mpi.Comm_group(mpi.world, &layout.world_group);
    mpi.Comm_rank(layout.all, &layout.rank);
    mpi.Comm_size(layout.all, &layout.ranks);
    layout.node = ranks_of_this_node();
    mpi.Comm_size(layout.node, &layout.ppn);

    layout.leaders = calloc((size_t)layout.ranks, sizeof *layout.leaders);
    int has_memory = layout.leaders != NULL, all_have, leader = layout.rank;
    mpi.Allreduce(&has_memory, &all_have, 1, MPI_INT, MPI_MIN, layout.all);
    if (!all_have)
        return false;
    mpi.Bcast(&leader, 1, MPI_INT, 0, layout.node);
    mpi.Allgather(&leader, 1, MPI_INT, layout.leaders, 1, MPI_INT, layout.all);
    for (int rank = 0; rank < layout.ranks; rank++)
        layout.nodes += layout.leaders[rank] == rank;
    return true;
}

void layout_close(void)
{
    mpi.Group_free(&layout.world_group);
    mpi.Comm_free(&layout.node);
    mpi.Comm_free(&layout.all);
}
