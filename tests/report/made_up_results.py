"""Made-up results, and what the analyses say of them."""

from seatrial.analyse.estimates import Estimate
from seatrial.report import analyses
from seatrial.report.series import Key, Result
from seatrial.util.units import better_of

NOISY = 0.3


def result(benchmark, metric, value, unit="s", *, noise=0.001, repeats=3, flags=(), **key):
    """Its median is `value`."""
    values = (value, value * (1 - noise), value * (1 + noise))[:repeats]
    key = {"system": "atlas", "nodes": 1, "ppn": 1} | key
    key = Key(benchmark=benchmark, metric=metric, unit=unit, ranks=key["nodes"] * key["ppn"], **key)
    return Result(key, better_of(unit), Estimate.of(*values), frozenset(flags))


def timed(name="lbm", time="time", *, phases=None, total=None, **key):
    key = {"scaling": "strong"} | key
    parts = [result(name, f"phase_{phase}", value, **key) for phase, value in (phases or {}).items()]
    return [result(name, time, total or sum(phases.values()), **key), *parts]


def texts(findings, topic):
    return " ".join(each.text for each in findings if each.topic == topic).replace("\u00a0", " ")


def said(results, topic, system=None):
    found = analyses.applications(results, system=system)
    return texts((finding for each in found for finding in analyses.application_findings(each)), topic)


def advised(results):
    """The first application's recommendations, by choice."""
    table = analyses.recommendations(analyses.applications(results))
    cells = zip(table.columns, table.rows[0], strict=True)
    return {column.title: cell.text.replace("\u00a0", " ") for column, cell in cells}
