/* Things that programs do, one for each first argument. */
#include <locale.h>
#include <malloc.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 25, CALLS = 200, PAGES = 2000 };

static int rank, ranks;
static MPI_Comm shared;
static pthread_barrier_t gate;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static void *talk(void *tag)
{
    char out[16] = "", in[16];
    MPI_Request requests[2];
    int own = (int)(size_t)tag;
    MPI_Recv_init(in, 16, MPI_CHAR, rank, own, shared, &requests[0]);
    MPI_Send_init(out, 16, MPI_CHAR, rank, own, shared, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, (MPI_Status[2]){0});
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    for (int i = 0; i < CALLS; i++)
        MPI_Sendrecv(out, 8, MPI_CHAR, rank, own, in, 8, MPI_CHAR, rank, own, shared, MPI_STATUS_IGNORE);
    return NULL;
}

static void in_threads(void *(*work)(void *), size_t count)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void rounds_of(int rounds, size_t threads)
{
    for (int i = 0; i < rounds; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &shared);
        in_threads(talk, threads);
        MPI_Barrier(shared);
        MPI_Comm_free(&shared);
    }
}

static void memory(void)
{
    for (int i = 0; i < 2; i++) {
        rounds_of(i ? 2000 : 100, 1);
        struct mallinfo2 heap = mallinfo2();
        printf("heap %zu\n", heap.uordblks + heap.hblkhd);
    }
}

/* More requests and more sizes than the tables begin with, or than one message of the report's gathering holds. */
static void plenty(void)
{
    static MPI_Request requests[1000];
    static char buffer[1];
    for (int i = 0; i < 1000; i++)
        MPI_Send_init(buffer, 1, MPI_CHAR, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[i]);
    MPI_Startall(1000, requests);
    for (int i = 0; i < 1000; i++) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        MPI_Request_free(&requests[i]);
    }
    /* Alone, a rank has nothing to copy. */
    for (int bits = 0; bits <= 30; bits++) {
        MPI_Bcast(buffer, 1 << bits, MPI_DOUBLE, 0, MPI_COMM_SELF);
        MPI_Allreduce(MPI_IN_PLACE, buffer, 1 << bits, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
        MPI_Reduce(MPI_IN_PLACE, buffer, 1 << bits, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_SELF);
    }
}

/* In each step rank 0 sleeps for 20 ms and then sends three messages, for which rank 1 waits. */
static void steps(void)
{
    MPI_Request requests[3];
    int values[3] = {0};
    MPI_Bcast(values, 1, MPI_INT, 0, MPI_COMM_WORLD);
    usleep(20000);
    double before = now(), inside = 0;
    for (int step = 0; step < 4; step++) {
        MPI_Pcontrol(100);
        double start = now();
        if (rank == 0)
            usleep(20000);
        for (int i = 0; i < 3; i++)
            if (rank == 0)
                MPI_Isend(&values[i], 1, MPI_INT, 1, i, MPI_COMM_WORLD, &requests[i]);
            else
                MPI_Irecv(&values[i], 1, MPI_INT, 0, i, MPI_COMM_WORLD, &requests[i]);
        MPI_Waitall(3, requests, (MPI_Status[3]){0});
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Pcontrol(2);
        inside += now() - start;
        MPI_Pcontrol(0);
        MPI_Bcast(values, 1, MPI_INT, 0, MPI_COMM_WORLD);
        start = now();
        usleep(20000);
        before += now() - start;
    }
    printf("between %.9f %.9f\n", inside, now() - before);
}

static void *touch_pages(void *unused)
{
    size_t page = (size_t)getpagesize();
    volatile char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, PAGES * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < PAGES; i++)
        memory[i * page] = 1;
    munmap((void *)memory, PAGES * page);
    return unused;
}

static void *touch_when_told(void *unused)
{
    pthread_barrier_wait(&gate);
    return touch_pages(unused);
}

/* Four lots in the window: by this thread, one that is older than MPI_Init, and two new ones. */
static void pages(pthread_t early)
{
    touch_pages(NULL);
    MPI_Pcontrol(100);
    touch_pages(NULL);
    pthread_barrier_wait(&gate);
    pthread_join(early, NULL);
    MPI_Pcontrol(0);
    touch_pages(NULL);
    MPI_Pcontrol(1);
    in_threads(touch_pages, 2);
}

static int awkward(void)
{
    int sum, class;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Error_class(MPI_Send(&rank, 1, MPI_INT, ranks, 0, MPI_COMM_WORLD), &class);
    MPI_Allreduce(&ranks, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("refused %d, sum %d", class == MPI_ERR_RANK, sum);
    return chdir("/") == 0 ? 7 : 1;
}

int main(int argc, char **argv)
{
#define IS(habit) (strcmp(argv[1], habit) == 0)
    pthread_t early;
    int provided, status = 0;
    setlocale(LC_ALL, "");
    pthread_barrier_init(&gate, NULL, 2);
    if (IS("pages"))
        pthread_create(&early, NULL, touch_when_told, NULL);
    MPI_Init_thread(&argc, &argv, IS("threads") || IS("memory") ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (IS("threads"))
        rounds_of(ROUNDS, THREADS);
    if (IS("memory"))
        memory();
    if (IS("plenty"))
        plenty();
    if (IS("steps"))
        steps();
    if (IS("uneven") && rank == 0)
        MPI_Pcontrol(100);
    if (IS("pages"))
        pages(early);
    if (IS("awkward"))
        status = awkward();
    if (IS("sum"))
        MPI_Allreduce(MPI_IN_PLACE, (double[64]){0}, 64, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (!IS("unfinished"))
        MPI_Finalize();
    return status;
}
