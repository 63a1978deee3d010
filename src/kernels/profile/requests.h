/* What each persistent request does when it is started. */
#pragma once

#include "tally.h"

struct plan;

/* Without memory a plan is NULL, which the others accept. */
struct plan *plan_create(void);
void plan_add_message(struct plan **plan, int peer, uint64_t bytes);
void plan_set_collective(struct plan *plan, uint64_t key, uint64_t size, uint64_t bytes);

void requests_remember(const MPI_Request *request, struct plan *plan);
void requests_forget(const MPI_Request *request);

/* Around a start, in which Open MPI may give a request a new handle. With an outcome, the plans are recorded. */
struct plan *requests_take(const MPI_Request *requests, int count);
void requests_put_back(struct plan *plans, const MPI_Request *requests, struct outcome *outcome);
