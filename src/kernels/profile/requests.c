#include "requests.h"

#include <stdlib.h>

#include "lock.h"

struct plan {
    struct entry entry;
    int position; /* among the requests being started */
    uint64_t bytes, collective_key, collective_size;
    size_t message_count;
    struct message {
        int peer;
        uint64_t bytes;
    } messages[];
};

static struct table plans_by_request;
static atomic_bool is_locked;

static uint64_t key_of_request(MPI_Request request)
{
    return (uintptr_t)request;
}

struct plan *plan_create(void)
{
    return tally_allocate(sizeof(struct plan));
}

void plan_add_message(struct plan **plan, int peer, uint64_t bytes)
{
    if (!*plan)
        return;
    struct plan *longer = realloc(*plan, sizeof **plan + ((*plan)->message_count + 1) * sizeof(struct message));
    if (!longer) {
        tally_note(GAP_MEMORY);
        return;
    }
    longer->messages[longer->message_count++] = (struct message){peer, bytes};
    longer->bytes += bytes;
    *plan = longer;
}

void plan_set_collective(struct plan *plan, uint64_t key, uint64_t size, uint64_t bytes)
{
    if (!plan)
        return;
    plan->collective_key = key;
    plan->collective_size = size;
    plan->bytes = bytes;
}

static void replace(const MPI_Request *request, struct plan *plan)
{
    lock(&is_locked);
    struct entry *old = table_take(&plans_by_request, key_of_request(*request));
    if (plan) {
        plan->entry.key = key_of_request(*request);
        table_add(&plans_by_request, &plan->entry);
    }
    unlock(&is_locked);
    if (old)
        free(old);
}

void requests_remember(const MPI_Request *request, struct plan *plan)
{
    replace(request, plan);
}

void requests_forget(const MPI_Request *request)
{
    if (request)
        replace(request, NULL);
}

struct plan *requests_take(const MPI_Request *requests, int count)
{
    struct plan *taken = NULL;
    lock(&is_locked);
    for (int i = 0; requests && i < count; i++) {
        struct plan *plan = (struct plan *)table_take(&plans_by_request, key_of_request(requests[i]));
        if (plan) {
            plan->position = i;
            plan->entry.next = (struct entry *)taken;
            taken = plan;
        } else if (tally_is_on()) {
            tally_note(GAP_UNKNOWN_REQUEST);
        }
    }
    unlock(&is_locked);
    return taken;
}

static void carry_out(const struct plan *plan, struct outcome *outcome)
{
    outcome->bytes += plan->bytes;
    for (size_t i = 0; i < plan->message_count; i++)
        tally_message(outcome->function, plan->messages[i].peer, plan->messages[i].bytes);
    if (plan->collective_key)
        tally_started_collective(plan->collective_key, plan->collective_size);
}

void requests_put_back(struct plan *plans, const MPI_Request *requests, struct outcome *outcome)
{
    for (struct plan *plan = plans, *next; plan; plan = next) {
        next = (struct plan *)plan->entry.next;
        if (outcome)
            carry_out(plan, outcome);
        replace(&requests[plan->position], plan);
    }
}
