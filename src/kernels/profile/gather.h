/* Combines the ranks' tallies on rank 0, in a number of rounds that grows with the logarithm of the ranks. */
#pragma once

#include "tally.h"

enum quantity {
    SECONDS, MPI_SECONDS, OUTSIDE_SECONDS,
    ON_NODE_MESSAGES, ON_NODE_BYTES, OFF_NODE_MESSAGES, OFF_NODE_BYTES, PEERS, OFF_NODE_PEERS,
    NODE_OFF_NODE_MESSAGES, NODE_OFF_NODE_BYTES,
    /* The rest are not reported as spreads. */
    PPN, STEPS, WAS_SWITCHED, IS_CONCURRENT, CPU_DIGEST,
    FIRST_GAP,
    QUANTITY_COUNT = FIRST_GAP + GAP_COUNT,
};

struct spreads {
    double least[QUANTITY_COUNT], mean[QUANTITY_COUNT], most[QUANTITY_COUNT];
};

/* Collective. Afterwards rank 0's tally holds the rows of the whole job. */
void gather(struct spreads *spreads);
