/* A hash table of structures that begin with a `struct entry`. Without memory it only gets slower. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { TABLE_FIRST_BITS = 8 };

struct entry {
    uint64_t key;
    struct entry *next;
};

/* Starts as zeros. */
struct table {
    struct entry *first_buckets[1 << TABLE_FIRST_BITS], **more_buckets;
    unsigned doublings;
    size_t count;
};

static inline size_t hash_of(uint64_t key, unsigned bits)
{
    return (key ^ key >> 31) * 0x9e3779b97f4a7c15u >> (64 - bits);
}

static inline struct entry **table_bucket(struct table *table, uint64_t key)
{
    struct entry **buckets = table->doublings ? table->more_buckets : table->first_buckets;
    return &buckets[hash_of(key, TABLE_FIRST_BITS + table->doublings)];
}

static inline struct entry **table_link(struct table *table, uint64_t key)
{
    struct entry **link = table_bucket(table, key);
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

void table_add(struct table *table, struct entry *entry);
struct entry *table_take(struct table *table, uint64_t key); /* NULL if absent */
struct entry *table_take_all(struct table *table);           /* as a list */
