/* A stand-in for overset-grid solvers: their parallel structure, not their physics.
 * See docs/experiments/applications.md. */
#include <math.h>

#include "common/kernel.h"
#include "common/phases.h"
#include "common/rank_grid.h"
#include "common/steps.h"
#include "zones/fringes.h"

enum { SOLVE, INTERPOLATION, COMMUNICATION };
enum { EVEN, UNEVEN };
enum { DIRECT, MASTER };
enum { LEAST_POINTS_PER_BLOCK = 64 };

/* For one step. The docs derive them. */
enum { FLOPS_PER_POINT = 80, FLOPS_PER_FRINGE_POINT = 105, BYTES_PER_POINT = 88, BYTES_PER_FRINGE_POINT = 248 };

static const char *const phase_names[] = {"solve", "interpolation", "communication", NULL};
static const char *const size_names[] = {"even", "uneven", NULL};
static const char *const exchanges[] = {"direct", "master", NULL};

static uint64_t block_count, points, steps;
static size_t sizes, exchange;

static const struct option_spec options[] = {
    {"blocks", "at least one for each rank", "267", .count = &block_count, .min = 1, .max = 32768},
    {"points", "in all blocks, roughly", "66000000", .count = &points, .min = 1, .max = UINT64_C(1) << 48},
    {"sizes", "of the blocks", "uneven", .choice = &sizes, .choices = size_names},
    {"exchange", "how fringe values travel", "direct", .choice = &exchange, .choices = exchanges},
    {"steps", "sweeps", "100", .count = &steps, .min = 1, .max = 1000000000},
    {0},
};

static void prepare(void)
{
    if (block_count < (uint64_t)job.ranks)
        kernel_refuse("%d ranks need as many blocks, not %d", job.ranks, (int)block_count);
    if (points / block_count < LEAST_POINTS_PER_BLOCK)
        kernel_refuse("--points needs at least %d for each block", LEAST_POINTS_PER_BLOCK);
}

static void update_fringes(const struct fringes *fringes, const struct solver *solver, const state amplitudes,
                           struct phases *phases)
{
    fringes_interpolate(fringes, solver);
    phase_end(phases, INTERPOLATION);
    routes_deliver(&fringes->routes);
    phase_end(phases, COMMUNICATION);
    fringes_store(fringes, solver, amplitudes);
    phase_end(phases, INTERPOLATION);
}

/* Collective. By how many percent the largest of the ranks' values exceeds their mean. */
static double percent_above_mean(double own)
{
    double most, sum = own;
    MPI_Allreduce(&own, &most, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    sum_over_ranks(&sum, 1);
    return fmax(0, 100 * (most * job.ranks / sum - 1));
}

static void print_results(const struct phases *phases, const struct solver *solver, const struct routes *routes,
                          double residual)
{
    double own_points = 0;
    for (int i = 0; i < solver->count; i++)
        own_points += (double)block_size(solver->zones[i].block);
    double sums[] = {own_points, routes->in.total, routes->peer_count};
    sum_over_ranks(sums, 3);
    double all_points = sums[0], fringe_points = sums[1], step_seconds = phases->total / (double)steps;

    metric_begin("time_per_step", step_seconds, "s");
    metric_count("steps", steps);
    metric_count("points", (uint64_t)all_points);
    metric_number("mean_peers", sums[2] / job.ranks);
    metric_number("residual", residual);
    metric_end();
    phases_print(phases, (double)steps);
    metric_print("imbalance", percent_above_mean(phases->own[SOLVE] + phases->own[INTERPOLATION]), "%");
    metric_print("point_imbalance", percent_above_mean(own_points), "%");
    work_print(FLOPS_PER_POINT * all_points + FLOPS_PER_FRINGE_POINT * fringe_points,
               BYTES_PER_POINT * all_points + BYTES_PER_FRINGE_POINT * fringe_points, step_seconds);
}

static void run(void)
{
    struct blocks blocks = blocks_create((int)block_count, (double)points, sizes == UNEVEN, job.seed);
    blocks_group(&blocks, job.ranks);
    struct solver solver = solver_create(&blocks);
    struct fringes fringes = fringes_create(&blocks, &solver, exchange == MASTER);
    state amplitudes = {0};
    /* Opens the connections, and touches the buffers. */
    update_fringes(&fringes, &solver, amplitudes, &(struct phases){0});

    struct phases phases = {.names = phase_names, .waiting = COMMUNICATION};
    phases_start(&phases);
    for (uint64_t i = 0; i < steps; i++) {
        MPI_Pcontrol(PROFILE_STEP);
        solver_sweep(&solver);
        amplitudes_advance(amplitudes);
        phase_end(&phases, SOLVE);
        update_fringes(&fringes, &solver, amplitudes, &phases);
    }
    MPI_Pcontrol(PROFILE_OFF);
    phases_stop(&phases);

    print_results(&phases, &solver, &fringes.routes, solver_verify(&solver, amplitudes));
    fringes_free(&fringes);
    solver_free(&solver);
    blocks_free(&blocks);
}

int main(int argc, char **argv)
{
    const struct kernel zones = {.name = "zones", .options = options, .prepare = prepare, .run = run};
    return kernel_main(&zones, argc, argv);
}
