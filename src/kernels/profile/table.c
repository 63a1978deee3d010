#include "table.h"

#include <stdlib.h>

static size_t bucket_count(const struct table *table)
{
    return (size_t)1 << (TABLE_FIRST_BITS + table->doublings);
}

static void insert(struct table *table, struct entry *entry)
{
    struct entry **bucket = table_bucket(table, entry->key);
    entry->next = *bucket;
    *bucket = entry;
    table->count++;
}

void table_add(struct table *table, struct entry *entry)
{
    insert(table, entry);
    struct entry **buckets;
    if (table->count < bucket_count(table) || !(buckets = calloc(2 * bucket_count(table), sizeof *buckets)))
        return;
    struct entry *all = table_take_all(table);
    free(table->more_buckets);
    table->more_buckets = buckets;
    table->doublings++;
    for (struct entry *next; all; all = next) {
        next = all->next;
        insert(table, all);
    }
}

struct entry *table_take(struct table *table, uint64_t key)
{
    struct entry **link = table_link(table, key), *entry = *link;
    if (entry) {
        *link = entry->next;
        table->count--;
    }
    return entry;
}

struct entry *table_take_all(struct table *table)
{
    struct entry *all = NULL, **buckets = table->doublings ? table->more_buckets : table->first_buckets;
    for (size_t i = 0; i < bucket_count(table); i++)
        for (struct entry *entry; (entry = buckets[i]); all = entry) {
            buckets[i] = entry->next;
            entry->next = all;
        }
    table->count = 0;
    return all;
}
