#include "tally.h"

#include <stdlib.h>
#include <string.h>

#include "clock.h"
#include "counters.h"
#include "lock.h"

struct tally tally;

void tally_note(enum gap gap)
{
    atomic_fetch_or(&tally.gaps, 1u << gap);
}

void *tally_allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        tally_note(GAP_MEMORY);
    return memory;
}

struct sums *tally_row(uint64_t key)
{
    static struct sums lost;
    struct row *row = (struct row *)*table_link(&tally.rows, key);
    if (!row && (row = tally_allocate(sizeof *row))) {
        row->entry.key = key;
        table_add(&tally.rows, &row->entry);
    }
    return row ? &row->sums : &lost;
}

static inline void add(uint64_t key, uint64_t amount, int64_t ns)
{
    struct row *row = (struct row *)*table_link(&tally.rows, key);
    struct sums *sums = row ? &row->sums : tally_row(key);
    sums->count++;
    sums->amount += amount;
    sums->ns += (double)ns;
}

static inline void advance(int64_t reading)
{
    /* Another thread may have read the clock later, and got the lock sooner. */
    if (reading <= tally.read_at)
        return;
    int64_t passed = tally_is_on() ? reading - tally.read_at : 0;
    tally.read_at = reading;
    tally.now += passed;
    if (tally.threads_inside > 0)
        tally.mpi_ns += passed;
}

static void end_burst(void)
{
    if (tally.burst > 0)
        add(key_of(ROW_BURST, 0, 0, 0, tally.burst), tally.burst, 0);
    tally.burst = 0;
}

static void add_collective(uint64_t key, uint64_t size, int64_t start)
{
    add(key, size, tally.now - start);
    if (key_part(key, KEY_RANKS, KEY_FUNCTION) < 2)
        return;
    if (tally.last_collective_end >= 0) {
        int64_t interval = start > tally.last_collective_end ? start - tally.last_collective_end : 0;
        add(key_of(ROW_INTERVAL, 0, 0, 0, (uint64_t)interval), 0, interval);
    }
    tally.last_collective_end = tally.now;
}

int64_t tally_enter(void)
{
    int64_t reading = clock_now();
    lock(&tally.is_locked);
    advance(reading);
    tally.threads_inside++;
    int64_t start = tally.now;
    unlock(&tally.is_locked);
    return start;
}

void tally_leave(const struct outcome *outcome)
{
    int64_t reading = clock_now();
    lock(&tally.is_locked);
    advance(reading);
    tally.threads_inside--;
    if (tally_is_on()) {
        int64_t start = outcome->start > tally.start ? outcome->start : tally.start;
        add(key_of(ROW_FUNCTION, outcome->function, 0, 0, 0), outcome->bytes, tally.now - start);
        if (outcome->collective_key)
            add_collective(outcome->collective_key, outcome->collective_size, start);
        if (outcome->has_waited)
            end_burst();
    }
    unlock(&tally.is_locked);
}

void tally_message(enum function function, int peer, uint64_t bytes)
{
    enum path path = path_to(peer);
    lock(&tally.is_locked);
    add(key_of(ROW_MESSAGES, function, 0, (int)path, bytes), bytes, 0);
    tally.messages[path]++;
    tally.bytes[path] += bytes;
    tally.burst++;
    if (peer != OUTSIDER && tally.is_peer)
        tally.is_peer[peer / 64] |= (uint64_t)1 << peer % 64;
    unlock(&tally.is_locked);
}

void tally_started_collective(uint64_t key, uint64_t size)
{
    lock(&tally.is_locked);
    add_collective(key, size, tally.now);
    unlock(&tally.is_locked);
}

/* The time that it takes to read the counters stays outside the window. */
static void set_recording(bool on)
{
    if (on == tally_is_on())
        return;
    if (on)
        counters_resume();
    advance(clock_now());
    tally.is_on = on;
    if (!on) {
        counters_pause();
        end_burst();
    }
}

static size_t peer_bytes(void)
{
    return ((size_t)layout.ranks / 64 + 1) * sizeof *tally.is_peer;
}

static void discard(void)
{
    for (struct entry *row = table_take_all(&tally.rows), *next; row; row = next) {
        next = row->next;
        free(row);
    }
    memset(tally.messages, 0, sizeof tally.messages);
    memset(tally.bytes, 0, sizeof tally.bytes);
    if (tally.is_peer)
        memset(tally.is_peer, 0, peer_bytes());
    tally.start = tally.now;
    tally.mpi_ns = 0;
    tally.last_collective_end = -1;
    counters_discard();
}

void tally_open(void)
{
    tally.is_peer = tally_allocate(peer_bytes());
    discard();
    set_recording(true);
}

void tally_switch(bool on)
{
    lock(&tally.is_locked);
    tally.was_switched |= !on;
    set_recording(on);
    unlock(&tally.is_locked);
}

void tally_step(void)
{
    lock(&tally.is_locked);
    if (tally.steps++ == 0) {
        set_recording(false);
        discard();
    }
    set_recording(true);
    unlock(&tally.is_locked);
}

void tally_close(void)
{
    set_recording(false);
    if (tally.threads_inside > 0)
        tally_note(GAP_UNFINISHED_CALL);
}
