/* Where the job's ranks are. */
#pragma once

#include "binding.h"

enum path { PATH_SELF, PATH_ON_NODE, PATH_OFF_NODE };
enum { OUTSIDER = -1 }; /* in place of a world rank, for a process of another job */

extern struct layout {
    MPI_Comm all, node; /* the library's own */
    MPI_Group world_group;
    int rank, ranks, nodes, ppn;
    int *leaders; /* for each rank, the first one on its node */
    bool is_concurrent;
} layout;

bool layout_open(void); /* collective; false everywhere if a rank has no memory */
void layout_close(void);

static inline enum path path_to(int peer)
{
    if (peer == layout.rank)
        return PATH_SELF;
    return peer != OUTSIDER && layout.leaders[peer] == layout.leaders[layout.rank] ? PATH_ON_NODE : PATH_OFF_NODE;
}
