"""The ppn gap: what full nodes cost in time, in which phase, and what they save in node-hours."""

from collections.abc import Iterator, Sequence

from seatrial.report import wording
from seatrial.report.analyses import counters, links
from seatrial.report.analyses.application import Application, layout, leading
from seatrial.report.analyses.scaling import MOST_PROBLEMS
from seatrial.report.document import Block, Cell, Column, Finding, Table
from seatrial.report.series import Key
from seatrial.report.tables import without_empty_columns
from seatrial.report.values import value_cell
from seatrial.report.views import Gap, Packing, PhaseGrowth, packings


def _weight(packing: Packing) -> tuple[float, ...]:
    key = packing.baseline.key
    return packing.fullest.result.key.ppn / key.ppn, len(packing.gaps), not key.variant, key.ranks


def widest_first(application: Application) -> list[Packing]:
    return sorted(application.packings, key=_weight, reverse=True)


def featured(application: Application) -> list[Packing]:
    """For each problem, the widest sweep on the most ranks."""
    return leading(application.packings, lambda packing: packing.baseline.key, _weight)[:MOST_PROBLEMS]


def findings(application: Application) -> Iterator[Finding]:
    for packing in featured(application):
        scope = _scope(application, packing.baseline.key)
        yield Finding(_gap(application, packing), topic="ppn gap", scope=scope)
        if text := counters.change(*map(application.profile, (packing.baseline, packing.fullest.result))):
            yield Finding(text, topic="Caches and TLB", scope=scope)
        if text := _cheapest(packing):
            yield Finding(text, topic="Node-hours", scope=scope)


def _scope(application: Application, key: Key) -> str:
    layout = wording.label(key, ["ranks", "threads"] if key.threads > 1 else ["ranks"])
    return ", ".join(filter(None, [application.scope(key), layout]))


def _gap(application: Application, packing: Packing) -> str:
    gap, fewest = packing.fullest, packing.baseline.key.ppn
    where = f"at {gap.result.key.ppn:,} ranks per node than at {fewest:,}"
    slower = wording.changed(gap.slowdown, f"{{}} slower {where}", f"{{}} faster {where}")
    if gap.slowdown.interval and not gap.is_clear:
        return f"No ppn gap stands out from the noise: {application.shown_name} is {slower}."
    text = f"{application.shown_name} is {slower}"
    if gap.slowdown.value <= 1:
        return f"{text}."
    phase = _growing_phase(application, packing, gap)
    evidence = links.behind_ppn_gap(application, packing.baseline, gap, phase.name if phase else "")
    clauses = ", and ".join(filter(None, [_accounts(phase) if phase else "", evidence.fact]))
    return wording.sentences(f"{text}; {clauses}." if clauses else f"{text}.", evidence.meaning)


def _growing_phase(application: Application, packing: Packing, gap: Gap) -> PhaseGrowth | None:
    """The phases make up a time, which the headline need not be."""
    if not application.breakdown(gap.result):
        return None
    timed = packings([*application.beside(packing.baseline), *application.beside(gap.result)])
    phase = next((each.fullest.phase for each in timed if each.fullest.phase), None)
    return phase if phase and phase.name else None


def _part(phase: PhaseGrowth) -> str:
    return "all" if phase.share >= 0.995 else wording.percent(phase.share)


def _accounts(phase: PhaseGrowth) -> str:
    return f"its {phase.name.replace('_', ' ')} phase accounts for {_part(phase)} of that"


def _cheapest(packing: Packing) -> str:
    if (ranking := packing.cheapest) is None:
        return ""
    cheapest = next(gap for gap in packing.gaps if gap.result.key == ranking.best.key)
    if cheapest.result is packing.baseline or cheapest.cost is None:
        text = f"In node-hours, {ranking.best.key.ppn:,} per node has the lowest median"
    else:
        text = (
            f"Idle cores are charged too, so {cheapest.result.key.ppn:,} per node is cheapest, with "
            f"{wording.percent(cheapest.cost.value)} of the node-hours at {packing.baseline.key.ppn:,}"
        )
    if ranking.winner or not packing.fullest.slowdown.interval:
        return f"{text}."
    tied = wording.listed(f"{each.key.ppn:,}" for each in ranking.contenders[1:])
    return f"{text}; the noise does not tell it from {tied}."


def blocks(application: Application) -> Iterator[Block]:
    return (_table(application, packing) for packing in featured(application))


def _table(application: Application, packing: Packing) -> Table:
    def row(gap: Gap) -> Sequence[Cell]:
        key, is_base = gap.result.key, gap.result is packing.baseline
        noise = wording.change_uncertainty(gap.slowdown) if gap.slowdown.interval else ""
        phase = None if is_base else _growing_phase(application, packing, gap)
        is_cheapest = packing.cheapest and packing.cheapest.best.key == key
        return [
            Cell(layout(key)),
            value_cell(gap.result),
            Cell("baseline") if is_base else Cell(wording.percent(gap.slowdown.value - 1), noise),
            Cell(phase.name.replace("_", " "), f"{_part(phase)} of the gap") if phase else Cell(),
            Cell(wording.percent(gap.cost.value), "cheapest" if is_cheapest else "") if gap.cost else Cell(),
            *counters.cells(application.profile(gap.result)),
        ]

    columns = [Column("Layout", "prose"), Column(application.metric_title, "number"), Column("Gap", "number")]
    columns += [Column("Phase that grows most"), Column("Node-hours", "number"), *counters.COLUMNS]
    title = f"Ranks per node: {_scope(application, packing.baseline.key)}"
    note = counters.note([profile for gap in packing.gaps if (profile := application.profile(gap.result))])
    return without_empty_columns(Table(title, columns, list(map(row, packing.gaps)), note))
