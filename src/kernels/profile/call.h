/* One call of the program, on its way to the MPI. */
#pragma once

#include "members.h"
#include "tally.h"

/* Every argument of a wrapped function is an integer or a pointer, and travels in one register or stack slot. Passing
 * them on as whole words keeps them intact even for an MPI with wider handles than the one in this build's header. */
typedef uintptr_t word;
_Static_assert(sizeof(word) >= sizeof(MPI_Count) && sizeof(word) >= sizeof(MPI_Offset), "needs a 64-bit machine");

/* The names by which a function is reached. */
enum variant { BY_PMPI = 1, WITH_LARGE_COUNTS = 2, VARIANT_COUNT = 4 };

struct call {
    struct outcome outcome;
    const word *arguments;
    bool has_large_counts;
    bool is_persistent;
    struct plan *plan; /* what a persistent request will do; NULL after a lack of memory */
};

/* Above 0 while this thread is inside a wrapper. Calls that the MPI makes from there are not the program's. */
extern _Thread_local int call_depth __attribute__((tls_model("initial-exec")));

int call_intercept(enum function function, unsigned variant, const word *arguments);
const char *function_name(enum function function);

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

/* Makes lists such as "f(0), f(1), f(2)". */
#define LIST_1(f) f(0)
#define LIST_2(f) LIST_1(f), f(1)
#define LIST_3(f) LIST_2(f), f(2)
#define LIST_4(f) LIST_3(f), f(3)
#define LIST_5(f) LIST_4(f), f(4)
#define LIST_6(f) LIST_5(f), f(5)
#define LIST_7(f) LIST_6(f), f(6)
#define LIST_8(f) LIST_7(f), f(7)
#define LIST_9(f) LIST_8(f), f(8)
#define LIST_10(f) LIST_9(f), f(9)
#define LIST_11(f) LIST_10(f), f(10)
#define LIST_12(f) LIST_11(f), f(11)
#define LIST_13(f) LIST_12(f), f(12)
#define AS_PARAMETER(i) word argument_##i
#define AS_ARGUMENT(i) argument_##i
