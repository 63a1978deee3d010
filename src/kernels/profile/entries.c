/* The exported names.
 *
 * An MPI's Fortran bindings convert their arguments and then call its C functions, some as MPI_ and some as PMPI_.
 * Standing in for both catches every binding and every compiler's names, with MPI_IN_PLACE, handles and array sections
 * already converted. Only the outermost call is recorded, so none counts twice. */
#include "intercept.h"
#include "session.h"

#define EXPORT(result, symbol, ...)                                                                                    \
    __attribute__((visibility("default"))) result entry_##symbol(__VA_ARGS__) __asm__(#symbol);                        \
    result entry_##symbol(__VA_ARGS__)

#define AS_ZERO(i) 0
#define ENTRY(symbol, Name, arity, variant)                                                                            \
    EXPORT(int, symbol, LIST_##arity(AS_PARAMETER))                                                                    \
    {                                                                                                                  \
        /* Does not compile unless the MPI's header has the same number of arguments. */                               \
        (void)sizeof symbol(LIST_##arity(AS_ZERO));                                                                    \
        return intercept(FUNCTION_##Name, variant, (const word[]){LIST_##arity(AS_ARGUMENT)});                         \
    }

#define PLAIN_ENTRIES(Name, arity) ENTRY(MPI_##Name, Name, arity, 0) ENTRY(PMPI_##Name, Name, arity, BY_PMPI)
#if MPI_VERSION >= 4
#define LARGE_ENTRIES(Name, arity)                                                                                     \
    PLAIN_ENTRIES(Name, arity)                                                                                         \
    ENTRY(MPI_##Name##_c, Name, arity, WITH_LARGE_COUNTS)                                                              \
    ENTRY(PMPI_##Name##_c, Name, arity, WITH_LARGE_COUNTS | BY_PMPI)
#else
#define LARGE_ENTRIES PLAIN_ENTRIES
#endif
#define AS_ENTRIES(Name, arity, variants, ...) variants##_ENTRIES(Name, arity)
FUNCTIONS(AS_ENTRIES)

#define NEXT(symbol) ((__typeof__(entry_##symbol) *)next_once(&next, #symbol))

static any_function next_once(_Atomic(any_function) *next, const char *name)
{
    if (!*next)
        *next = binding_next(name);
    return *next;
}

#define SESSION_ENTRIES(MPI)                                                                                           \
    EXPORT(int, MPI##_Init, int *argc, char ***argv)                                                                   \
    {                                                                                                                  \
        static _Atomic(any_function) next;                                                                             \
        session_before_init();                                                                                         \
        return session_after_init(NEXT(MPI##_Init)(argc, argv));                                                       \
    }                                                                                                                  \
    EXPORT(int, MPI##_Init_thread, int *argc, char ***argv, int required, int *provided)                               \
    {                                                                                                                  \
        static _Atomic(any_function) next;                                                                             \
        session_before_init();                                                                                         \
        return session_after_init(NEXT(MPI##_Init_thread)(argc, argv, required, provided));                            \
    }                                                                                                                  \
    EXPORT(int, MPI##_Finalize, void)                                                                                  \
    {                                                                                                                  \
        static _Atomic(any_function) next;                                                                             \
        session_finish();                                                                                              \
        return NEXT(MPI##_Finalize)();                                                                                 \
    }                                                                                                                  \
    EXPORT(int, MPI##_Pcontrol, int level, ...)                                                                        \
    {                                                                                                                  \
        session_control(level);                                                                                        \
        return MPI_SUCCESS;                                                                                            \
    }
SESSION_ENTRIES(MPI)
SESSION_ENTRIES(PMPI)

#ifdef OPEN_MPI
/* The exception: given no requests, these bindings of Open MPI return without calling C. */
#define FORTRAN_ENTRY(symbol, Name, arity)                                                                             \
    EXPORT(void, symbol, LIST_##arity(AS_PARAMETER))                                                                   \
    {                                                                                                                  \
        static _Atomic(any_function) next;                                                                             \
        bool is_empty = call_depth == 0 && session_is_active() && *(const MPI_Fint *)argument_0 == 0;                  \
        struct outcome outcome = {.function = FUNCTION_##Name, .start = is_empty ? tally_enter() : 0};                 \
        call_depth += is_empty;                                                                                        \
        NEXT(symbol)(LIST_##arity(AS_ARGUMENT));                                                                       \
        call_depth -= is_empty;                                                                                        \
        if (is_empty)                                                                                                  \
            tally_leave(&outcome);                                                                                     \
    }
#define FORTRAN_ENTRIES(Name, name, NAME, arity)                                                                       \
    FORTRAN_ENTRY(mpi_##name, Name, arity)                                                                             \
    FORTRAN_ENTRY(mpi_##name##_, Name, arity)                                                                          \
    FORTRAN_ENTRY(mpi_##name##__, Name, arity)                                                                         \
    FORTRAN_ENTRY(mpi_##name##_f08_, Name, arity)                                                                      \
    FORTRAN_ENTRY(MPI_##NAME, Name, arity)
FORTRAN_ENTRIES(Waitall, waitall, WAITALL, 4)
FORTRAN_ENTRIES(Waitany, waitany, WAITANY, 5)
FORTRAN_ENTRIES(Waitsome, waitsome, WAITSOME, 6)
FORTRAN_ENTRIES(Testall, testall, TESTALL, 5)
FORTRAN_ENTRIES(Testany, testany, TESTANY, 6)
FORTRAN_ENTRIES(Testsome, testsome, TESTSOME, 6)
#endif
