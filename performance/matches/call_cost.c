/* Nanoseconds per MPI call, as "name value" lines: the median of many short batches.
 * The argument is "single", "multiple" (the level of thread support) or "threads" (two of them call at once). */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCHES = 41, REPEATS = 2000 };

struct caller {
    MPI_Comm comm;
    MPI_Request persistent[2];
    double out[4], in[4];
};

static int rank, ranks;
static MPI_Datatype pair;

static void exchange(struct caller *own)
{
    MPI_Request requests[2];
    int peer = ranks - 1 - rank;
    MPI_Irecv(own->in, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(own->out, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void sendrecv(struct caller *own)
{
    int peer = ranks - 1 - rank;
    MPI_Sendrecv(own->out, 1, pair, peer, 0, own->in, 1, pair, peer, 0, own->comm, MPI_STATUS_IGNORE);
}

static void allreduce(struct caller *own)
{
    MPI_Allreduce(own->out, own->in, 1, MPI_DOUBLE, MPI_SUM, own->comm);
}

static void persistent(struct caller *own)
{
    MPI_Startall(2, own->persistent);
    MPI_Waitall(2, own->persistent, MPI_STATUSES_IGNORE);
}

static int ascending(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

static double ns_per_call(void (*work)(struct caller *), int calls, struct caller *own)
{
    double ns[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = MPI_Wtime();
        for (int i = 0; i < REPEATS; i++)
            work(own);
        ns[batch] = (MPI_Wtime() - start) * 1e9 / REPEATS / calls;
    }
    qsort(ns, BATCHES, sizeof *ns, ascending);
    return ns[BATCHES / 2];
}

static void *compete(void *own)
{
    ns_per_call(sendrecv, 1, own);
    return NULL;
}

static void report(const char *name, double ns)
{
    if (rank == 0)
        printf("%s %.2f\n", name, ns);
}

int main(int argc, char **argv)
{
    static struct caller own, other;
    int provided;
    MPI_Init_thread(&argc, &argv, strcmp(argv[1], "single") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Type_contiguous(2, MPI_DOUBLE, &pair);
    MPI_Type_commit(&pair);
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &own.comm);
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &other.comm);
    MPI_Recv_init(own.in, 1, MPI_DOUBLE, ranks - 1 - rank, 0, own.comm, &own.persistent[0]);
    MPI_Send_init(own.out, 1, MPI_DOUBLE, ranks - 1 - rank, 0, own.comm, &own.persistent[1]);

    if (strcmp(argv[1], "threads") == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, compete, &other);
        report("sendrecv", ns_per_call(sendrecv, 1, &own));
        pthread_join(thread, NULL);
    } else {
        report("exchange", ns_per_call(exchange, 3, &own));
        report("sendrecv", ns_per_call(sendrecv, 1, &own));
        report("allreduce", ns_per_call(allreduce, 1, &own));
        report("persistent", ns_per_call(persistent, 2, &own));
    }
    return MPI_Finalize();
}
