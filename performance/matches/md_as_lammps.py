"""md's problem as an input for LAMMPS: the same atoms and velocities, and the same rule for new lists."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

CONSTANT = (4 / 0.8442) ** (1 / 3)
BASIS = ((0.25, 0.25, 0.25), (0.75, 0.75, 0.25), (0.75, 0.25, 0.75), (0.25, 0.75, 0.75))
SEED = 1

SCRIPT = """
units lj
processors {grid}
read_data atoms
mass 1 1
velocity all zero linear
velocity all scale 1.44
pair_style {style} {cutoff}
pair_modify shift yes
pair_coeff 1 1 1 1
neighbor 0.4 bin
neigh_modify delay 0 every 1 check yes
timestep 0.005
fix 1 all nve
thermo_style custom step etotal pe ke
thermo_modify format float %.12g
run {steps}
"""

Bits = NDArray[np.uint64]


def _scrambled(bits: Bits) -> Bits:
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


def _split_mix(state: Bits, draw: int) -> Bits:
    return _scrambled(state + np.uint64(draw * 0x9E3779B97F4A7C15 % 2**64))


def write_atoms(folder: Path, cells: Sequence[int]) -> None:
    corners = np.indices(cells[::-1]).reshape(3, -1).T[:, ::-1]
    places = CONSTANT * (corners[:, np.newaxis] + np.array(BASIS)).reshape(-1, 3)
    numbers = np.arange(len(places), dtype=np.uint64)
    states = _scrambled(_split_mix(np.array([SEED], dtype=np.uint64), 1) + numbers)
    velocities = [2 * (_split_mix(states, draw) >> 12) / 2**52 - 1 for draw in (1, 2, 3)]
    with (folder / "atoms").open("w") as file:
        print(f"fcc\n\n{len(places)} atoms\n1 atom types", file=file)
        for count, axis in zip(cells, "xyz", strict=True):
            print(f"0 {count * CONSTANT} {axis}lo {axis}hi", file=file)
        print("\nAtoms\n", file=file)
        np.savetxt(file, np.column_stack([numbers + 1, places]), "%d 1 %.17g %.17g %.17g")
        print("\nVelocities\n", file=file)
        np.savetxt(file, np.column_stack([numbers + 1, *velocities]), "%d %.17g %.17g %.17g")


def script(cutoff: float, steps: int, style: str = "lj/cut", grid: Sequence[int] = (1, 1, 1)) -> str:
    return SCRIPT.format(cutoff=cutoff, steps=steps, style=style, grid=" ".join(map(str, grid)))


def outcome(output: str) -> dict[str, float]:
    """What md gives in the notes of its time."""
    first, last = (line.split() for line in output.partition("KinEng")[2].strip().splitlines()[:2])
    return {
        "first_energy": float(first[1]),
        "potential_energy": float(last[2]),
        "kinetic_energy": float(last[3]),
        "list_builds": float(output.partition("Neighbor list builds =")[2].split()[0]),
    }
