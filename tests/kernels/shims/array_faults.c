/* Damages stream's arrays during the operation numbered FAULT_OPERATION, counted from 0 over all passes. */
#include <math.h>

#include "shim.h"

enum { ELEMENTS = 1001, BYTES = ELEMENTS * sizeof(double), ARRAYS = 3 };

static double *arrays[ARRAYS];
static int found;

int posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    int result = NEXT(posix_memalign)(memory, alignment, bytes);
    /* An array starts within the first page of its block, and ends with it. */
    if (bytes >= BYTES && bytes < BYTES + alignment && found < ARRAYS && CALLED_BY_KERNEL())
        arrays[found++] = (double *)((char *)*memory + bytes - BYTES);
    return result;
}

/* Each operation lies between two barriers. */
int MPI_Barrier(MPI_Comm comm)
{
    static double before[ARRAYS][ELEMENTS];
    static int barriers;
    if (found < ARRAYS || barriers++ / 2 != setting("FAULT_OPERATION"))
        return PMPI_Barrier(comm);

    bool starting = barriers % 2 == 1;
    for (int i = 0; i < ARRAYS; i++) {
        if (starting)
            memcpy(before[i], arrays[i], BYTES);
        else if (suffers("skipped"))
            memcpy(arrays[i], before[i], BYTES);
    }
    double *last = &arrays[setting("FAULT_INDEX")][ELEMENTS - 1];
    if (!starting && suffers("one-element"))
        *last *= 1 + 1e-10;
    if (!starting && suffers("not-a-number"))
        *last = NAN;
    return PMPI_Barrier(comm);
}
