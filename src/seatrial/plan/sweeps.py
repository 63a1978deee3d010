"""Expanding one experiment's sweep into combinations of its axes."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from seatrial.config.suite import PLAIN_VARIANT, Entry, Sweep
from seatrial.plan.experiment import Experiment
from seatrial.plan.layouts import layouts
from seatrial.plan.point import CannotRun

# A point's axes, and why they do not fit together, if so.
Combination = tuple[Mapping[str, object], str]


def combinations_of(experiment: Experiment, entry: Entry, most_nodes: int) -> Iterator[Combination]:
    system = experiment.system
    cases = map(experiment.resolved_case, entry.case or experiment.default_cases())
    for toolchain, case in product(entry.toolchain or system.toolchains, cases):
        common = {"benchmark": entry.benchmark, "case": case, "toolchain": toolchain}
        try:
            sweep = _with_fixed_axes(entry, experiment.fixed_axes(case))
        except CannotRun as reason:
            yield from ((common | {"profiled": each}, str(reason)) for each in entry.profile or [False])
            continue
        axes: dict[str, Sequence[object]] = {
            "binding": sweep.binding or ["compact" if system.can_bind else "none"],
            "variant": ["" if name == PLAIN_VARIANT else name for name in sweep.variant or [PLAIN_VARIANT]],
            "scaling": sweep.scaling or [experiment.default_scaling],
            "size": sweep.size or [None],
            "profiled": sweep.profile or [False],
            "job": range(sweep.jobs or 1),
        }
        for nodes, ppn, threads, misfit in layouts(sweep, system.node, most_nodes):
            layout = common | {"nodes": nodes, "ppn": ppn, "threads": threads}
            for values in product(*axes.values()):
                yield layout | dict(zip(axes, values, strict=True)), misfit


def _with_fixed_axes(sweep: Sweep, fixed: Sweep) -> Sweep:
    axes = fixed.model_dump(exclude_none=True)
    if axes.keys() & {"nodes", "ppn"}:
        axes["cores"] = None
    return sweep.model_copy(update=axes)
