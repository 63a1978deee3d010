"""Expanding one experiment's sweep into combinations of its axes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from math import prod

from seatrial.plan.experiment import Experiment
from seatrial.plan.layouts import layouts
from seatrial.plan.point import CannotRun
from seatrial.system.suite import PLAIN_VARIANT, Entry, Sweep

# A point's axes, and why they do not fit together, if so.
Combination = tuple[Mapping[str, object], str]


@dataclass(frozen=True)
class Expansion:
    """It can be counted without being expanded."""

    experiment: Experiment
    entry: Entry
    most_nodes: int
    each_with: Sequence[Mapping[str, object]] = ({},)
    """Every combination comes once with each of these, in the place of its own values."""

    def count(self, most: int) -> int:
        """Stops counting once it is past `most`."""
        total = 0
        for _, sweep in self._cases():
            if isinstance(sweep, Sweep):
                shapes = islice(layouts(sweep, self.experiment.system.node, self.most_nodes), most + 1)
                total += sum(1 for _ in shapes) * prod(map(len, self._axes(sweep).values())) * len(self.each_with)
            else:
                total += len(self.entry.profile or [False]) * len(self.each_with)
            if total > most:
                break
        return total

    def __iter__(self) -> Iterator[Combination]:
        return (({**axes, **own}, misfit) for axes, misfit in self._combinations() for own in self.each_with)

    def _combinations(self) -> Iterator[Combination]:
        for common, sweep in self._cases():
            if not isinstance(sweep, Sweep):
                yield from ((common | {"profiled": each}, str(sweep)) for each in self.entry.profile or [False])
                continue
            axes = self._axes(sweep)
            for nodes, ppn, threads, misfit in layouts(sweep, self.experiment.system.node, self.most_nodes):
                layout = common | {"nodes": nodes, "ppn": ppn, "threads": threads}
                for values in product(*axes.values()):
                    yield layout | dict(zip(axes, values, strict=True)), misfit

    def _cases(self) -> Iterator[tuple[dict[str, object], Sweep | CannotRun]]:
        """On each toolchain."""
        experiment, entry = self.experiment, self.entry
        cases = map(experiment.resolved_case, entry.case or experiment.default_cases())
        for toolchain, case in product(entry.toolchain or experiment.system.toolchains, cases):
            common: dict[str, object] = {"benchmark": entry.benchmark, "case": case, "toolchain": toolchain}
            try:
                yield common, _with_fixed_axes(entry, experiment.fixed_axes(case))
            except CannotRun as reason:
                yield common, reason

    def _axes(self, sweep: Sweep) -> dict[str, Sequence[object]]:
        """All but the layout."""
        return {
            "binding": sweep.binding or ["compact" if self.experiment.system.can_bind else "none"],
            "variant": ["" if name == PLAIN_VARIANT else name for name in sweep.variant or [PLAIN_VARIANT]],
            "scaling": sweep.scaling or [self.experiment.default_scaling],
            "size": sweep.size or [None],
            "profiled": sweep.profile or [False],
            "job": range(sweep.jobs or 1),
        }


def _with_fixed_axes(sweep: Sweep, fixed: Sweep) -> Sweep:
    axes = fixed.model_dump(exclude_none=True)
    if axes.keys() & {"nodes", "ppn"}:
        axes["cores"] = None
    return sweep.model_copy(update=axes)
