#include "members.h"

#include <pthread.h>
#include <stdlib.h>

#include "tally.h"

/* Some MPIs search the whole world for each rank that they translate. This many steps take about a second. */
#ifndef MOST_TRANSLATION_STEPS
#define MOST_TRANSLATION_STEPS (1 << 28)
#endif
enum { KNOWN_OFFSET = 2 };

static int comm_key, window_key;
static struct members *world;
/* Setting an attribute twice would free the first while another thread reads it. */
static pthread_mutex_t creation = PTHREAD_MUTEX_INITIALIZER;

static int forget(struct members *members)
{
    free(members->neighbours);
    free(members);
    return MPI_SUCCESS;
}

#define DEFINE_CALLBACKS(kind, Handle)                                                                                 \
    static int copy_no_##kind(Handle handle, int key, void *state, void *old, void *copy, int *is_copied)              \
    {                                                                                                                  \
        (void)handle, (void)key, (void)state, (void)old, (void)copy;                                                   \
        *is_copied = 0;                                                                                                \
        return MPI_SUCCESS;                                                                                            \
    }                                                                                                                  \
    static int forget_##kind(Handle handle, int key, void *members, void *state)                                       \
    {                                                                                                                  \
        (void)handle, (void)key, (void)state;                                                                          \
        return forget(members);                                                                                        \
    }
DEFINE_CALLBACKS(comm, MPI_Comm)
DEFINE_CALLBACKS(window, MPI_Win)

static struct members *allocate(int peers)
{
    struct members *members = tally_allocate(sizeof *members + (size_t)peers * sizeof *members->known);
    if (members)
        members->peers = peers;
    return members;
}

/* In the order of a neighbourhood collective's send buffer. */
static void find_neighbours(struct members *members)
{
    MPI_Comm comm = members->comm;
    int topology, count = 0, sources = 0, is_weighted;
    mpi.Topo_test(comm, &topology);
    if (topology == MPI_CART) {
        mpi.Cartdim_get(comm, &count);
        count *= 2;
    } else if (topology == MPI_GRAPH) {
        mpi.Graph_neighbors_count(comm, members->rank, &count);
    } else if (topology == MPI_DIST_GRAPH) {
        mpi.Dist_graph_neighbors_count(comm, &sources, &count, &is_weighted);
    }
    /* With room for the weights and sources, which come unasked. */
    int *list = count ? tally_allocate(2 * ((size_t)count + (size_t)sources + 1) * sizeof *list) : NULL;
    if (!list)
        return;
    if (topology == MPI_CART)
        for (int i = 0; i < count; i += 2)
            mpi.Cart_shift(comm, i / 2, 1, &list[i], &list[i + 1]);
    else if (topology == MPI_GRAPH)
        mpi.Graph_neighbors(comm, members->rank, count, list);
    else
        mpi.Dist_graph_neighbors(comm, sources, list + 2 * count, list + 2 * count + sources, count, list,
                                 list + count);
    members->neighbours = list;
    members->neighbour_count = count;
}

static struct members *describe_comm(MPI_Comm comm)
{
    int is_inter, size, remote_size = 0;
    mpi.Comm_test_inter(comm, &is_inter);
    mpi.Comm_size(comm, &size);
    if (is_inter)
        mpi.Comm_remote_size(comm, &remote_size);
    struct members *members = allocate(is_inter ? remote_size : size);
    if (!members)
        return NULL;
    members->comm = comm;
    members->is_inter = is_inter;
    members->is_world = comm == mpi.world;
    members->ranks = size + remote_size;
    mpi.Comm_rank(comm, &members->rank);
    if (!is_inter)
        find_neighbours(members);
    return members;
}

void members_open(void)
{
    mpi.Comm_create_keyval(copy_no_comm, forget_comm, &comm_key, NULL);
    mpi.Win_create_keyval(copy_no_window, forget_window, &window_key, NULL);
    world = describe_comm(mpi.world);
}

struct members *members_of_comm(MPI_Comm comm)
{
    if (comm == mpi.world)
        return world;
    struct members *members;
    int is_known;
    mpi.Comm_get_attr(comm, comm_key, &members, &is_known);
    if (is_known)
        return members;
    pthread_mutex_lock(&creation);
    mpi.Comm_get_attr(comm, comm_key, &members, &is_known);
    if (!is_known && (members = describe_comm(comm)))
        mpi.Comm_set_attr(comm, comm_key, members);
    pthread_mutex_unlock(&creation);
    return members;
}

static struct members *describe_window(MPI_Win window)
{
    MPI_Group group;
    int size;
    mpi.Win_get_group(window, &group);
    mpi.Group_size(group, &size);
    mpi.Group_free(&group);
    struct members *members = allocate(size);
    if (members) {
        members->is_window = true;
        members->window = window;
    }
    return members;
}

struct members *members_of_window(MPI_Win window)
{
    struct members *members;
    int is_known;
    mpi.Win_get_attr(window, window_key, &members, &is_known);
    if (is_known)
        return members;
    pthread_mutex_lock(&creation);
    mpi.Win_get_attr(window, window_key, &members, &is_known);
    if (!is_known && (members = describe_window(window)))
        mpi.Win_set_attr(window, window_key, members);
    pthread_mutex_unlock(&creation);
    return members;
}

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
