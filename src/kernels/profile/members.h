/* Who is in a communicator or window. Kept as an attribute, which the MPI drops when the handle is freed. */
#pragma once

#include <stdatomic.h>

#include "layout.h"

struct members {
    bool is_window, is_inter, is_world;
    MPI_Comm comm;
    MPI_Win window;
    int rank, ranks;
    int peers; /* how many a message can go to: the other group, in an intercommunicator */
    atomic_int nodes;
    int neighbour_count, *neighbours;
    atomic_int known[]; /* per peer: 0, or its world rank + 2 */
};

void members_open(void);
/* NULL without memory. */
struct members *members_of_comm(MPI_Comm comm);
struct members *members_of_window(MPI_Win window);

int members_world_rank(struct members *members, int peer);
int members_nodes(struct members *members);
