/* Lennard-Jones molecular dynamics from an fcc lattice. See docs/experiments/applications.md. */
#include <math.h>

#include "common/kernel.h"
#include "common/phases.h"
#include "common/steps.h"
#include "md/forces.h"
#include "md/ghosts.h"

enum { FORCE, NEIGHBOURS, COMMUNICATION, INTEGRATION };

/* For one step. The docs derive them. */
enum { FLOPS_PER_PAIR = 24, FLOPS_PER_ATOM = 18, BYTES_PER_PAIR = 4, BYTES_PER_ATOM = 240 };

#define LEAST_CUTOFF 2.5
#define ROUNDING 1e-9

static const char *const phase_names[] = {"force", "neighbours", "communication", "integration", NULL};

static struct count_list cells, ranks;
static uint64_t steps;
static double cutoff;
static struct rank_grid grid;

static const struct option_spec options[] = {
    {"cells", "cells of four atoms along x, y and z, or one number for all", "20,25,32", .counts = &cells, .min = 3,
     .max = 1 << 19},
    RANK_GRID_OPTION(ranks),
    {"cutoff", "in units of sigma, from 2.5", "5", .number = &cutoff, .max = 20},
    {"steps", "time steps", "100", .count = &steps, .min = 1, .max = 100000},
    {0},
};

struct simulation {
    struct atoms atoms;
    struct ghosts ghosts;
    struct lists lists;
};

/* Per atom. */
struct energies {
    double potential, kinetic;
};

static void prepare(void)
{
    if (cutoff < LEAST_CUTOFF)
        kernel_refuse("--cutoff needs at least %g", LEAST_CUTOFF);
    rank_grid_create(&grid, &cells, &ranks);
}

static void rebuild(struct simulation *md, struct phases *phases)
{
    atoms_migrate(&md->ghosts, &md->atoms);
    phase_end(phases, COMMUNICATION);
    atoms_sort(&md->atoms);
    phase_end(phases, NEIGHBOURS);
    ghosts_choose(&md->ghosts, &md->atoms);
    phase_end(phases, COMMUNICATION);
    lists_build(&md->lists, &md->atoms);
    phase_end(phases, NEIGHBOURS);
}

static void update_forces(struct simulation *md, struct phases *phases)
{
    forces_compute(&md->lists, &md->atoms);
    phase_end(phases, FORCE);
    ghosts_return_forces(&md->ghosts, &md->atoms);
    phase_end(phases, COMMUNICATION);
}

/* Returns whether it built the lists anew. */
static bool step(struct simulation *md, struct phases *phases)
{
    int outdated = atoms_kick_and_drift(&md->atoms);
    phase_end(phases, INTEGRATION);
    MPI_Allreduce(MPI_IN_PLACE, &outdated, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (outdated) {
        rebuild(md, phases);
    } else {
        ghosts_update_positions(&md->ghosts, &md->atoms);
        phase_end(phases, COMMUNICATION);
    }
    update_forces(md, phases);
    atoms_kick(&md->atoms);
    phase_end(phases, INTEGRATION);
    return outdated;
}

static struct energies energies_of(const struct simulation *md)
{
    double count = atoms_in_box(&grid), potential = potential_energy(&md->lists, &md->atoms);
    return (struct energies){potential / count, atoms_motion(&md->atoms).kinetic_energy / count};
}

/* Velocity Verlet's own error at this time step, and its random part, which is larger in a small box. */
static double energy_tolerance(double count)
{
    return 2.5e-3 + 0.02 * sqrt((1 + (double)steps / 10000) / count);
}

static void verify(struct simulation *md, struct energies first, struct energies last)
{
    double count = atoms_in_box(&grid), change = last.potential + last.kinetic - first.potential - first.kinetic;
    struct motion motion = atoms_motion(&md->atoms);
    double drift = sqrt(squared_distance(motion.momentum, (vector){0}));
    rebuild(md, &(struct phases){0});
    double afresh = energies_of(md).potential;

    if (!is_close(first.potential, lattice_energy(cutoff), ROUNDING))
        kernel_fail("the lattice's energy is %.10g per atom, not %.10g", first.potential, lattice_energy(cutoff));
    if (motion.count != count)
        kernel_fail("%.0f atoms are left of %.0f", motion.count, count);
    if (!is_close(drift, 0, ROUNDING * sqrt(count) + 1e-14 * count))
        kernel_fail("the momentum changed by %.3g", drift);
    if (!is_close(change, 0, energy_tolerance(count)))
        kernel_fail("the energy changed by %.3g per atom", change);
    if (!is_close(last.potential, afresh, ROUNDING))
        kernel_fail("the lists or the ghosts were out of date: new ones change the energy by %.3g",
                    afresh - last.potential);
    if (!messages_arrived_intact(&md->ghosts))
        kernel_fail("a message arrived damaged");
}

static void run(void)
{
    struct simulation md = {.atoms = atoms_create(&grid, cutoff), .lists = lists_create()};
    md.ghosts = ghosts_create(&md.atoms);
    struct phases untimed = {0}, phases = {.names = phase_names, .waiting = COMMUNICATION};
    rebuild(&md, &untimed);
    update_forces(&md, &untimed);
    struct energies first = energies_of(&md);

    uint64_t builds = 0;
    double pairs = 0;
    phases_start(&phases);
    for (uint64_t i = 0; i < steps; i++) {
        MPI_Pcontrol(PROFILE_STEP);
        builds += step(&md, &phases);
        pairs += (double)md.lists.pairs;
    }
    MPI_Pcontrol(PROFILE_OFF);
    phases_stop(&phases);

    struct energies last = energies_of(&md);
    verify(&md, first, last);
    lists_free(&md.lists);
    ghosts_free(&md.ghosts);
    atoms_free(&md.atoms);

    metric_begin("time_per_step", phases.total / (double)steps, "s");
    metric_count("steps", steps);
    metric_count("list_builds", builds);
    metric_number("first_energy", first.potential + first.kinetic);
    metric_number("potential_energy", last.potential);
    metric_number("kinetic_energy", last.kinetic);
    metric_end();
    phases_print(&phases, (double)steps);
    double updates = (double)steps * atoms_in_box(&grid);
    metric_print("update_rate", updates / phases.total / 1e6, "Matom-step/s");
    sum_over_ranks(&pairs, 1);
    work_print(FLOPS_PER_PAIR * pairs + FLOPS_PER_ATOM * updates, BYTES_PER_PAIR * pairs + BYTES_PER_ATOM * updates,
               phases.total);
}

int main(int argc, char **argv)
{
    return kernel_main(&(struct kernel){.name = "md", .options = options, .prepare = prepare, .run = run}, argc, argv);
}
