"""A benchmark's section: the machines' results overlaid, what they show, and their ratios."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import geometric_mean

import numpy as np

from seatrial.analyse.phases import PHASE
from seatrial.analyse.roles import measures
from seatrial.report import charts, wording
from seatrial.report.analyses import anomaly_findings
from seatrial.report.analyses.application import stands_in_for
from seatrial.report.comparison import findings, trends
from seatrial.report.comparison.matching import Match, matches, ppn_lines
from seatrial.report.comparison.ratios import ratio_table
from seatrial.report.document import Block, Figure, Finding, Findings, Paragraph, Section
from seatrial.report.evidence import Evidence
from seatrial.report.listings import anchor, credit_sentence
from seatrial.report.series import Key, Result
from seatrial.util.grouping import grouped

MOST_METRICS = 2
MOST_PROBLEMS = 4
_MOST_GUIDES = 4
_FULLEST = "At each count, a machine is shown on the fullest nodes measured."
_CROSSOVER = "A crossover is estimated from times that grow linearly between the measured sizes."


@dataclass(frozen=True)
class Benchmark:
    evidence: Evidence
    name: str

    @cached_property
    def comparable(self) -> list[Result]:
        """Those in which one value can be better than another."""
        own = (each for each in self.evidence.by_benchmark[self.name] if not each.key.metric.startswith(PHASE))
        return [each for each in own if each.better in ("higher", "lower") and each.median]

    @cached_property
    def by_metric(self) -> list[list[Match]]:
        metrics = self.evidence.metrics(self.comparable) if self.comparable else []
        found = (matches(own, self.evidence.systems, are_messages=self._times_messages(own[0].key)) for own in metrics)
        return [own for own in found if own]

    def _times_messages(self, key: Key) -> bool:
        # A suite of benchmarks may time both the node and the network.
        if measures(self.name, "node") and measures(self.name, "network"):
            return "latency" in key.metric or "bandwidth" in key.metric
        return self.evidence.subject(self.name) in ("network", "collectives")

    @property
    def matches(self) -> list[Match]:
        return [match for own in self.by_metric for match in own]

    @property
    def featured(self) -> list[list[Match]]:
        """Those that get figures and findings. An application's other metrics mostly restate its first."""
        most = 1 if self.evidence.subject(self.name) == "applications" else MOST_METRICS
        return [own[:MOST_PROBLEMS] for own in self.by_metric[:most]]

    @cached_property
    def anomalies(self) -> list[Finding]:
        metrics = {own[0].problem.metric for own in self.featured}
        found = [each for key, each in self.evidence.anomalies.items() if key.benchmark == self.name]
        shown = {each.result.key: each for each in found if each.result.key.metric in metrics or not metrics}
        return list(
            anomaly_findings(list(shown.values()), lambda key: findings.point_name(self.evidence, shown[key].result))
        )

    @cached_property
    def findings(self) -> list[Finding]:
        found: list[Finding] = []
        for match in (match for own in self.featured for match in own):
            # A crossover speaks of the other end of a curve.
            rankings = match.rankings[:1] if match.overtakings else match.rankings
            found += [findings.standing(self.evidence, match, ranking) for ranking in rankings]
            for source in (trends.crossover_findings, trends.scaling_findings, trends.ppn_findings):
                found += source(self.evidence, match)
        return found

    def section(self) -> Section:
        blocks: list[Block] = [Paragraph(self._introduction())]
        for own in self.featured:
            blocks += self._figures(own)
        blocks += [Findings([*self.findings, *self.anomalies]), ratio_table(self.evidence, self.matches)]
        return Section(anchor(self.name), self.evidence.title(self.name), blocks)

    def _introduction(self) -> str:
        description = self.evidence.descriptions.get(self.name)
        names = sorted({name for match in self.matches for name in match.rivals})
        method = description.method if description else ""
        codes = stands_in_for(self.name)
        stand_in = f"It is a stand-in for {codes}." if codes and not method else ""
        shown = sum(map(len, self.featured))
        rest = f"Figures and findings cover {shown} of its {len(self.matches):,} comparisons; the table has more."
        return wording.sentences(
            f"Compared on {self.evidence.listed(names)}.",
            credit_sentence(self.evidence, self.name),
            method,
            stand_in,
            rest if shown < len(self.matches) else "",
        )

    def _figures(self, own: Sequence[Match]) -> Iterator[Figure]:
        key, odd = own[0].problem, self.evidence.anomalies
        title = self.evidence.metric_title(key)
        axis, file = charts.axis_title(title, key.unit), f"{self.name}-{key.metric}"
        packed = [(match, lines) for match in own if (lines := ppn_lines(match))]
        for along, alike in grouped(own, lambda match: match.along if match.has_curves else "").items():
            if along:
                across = self.evidence.x_title(self.name) if along == "x" else charts.AXES[along]
                caption = _FULLEST if along == alike[0].basis else ""
                caption += _CROSSOVER if any(match.overtakings for match in alike) else ""
                yield charts.curve_figure(
                    f"{title}, by {wording.in_sentence(across)}",
                    [self._overlay(match) for match in alike],
                    along,
                    axis,
                    f"{file}-by-{along}",
                    across=across,
                    caption=caption,
                    anomalies=odd,
                    log_log=along == "bytes" or any(match.problem.scaling == "strong" for match in alike),
                )
                continue
            # The figure by ranks per node holds these values too, and of just two a finding says all.
            lone = [match for match in alike if not ppn_lines(match)]
            if sum(len(match.rivals) for match in lone) > 2:
                yield charts.bar_figure(title, [self._bars(match) for match in lone], axis, file, anomalies=odd)
        if packed:
            panels = [charts.Panel(self._title(match, _ranks(lines)), self._curves(lines)) for match, lines in packed]
            caption = "The same ranks, on ever fewer nodes."
            name = f"{title}, by ranks per node"
            yield charts.curve_figure(name, panels, "ppn", axis, f"{file}-by-ppn", caption=caption, anomalies=odd)

    def _title(self, match: Match, scale: str = "") -> str:
        return wording.capitalized(", ".join(filter(None, [findings.scope(self.evidence, match), scale])))

    def _curves(self, lines: Mapping[str, Sequence[Result]], match: Match | None = None) -> list[charts.Curve]:
        return [
            charts.Curve(name, self.evidence.look(name), lines[name], _ideal(match, lines[name]) if match else ())
            for name in sorted(lines)
        ]

    def _overlay(self, match: Match) -> charts.Panel:
        crossovers = []
        for each in match.overtakings:
            lines = (match.lines[side.key.system] for side in (each.overtaker, each.overtaken))
            crossovers.append((each.bytes, geometric_mean(_height(line, each.bytes) for line in lines)))
        scale = "" if match.along == match.basis else match.scale
        return charts.Panel(self._title(match, scale), self._curves(match.lines, match), crossovers)

    def _bars(self, match: Match) -> charts.Panel:
        results = match.rankings[0].results
        bars = [charts.Curve(each.key.system, self.evidence.look(each.key.system), [each]) for each in results]
        return charts.Panel(self._title(match, match.scale), bars)


def _ranks(lines: Mapping[str, Sequence[Result]]) -> str:
    return wording.label(next(iter(lines.values()))[0].key, ["ranks"])


def _ideal(match: Match, line: Sequence[Result]) -> list[tuple[float, float]]:
    """For a time. Many guides would hide the lines."""
    first, last = line[0], line[-1]
    is_time = first.better == "lower" and match.problem.scaling and match.along == match.basis
    if not is_time or first is last or len(match.lines) > _MOST_GUIDES:
        return []
    gain = last.key.cores / first.key.cores if match.problem.scaling == "strong" else 1
    return [(match.place(first), first.median), (match.place(last), first.median / gain)]


def _height(line: Sequence[Result], size: float) -> float:
    """Where the drawn line passes."""
    sizes, values = np.log([(max(each.key.bytes or 0, 1), each.median) for each in line]).T
    return float(np.exp(np.interp(np.log(max(size, 1)), sizes, values)))
