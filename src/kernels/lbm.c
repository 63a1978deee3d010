/* A D3Q19 lattice Boltzmann solver in six timed phases. See docs/experiments/applications.md. */
#include "common/kernel.h"
#include "common/phases.h"
#include "common/steps.h"
#include "lbm/answer.h"
#include "lbm/sweeps.h"

enum { PLAIN, BLOCKED, UNROLLED, FUSED };
enum { INITIALIZATION, COLLISION, COMMUNICATION, STREAMING, PHYSICAL, FINALIZATION };
enum { DEFAULT_BLOCK = 8 };

/* For one update of one cell. The docs derive them. */
enum { FLOPS = 176, FUSED_BYTES = 304, SEPARATE_BYTES = 824 };

static const char *const streamings[] = {"plain", "blocked", "unrolled", "fused", NULL};
static const char *const phase_names[] = {"initialization", "collision",    "communication", "streaming",
                                          "physical",       "finalization", NULL};

static struct count_list cells, ranks;
static uint64_t steps, block;
static size_t streaming;
static struct rank_grid grid;

static const struct option_spec options[] = {
    {"cells", "cells along x, y and z, or one number for all", "128", .counts = &cells, .min = 4, .max = 1 << 19},
    RANK_GRID_OPTION(ranks),
    {"steps", "time steps", "200", .count = &steps, .min = 1, .max = 1000000000},
    {"streaming", "the variant", "plain", .choice = &streaming, .choices = streamings},
    {"block", "rows along each side of a block, if blocked; 0 means 8", "0", .count = &block, .max = 1 << 19},
    {0},
};

static void prepare(void)
{
    if (block && streaming != BLOCKED)
        kernel_refuse("--block needs --streaming blocked");
    rank_grid_create(&grid, &cells, &ranks);
}

static void step(struct lattice *lattice, struct phases *phases)
{
    lattice_exchange(lattice);
    phase_end(phases, COMMUNICATION);
    if (streaming == FUSED) {
        step_fused(lattice);
        phase_end(phases, COLLISION);
        return;
    }
    if (streaming == BLOCKED)
        stream_blocked(lattice, block ? (int64_t)block : DEFAULT_BLOCK);
    else if (streaming == UNROLLED)
        stream_unrolled(lattice);
    else
        stream_plain(lattice);
    phase_end(phases, STREAMING);
    update_fluid(lattice);
    phase_end(phases, PHYSICAL);
    collide(lattice);
    phase_end(phases, COLLISION);
}

static void run(void)
{
    struct phases phases = {.names = phase_names, .waiting = FINALIZATION};
    phases_start(&phases);
    struct wave wave = wave_create(grid.whole);
    struct lattice lattice = lattice_create(&grid, streaming == FUSED ? BY_DIRECTION : BY_CELL, &wave);
    /* The first exchange opens the connections. The barriers keep waiting within the phase that caused it. */
    lattice_exchange(&lattice);
    MPI_Barrier(MPI_COMM_WORLD);
    phase_end(&phases, INITIALIZATION);

    for (uint64_t i = 0; i < steps; i++) {
        MPI_Pcontrol(PROFILE_STEP);
        step(&lattice, &phases);
    }
    MPI_Pcontrol(PROFILE_OFF);
    MPI_Barrier(MPI_COMM_WORLD);
    phase_end(&phases, COMMUNICATION);

    struct totals totals = lattice_totals(&lattice);
    phases_stop(&phases);

    double error = lattice_verify(&lattice, &wave, totals, steps);
    lattice_free(&lattice);

    metric_begin("time", phases.total, "s");
    metric_count("steps", steps);
    metric_number("kinetic_energy", totals.kinetic_energy);
    metric_number("analytic_error", error);
    metric_end();
    phases_print(&phases, 1);
    double updates = (double)steps * (double)grid.whole[0] * (double)grid.whole[1] * (double)grid.whole[2];
    double stepping = phases.total - phases.mean[INITIALIZATION] - phases.mean[FINALIZATION];
    metric_print("update_rate", updates / stepping / 1e6, "MLUP/s");
    work_print(updates * FLOPS, updates * (streaming == FUSED ? FUSED_BYTES : SEPARATE_BYTES), stepping);
}

int main(int argc, char **argv)
{
    return kernel_main(&(struct kernel){.name = "lbm", .options = options, .prepare = prepare, .run = run}, argc, argv);
}
