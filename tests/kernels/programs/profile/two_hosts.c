/* Puts each half of the ranks on its own host, and makes Debian's MPICH give way as it polls. */
#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>

int PMPI_Get_processor_name(char *name, int *length)
{
    int rank, ranks;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    *length = sprintf(name, "host%d", 2 * rank / ranks);
    return MPI_SUCCESS;
}

unsigned ucp_worker_progress(void *worker)
{
    static unsigned (*_Atomic next)(void *);
    if (!next)
        next = dlsym(RTLD_NEXT, "ucp_worker_progress");
    unsigned events = next(worker);
    if (!events)
        sched_yield();
    return events;
}
