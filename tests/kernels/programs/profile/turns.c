/* Makes each counter seem to have run for a quarter of the time, as when events take turns. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

ssize_t read(int file, void *buffer, size_t size)
{
    ssize_t (*next)(int, void *, size_t) = dlsym(RTLD_NEXT, "read");
    ssize_t length = next(file, buffer, size);
    char link[64], target[64] = "";
    sprintf(link, "/proc/self/fd/%d", file);
    if (length == 3 * sizeof(uint64_t) && readlink(link, target, sizeof target - 1) > 0 && strstr(target, "perf_event"))
        ((uint64_t *)buffer)[1] *= 4;
    return length;
}
