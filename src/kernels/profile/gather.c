#include "gather.h"

#include <stdlib.h>

#include "digest.h"
#include "events.h"
#include "layout.h"

enum { ROWS_PER_MESSAGE = 64 };

static struct parcel {
    uint64_t key;
    struct sums sums;
} parcels[ROWS_PER_MESSAGE];

/* A message that is not full is the last. */
static void send_rows(int parent)
{
    struct entry *row = table_take_all(&tally.rows);
    size_t count;
    do {
        for (count = 0; row && count < ROWS_PER_MESSAGE; count++) {
            struct entry *next = row->next;
            parcels[count] = (struct parcel){row->key, ((struct row *)row)->sums};
            free(row);
            row = next;
        }
        mpi.Send(parcels, (int)(count * sizeof *parcels), MPI_BYTE, parent, 0, layout.all);
    } while (count == ROWS_PER_MESSAGE);
}

static void add_rows_of(int child)
{
    int bytes;
    do {
        MPI_Status status;
        mpi.Recv(parcels, sizeof parcels, MPI_BYTE, child, 0, layout.all, &status);
        mpi.Get_count(&status, MPI_BYTE, &bytes);
        for (const struct parcel *parcel = parcels; parcel < parcels + (size_t)bytes / sizeof *parcels; parcel++) {
            struct sums *sums = tally_row(parcel->key);
            sums->count += parcel->sums.count;
            sums->amount += parcel->sums.amount;
            sums->ns += parcel->sums.ns;
            if (parcel->sums.most_ns > sums->most_ns)
                sums->most_ns = parcel->sums.most_ns;
        }
    } while (bytes == sizeof parcels);
}

/* Along a binomial tree. MPI_Reduce cannot do it, since the ranks have different keys. */
static void reduce_rows(void)
{
    for (struct entry *row = table_take_all(&tally.rows), *next; row; row = next) {
        next = row->next;
        ((struct row *)row)->sums.most_ns = ((struct row *)row)->sums.ns;
        table_add(&tally.rows, row);
    }
    for (int distance = 1; distance < layout.ranks; distance *= 2) {
        if (layout.rank & distance) {
            send_rows(layout.rank - distance);
            return;
        }
        if (layout.rank + distance < layout.ranks)
            add_rows_of(layout.rank + distance);
    }
}

static void measure(double own[QUANTITY_COUNT])
{
    own[SECONDS] = (double)(tally.now - tally.start) / 1e9;
    own[MPI_SECONDS] = (double)tally.mpi_ns / 1e9;
    own[OUTSIDE_SECONDS] = (double)(tally.now - tally.start - tally.mpi_ns) / 1e9;
    own[ON_NODE_MESSAGES] = (double)tally.messages[PATH_ON_NODE];
    own[ON_NODE_BYTES] = (double)tally.bytes[PATH_ON_NODE];
    own[OFF_NODE_MESSAGES] = (double)tally.messages[PATH_OFF_NODE];
    own[OFF_NODE_BYTES] = (double)tally.bytes[PATH_OFF_NODE];
    for (int rank = 0; tally.is_peer && rank < layout.ranks; rank++)
        if (tally.is_peer[rank / 64] >> rank % 64 & 1) {
            own[PEERS] += path_to(rank) != PATH_SELF;
            own[OFF_NODE_PEERS] += path_to(rank) == PATH_OFF_NODE;
        }
    mpi.Allreduce(&own[OFF_NODE_MESSAGES], &own[NODE_OFF_NODE_MESSAGES], 2, MPI_DOUBLE, MPI_SUM, layout.node);
    own[PPN] = layout.ppn;
    own[STEPS] = (double)tally.steps;
    own[WAS_SWITCHED] = tally.was_switched;
    own[IS_CONCURRENT] = layout.is_concurrent;
    own[CPU_DIGEST] = digest_of(cpu_name());
    for (int gap = 0; gap < GAP_COUNT; gap++)
        own[FIRST_GAP + gap] = tally.gaps >> gap & 1;
}

void gather(struct spreads *spreads)
{
    reduce_rows();
    double own[QUANTITY_COUNT] = {0};
    measure(own);
    *spreads = (struct spreads){0};
    mpi.Reduce(own, spreads->least, QUANTITY_COUNT, MPI_DOUBLE, MPI_MIN, 0, layout.all);
    mpi.Reduce(own, spreads->most, QUANTITY_COUNT, MPI_DOUBLE, MPI_MAX, 0, layout.all);
    mpi.Reduce(own, spreads->mean, QUANTITY_COUNT, MPI_DOUBLE, MPI_SUM, 0, layout.all);
    spreads->mean[NODE_OFF_NODE_MESSAGES] = spreads->mean[OFF_NODE_MESSAGES];
    spreads->mean[NODE_OFF_NODE_BYTES] = spreads->mean[OFF_NODE_BYTES];
    for (int i = 0; i < QUANTITY_COUNT; i++)
        spreads->mean[i] /= i == NODE_OFF_NODE_MESSAGES || i == NODE_OFF_NODE_BYTES ? layout.nodes : layout.ranks;
}
