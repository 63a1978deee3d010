"""One application on one machine: what its findings, tables and figures are made from."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from seatrial.analyse.phases import WHOLE_TIMES, phase_name
from seatrial.analyse.profile import Profile, point_of_profile
from seatrial.analyse.roles import known_descriptions, provider
from seatrial.plan.description import Description
from seatrial.report import marks, wording
from seatrial.report.series import LAYOUT, Key, Result, flags_of, select, telling_columns
from seatrial.report.views import Anomaly, Breakdown, Curve, Packing, anomalies, breakdowns, curves, packings, rankable
from seatrial.system import axes
from seatrial.system.system_file import System
from seatrial.util.grouping import Item, grouped

PROBLEM = axes.PROBLEM
# In the order of labels.
SETTINGS = tuple(name for name in axes.POINT_COLUMNS if name in axes.SETTINGS)
DISTURBED_PCT = 10
_COMMUNICATES = re.compile(r"comm|mpi|halo|exchange|transpose|reduce|shift")


def communication(found: Breakdown) -> str:
    """The name of the longest phase that communicates; empty if none does."""
    return max(filter(communicates, found.phases), key=found.share, default="")


def communicates(phase: str) -> bool:
    return bool(_COMMUNICATES.search(phase))


@dataclass(frozen=True)
class Application:
    results: Sequence[Result]
    """At least one; of one benchmark on one system, and none of a single host."""
    machine: Sequence[Result] = ()
    """What else was measured on that system, which findings may quote."""
    description: Description | None = None
    system: System | None = None
    colours: Mapping[str, str] = field(default_factory=dict)
    """By toolchain; the empty name is for results that name none."""
    planned: Sequence[Key] = ()
    """Its points, with those that gave no result."""
    profiles: Sequence[Profile] = ()
    """Those taken on that system, of any program."""

    @property
    def name(self) -> str:
        return self.results[0].key.benchmark

    @property
    def shown_name(self) -> str:
        return shown_name(self.name)

    @cached_property
    def headlines(self) -> list[Result]:
        """The series of its main metric: the first that it declares, or else its time, or else its first rate."""
        usable = rankable(select(self.results, bytes=None, x=None))
        declared = [self.description.metrics[0].name] if self.description else _solver_rates(usable)
        names = [*declared, *WHOLE_TIMES, *(each.key.metric for each in usable if not phase_name(each.key.metric))]
        found = next((own for name in names if (own := select(usable, metric=name))), [])
        return max(grouped(found, lambda each: (each.key.unit, each.better)).values(), key=len, default=[])

    @cached_property
    def anomalies(self) -> list[Anomaly]:
        return anomalies(self.headlines)

    @cached_property
    def anomalous(self) -> set[Key]:
        return {anomaly.result.key for anomaly in self.anomalies}

    @cached_property
    def sound(self) -> list[Result]:
        """The headlines that a conclusion may rest on."""
        return [result for result in self.headlines if result.key not in self.anomalous]

    @cached_property
    def curves(self) -> list[Curve]:
        """Those with more than one core count."""
        is_swept = len({result.key.cores for result in self.sound}) > 1
        return [curve for curve in curves(self.sound) if len(curve.best) > 1] if is_swept else []

    @cached_property
    def packings(self) -> list[Packing]:
        """Those with more than one number of ranks per node."""
        is_swept = len({result.key.pick(["ranks", "ppn"]) for result in self.sound}) > len(
            {result.key.ranks for result in self.sound}
        )
        found = packings(self.sound if is_swept else [])
        return [each for each in found if each.fullest.result.key.ppn > each.baseline.key.ppn]

    @cached_property
    def contests(self) -> dict[str, list[Any]]:
        """By column, those of each choice that has been looked at. Findings, figures and the summary share them."""
        return {}

    @cached_property
    def _breakdowns(self) -> dict[Key, Breakdown]:
        return {each.whole.key.without("metric", "unit"): each for each in breakdowns(self.results)}

    @cached_property
    def _points(self) -> dict[Key, list[Result]]:
        return grouped(self.results, lambda result: result.key.without("metric", "unit"))

    def beside(self, result: Result) -> list[Result]:
        """All metrics of the same point."""
        return self._points.get(result.key.without("metric", "unit"), [])

    def profile(self, result: Result) -> Profile | None:
        """That of the same point."""
        point = point_of_profile(result.key)
        return next((profile for profile in self.profiles if point_of_profile(profile.key) == point), None)

    def breakdown(self, result: Result) -> Breakdown | None:
        return self._breakdowns.get(result.key.without("metric", "unit"))

    @cached_property
    def flags(self) -> frozenset[str]:
        return flags_of(self.results)

    @cached_property
    def shares_cores(self) -> bool:
        """With each other or with other work."""
        is_declared = "oversubscribed" in self.flags or bool(self.system and self.system.shared_cores)
        return is_declared or disturbance(self.machine) is not None

    @cached_property
    def _columns(self) -> list[str]:
        keys = [result.key for result in self.headlines]
        needed = {*telling_columns(keys, [*SETTINGS, "case", "scaling", *LAYOUT, "size"]), "case"}
        return [column for column in (*PROBLEM, *SETTINGS) if column in needed]

    def scope(self, key: Key, without: Iterable[str] = ()) -> str:
        """Its problem and settings, as far as they tell it from the others."""
        left_out = {*without, *([] if key.variant else ["variant"])}
        label = wording.label(key, (column for column in self._columns if column not in left_out))
        return f"case {label}" if key.case.isdecimal() and "case" not in left_out else label

    def point(self, key: Key, without: Iterable[str] = ()) -> str:
        return ", ".join(filter(None, [self.scope(key, without), layout(key)]))

    @property
    def metric_title(self) -> str:
        name = self.headlines[0].key.metric
        titles = {metric.name: metric.title for metric in self.description.metrics} if self.description else {}
        return titles.get(name) or wording.capitalized(name.replace("_", " "))

    def colour(self, key: Key) -> str:
        toolchains = list(dict.fromkeys(result.key.toolchain for result in self.results))
        return self.colours.get(key.toolchain) or marks.look(toolchains.index(key.toolchain)).colour

    def file(self, name: str) -> str:
        return "-".join(filter(None, [self.results[0].key.system, self.name, name]))


def disturbance(machine: Sequence[Result]) -> Result | None:
    """The largest loss to noise, if every repeat of it shows that the cores had other work to do."""
    shares = select(machine, unit="%", host="")
    losses = (each for each in shares if provider(*each.key.pick(("benchmark", "metric", "case")), "noise_loss"))
    heavy = (loss for loss in losses if loss.estimate.values[0] >= DISTURBED_PCT and "oversubscribed" not in loss.flags)
    return max(heavy, key=lambda loss: loss.median, default=None)


def is_application(benchmark: str, descriptions: Mapping[str, Description]) -> bool:
    """A benchmark that no check describes is taken for one."""
    description = descriptions.get(benchmark) or known_descriptions().get(benchmark)
    return description is None or description.subject == "applications"


def _solver_rates(results: Sequence[Result]) -> list[str]:
    """These problems grow with the machine, so their times compare nothing."""
    kinds = dict.fromkeys(each.key.pick(("benchmark", "metric", "case")) for each in results)
    return [kind[1] for kind in kinds if provider(*kind, "dense_solver_rate", "sparse_solver_rate")]


def stands_in_for(benchmark: str) -> str:
    description = known_descriptions().get(benchmark)
    return description.stands_in_for if description else ""


def profile_name(profile: Profile) -> str:
    return shown_name(profile.name)


def shown_name(benchmark: str) -> str:
    return f"{benchmark} (a stand-in)" if stands_in_for(benchmark) else benchmark


def layout(key: Key) -> str:
    """As far as it is known."""
    columns = ["nodes", "ppn"] if key.nodes and key.ppn else ["nodes", "ppn", "ranks"]
    return wording.label(key, [*(name for name in columns if getattr(key, name)), *["threads"] * (key.threads > 1)])


def leading(
    items: Iterable[Item], key: Callable[[Item], Key], weight: Callable[[Item], tuple[float, ...]]
) -> list[Item]:
    """The weightiest item of each problem, the weightiest first. Of equals, the plain variant and then the first."""

    def rank(item: Item) -> tuple[float, ...]:
        return *weight(item), not key(item).variant

    by_problem = grouped(items, lambda item: key(item).pick(PROBLEM)).values()
    return sorted((max(own, key=rank) for own in by_problem), key=rank, reverse=True)
