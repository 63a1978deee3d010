/* HPCC has no option to run STREAM alone, and at this size its other tests take minutes. But it passes over a test
 * that gets no memory. So the only large blocks granted are StarSTREAM's, and the FFT's first ends the program. */
#include <mpi.h>
#include <stdlib.h>

void *__libc_malloc(size_t bytes);

void *malloc(size_t bytes)
{
    static int arrays;
    const size_t array_bytes = (size_t)ELEMENTS * sizeof(double);
    if (bytes == array_bytes) {
        if (++arrays > 3)
            return NULL;
    } else if (bytes > array_bytes / 4) {
        if (!arrays)
            return NULL;
        MPI_Finalize();
        exit(EXIT_SUCCESS);
    }
    return __libc_malloc(bytes);
}
