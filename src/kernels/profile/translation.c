/* From a communicator's or window's own ranks to those of the world, and to nodes. */
#include <stdlib.h>

#include "members.h"
#include "tally.h"

/* Some MPIs search the whole world for each rank that they translate. This many steps take about a second. */
#ifndef MOST_TRANSLATION_STEPS
#define MOST_TRANSLATION_STEPS (1 << 28)
#endif
enum { KNOWN_OFFSET = 2 };

static int to_world(MPI_Group group, int rank)
{
    int world_rank;
    mpi.Group_translate_ranks(group, 1, &rank, layout.world_group, &world_rank);
    if (world_rank != MPI_UNDEFINED)
        return world_rank;
    tally_note(GAP_OUTSIDERS);
    return OUTSIDER;
}

int members_world_rank(struct members *members, int peer)
{
    if (members->is_world)
        return peer;
    int known = atomic_load_explicit(&members->known[peer], memory_order_relaxed);
    if (!known) {
        MPI_Group group;
        if (members->is_window)
            mpi.Win_get_group(members->window, &group);
        else
            (members->is_inter ? mpi.Comm_remote_group : mpi.Comm_group)(members->comm, &group);
        known = to_world(group, peer) + KNOWN_OFFSET;
        mpi.Group_free(&group);
        atomic_store_explicit(&members->known[peer], known, memory_order_relaxed);
    }
    return known - KNOWN_OFFSET;
}

static int count_nodes(const MPI_Group *groups, int group_count)
{
    bool *is_seen = tally_allocate((size_t)layout.ranks * sizeof *is_seen);
    int nodes = 0;
    for (int i = 0, size; is_seen && i < group_count; i++) {
        mpi.Group_size(groups[i], &size);
        for (int rank = 0; rank < size; rank++) {
            int world_rank = to_world(groups[i], rank);
            if (world_rank != OUTSIDER && !is_seen[layout.leaders[world_rank]]) {
                is_seen[layout.leaders[world_rank]] = true;
                nodes++;
            }
        }
    }
    free(is_seen);
    return nodes;
}

/* As if every node held as many of the ranks as this one. */
static int estimate_nodes(const MPI_Group *groups, int group_count, int ranks)
{
    int here = 0;
    for (int rank = 0; rank < layout.ranks; rank++)
        for (int i = 0, found; i < group_count && path_to(rank) != PATH_OFF_NODE; i++) {
            mpi.Group_translate_ranks(layout.world_group, 1, &rank, groups[i], &found);
            here += found != MPI_UNDEFINED;
        }
    int nodes = (ranks + here - 1) / here;
    return nodes < layout.nodes ? nodes : layout.nodes;
}

static int find_nodes(const struct members *members)
{
    if (members->ranks == layout.ranks || layout.nodes == 1)
        return layout.nodes;
    MPI_Group groups[2];
    int group_count = members->is_inter ? 2 : 1;
    mpi.Comm_group(members->comm, &groups[0]);
    if (members->is_inter)
        mpi.Comm_remote_group(members->comm, &groups[1]);
    bool is_affordable = (int64_t)members->ranks * layout.ranks <= MOST_TRANSLATION_STEPS;
    int nodes = is_affordable ? count_nodes(groups, group_count) : estimate_nodes(groups, group_count, members->ranks);
    for (int i = 0; i < group_count; i++)
        mpi.Group_free(&groups[i]);
    return nodes;
}

int members_nodes(struct members *members)
{
    int nodes = atomic_load_explicit(&members->nodes, memory_order_relaxed);
    if (!nodes)
        atomic_store_explicit(&members->nodes, nodes = find_nodes(members), memory_order_relaxed);
    return nodes;
}
