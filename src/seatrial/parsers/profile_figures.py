"""From a profile's report, and what else is known of the run, to measurements. All are per rank."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from seatrial.parsers import profile_report as lines
from seatrial.parsers.counters import counted_figures
from seatrial.parsers.measurement import Measurement
from seatrial.parsers.profile_names import SPREADS
from seatrial.parsers.profile_report import Report


@dataclass(frozen=True)
class Work:
    """What the application or the user says of the run."""

    source: str
    steps: int | None = None
    own_seconds: float | None = None
    flops_per_byte: float | None = None
    flop_rate: float | None = None
    """Gflop/s."""

    def figures(self) -> Iterator[Measurement]:
        stated = {
            "steps": (self.steps, "1"),
            "own_time": (self.own_seconds, "s"),
            f"flops_per_byte_{self.source}": (self.flops_per_byte, "flop/B"),
            f"flop_rate_{self.source}": (self.flop_rate, "Gflop/s"),
        }
        return (Measurement(metric=name, value=value, unit=unit) for name, (value, unit) in stated.items() if value)


def profile_figures(report: Report) -> list[Measurement]:
    return [*_whole_run(report), *_sums(report), *counted_figures(report)]


def with_work(figures: list[Measurement], *works: Work) -> list[Measurement]:
    """The first to give a figure stands, so the steps that a program has marked count before anyone's word."""
    found = {figure.series: figure for figure in figures}
    for figure in (figure for work in works for figure in work.figures()):
        found.setdefault(figure.series, figure)
    return list(found.values())


def _whole_run(report: Report) -> Iterator[Measurement]:
    window, in_mpi, outside = map(report.spread, ("seconds", "mpi_seconds", "outside_seconds"))
    values = {
        "time": (window.max, "s"),
        "mpi_share": (min(100 * in_mpi.mean / window.mean, 100), "%"),
        "mpi_time": (in_mpi.mean, "s"),
        "most_mpi_time": (in_mpi.max, "s"),
        "outside_time": (outside.mean, "s"),
        "most_outside_time": (outside.max, "s"),
    }
    for spread in map(report.spread, SPREADS):
        unit = "B" if spread.of.endswith("bytes") else "1"
        values |= {f"mean_{spread.of}": (spread.mean, unit), f"most_{spread.of}": (spread.max, unit)}
    values |= {"narrowed": (1, "1")} if report.job.window != "whole" else {}
    values |= {"switched": (1, "1")} if report.job.window == "switched" else {}
    values |= {"steps": (report.job.steps, "1")} if report.job.steps else {}
    yield from (Measurement(metric=metric, value=value, unit=unit) for metric, (value, unit) in values.items())
    if warnings := [line.text for line in report.each(lines.Warned)]:
        yield Measurement(metric="warnings", value=len(warnings), unit="1", notes={"warning": "; ".join(warnings)})


def _sums(report: Report) -> Iterator[Measurement]:
    sums = defaultdict[tuple[str, int | None, float | None], float](float)
    for function in report.each(lines.Function):
        sums[f"calls_{function.function}", None, None] += function.calls
        sums[f"mpi_time_{function.function}", None, None] += function.seconds
        if function.bytes:
            sums[f"sent_{function.function}", None, None] += function.bytes
    for sent in report.each(lines.Messages):
        sums[f"messages_{sent.function}", sent.bin, None] += sent.count
        sums[f"{sent.path}_messages", sent.bin, None] += sent.count
        sums[f"{sent.path}_bytes", sent.bin, None] += sent.bytes
    for call in report.each(lines.Collective):
        sums[f"messages_{call.function}", call.bin, None] += call.calls
        # The table has two axes, and a collective three.
        for kind, value in {"calls": call.calls, "bytes": call.bytes, "time": call.seconds}.items():
            sums[f"collective_{kind}_{call.function}_{call.nodes}_nodes", call.bin, call.ranks] += value
    for interval in report.each(lines.Interval):
        sums["intervals", None, interval.bin / 1e9] += interval.count
        sums["interval_time", None, interval.bin / 1e9] += interval.seconds
    for burst in report.each(lines.Burst):
        sums["bursts", None, burst.bin] += burst.count
        sums["burst_messages", None, burst.bin] += burst.messages
    for (metric, size, x), total in sums.items():
        yield Measurement(metric=metric, value=total / report.job.ranks, unit=_unit(metric), bytes=size, x=x)


def _unit(metric: str) -> str:
    if re.match(r"(mpi|collective|interval)_time", metric):
        return "s"
    return "B" if re.match(r"sent_|(collective|self|on_node|off_node)_bytes", metric) else "1"
