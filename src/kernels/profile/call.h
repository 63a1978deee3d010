/* One call of the program, on its way to the MPI. */
#pragma once

#include "members.h"
#include "tally.h"

/* Every argument of a wrapped function is an integer or a pointer, and travels in one register or stack slot. Passing
 * them on as whole words keeps them intact even for an MPI with wider handles than the one in this build's header. */
typedef uintptr_t word;
_Static_assert(sizeof(word) >= sizeof(MPI_Count) && sizeof(word) >= sizeof(MPI_Offset), "needs a 64-bit machine");

struct call {
    struct outcome outcome;
    const word *arguments;
    bool has_large_counts;
    bool is_persistent;
    struct plan *plan; /* what a persistent request will do; NULL after a lack of memory */
};

/* Above 0 while this thread is inside a wrapper. Calls that the MPI makes from there are not the program's. */
extern _Thread_local int call_depth __attribute__((tls_model("initial-exec")));

/* For the describers, which run once the MPI has accepted the arguments. */
void call_sends(struct call *call, struct members *members, int peer, uint64_t bytes);
void call_joins(struct call *call, struct members *members, uint64_t size, uint64_t bytes);

static inline uint64_t bytes_of(MPI_Count count, MPI_Datatype type)
{
    /* With no elements, the type need not be valid. */
    MPI_Count size = 0;
    if (count > 0)
        mpi.Type_size_x(type, &size);
    return (uint64_t)count * (uint64_t)size;
}

/* These take the positions of arguments. */
static inline int call_int(const struct call *call, int position)
{
    return (int)call->arguments[position];
}

static inline MPI_Datatype call_type(const struct call *call, int position)
{
    return (MPI_Datatype)call->arguments[position];
}

static inline struct members *call_comm(const struct call *call, int position)
{
    return members_of_comm((MPI_Comm)call->arguments[position]);
}

static inline uint64_t call_bytes(const struct call *call, int count, int type)
{
    return bytes_of(call->has_large_counts ? (MPI_Count)call->arguments[count] : call_int(call, count),
                    call_type(call, type));
}

static inline MPI_Count call_count_in(const struct call *call, int counts, int index)
{
    word array = call->arguments[counts];
    return call->has_large_counts ? ((const MPI_Count *)array)[index] : ((const int *)array)[index];
}

static inline MPI_Datatype call_type_in(const struct call *call, int types, int index)
{
    return ((const MPI_Datatype *)call->arguments[types])[index];
}
