"""The choices that a user has in running an application, each as the sets of results that differ only in it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from seatrial.analyse.estimates import Ratio
from seatrial.report import wording
from seatrial.report.analyses.application import Application
from seatrial.report.series import Key, Result, select
from seatrial.report.views import Ranking, curves, rankings
from seatrial.util.grouping import grouped


@dataclass(frozen=True)
class Contest:
    ranking: Ranking

    @property
    def leads(self) -> Mapping[Key, Ratio]:
        return self.ranking.leads

    @property
    def key(self) -> Key:
        return self.ranking.best.key

    @property
    def beaten(self) -> list[Result]:
        """By more than the noise; the nearest first."""
        return [each for each in self.ranking.results if each not in self.ranking.contenders]

    @property
    def is_testable(self) -> bool:
        return all(lead.interval for lead in self.leads.values())


@dataclass(frozen=True)
class Choice:
    title: str
    column: str
    """The column that has to vary for this choice to be swept."""
    find: Callable[[Application, str], list[Contest]]

    def contests(self, application: Application) -> list[Contest]:
        """Those with the most rivals first, and of those the largest."""
        if len({getattr(result.key, self.column) for result in application.sound}) < 2:
            return []
        if self.column not in application.contests:
            application.contests[self.column] = self.find(application, self.column)
        found = application.contests[self.column]
        return sorted(found, key=lambda each: (-len(each.leads), bool(each.key.variant), -each.key.cores))

    def option(self, key: Key) -> str:
        if self.column == "threads":
            return f"{key.ppn or key.ranks:,}{wording.TIE}×{wording.TIE}{key.threads:,}"
        name = wording.column_value(self.column, getattr(key, self.column))
        return "unbound" if (self.column, name) == ("binding", "none") else name


def _settings(application: Application, column: str) -> list[Contest]:
    """All its contests are judged as one family, since among many some would be won by chance."""
    # No variant is the plain one, but a binding or toolchain that is not stated cannot be chosen.
    stated = (result for result in application.sound if getattr(result.key, column) or column == "variant")
    groups = grouped(stated, lambda result: result.key.without(column)).values()
    return list(map(Contest, rankings([own for own in groups if len(own) > 1], as_one_family=True)))


def _by_gains(contests: Sequence[Sequence[tuple[Result, float]]]) -> list[Contest]:
    """Each result comes with how many times better it is than some baseline, and keeps its own noise."""
    gains = (pair for own in contests for pair in own)
    factors = [(gain if result.better == "higher" else 1 / gain) / result.median for result, gain in gains]
    return list(map(Contest, rankings([[result for result, _ in own] for own in contests], factors)))


def _same_nodes(results: Sequence[Result], alike: tuple[str, ...], column: str) -> list[Contest]:
    """On the same nodes, the fastest is the cheapest too. The speed-up allows for weak scaling."""

    def varies(own: Iterable[Result]) -> bool:
        return len({getattr(result.key, column) for result in own}) > 1

    by_nodes = grouped(results, lambda result: result.key.pick(alike)).values()
    swept = [result for own in by_nodes if varies(own) for result in own]
    found = (curve.points for curve in curves(swept, alike) if varies(point.result for point in curve.points))
    return _by_gains([[(point.result, point.speedup.value) for point in points] for points in found])


def _hybrids(application: Application, column: str) -> list[Contest]:
    return _same_nodes(application.sound, ("nodes", "cores"), column)


def _ranks_per_node(application: Application, column: str) -> list[Contest]:
    """In node-hours: at equal ranks, or failing that on equal nodes."""
    placed = [result for result in application.sound if result.key.nodes and result.key.ppn]
    # With more threads, fewer ranks fill a node, and the recommendations would be unlike.
    threads = min((result.key.threads for result in placed), default=1)
    charged = (each for each in application.packings if each.cheapest and each.baseline.key.threads == threads)
    if found := _by_gains([[(gap.result, 1 / gap.cost.value) for gap in each.gaps if gap.cost] for each in charged]):
        return found
    filling = _same_nodes(select(placed, threads=threads), ("nodes",), column)
    return [contest for contest in filling if not _is_outrun(contest, placed)]


def _is_outrun(contest: Contest, results: Sequence[Result]) -> bool:
    """Whether more of the same nodes' cores do better with threads, so that the sweep stopped short of the best."""
    best, most = contest.ranking.best, max(each.key.cores for each in contest.ranking.results)
    alike = best.key.without("ppn", "ranks", "threads")
    fuller = [
        each for each in results if each.key.cores > most and each.key.without("ppn", "ranks", "threads") == alike
    ]
    return bool(fuller) and any(point.speedup.value > 1 for curve in curves([best, *fuller]) for point in curve.points)


PPN = Choice("ppn", "ppn", _ranks_per_node)
BINDING = Choice("Binding", "binding", _settings)
TOOLCHAIN = Choice("Toolchain", "toolchain", _settings)
HYBRID = Choice("Ranks × threads", "threads", _hybrids)
VARIANT = Choice("Variant", "variant", _settings)
CHOICES = (PPN, BINDING, TOOLCHAIN, HYBRID, VARIANT)
