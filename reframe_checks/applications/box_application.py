"""What the project's own applications share. This file declares no check."""

import math
from collections.abc import Sequence
from functools import cache

from seatrial.check import CannotRun, Experiment, Metric, Point
from seatrial.plan.grids import factorings

Triple = tuple[int, int, int]

WORK_METRICS = (
    Metric(name="flop_rate", unit="Gflop/s", better="higher", title="Arithmetic rate, by its own count"),
    Metric(name="flops_per_byte", unit="flop/B", better="neither", title="Operations per byte, by its own count"),
)
# Of a node, for a default size.
SHARE_OF_MEMORY = 0.25
MOST_CELLS_ALONG_AN_AXIS = 2**19


def in_order(values: Sequence[int]) -> str:
    return ",".join(map(str, values))


@cache
def rank_grid(ranks: int, cells: Triple | None = None) -> Triple:
    """The ranks along x, y and z that leave each the least surface, in a box whose edges rise from x to z."""
    box = cells or (ranks, ranks, ranks)
    fitting = [(x, y, z) for x, y, z in factorings(ranks, 3) if all(map(int.__le__, (x, y, z), box))]
    if not fitting:
        raise CannotRun(f"{ranks} ranks form no grid that gives each a part of {'×'.join(map(str, box))} cells")
    return min(fitting, key=lambda grid: sum(count / edge for count, edge in zip(grid, box, strict=True)))


class BoxApplication(Experiment):
    """Runs on a periodic box of cells, which a grid of ranks shares."""

    scalings = ("strong", "weak")

    def sized_box(self, point: Point) -> Triple:
        """The cells that the size stands for."""
        edge = self.size(point) or 0
        return edge, edge, edge

    def grid(self, point: Point) -> Triple:
        return rank_grid(point.ranks, None if point.scaling == "weak" else self.sized_box(point))

    def box(self, point: Point) -> Triple:
        x, y, z = self.sized_box(point)
        along_x, along_y, along_z = self.grid(point) if point.scaling == "weak" else (1, 1, 1)
        return x * along_x, y * along_y, z * along_z

    def largest_part(self, point: Point) -> list[int]:
        return [math.ceil(edge / ranks) for edge, ranks in zip(self.box(point), self.grid(point), strict=True)]

    def arguments(self, point: Point) -> list[str]:
        return ["--cells", in_order(self.box(point)), "--grid", in_order(self.grid(point))]

    def admit(self, point: Point) -> None:
        if max(self.box(point)) > MOST_CELLS_ALONG_AN_AXIS:
            raise CannotRun(f"the box would be more than {MOST_CELLS_ALONG_AN_AXIS} cells long")
