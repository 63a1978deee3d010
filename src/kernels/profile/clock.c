#include "clock.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { LEAST_CALIBRATION_NS = 5000000, TRIES = 8, FRACTION_BITS = 32 };

__extension__ typedef __int128 wide;

static struct moment {
    int64_t ticks, ns;
} origin;
static int64_t ns_per_tick; /* in fixed point; 0 if the counter is not used */

static int64_t system_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static int64_t ticks(void)
{
#if defined __x86_64__ && defined __GNUC__ && !defined __NVCOMPILER
    return (int64_t)__builtin_ia32_rdtsc();
#else
    return 0;
#endif
}

static bool is_counter_trusted(void)
{
    char name[16];
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
    bool is_trusted = file && fgets(name, sizeof name, file) && strcmp(name, "tsc\n") == 0;
    if (file)
        fclose(file);
    return is_trusted;
}

/* The closest of several tries, as any one may be interrupted. */
static struct moment both_clocks(void)
{
    struct moment best = {0};
    int64_t closest = INT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        int64_t before = system_ns(), count = ticks(), gap = system_ns() - before;
        if (gap < closest) {
            closest = gap;
            best = (struct moment){count, before + gap / 2};
        }
    }
    return best;
}

void clock_prepare(void)
{
    if (is_counter_trusted())
        origin = both_clocks();
}

void clock_calibrate(void)
{
    if (!origin.ticks)
        return;
    struct moment now;
    do
        now = both_clocks();
    while (now.ns - origin.ns < LEAST_CALIBRATION_NS);
    if (now.ticks > origin.ticks)
        ns_per_tick = (int64_t)(((wide)(now.ns - origin.ns) << FRACTION_BITS) / (now.ticks - origin.ticks));
}

int64_t clock_now(void)
{
    return ns_per_tick > 0 ? (int64_t)((wide)(ticks() - origin.ticks) * ns_per_tick >> FRACTION_BITS) : system_ns();
}
