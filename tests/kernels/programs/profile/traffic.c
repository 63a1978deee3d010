/* The frame for the calls in profile_cases.py: four ranks, as C or C++. */
#include <mpi.h>
#include <stddef.h>

#define D MPI_DOUBLE
#define NO_TYPE MPI_DATATYPE_NULL
#define IGNORE MPI_STATUS_IGNORE
#define AT_1(there, elsewhere) (rank == 1 ? (there) : (elsewhere))
#define ARRAYS(Count, Place)                                                                                           \
    Count counts[] = {1, 2, 3, 4}, own[] = {rank + 1, rank + 1, rank + 1, rank + 1}, threes[] = {3, 3, 3, 3};          \
    Count swapped[] = {2, 1};                                                                                          \
    Place places[] = {0, 8, 16, 24}, offsets[] = {0, 64, 128, 192};                                                    \
    MPI_Aint addresses[] = {0, 64};

static double out[4096], in[4096], attached[4096];

int main(int argc, char **argv)
{
    MPI_Comm world = MPI_COMM_WORLD, self = MPI_COMM_SELF, pair, across, shuffled, side, inter, line, ring, skip, comm;
    MPI_Datatype gapped, types[] = {D, D, D, D}, mixed[] = {D, MPI_INT, D, MPI_INT};
    MPI_Request request, receipt, both[2];
    MPI_Message message;
    MPI_File file;
    MPI_Win window;
    int rank, flag, index;
    void *base;

    MPI_Init(&argc, &argv);
    MPI_Pcontrol(0);
    MPI_Comm_rank(world, &rank);
    int right = (rank + 1) % 4, left = (rank + 3) % 4, four = 4, no = 0;
    MPI_Datatype own_type = mixed[rank], own_types[] = {own_type, own_type, own_type, own_type};
    MPI_Buffer_attach(attached, sizeof attached);
    MPI_Type_vector(3, 2, 5, D, &gapped);
    MPI_Type_commit(&gapped);
    MPI_Comm_split(world, rank / 2, -rank, &pair);
    MPI_Comm_split(world, rank % 2, rank, &across);
    /* In the order 0, 2, 1, 3, so that each rank's right neighbour is on the other host. */
    int place = rank % 2 * 2 + rank / 2, next = (place + 1) % 4, previous = (place + 3) % 4;
    MPI_Comm_split(world, 0, place, &shuffled);
    MPI_Comm_split(world, rank > 0, rank, &side);
    MPI_Intercomm_create(side, 0, world, rank == 0, 0, &inter);
    int inter_root = rank == 0 ? 0 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL;
    MPI_Cart_create(world, 1, &four, &no, 0, &line);
    int ends[] = {2, 4, 6, 8}, edges[] = {3, 1, 0, 2, 1, 3, 2, 0}, opposite = rank ^ 2, weight = 1;
    MPI_Graph_create(world, 4, ends, edges, 0, &ring);
    MPI_Dist_graph_create_adjacent(world, 1, &opposite, &weight, 1, &opposite, &weight, MPI_INFO_NULL, 0, &skip);
    MPI_Win_allocate(4096, 8, MPI_INFO_NULL, shuffled, &base, &window);
    MPI_Pcontrol(1);

#include "cases.h"

    MPI_Pcontrol(0);
    MPI_Win_free(&window);
    MPI_Buffer_detach(&base, &index);
    MPI_Type_free(&gapped);
    return MPI_Finalize();
}
