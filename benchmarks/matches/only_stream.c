/* HPCC has no option to run STREAM alone, and at this size its other tests take minutes. But it passes over a test
 * that gets no memory. So the only large blocks granted are STREAM's arrays, and the next test ends the program. */
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>

void *__libc_malloc(size_t bytes);

void *malloc(size_t bytes)
{
    static bool has_streamed;
    const size_t array_bytes = (size_t)ELEMENTS * sizeof(double);
    if (bytes == array_bytes) {
        has_streamed = true;
    } else if (bytes > array_bytes / 4) {
        if (!has_streamed)
            return NULL;
        MPI_Finalize();
        exit(EXIT_SUCCESS);
    }
    return __libc_malloc(bytes);
}
