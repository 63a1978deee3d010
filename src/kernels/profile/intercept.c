#include "intercept.h"

#include <stdio.h>

#include "describe.h"
#include "requests.h"
#include "session.h"

#define AS_SPECIFICATION(Name, arity, variants, traits, describer) {arity, traits, describer},
static const struct specification {
    int arity;
    unsigned traits;
    void (*describe)(struct call *);
} specifications[] = {FUNCTIONS(AS_SPECIFICATION)};

static any_function next_of(enum function function, unsigned variant)
{
    static _Atomic(any_function) found[FUNCTION_COUNT][VARIANT_COUNT];
    any_function next = atomic_load_explicit(&found[function][variant], memory_order_relaxed);
    if (!next) {
        char name[64];
        snprintf(name, sizeof name, "%sMPI_%s%s", variant & BY_PMPI ? "P" : "", function_name(function),
                 variant & WITH_LARGE_COUNTS ? "_c" : "");
        found[function][variant] = next = binding_next(name);
    }
    return next;
}

static int forward(any_function next, int arity, const word *arguments)
{
#define AS_ELEMENT(i) arguments[i]
#define WITH(n) ((int (*)(LIST_##n(AS_PARAMETER)))next)(LIST_##n(AS_ELEMENT))
    switch (arity) {
    case 1: return WITH(1);
    case 2: return WITH(2);
    case 3: return WITH(3);
    case 4: return WITH(4);
    case 5: return WITH(5);
    case 6: return WITH(6);
    case 7: return WITH(7);
    case 8: return WITH(8);
    case 9: return WITH(9);
    case 10: return WITH(10);
    case 11: return WITH(11);
    case 12: return WITH(12);
    default: return WITH(13);
    }
}

static int record(struct call *call, const struct specification *function, any_function next)
{
    const word *arguments = call->arguments;
    MPI_Request *requests = (MPI_Request *)arguments[function->arity - 1];
    struct plan *started = NULL;
    if (function->traits & STARTS)
        started = requests_take(requests, function->arity == 1 ? 1 : call_int(call, 0));
    else if (function->traits & FREES_REQUEST)
        requests_forget(requests);

    int status = forward(next, function->arity, arguments);

    if (started)
        requests_put_back(started, requests, status == MPI_SUCCESS && tally_is_on() ? &call->outcome : NULL);
    if (status != MPI_SUCCESS)
        return status;
    call->outcome.has_waited =
        function->traits & WAITS || (function->traits & TESTS && *(const int *)arguments[function->arity - 2] > 0);
    /* A request that is made outside the window may be started inside it. */
    if ((call->is_persistent = function->traits & PERSISTENT))
        call->plan = plan_create();
    if (function->describe && (call->is_persistent || tally_is_on()))
        function->describe(call);
    if (call->plan)
        requests_remember(requests, call->plan);
    return status;
}

int intercept(enum function function, unsigned variant, const word *arguments)
{
    const struct specification *specification = &specifications[function];
    any_function next = next_of(function, variant);
    if (call_depth > 0 || !session_is_active())
        return forward(next, specification->arity, arguments);

    call_depth++;
    struct call call = {.outcome = {.function = function, .start = tally_enter()},
                        .arguments = arguments,
                        .has_large_counts = variant & WITH_LARGE_COUNTS};
    int status = record(&call, specification, next);
    tally_leave(&call.outcome);
    call_depth--;
    return status;
}
