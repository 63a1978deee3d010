"""Where an application's time goes."""

from collections.abc import Iterator

from seatrial.report import charts, wording
from seatrial.report.analyses import packing
from seatrial.report.analyses.application import PROBLEM, SETTINGS, Application, layout
from seatrial.report.document import Block, Finding
from seatrial.report.figures import spread
from seatrial.report.series import Result, select
from seatrial.report.values import measured
from seatrial.report.views import Breakdown

_MOST_BARS = 12
_MOST_NAMED, _LEAST_NAMED = 4, 0.01
_MOST_SPAN = 4


def _main_sweep(application: Application) -> list[tuple[Result, Breakdown]]:
    """The layouts of the problem and settings that show the ppn gap, or else of those that have the most."""
    timed = [(each, found) for each in application.sound if (found := application.breakdown(each))]
    alike = (*PROBLEM, *SETTINGS)
    keys = [each.key.pick(alike) for each, _ in timed]
    gaps = [each.baseline.key.pick(alike) for each in packing.featured(application)]
    main = next((key for key in gaps if key in keys), max(keys, key=keys.count, default=None))
    own = [pair for pair in timed if pair[0].key.pick(alike) == main]
    return sorted(own, key=lambda pair: pair[0].key.pick(["cores", "threads", "ppn"]))


def findings(application: Application) -> Iterator[Finding]:
    if not (sweep := _main_sweep(application)):
        return
    result, breakdown = max(sweep, key=lambda pair: pair[0].key.pick(["cores", "ranks", "ppn"]))
    names = sorted(breakdown.phases, key=breakdown.share, reverse=True)[:_MOST_NAMED]
    names = [name for name in names if breakdown.share(name) >= _LEAST_NAMED] or names[:1]
    shares = wording.listed(f"{name} takes {wording.percent(breakdown.share(name))}" for name in names)
    text = f"Of {measured(breakdown.whole)}, {shares}."
    total = sum(map(breakdown.share, breakdown.phases))
    if total < 0.9:
        text += f" No timer covers the other {wording.percent(1 - total)}."
    elif total > 1.1:
        text += f" The phases add up to {wording.percent(total)}, so their timers overlap or come from different ranks."
    for imbalance in select(application.beside(result), metric="imbalance") if result.key.ranks > 1 else ():
        text += f" Its load imbalance is {measured(imbalance)}."
    yield Finding(text, topic="Phases", scope=application.point(result.key))


def blocks(application: Application) -> Iterator[Block]:
    sweep = [pair for pair in _main_sweep(application) if len(pair[1].phases) > 1]
    if not sweep:
        return
    shown, whole = spread(sweep, _MOST_BARS), sweep[0][1].whole
    left_out = f"Shown are {len(shown)} of {len(sweep):,} layouts." if len(shown) < len(sweep) else ""
    scope = application.scope(whole.key)
    title = wording.capitalized(whole.key.metric.replace("_", " "))
    rows = {layout(result.key) or application.name: dict(breakdown.phases) for result, breakdown in shown}
    unit, hint = whole.key.unit, ""
    # In strong scaling, the bars of many cores would be too short to read.
    if whole.key.scaling == "strong" and whole.key.cores and sweep[-1][0].key.cores > _MOST_SPAN * whole.key.cores:
        title, unit, hint = f"{title} × cores", f"core {unit}", "With perfect scaling, all bars would be equally long."
        rows = {
            row: {name: own.scaled(own.key.cores, unit) for name, own in each.items()} for row, each in rows.items()
        }
    yield charts.phase_figure(
        f"Phases of {application.shown_name}",
        rows,
        charts.axis_title(title, unit),
        application.file("phases"),
        caption=wording.sentences(hint, f"For {scope}." if scope else "", left_out),
        flags=application.flags,
    )
