/* What this rank has recorded. All threads share it, so one that ends leaves nothing behind. */
#pragma once

#include <stdatomic.h>

#include "rows.h"

/* What the figures may lack. */
enum gap { GAP_MEMORY, GAP_OUTSIDERS, GAP_UNKNOWN_REQUEST, GAP_UNFINISHED_CALL, GAP_EARLIER_TOOL, GAP_COUNT };

/* Its times are in nanoseconds on a clock that runs only while recording. */
extern struct tally {
    atomic_bool is_locked, is_on;
    bool was_switched;
    int threads_inside;
    int64_t read_at, now, start, mpi_ns;
    int64_t last_collective_end; /* negative before the first */
    uint64_t steps, burst;
    uint64_t messages[3], bytes[3]; /* by path */
    uint64_t *is_peer;              /* a bit for each rank */
    struct table rows;
    atomic_uint gaps;
} tally;

/* One recorded call, as it ends. */
struct outcome {
    enum function function;
    int64_t start;
    uint64_t bytes;
    bool has_waited;
    uint64_t collective_key, collective_size; /* the key is 0 if it was none */
};

void tally_open(void);
void tally_switch(bool on);
void tally_step(void);
void tally_close(void);

int64_t tally_enter(void);
void tally_leave(const struct outcome *outcome);
void tally_message(enum function function, int peer, uint64_t bytes);
void tally_started_collective(uint64_t key, uint64_t size);

void tally_note(enum gap gap);
void *tally_allocate(size_t bytes); /* zeroed; notes a failure */
struct sums *tally_row(uint64_t key);

static inline bool tally_is_on(void)
{
    return atomic_load_explicit(&tally.is_on, memory_order_relaxed);
}
