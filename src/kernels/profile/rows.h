/* Sums by key. Only keys that occur take memory, and a job can have only so many, however long it runs. */
#pragma once

#include <stdbool.h>

#include "functions.h"
#include "table.h"

enum row_kind { ROW_FUNCTION, ROW_MESSAGES, ROW_COLLECTIVE, ROW_INTERVAL, ROW_BURST };

/* A key's fields, from its lowest bit. Messages have their path in place of the nodes. */
enum key_field { KEY_BIN = 0, KEY_NODES = 7, KEY_RANKS = 29, KEY_FUNCTION = 53, KEY_KIND = 61 };
_Static_assert(FUNCTION_COUNT <= 1 << (KEY_KIND - KEY_FUNCTION), "a key has no room for so many functions");

struct sums {
    uint64_t count, amount;
    double ns, most_ns;
};

struct row {
    struct entry entry;
    struct sums sums;
};

static inline uint64_t key_of(enum row_kind kind, enum function function, int ranks, int nodes, uint64_t binned)
{
    uint64_t bin = binned ? 64 - (uint64_t)__builtin_clzll(binned) : 0;
    return (uint64_t)kind << KEY_KIND | (uint64_t)function << KEY_FUNCTION | (uint64_t)ranks << KEY_RANKS |
           (uint64_t)nodes << KEY_NODES | bin;
}

static inline uint64_t key_part(uint64_t key, enum key_field field, enum key_field next_field)
{
    return (key & (((uint64_t)1 << next_field) - 1)) >> field;
}
