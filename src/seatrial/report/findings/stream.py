"""STREAM: what a full node delivers, what that leaves each core, and how many cores it takes."""

from collections.abc import Iterator, Sequence

from seatrial.analyse.curves import SATURATED, saturation
from seatrial.analyse.estimates import ratio
from seatrial.analyse.series import Result, select
from seatrial.report import wording
from seatrial.report.document import Finding
from seatrial.report.experiment import Experiment
from seatrial.util.grouping import grouped


def findings(experiment: Experiment) -> Iterator[Finding]:
    by_toolchain = grouped(experiment.results, lambda result: result.key.toolchain).values()
    for finding in (_full_node, _share_per_core, _saturation):
        for results in by_toolchain:
            yield from finding(experiment, results)


def _swept_size(experiment: Experiment) -> tuple[str, ...]:
    """Series of different sizes are unlike, unless the size merely follows from the layout."""
    return ("size",) if "size" in experiment.columns else ()


def _best_of_toolchains(experiment: Experiment, result: Result) -> float:
    """Layouts are chosen by this, so that each toolchain is quoted at the same one."""
    alike = result.key.without("toolchain")
    rivals = select(experiment.results, metric=alike.metric, nodes=alike.nodes, ppn=alike.ppn)
    return max(rival.median for rival in rivals if rival.key.without("toolchain") == alike)


def _best_full_node(experiment: Experiment, results: Sequence[Result]) -> Result | None:
    """The plain variant on the fewest nodes, in its fastest layout."""
    full = [result for result in results if result.key.ppn * result.key.threads == experiment.system.node.cores]
    return max(
        full,
        key=lambda result: (not result.key.variant, -result.key.nodes, _best_of_toolchains(experiment, result)),
        default=None,
    )


def _full_node(experiment: Experiment, results: Sequence[Result]) -> Iterator[Finding]:
    node = experiment.system.node
    if (full := _best_full_node(experiment, select(results, metric="triad"))) is None:
        return
    nodes = full.key.nodes
    subject = "A full node sustains" if nodes == 1 else f"{nodes:,} full nodes together sustain"
    text = f"{subject} {wording.measured(full.estimate, full.key.unit)} in triad"
    if rated := node.memory_bandwidth_gbs:
        source = "guessed" if "memory_bandwidth_gbs" in node.guessed else "data sheet's"
        share = wording.percent(full.median / (nodes * rated))
        text += f", {share} of the {source} {wording.quantity(nodes * rated, 'GB/s')}"
    yield Finding(f"{text}.", topic="Full node", scope=experiment.label(full.key))


def _share_per_core(experiment: Experiment, results: Sequence[Result]) -> Iterator[Finding]:
    rates = select(results, metric="triad_per_core")
    alike = ("variant", "binding", "scaling", *_swept_size(experiment))
    lone = grouped(select(rates, cores=1), lambda result: result.key.pick(alike))
    full = _best_full_node(experiment, [each for each in rates if each.key.pick(alike) in lone])
    if full is None or experiment.system.node.cores == 1:
        return
    alone = lone[full.key.pick(alike)][0]
    if (kept := ratio(full.estimate, alone.estimate)) is None:
        return
    text = (
        f"Each core of a full node gets {wording.measured(full.estimate, full.key.unit)}, against "
        f"{wording.measured(alone.estimate, alone.key.unit)} alone: a ratio of {wording.factor(kept)}. "
        f"{wording.contention(kept)}"
    )
    if kept.interval and kept.interval[1] * experiment.system.node.cores < SATURATED:
        text += " So the whole node delivers less than one core does, which suggests that other work disturbed it."
    yield Finding(text, topic="Per core", scope=experiment.label(full.key))


def _curves(experiment: Experiment, results: Sequence[Result], moving: str) -> list[list[Result]]:
    layout = [column for column in ("ppn", "threads") if column != moving]
    alike = ("variant", "binding", "scaling", *layout, *_swept_size(experiment))
    return list(grouped(results, lambda result: result.key.pick(alike)).values())


def _saturation(experiment: Experiment, results: Sequence[Result]) -> Iterator[Finding]:
    """Of the longest curves on one node, the one that rises fastest."""
    rates = select(results, metric="triad", nodes=1)
    if not rates:
        return
    moving, curve = max(
        ((moving, curve) for moving in ("ppn", "threads") for curve in _curves(experiment, rates, moving)),
        key=lambda pair: (
            len(pair[1]),
            not pair[1][0].key.variant,
            sum(_best_of_toolchains(experiment, result) for result in pair[1]),
        ),
    )
    estimates = {result.key.cores: result.estimate for result in curve}
    if (found := saturation(estimates)) is None:
        return

    def at(cores: int) -> str:
        return f"{wording.measured(estimates[cores], curve[0].key.unit)} on {wording.counted(cores, 'core')}"

    if found.shape == "saturates":
        best = "" if found.best == found.knee else f", at least {SATURATED:.0%} of the best, {at(found.best)}"
        text = f"Triad saturates by {wording.counted(found.knee, 'core')}: it reaches {at(found.knee)}{best}."
        last = ratio(estimates[max(estimates)], estimates[found.best])
        if last and last.exceeds_noise and last.value < SATURATED:
            text += f" It then falls to {at(max(estimates))}."
    elif found.shape == "rises" and found.before:
        text = f"Triad still rises in the last step measured, from {at(found.before)} to {at(found.knee)}."
    else:
        text = (
            "No conclusion on where triad saturates: the repeats are too few or too noisy, or the core counts too "
            f"close. The best is {at(found.best)}."
        )
    yield Finding(text, topic="Saturation", scope=experiment.label(curve[0].key, [moving, "nodes"]))
