/* Guards a few instructions, and only where threads may call MPI at once. Never held during an MPI call. */
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "layout.h"

static inline void lock(atomic_bool *is_held)
{
    enum { SPINS = 200 };
    while (layout.is_concurrent && atomic_exchange_explicit(is_held, true, memory_order_acquire))
        for (unsigned i = 0; atomic_load_explicit(is_held, memory_order_relaxed); i++)
            if (i >= SPINS)
                sched_yield();
}

static inline void unlock(atomic_bool *is_held)
{
    atomic_store_explicit(is_held, false, memory_order_release);
}
