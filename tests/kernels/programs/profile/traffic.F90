! Known traffic between two ranks, through the binding that MPIF_H, USE_MPI or USE_MPI_F08 selects.
program traffic
#ifdef USE_MPI_F08
    use mpi_f08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif
#ifdef USE_MPI
    use mpi
#endif
    implicit none
#ifdef MPIF_H
    include 'mpif.h'
#endif
    HANDLE(MPI_Comm) :: reversed
    HANDLE(MPI_Datatype) :: gapped, types(2)
    HANDLE(MPI_Request) :: requests(2)
    HANDLE(MPI_Win) :: window
    double precision :: sent(100), got(100)
    integer :: rank, other, step, error, counts(2), places(2)
    integer(MPI_ADDRESS_KIND) :: bytes = 800, start = 0
    logical :: done

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    other = 1 - rank
    sent = rank + 1
    counts = 3
    places = [0, 64]
    types = MPI_DOUBLE_PRECISION
    call MPI_Type_vector(3, 2, 5, MPI_DOUBLE_PRECISION, gapped, error)
    call MPI_Type_commit(gapped, error)
    call MPI_Comm_split(MPI_COMM_WORLD, 0, other, reversed, error)
    call MPI_Win_create(got, bytes, 8, MPI_INFO_NULL, MPI_COMM_WORLD, window, error)

    do step = 1, 3
        call MPI_Pcontrol(100)
        call MPI_Irecv(got, 6, MPI_DOUBLE_PRECISION, rank, 0, reversed, requests(1), error)
        call MPI_Isend(sent, 1, gapped, rank, 0, reversed, requests(2), error)
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
        call MPI_Waitall(0, requests, MPI_STATUSES_IGNORE, error)
        call MPI_Testall(0, requests, done, MPI_STATUSES_IGNORE, error)
        call MPI_Send(sent, 9, MPI_DOUBLE_PRECISION, MPI_PROC_NULL, 0, MPI_COMM_WORLD, error)
        call MPI_Sendrecv(sent(1:20:2), 10, MPI_DOUBLE_PRECISION, other, 0, got, 10, MPI_DOUBLE_PRECISION, other, 0, &
                          MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
        if (got(10) /= other + 1 .or. .not. done) error stop 'wrong message'

        call MPI_Recv_init(got, 4, MPI_DOUBLE_PRECISION, other, 0, MPI_COMM_WORLD, requests(1), error)
        call MPI_Send_init(sent, 4, MPI_DOUBLE_PRECISION, other, 0, MPI_COMM_WORLD, requests(2), error)
        call MPI_Startall(2, requests, error)
        call MPI_Wait(requests(1), MPI_STATUS_IGNORE, error)
        call MPI_Wait(requests(2), MPI_STATUS_IGNORE, error)
        call MPI_Request_free(requests(1), error)
        call MPI_Request_free(requests(2), error)

        call MPI_Allreduce(sent, got, 2, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
        if (got(2) /= 3) error stop 'wrong sum'
        call MPI_Alltoallw(sent, counts, places, types, got, counts, places, types, MPI_COMM_WORLD, error)
        call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, got, 5, MPI_DOUBLE_PRECISION, MPI_COMM_WORLD, error)
        call MPI_Barrier(MPI_COMM_WORLD, error)
        call MPI_Win_fence(0, window, error)
        call MPI_Put(sent, 7, MPI_DOUBLE_PRECISION, other, start, 7, MPI_DOUBLE_PRECISION, window, error)
        call MPI_Win_fence(0, window, error)
    end do
    call MPI_Pcontrol(0)

    call MPI_Win_free(window, error)
    call MPI_Type_free(gapped, error)
    call MPI_Finalize(error)
end program
