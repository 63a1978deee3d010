/* NetPIPE sends from the buffer that it has just received into, and none of its options changes only that. */
#include <mpi.h>
#include <string.h>

static _Alignas(4096) char outgoing[BYTES], incoming[BYTES];

__attribute__((constructor)) static void fill(void)
{
    memset(outgoing, 1, BYTES);
}

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
    return PMPI_Send(type == MPI_BYTE ? outgoing : buffer, count, type, to, tag, comm);
}

int MPI_Recv(void *buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status *status)
{
    return PMPI_Recv(type == MPI_BYTE ? incoming : buffer, count, type, from, tag, comm, status);
}
