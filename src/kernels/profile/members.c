#include "members.h"

#include <pthread.h>
#include <stdlib.h>

#include "tally.h"

static int comm_key, window_key;
static struct members *world;
/* Setting an attribute twice would free the first while another thread reads it. */
static pthread_mutex_t creation = PTHREAD_MUTEX_INITIALIZER;

/* Looking up an attribute takes longer than the rest of a wrapper, so each thread remembers its latest. A freed
 * handle may come back as another's, and so outdates them all. */
enum { RECENT_BITS = 3 };
static _Atomic uint64_t handles_freed;
static _Thread_local struct recent {
    uintptr_t handle;
    uint64_t handles_freed;
    struct members *members;
} recents[2][1 << RECENT_BITS] __attribute__((tls_model("initial-exec")));

static int forget(struct members *members)
{
    handles_freed++;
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

static struct members *attribute_of(uintptr_t handle, bool is_window)
{
    struct members *members;
    int is_known;
    if (is_window)
        mpi.Win_get_attr((MPI_Win)handle, window_key, &members, &is_known);
    else
        mpi.Comm_get_attr((MPI_Comm)handle, comm_key, &members, &is_known);
    return is_known ? members : NULL;
}

static struct members *find_members(uintptr_t handle, bool is_window)
{
    pthread_mutex_lock(&creation);
    struct members *members = attribute_of(handle, is_window);
    if (!members && is_window && (members = describe_window((MPI_Win)handle)))
        mpi.Win_set_attr((MPI_Win)handle, window_key, members);
    if (!members && !is_window && (members = describe_comm((MPI_Comm)handle)))
        mpi.Comm_set_attr((MPI_Comm)handle, comm_key, members);
    pthread_mutex_unlock(&creation);
    return members;
}

static inline struct members *members_of(uintptr_t handle, bool is_window)
{
    struct recent *recent = &recents[is_window][hash_of(handle, RECENT_BITS)];
    uint64_t freed = handles_freed;
    if (recent->handle != handle || recent->handles_freed != freed || !recent->members)
        *recent = (struct recent){handle, freed, find_members(handle, is_window)};
    return recent->members;
}

struct members *members_of_comm(MPI_Comm comm)
{
    return comm == mpi.world ? world : members_of((uintptr_t)comm, false);
}

struct members *members_of_window(MPI_Win window)
{
    return members_of((uintptr_t)window, true);
}
