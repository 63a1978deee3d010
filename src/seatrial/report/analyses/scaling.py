"""Strong and weak scaling: how far more cores pay, and in which layout."""

from collections.abc import Iterator, Sequence

from seatrial.analyse.scaling import HALF
from seatrial.report import charts, wording
from seatrial.report.analyses import links
from seatrial.report.analyses.application import PROBLEM, SETTINGS, Application, layout, leading
from seatrial.report.document import Block, Cell, Column, Figure, Finding, Table
from seatrial.report.figures import MOST_PANELS, spread
from seatrial.report.marks import Look
from seatrial.report.series import LAYOUT
from seatrial.report.values import measured, value_cell
from seatrial.report.views import Curve, Scaled
from seatrial.util.grouping import grouped

MOST_PROBLEMS = 3
_MOST_LINES = 4
_MOST_ROWS = 10


def has_scaling(application: Application) -> bool:
    return bool(application.curves)


def _featured(application: Application) -> list[Curve]:
    return leading(application.curves, lambda curve: curve.baseline.key, lambda curve: (len(curve.best),))


def _kind(curve: Curve) -> str:
    return "Weak scaling" if curve.is_weak else "Strong scaling"


def findings(application: Application) -> Iterator[Finding]:
    for curve in _featured(application)[:MOST_PROBLEMS]:
        first, last = curve.best[0], curve.best[-1]
        text = (
            f"From {first.cores:,} to {wording.counted(last.cores, 'core')}, {application.shown_name} goes from "
            f"{measured(first.result)} to {measured(last.result)}: an efficiency of {wording.share(last.efficiency)}."
        )
        unstated = "" if curve.baseline.key.scaling else "The results do not say so, but the problem is taken as fixed."
        scope = application.scope(curve.baseline.key, ["scaling"])
        yield Finding(
            wording.sentences(text, _half(curve), _turn(curve), _fill(curve), unstated), topic=_kind(curve), scope=scope
        )
        if why := links.communication_in_scaling(application, curve):
            yield Finding(why, topic="Communication", scope=scope)


def _half(curve: Curve) -> str:
    if (low := curve.below_half) is None:
        unsure = any(point.efficiency.interval and point.efficiency.interval[0] < HALF for point in curve.best)
        return (
            "No median falls below half, but the noise leaves that open." if unsure else "That never falls below half."
        )
    before = curve.best[curve.best.index(low) - 1]
    if len(curve.best) == 2:
        return ""
    text = (
        f"That falls below half at {wording.counted(low.cores, 'core')}, with {wording.percent(low.efficiency.value)}"
    )
    if low.efficiency.interval and low.efficiency.interval[1] >= HALF:
        return f"{text}, though the noise leaves that open."
    if before is curve.best[0]:
        return f"{text}, the first step measured."
    return f"{text}; at {before.cores:,} it is still {wording.percent(before.efficiency.value)}."


def _turn(curve: Curve) -> str:
    fastest = max(curve.best, key=lambda point: point.speedup.value)
    if curve.is_weak or fastest is curve.best[-1]:
        return ""
    return f"No count above {wording.counted(fastest.cores, 'core')} has a better median."


def _fill(curve: Curve) -> str:
    first, last = (point.result.key.ppn * point.result.key.threads for point in (curve.best[0], curve.best[-1]))
    if not 0 < first < last or curve.best[-1].result.key.nodes == 1:
        return ""
    return f"The busy cores per node grow too, from {first:,} to {last:,}, so this includes what they share."


def blocks(application: Application) -> Iterator[Block]:
    if featured := _featured(application):
        yield _figure(application, featured)
        yield from (_table(application, curve) for curve in featured[:MOST_PROBLEMS])


def _figure(application: Application, featured: Sequence[Curve]) -> Figure:
    by_problem = grouped(application.curves, lambda curve: curve.baseline.key.pick(PROBLEM))
    styles: dict[str, int] = {}
    panels, drawn = [], 0
    plain = "variant plain" if any(result.key.variant for result in application.headlines) else ""
    for main in featured[:MOST_PANELS]:
        others = [curve for curve in by_problem[main.baseline.key.pick(PROBLEM)] if curve.baseline != main.baseline]
        lines = []
        for curve in [main, *sorted(others, key=lambda curve: -len(curve.best))][:_MOST_LINES]:
            key = curve.baseline.key
            style = styles.setdefault(application.scope(key, [*PROBLEM, "toolchain"]), len(styles))
            look, best = Look(application.colour(key), style), [point.result for point in curve.best]
            ideal = [(point.cores, _ideal(point)) for point in curve.best] if curve is main else []
            lines.append(charts.Curve(application.scope(key, PROBLEM) or plain, look, best, ideal))
            odd = (each.result for each in application.anomalies if each.result.key.cores)
            lines += [
                charts.Curve("", look, [each]) for each in odd if each.key.without(*LAYOUT) == key.without(*LAYOUT)
            ]
            drawn += 1
        problem = application.scope(main.baseline.key, [*SETTINGS, "scaling"])
        panels.append(charts.Panel(", ".join(filter(None, [_kind(main), problem])), lines))
    left_out = sum(map(len, by_problem.values())) - drawn
    caption = "At each count, the layout with the best median."
    return charts.curve_figure(
        f"Scaling of {application.shown_name}",
        panels,
        "cores",
        charts.axis_title(application.metric_title, featured[0].baseline.key.unit),
        application.file("scaling"),
        caption=wording.sentences(caption, f"Left out: {wording.counted(left_out, 'curve')}." if left_out else ""),
        anomalies=application.anomalous,
        log_log=not all(curve.is_weak for curve in featured),
        flags=application.flags,
    )


def _ideal(point: Scaled) -> float:
    efficiency = point.efficiency.value
    return point.result.median * (efficiency if point.result.better == "lower" else 1 / efficiency)


def _table(application: Application, curve: Curve) -> Table:
    rows = []
    for point in spread(curve.best, _MOST_ROWS):
        layouts, interval = sum(each.cores == point.cores for each in curve.points), point.efficiency.interval
        among = f"of {layouts} layouts" + ("" if point.cores in curve.clear_wins else ", with no clear lead")
        rows.append(
            [
                Cell(f"{point.cores:,}"),
                Cell(layout(point.result.key), among if layouts > 1 else ""),
                value_cell(point.result),
                Cell(wording.number(point.speedup.value)),
                Cell(wording.percent(point.efficiency.value), wording.interval_in_percent(interval)),
            ]
        )
    numbers = (Column(title, "number") for title in (application.metric_title, "Speed-up", "Efficiency"))
    title = ": ".join(filter(None, [_kind(curve), application.scope(curve.baseline.key, ["scaling"])]))
    note = "The speed-up is of the work done per second." if curve.is_weak else ""
    if len(curve.best) > len(rows):
        note += f" Shown are {len(rows)} of {len(curve.best):,} core counts."
    return Table(title, [Column("Cores", "number"), Column("Best layout", "prose"), *numbers], rows, note.strip())
